"""The `pua` command: arguments and printing, no logic."""

import gc
import os
import sys


def main() -> None:
    # A host runs the hook around every tool call, so it cannot wait for the CLI framework.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] and not {"-h", "--help"} & set(sys.argv):
        gc.disable()
        from pua_lib.live.hook import serve

        serve(sys.argv[2])

    # Modules and events form hardly any garbage, yet the collector would walk them again and again.
    gc.set_threshold(100_000)
    # Arrow's own allocator keeps what it has freed from NumPy.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from pua_lib.cli.app import run

    try:
        run()
    finally:
        gc.freeze()
