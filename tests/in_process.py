"""The `pua` fixture without a process of its own, which saves a second a call."""

import logging
import sys
from subprocess import CompletedProcess

import pytest

from pua_lib.cli import app


@pytest.fixture
def pua(tmp_path, capsys):
    def run(*arguments, env=None, cwd=tmp_path):
        capsys.readouterr()
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            patch.chdir(cwd)
            patch.setattr(sys, "argv", ["pua", *map(str, arguments)])
            patch.setattr(logging.getLogger("pua_lib"), "handlers", [])
            app.run()
        return CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run
