"""Which project folders are clones, worktrees or other people's copies of one repository.

In doubt they stay apart, since one project's advice must not be given to another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from pua_lib.detect.scrub import tilde
from pua_lib.store.schema import conform

# Worktrees in or beside their clone. The group is the clone's folder.
OWN_WORKTREES = r"(.+?/[^/.][^/]*?)(?:/\.claude/|/\.git/|/\.|[.-]|__)worktrees/"
# Worktrees that a tool keeps in a place of its own. The group is the repository's name.
TOOLS_WORKTREES = r"~/(?:\.codex/worktrees/[^/]+|\.[^/]+[/-]worktrees|conductor/workspaces)/([^/]+)"
# A folder with one of these is a project, and not just a place where projects are kept.
MANIFESTS = {"package.json", "pyproject.toml", "go.mod", "Cargo.toml", "pom.xml", "Gemfile"}
# Scripts and settings are copied between repositories, so only source files are evidence.
SOURCE = r".*\.(?:py|go|rs|[cm]?[jt]sx?|java|kt|swift|c|cc|cpp|h|cs|rb|php|scala|ex|dart|vue)"
# Frameworks and habit give these names to the files and folders of unrelated projects.
COMMON_FILE = (
    r"(?i:(?:test_)?(?:index|main|mod|lib|page|layout|route|globals|utils|button|__init__|app|api"
    r"|server|models?|views|urls|settings|config|conftest|manage|setup|auth|users?|types|db|cli)"
    r"|.*\.config)\.[\w.]+"
)
COMMON_FOLDERS = (
    r"(?:(?:src|app|lib|components|ui|utils|pages|api|hooks|tests?|main|java|resources|config"
    r"|styles|types|models|views)/)+[^/]+"
)
COMMON_NAME = (
    r"(?:back|front)-?end|api|apps?|web(?:site|app)?|site|www|server|client|services?|src|code|core"
    r"|docs|infra|mobile|admin|main|repo|monorepo|project|workspace|tests?|demo|ui|cli|skills"
)
# Folders are one repository if they share this many source files, and this part of those of the
# smaller. A file in common folders counts half. Namesakes need just one of the two.
SHARED_FILES, SHARED_PART = 2, 0.2
# Folders are different repositories if each has this many files, all elsewhere.
TELLING_FILES = 5
# Among thousands of folders, comparing each with the few largest is enough.
COMPARED = 5


@dataclass(eq=False)
class Repository:
    """At first one folder. One that is joined to another points `to` it."""

    remote: str | None
    folders: list[str]
    files: set[str] = field(default_factory=set)
    # The first part of each file's path.
    tops: set[str] = field(default_factory=set)
    to: "Repository | None" = None

    @property
    def whole(self) -> "Repository":
        return self.to.whole if self.to else self

    def join(self, other: "Repository") -> None:
        kept, lost = sorted((self.whole, other.whole), key=lambda each: -len(each.folders))
        if kept is not lost:
            kept.remote = self.whole.remote or other.whole.remote
            kept.folders += lost.folders
            kept.files |= lost.files
            kept.tops |= lost.tops
            lost.to = kept

    def differs_from(self, other: "Repository") -> bool:
        one, other = self.whole, other.whole
        if one.remote and other.remote:
            return one.remote != other.remote
        stacks = MANIFESTS & one.tops, MANIFESTS & other.tops
        is_telling = min(len(one.files), len(other.files)) >= TELLING_FILES
        if all(stacks) and stacks[0].isdisjoint(stacks[1]):
            return True
        return is_telling and one.tops.isdisjoint(other.tops)


class Place(NamedTuple):
    """Where a folder's clone lies: in which home or other top folder, and where."""

    home: str
    # None for a worktree whose path does not tell.
    path: str | None
    name: str


def repositories(sessions: pd.DataFrame, calls: pd.DataFrame) -> "pd.Series[str]":
    """A name for each session's repository: `owner/name` if a log gives it, else a folder's."""
    remotes = sessions.repository.map(_remote_name, na_action="ignore").astype("str")
    remotes = remotes.fillna(remotes.groupby(sessions.project).transform("first"))
    keys = list(zip(sessions.project.fillna(""), remotes.fillna(""), strict=True))
    found = {key: Repository(key[1] or None, [key[0]]) for key in keys if any(key)}
    copy_of = dict(zip(sessions.session, map(found.get, keys), strict=True))
    facts = conform("calls", calls, ["file", "outcome"]).set_axis(calls.index)
    touched = calls[["session"]].assign(file=facts.file)[
        facts.file.notna() & (facts.outcome == "ok")
    ]
    for session, file in touched.drop_duplicates().to_numpy().tolist():
        if (copy := copy_of.get(session)) and not re.match(r"[/~]|\.\./|\w:", file):
            copy.files.add(file)
            copy.tops.add(file.partition("/")[0])
    _merge(list(found.values()))
    names = _names(_wholes(found.values()))
    named = [names[found[key].whole] if key in found else None for key in keys]
    return pd.Series(named, sessions.index, dtype="str")


def _remote_name(url: str) -> str:
    """Its path on the server, which is the same whichever way the server is reached."""
    hosted = re.fullmatch(r"(?:\w+://[^/]+/|[^/:]{2,}:(?!/))(.+)", url)
    parts = re.split(r"[/\\]", (hosted[1] if hosted else url).rstrip("/").removesuffix(".git"))
    named = [part for part in parts if part not in ("_git", "v3", "scm")]
    return "/".join(named if hosted else named[-2:]).lower()


