"""What `pua install` and `pua doctor` must know of a host."""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import NamedTuple, TypeVar

from pua_lib import files
from pua_lib.hosts.common import without_comments

Kind = TypeVar("Kind")

# In every file that we write whole.
MARK = "Installed by `pua install"
EDITED = "it was edited after pua wrote it"
SLASH_COMMAND = """\
---
{front}
description: {description}
---
<!-- {mark} {host}`. -->
The user ran {name}. Act on the note from the pua hook that came with this prompt.
If none came, the hook is not running: tell the user to run `pua doctor`, and do nothing else.
"""


class Hook(NamedTuple):
    program: list[str]
    # Each slash command's description, by its name.
    commands: Mapping[str, str]
    # Each event's time limit, in the host's units.
    seconds: Mapping[str, int]


class Installer(ABC):
    """`user` and `project` are the host's two folders of settings."""

    # What the person must do before the host runs the hooks, if anything.
    advice = ""
    # How many of the host's units of time make a second.
    per_second = 1

    @abstractmethod
    def own_files(self, hook: Hook) -> dict[str, str]:
        """The files that we write whole, by their paths in the host's folder."""

    def why_kept(self, found: str, text: str) -> str | None:
        """None for a file that is as a release wrote it, but for what a formatter changes.

        `text` is what this release would write.
        """
        return None if self.gist(found).split() == self.gist(text).split() else EDITED

    def gist(self, text: str) -> str:
        """A file less what may differ from one release or machine to the next."""
        return re.sub(r"(?m)^description[: ].*", "", text)

    @abstractmethod
    def obstacle(self, user: Path, project: Path, project_only: bool) -> str | None:
        """A setting of the host's own that keeps it from running the hooks."""

    def upstream(self, user: Path, project: Path) -> Iterator[tuple[str, str]]:
        """Each PUA plugin that is enabled in the host, and how to disable it."""
        return iter(())


def slash_command(host: str, name: str, description: str, front: str) -> str:
    quoted = json.dumps(description)
    return SLASH_COMMAND.format(front=front, description=quoted, mark=MARK, host=host, name=name)


def setting(file: Path, kind: type[Kind], *keys: str) -> Kind | None:
    """A value from a host's JSON or TOML settings; None if it is missing or of another kind."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        text = files.read(file) or ""
        whole = (
            tomllib.loads(text) if file.suffix == ".toml" else json.loads(without_comments(text))
        )
        value = reduce(getitem, keys, whole)
        return value if isinstance(value, kind) else None
    return None


def switched_off(settings: Iterable[Path], name: str, off: bool) -> str | None:
    """Where the switch with this dotted name is `off`. The first file that has it decides."""
    for file in settings:
        if (value := setting(file, bool, *name.split("."))) is not None:
            return f"{name} is {json.dumps(off)} in {file}" if value == off else None
    return None
