"""The `pua` command: arguments and printing, no logic."""

import gc
import sys
from types import ModuleType


def main() -> None:
    # A host runs the hook around every tool call, so it cannot wait for the CLI framework.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] and not {"-h", "--help"} & set(sys.argv):
        gc.disable()
        _import_pathlib_quickly()
        from pua_lib.live.hook import serve

        serve(sys.argv[2])

    # Modules and events form hardly any garbage, yet the collector would walk them again and again.
    gc.set_threshold(100_000)
    from pua_lib.cli.app import run

    try:
        run()
    finally:
        gc.freeze()


def _import_pathlib_quickly() -> None:
    """Before Python 3.13 it loads `urllib.parse` and `ipaddress`, for `as_uri` alone.

    They would take a twentieth of a hook's time, so pathlib gets a stand-in that loads them on use.
    """

    def quote_from_bytes(path: bytes) -> str:
        from urllib import parse

        return parse.quote_from_bytes(path)

    if sys.version_info < (3, 13) and "urllib.parse" not in sys.modules:
        sys.modules["urllib.parse"] = stand_in = ModuleType("urllib.parse")
        vars(stand_in)["quote_from_bytes"] = quote_from_bytes
        import pathlib  # noqa: F401

        del sys.modules["urllib.parse"]
