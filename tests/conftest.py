import gc
import os
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

HOST_VARIABLES = ("CLAUDE_", "CODEX_", "PI_", "XDG_", "PUA_HOME", "PUA_CONFIG")
HOST_VARIABLES += ("GEMINI_", "OPENCODE_", "COPILOT_")


def pytest_collection_finish():
    """Spare the garbage collector every imported module: IPython runs it at each reset."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """Kept apart, because pytest lists its whole folder to number each new one."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """An empty home folder, so that no test can see the developer's logs or settings."""
    folder = Path(mkdtemp(prefix="home", dir=homes))
    for name in [name for name in os.environ if name.startswith(HOST_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def pua(home, tmp_path):
    """Run the real command in a temporary folder, with an emptied environment."""

    def run(*arguments, env=None, stdin="", cwd=tmp_path):
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        return subprocess.run(
            [sys.executable, "-m", "pua_lib", *map(str, arguments)],
            env={**kept, "HOME": str(home), "USERPROFILE": str(home), **(env or {})},
            input=stdin,
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    return run


def require(thing, what):
    """Skip a test whose `thing` is missing, unless PUA_REQUIRE_ALL forbids skipping."""
    if not thing:
        (pytest.fail if os.environ.get("PUA_REQUIRE_ALL") else pytest.skip)(f"needs {what}")
    return thing


@pytest.fixture(scope="session")
def corpus():
    return Path(require(os.environ.get("PUA_CORPUS"), "the corpus in PUA_CORPUS"))


@pytest.fixture(scope="session")
def recordings():
    return Path(require(os.environ.get("PUA_RECORDINGS"), "client recordings in PUA_RECORDINGS"))
