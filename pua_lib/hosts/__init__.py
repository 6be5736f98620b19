"""A folder for each host. To add one, describe it as a `Host` and give it a row in this file.

A host's own module also has `ask` (a tool call as an exchange) and `answer` (that exchange with
its result), which its reader and its hooks share. Markers are looked for only where the host
writes them, since output can quote them.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pua_lib import resources
from pua_lib.core.events import Kind
from pua_lib.detect.exchange import Exchange, Openings
from pua_lib.errors import PuaError
from pua_lib.hosts.common import EDGE, first, strings
from pua_lib.regexes import compiled
from pua_lib.tuples import NamedTuple

if TYPE_CHECKING:
    from pua_lib.hosts.hooks import Hooks
    from pua_lib.hosts.install import Installer
    from pua_lib.hosts.source import Source
    from pua_lib.hosts.transcript import Transcript


class Tool(NamedTuple):
    kind: Kind = "other"
    # Names from `core.capabilities`. A `gateway` has more tools behind it.
    capabilities: tuple[str, ...] = ()


class Dialect:
    """A host's names and fixed words. Its releases change them, so they are kept in a TOML file."""

    def __init__(self, file: Path | None = None) -> None:
        table = resources.table(file) if file else {}
        # A key has names with spaces between them. Its value is their kind, then capabilities.
        self.tools = {
            name: Tool(kind, tuple(capabilities))
            for names, (kind, *capabilities) in table.get("tools", {}).items()
            for name in names.split()
        }
        # Patterns for how the paths end of the files that it keeps among its logs.
        self.side_files: list[str] = table.get("side_files", [])
        # The fields of a `Layout`, for a host that runs hooks.
        self.layout = table.get("layout", {})
        self.openings: dict[str, Openings] = table.get("openings", {})
        # Each is given as a list of alternatives.
        self.patterns = {name: "|".join(each) for name, each in table.get("patterns", {}).items()}
        self.lists = {name: tuple(items) for name, items in table.get("lists", {}).items()}
        # Which arguments name `paths`, a `glob` or a command's `folder`.
        self._arguments = table.get("arguments", {})

    def opens(self, text: str, *patterns: str) -> bool:
        """Whether a text opens as one of these named `patterns` does."""
        return any(compiled(self.patterns[name]).match(text, 0, EDGE) for name in patterns)

    def kind_of(self, tool: str) -> Kind:
        return "mcp" if tool.startswith("mcp_") else self.tools.get(tool, Tool()).kind

    def ask(self, tool: str, arguments: Mapping[str, object]) -> Exchange:
        """A call with its command or its paths. The `finder` calls its glob `pattern`."""
        kind, names = self.kind_of(tool), self._arguments
        if kind == "shell":
            folder = first(arguments, *names.get("folder", ()))
            return Exchange(tool, kind, arguments, first(arguments, "command"), folder=folder)
        glob = "pattern" if tool == names["finder"] else names["glob"]
        return Exchange(tool, kind, arguments, paths=strings(arguments, *names["paths"], glob))


class Host(ABC):
    """A program whose logs are read. Methods import what they give, so a hook loads no reader."""

    name: str
    title: str = ""
    dialect = Dialect()
    # The file in which the agent finds a project's instructions.
    notes = "AGENTS.md"
    # The file that says which of its settings close a gap.
    advice: Path | None = None
    # Whether one setting opens the network, or a folder, to every program that the agent runs.
    has_sandbox = False
    # Whether it has rules of its own for what may run. If not, only an extension refuses a call.
    has_rules = True

    @abstractmethod
    def formats(self) -> list["Format"]: ...

    def log_folders(self) -> list[Path]:
        """The folders or files in which it keeps this user's logs."""
        return []


class LiveHost(Host):
    """A host that also runs our hooks."""

    @cached_property
    def layout(self) -> "Layout":
        return Layout(**self.dialect.layout)

    @abstractmethod
    def hooks(self) -> "Hooks": ...

    @abstractmethod
    def installer(self) -> "Installer": ...


class Format:
    """A kind of log. JSON is recognised by one of its first records, anything else by its file."""

    def __init__(
        self,
        read: "Callable[[Source], Iterable[Transcript]]",
        recognises: Callable[[Mapping[str, object]], bool] = lambda _: False,
        recognises_file: Callable[[Path], bool] = lambda _: False,
    ) -> None:
        self.read, self.recognises, self.recognises_file = read, recognises, recognises_file


class Layout(NamedTuple):
    """Where a host keeps its settings."""

    # The environment variable that moves the user's folder.
    variable: str
    user: str
    project: str
    # The file, in either folder, that makes the host call the hook.
    hooks: str
    # Environment variables that the host sets in its agent's shell.
    shell_variables: Sequence[str]
    # Whether that file also holds the user's settings, and whether those may have comments.
    shared: bool = True
    comments: bool = False
    # Other hosts' files in a project whose hooks this one runs too.
    borrowed: Sequence[str] = ()
    # What follows the variable's value, where that stands for the home folder.
    below: str = ""

    def user_folder(self) -> Path:
        return user_folder(self.variable, self.user) / self.below


def live_hosts(only: str | None = None) -> Iterator[LiveHost]:
    """A row for each host that runs hooks. A hook names its host, so that it loads no other."""
    if only in (None, "claude-code"):
        from pua_lib.hosts.claude_code import ClaudeCode

        yield ClaudeCode()
    if only in (None, "codex"):
        from pua_lib.hosts.codex import Codex

        yield Codex()
    if only in (None, "pi"):
        from pua_lib.hosts.pi import Pi

        yield Pi()
    if only in (None, "gemini-cli"):
        from pua_lib.hosts.gemini import Gemini

        yield Gemini()
    if only in (None, "copilot-cli"):
        from pua_lib.hosts.copilot import Copilot

        yield Copilot()


@cache
def every_host() -> list[Host]:
    """Those, and a row for each other host. Their formats are tried in this order."""
    from pua_lib.hosts.harbor import Harbor
    from pua_lib.hosts.mini_swe_agent import MiniSweAgent
    from pua_lib.hosts.openai_messages import OpenAIMessages
    from pua_lib.hosts.opencode import OpenCode
    from pua_lib.hosts.own_agent import OwnAgent
    from pua_lib.hosts.swe_agent import SweAgent

    return [
        OwnAgent(),
        *live_hosts(),
        OpenCode(),
        MiniSweAgent(),
        Harbor(),
        SweAgent(),
        OpenAIMessages(),
    ]


def live_host(name: str) -> LiveHost:
    for host in live_hosts(name):
        return host
    raise PuaError(f"the host must be one of {', '.join(host.name for host in live_hosts())}")


def user_folder(variable: str, default: str | Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def capabilities_of(tool: str, host: str | None = None) -> tuple[str, ...]:
    """What a tool lets an agent do, in this host or else in any."""
    name = tool.lower()
    if name.startswith("mcp_") or "__mcp" in name:
        return ("mcp_direct",)
    return _capabilities(host).get(name, ())


def is_built_in(tool: str) -> bool:
    """Whether a tool's name is a public one, which says nothing about the user."""
    return any(tool in host.dialect.tools for host in every_host())


@cache
def _capabilities(host: str | None) -> dict[str, tuple[str, ...]]:
    """By name in lower case. Of hosts that share a name, the first that gives any counts."""
    hosts = [*live_hosts(host or "")] or every_host()
    tools = (each for host in reversed(hosts) for each in host.dialect.tools.items())
    return {name.lower(): tool.capabilities for name, tool in tools if tool.capabilities}
