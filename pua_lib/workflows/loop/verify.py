"""A loop's verify command. Only the copy under the user's home is ever run.

The project's loop file shows it without its values, and anyone with the project can write that.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pua_lib import files
from pua_lib.detect.command_words import shown
from pua_lib.detect.digest import digest
from pua_lib.detect.names import GAP
from pua_lib.detect.scrub import visible, without_credentials

TAIL_BYTES, TAIL_LINES = 3000, 30
POLL_SECONDS = 0.1


class Vault(NamedTuple):
    """Where a project's command is kept: a folder under the user's home."""

    folder: Path
    project: Path

    def put(self, command: str, started_at: str) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write(self.folder / ".gitignore", "*\n")
        stored = json.dumps({"loop": self._loop(started_at), "run": command})
        files.write(self._file, stored, mode=0o600)

    def get(self, started_at: str | None) -> str | None:
        """The command that was given for this very loop."""
        with suppress(ValueError, LookupError, TypeError):
            stored = json.loads(files.read(self._file) or "")
            return str(stored["run"]) if stored["loop"] == self._loop(started_at) else None
        return None

    def clear(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def _loop(self, started_at: str | None) -> list[str | None]:
        return [str(self.project.resolve()), started_at]

    @property
    def _file(self) -> Path:
        return self.folder / f"{digest(str(self.project.resolve()))}.json"


def run(
    command: str, project: Path, seconds: float, wanted: Callable[[], bool]
) -> tuple[int | None, str]:
    """The exit code and the output's end. There is no code if it is late, or no longer wanted."""
    # A pipe would stay open as long as any child lives.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            executable="/bin/bash" if Path("/bin/bash").exists() else None,
            cwd=project,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        # A host that gives up on the hook must not leave the command running.
        before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        code, deadline = None, time.monotonic() + seconds
        try:
            while code is None and time.monotonic() < deadline and wanted():
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(POLL_SECONDS)
        finally:
            signal.signal(signal.SIGTERM, before)
            _end(process)
        skipped = output.seek(max(output.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        lines = output.read(TAIL_BYTES).decode("utf-8", "replace").splitlines()
    # Half a line may hold half a token, which would not be recognised.
    return (code, _for_the_agent("\n".join(lines[bool(skipped) :][-TAIL_LINES:]), command))


def _for_the_agent(output: str, command: str) -> str:
    """The agent could run the check itself, but was never told the `TOKEN=` that it is given."""
    output = without_credentials(visible(output))
    values = (word.partition("=")[2] for word in shown(command).values)
    for value in sorted(values, key=len, reverse=True):
        output = output.replace(value, GAP) if len(value) > 5 else output
    return output


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            tree = ["taskkill", "/T", "/F", "/PID", str(process.pid)]
            with suppress(OSError):
                subprocess.run(tree, capture_output=True, check=False)
            process.kill()
        else:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
