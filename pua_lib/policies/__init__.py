"""Finds policy files and follows their `extends`. The presets lie in this folder."""

from json import detect_encoding
from os import PathLike
from pathlib import Path
from typing import Any

from pua_lib.codec import decode
from pua_lib.core.policy import Policy
from pua_lib.errors import PuaError, suggest

VERSION = 2
DEFAULT = "stuck"
# It states every setting. In a file of version 1, it is what `default` means.
BASE = "pua"
# Text-free pages call a policy file this, since its name is private.
UNNAMED = "custom"
PRESETS = Path(__file__).parent
# A project's own policy, and the most bytes that it may have.
PROJECT_FILE, PROJECT_BYTES = ".pua.toml", 16_000

PolicyLike = Policy | str | PathLike[str]


def presets() -> list[str]:
    """The names of the built-in policies, the default first."""
    names = (path.stem for path in PRESETS.glob("*.toml"))
    return sorted(names, key=lambda name: (name != DEFAULT, name != BASE, name))


def is_preset(name: object) -> bool:
    return name == "default" or name in presets()


def load_policy(policy: PolicyLike = "default") -> Policy:
    """Load a preset by name, or a TOML file by path. `default` is the preset `stuck`.

    Raises:
        PuaError: The file is missing or wrong. The message names the file and the key.
    """
    return policy if isinstance(policy, Policy) else read_policy(str(policy), [])


def read_policy(name: str, read: list[Path]) -> Policy:
    """Adds to `read` each file that the policy is made of."""
    return _build(_settings(_locate(name, Path(), DEFAULT), read))


def _build(settings: dict[str, Any]) -> Policy:
    models = settings["models"]
    if isinstance(models, dict) and isinstance(settings["pressure"], dict):
        models = _overlay(dict.fromkeys(models, settings["pressure"]), models)
    policy: Policy = decode(settings | {"models": models}, Policy, strict=True)
    for glob, pressure in {"": policy.pressure, **policy.models}.items():
        if pressure.signal == "weighted" and not any(pressure.weights):
            table = f'models."{glob}"' if glob else "pressure"
            raise PuaError(f"{table}.weights are all 0, so the weighted signal could never rise")
    return policy


def _locate(name: str, folder: Path, default: str) -> Path:
    if is_preset(name):
        return PRESETS / f"{default if name == 'default' else name}.toml"
    path = folder / Path(name).expanduser()
    if not path.is_file():
        advice = suggest(path.name, presets())
        raise PuaError(f"policy {name} is neither a file nor a preset; {advice}")
    return path


def _settings(path: Path, read: list[Path]) -> dict[str, Any]:
    import tomllib  # Here, because a hook reads its policy from a cache.

    if any(map(path.samefile, read)):
        raise PuaError(f"{path} extends itself")
    read.append(path.absolute())
    # It comes with a clone, so it must not lead to another file, or keep a hook busy.
    is_projects = path.name == PROJECT_FILE
    try:
        if is_projects and (path.is_symlink() or path.stat().st_size > PROJECT_BYTES):
            raise PuaError(f"it must be no link, and at most {PROJECT_BYTES:,} bytes long")
        raw = path.read_bytes()
        own = {"name": path.stem} | tomllib.loads(raw.decode(detect_encoding(raw)))
        version = own.pop("version", VERSION if is_projects else 1)
        if type(version) is not int or not 1 <= version <= VERSION:
            raise PuaError(f"version is {version!r}, and this pua-lib reads 1 to {VERSION}")
        if path == PRESETS / f"{BASE}.toml":
            return own
        extends = decode(own.pop("extends", "default"), str, "extends")
        if is_projects and not is_preset(extends):
            raise PuaError("a project's policy can extend only a preset")
        base = _locate(extends, path.parent, BASE if version == 1 else DEFAULT)
        settings = _overlay(_settings(base, read), own)
        _build(settings)  # here, so that the error names the file with the mistake
    except RecursionError:
        raise PuaError(f"{path}: it is nested too deeply") from None
    except (OSError, ValueError, PuaError) as error:
        raise PuaError(f"{path}: {error}") from None
    return settings


def _overlay(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _overlay(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in own.items()
    }
