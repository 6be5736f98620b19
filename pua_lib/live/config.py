"""The user's switches in `~/.pua/config.json`, a file that upstream PUA also reads and writes."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from pua_lib import files, home
from pua_lib.codec import decode, encode
from pua_lib.core.policy import Policy, Watch
from pua_lib.errors import PuaError, suggest
from pua_lib.messages import voice
from pua_lib.policies import DEFAULT, PRESETS, PROJECT_FILE, is_preset, load_policy, read_policy
from pua_lib.tuples import NamedTuple

# Each language, with the ways in which its name may begin.
LANGUAGES = {"en": ("en", "英文"), "zh": voice.CHINESE}
# What a setting must be, by its type or its key.
KINDS: dict[object, str] = {
    bool: "true or false",
    str: "text",
    "disabled_models": "a list of patterns",
    "enforcement_level": "observe, suggest or enforce",
}


class Config(NamedTuple):
    always_on: bool = True
    # Decide and record, but tell the agent nothing.
    shadow: bool = False
    # A preset's name, or a policy file's path.
    policy: str = "default"
    flavor: str = "auto"
    language: str = "en"
    disabled_models: tuple[Any, ...] = ()
    # Upstream's switches, which overrule the policy.
    enforcement_level: Literal["observe", "suggest", "enforce"] | None = None
    integrity_guard: bool = True
    frustration_detection: bool = True
    loop_detection: bool = True
    compact_state_save: bool = True
    # No key of the file: why it cannot be obeyed, if it cannot.
    fault: str = ""

    def disables(self, provider: str, model: str) -> bool:
        """A pattern is matched whole, in any case, and only `*` is special in it."""
        patterns = (each.lower() for each in self.disabled_models if isinstance(each, str))
        return bool(model) and any(
            fnmatchcase(name.lower(), pattern.replace("[", "[[]").replace("?", "[?]"))
            for pattern in patterns
            for name in (model, f"{provider}/{model}")
        )


def path() -> Path:
    return Path(os.environ.get("PUA_CONFIG") or home.root() / "config.json").expanduser()


@contextmanager
def reading(file: Path, has_comments: bool = False) -> Iterator[None]:
    """Within this, a fault of a JSON settings file is told with its name and a remedy."""
    try:
        yield
    except UnicodeError:
        raise PuaError(f"cannot read {file}: it is not UTF-8; save it as UTF-8 first") from None
    except json.JSONDecodeError as error:
        extras = "trailing commas" if has_comments else "comments or trailing commas"
        hint = f"it must be plain JSON, without {extras}"
        raise PuaError(f"cannot read {file}: {error}; {hint}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise PuaError(f"cannot read {file}: {error}") from None


def parsed(text: str, table: Callable[[list[tuple[str, Any]]], object] = dict) -> dict[str, Any]:
    """Settings that are blank are empty."""
    if not isinstance(settings := json.loads(text.rstrip() or "{}", object_pairs_hook=table), dict):
        raise ValueError("it must hold a JSON object")
    return settings


def load(overrides: dict[str, Any]) -> tuple[Config, list[str]]:
    """The switches and their problems.

    A wrong flavor or language gives way to the default. Anything else that cannot be read may
    have switched something off, so then all is off.
    """
    values, problems, fault = {}, [], ""
    try:
        with reading(path()):
            stored = parsed(files.read(path()) or "") | overrides
        if stored == overrides and path().is_symlink() and not path().exists():
            raise PuaError(f"{path()} is a link to a file that is not there")
    except PuaError as error:
        stored, fault = {}, str(error)
    for key, hint in Config.__annotations__.items():
        if stored.get(key) is None or key == "fault":
            continue
        try:
            value = decode(stored[key], hint)
            advice = _advice(key, value)
        except ValueError:
            advice = f"it must be {KINDS.get(hint) or KINDS[key]}"
        if not advice:
            values[key] = value
        elif key in ("flavor", "language"):
            problems.append(f"{path()}: {key} {stored[key]!r} is ignored; {advice}")
        else:
            fault = fault or f"{path()}: {key} cannot be {stored[key]!r}; {advice}"
    if fault:
        problems.insert(0, f"{fault}. Until that is mended, the hooks and their guard are off.")
        values |= {"always_on": False, "fault": problems[0]}
    return Config(**values), problems


def language_named(name: str) -> str | None:
    return next((key for key, names in LANGUAGES.items() if name.lower().startswith(names)), None)


def _advice(key: str, value: Any) -> str | None:
    """What to write in place of an unknown name. Upstream writes an empty one for its default."""
    if key == "language" and value and not language_named(value):
        return suggest(value, LANGUAGES)
    if key == "flavor" and value.lower() not in ("", "auto"):
        words = voice.Voice("en")
        return None if words.flavor_named(value) else suggest(value, [*words.flavors, "auto"])
    return None


def policy_name(config: Config) -> str:
    """A relative path must not find a file in whichever project the agent works on."""
    is_named = is_preset(config.policy)
    return config.policy if is_named else str(path().parent / Path(config.policy).expanduser())


def project_policy(folder: str) -> Path | None:
    """The nearest in this folder or above it."""
    above = (Path(folder), *Path(folder).parents) if folder else ()
    return next(filter(os.path.isfile, (each / PROJECT_FILE for each in above)), None)


def _cached(kind: str, name: str) -> Policy:
    # The name, wherever pua-lib is installed; then the files that it leads to.
    sources = [PRESETS, PRESETS / name]

    def read() -> object:
        chain: list[Path] = []
        policy = read_policy(name, chain)
        sources.extend(chain)
        return encode(policy)

    kept = home.cached(kind, sources, read)
    try:
        policy: Policy = decode(kept, Policy)
    except ValueError:
        return load_policy(name)
    return policy


def policy_of(config: Config, default: str = DEFAULT, project: Path | None = None) -> Policy:
    """The chosen policy under upstream's switches. A project's says only when to nudge."""
    policy = _cached("policy", default if config.policy == "default" else policy_name(config))
    if project:
        its = _cached("project-policy", str(project))
        policy = policy._replace(
            name="project", pressure=its.pressure, models=its.models, obstacles=its.obstacles
        )
    if not config.integrity_guard:
        policy = policy._replace(guard=policy.guard._replace(detector="off"))
    if not config.frustration_detection:
        policy = policy._replace(
            frustration=policy.frustration._replace(detector="off"),
            obstacles=policy.obstacles._replace(complaint=Watch()),
        )
    if not config.loop_detection:
        policy = policy._replace(repeats=policy.repeats._replace(enabled=False))
    return policy._replace(enforcement=config.enforcement_level or policy.enforcement)