def _path(folder: str) -> PurePosixPath:
    return PurePosixPath(folder.replace("\\", "/"))


def _place(folder: str) -> Place:
    whole, short = str(_path(folder)), str(_path(tilde(folder)))
    home = (
        whole.removesuffix(short[1:]) if short.startswith("~") else short.strip("/").split("/")[0]
    )
    if kept := re.match(TOOLS_WORKTREES, short):
        return Place(home, None, kept[1])
    clone = own[1] if (own := re.match(OWN_WORKTREES, short + "/")) else short
    return Place(home, clone, clone.rpartition("/")[2] or folder)


def _wholes(copies: Iterable[Repository]) -> list[Repository]:
    return list(dict.fromkeys(copy.whole for copy in copies))


def _merge(copies: list[Repository]) -> None:
    """Join by remote, by clone, by the folder above, by name, and last by shared files."""
    places = {copy: _place(copy.folders[0]) for copy in copies}
    paths = {copy: _path(copy.folders[0]) for copy in copies}
    projects = {paths[copy]: copy for copy in copies if copy.remote or copy.files & MANIFESTS}
    namesakes = defaultdict[str, list[Repository]](list)
    first: dict[object, Repository] = {}
    for copy, place in places.items():
        for name in {place.name.lower(), (copy.remote or "").rpartition("/")[2]} - {"", "."}:
            namesakes[name].append(copy)
    for copy in (copy for copy in copies if copy.remote):
        first.setdefault(copy.remote, copy).join(copy)
    for copy, place in places.items():
        clone = first.setdefault(place, copy).whole
        if place.path and not (clone.remote and copy.whole.remote):
            clone.join(copy)
    for copy, path in paths.items():
        parent = next(filter(None, map(projects.get, path.parents)), None)
        # A home folder may hold a stray `package.json`.
        if parent and places[parent].path not in ("~", "/", ".") and not copy.whole.remote:
            parent.join(copy)
    for name, group in namesakes.items():
        if len(group) > 1:
            _join_namesakes(name, {copy: places[copy] for copy in group})
    # This also joins a fork, or a repository that has moved, to the original.
    for one, other, shared, part in _sharing_files(_wholes(copies), depth=2):
        if shared >= SHARED_FILES and part >= SHARED_PART:
            one.join(other)


def _join_namesakes(name: str, places: dict[Repository, Place]) -> None:
    """A name is evidence only between people who each have one folder of that name."""
    for one, other, shared, part in _sharing_files(_wholes(places), depth=0):
        if (shared >= SHARED_FILES or part >= SHARED_PART) and not one.differs_from(other):
            one.join(other)
    held = defaultdict[str, set[Repository]](set)
    for copy, place in places.items():
        held[place.home] |= {copy.whole} if place.path else set()
    earlier = defaultdict[str | None, list[Repository]](list)
    # Worktrees come last, to find their clone.
    for copy, place in sorted(places.items(), key=lambda each: not each[1].path):
        if len(held[place.home]) < 2:
            known = earlier[place.path if re.fullmatch(COMMON_NAME, name) else None]
            owned = [] if place.path else list(held[place.home])
            alike = (each for each in owned + known[:COMPARED] if not each.differs_from(copy))
            if same := next(alike, None):
                same.join(copy)
            else:
                known.append(copy)


def _sharing_files(
    copies: list[Repository], depth: int
) -> list[tuple[Repository, Repository, float, float]]:
    """Pairs with the source files that they share, and the part that is of the smaller's."""
    holders, sizes = defaultdict[str, list[Repository]](list), Counter[Repository]()
    for copy in sorted(copies, key=lambda copy: -len(copy.files)):
        for file in sorted(copy.files):
            is_source = file.count("/") >= depth and re.fullmatch(SOURCE, file)
            if is_source and not re.fullmatch(COMMON_FILE, file.rpartition("/")[2]):
                holders[file].append(copy)
                sizes[copy] += 1
    pairs = defaultdict[tuple[Repository, Repository], float](float)
    for file, held in holders.items():
        weight = 0.5 if re.fullmatch(COMMON_FOLDERS, file) else 1
        for at, one in enumerate(held[:COMPARED]):
            for other in held[at + 1 :]:
                pairs[one, other] += weight
    return [
        (one, other, shared, shared / min(sizes[one], sizes[other]))
        for (one, other), shared in pairs.items()
    ]


def _short_name(repository: Repository) -> str:
    paths = set(map(_path, repository.folders))
    outermost = (each for each in repository.folders if paths.isdisjoint(_path(each).parents))
    return (
        repository.remote or Counter(_place(each).name for each in outermost).most_common(1)[0][0]
    )


def _names(found: list[Repository]) -> dict[Repository, str]:
    """Of namesakes, one that has most of their folders keeps the name. The rest go by a folder."""
    short = {each: _short_name(each) for each in found}
    folders = Counter(name for each, name in short.items() for _ in each.folders)
    names, uses = {}, Counter[str]()
    for each, name in short.items():
        if not each.remote and 2 * len(each.folders) <= folders[name]:
            name = tilde(min(each.folders))
        uses[name] += 1
        names[each] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names
