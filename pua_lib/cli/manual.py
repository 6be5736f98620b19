"""The manual's command reference, read from the commands, and the start of `mkdocs build`."""

from collections.abc import Iterator
from html import escape
from typing import Any, Literal, get_args, get_origin, get_type_hints

from mkdocs.config.defaults import MkDocsConfig
from typer.main import get_command

from pua_lib import load, load_policy
from pua_lib.cli.app import application
from pua_lib.site.plugin import ReportPlugin
from pua_lib.site.report import Report


def on_config(config: MkDocsConfig) -> None:
    """The hook of `mkdocs.yml`, with which MkDocs by itself reports on the bundled logs."""
    config.plugins["pua"] = ReportPlugin(Report(load(), load_policy(), reference()))


def reference() -> str:
    return "\n".join(_commands(get_command(application()), "pua"))


def _commands(command: Any, name: str) -> Iterator[str]:
    """Markdown lines on each command below this one."""
    for word, child in getattr(command, "commands", {}).items():
        if child.hidden:
            continue
        title = f"{name} {word}"
        yield from (f"## {title}", "", child.help or "", "")
        if shown := [each for each in child.params if not getattr(each, "hidden", False)]:
            hints = get_type_hints(child.callback)
            rows = (_row(each, hints.get(each.name)) for each in shown)
            yield from ("| Argument | Meaning |", "|---|---|", *rows, "")
        yield from _commands(child, title)


def _choices(hint: Any) -> list[str]:
    if get_origin(hint) is Literal:
        return list(get_args(hint))
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _row(parameter: Any, hint: Any) -> str:
    choices = ", ".join(_choices(hint))
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        value = f"{', '.join(parameter.opts)} {'' if parameter.is_flag else value}".strip()
    notes: list[Any] = [
        parameter.help,
        choices and f"One of {choices}.",
        parameter.required and "Required.",
        parameter.default not in (None, False) and f"Default: `{parameter.default}`.",
    ]
    meaning = escape(" ".join(filter(None, notes)), quote=False).replace("|", "&#124;")
    return f"| `{value}` | {meaning} |"
