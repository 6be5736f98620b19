"""What the package carries besides code: its TOML tables, the site's sources and the data."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A hook has no time to parse TOML, so it puts `home.cached` here.
disk: Callable[[str, list[Path], Callable[[], Any]], dict[str, Any]] | None = None


@cache
def table(file: Path) -> dict[str, Any]:
    def parse() -> dict[str, Any]:
        import tomllib

        return tomllib.loads(file.read_text(encoding="utf-8"))

    return disk(f"{file.parent.name}-{file.stem}", [file], parse) if disk else parse()


def resource(name: str) -> Path:
    """The path of `data`, `docs`, `notebooks` or `mkdocs.yml`."""
    bundled = _PACKAGE / "bundled"
    return (bundled if bundled.is_dir() else _PACKAGE.parent) / name


def examples() -> Path:
    """The folder of the scripted example logs: `load(examples() / "workflows")`."""
    return resource("data") / "examples"
