import os
import subprocess
import sys

from tests.samples import Claude


def test_python_files_in_the_working_folder_are_not_run(tmp_path, home):
    project = tmp_path / "project"
    for name in "ab":
        Claude(name).shell(f"ls {name}").write(project / f"{name}.jsonl")
    (project / "signal.py").write_text("raise SystemExit('not the standard library')")
    # Like the installed command. `python -m` would itself import from the working folder.
    (script := tmp_path / "pua.py").write_text(
        "from pua_lib.analysis import replay\n"
        "from pua_lib.cli import main\n"
        "from pua_lib.store import histories\n"
        "replay.PARALLEL_FROM_CALLS = histories.CALLS_PER_PART = 1\n"
        "if __name__ == '__main__': main()"
    )
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    done = subprocess.run(
        [sys.executable, script, "replay", "a.jsonl", "b.jsonl", "--workers", "2"],
        env={**kept, "HOME": str(home), "USERPROFILE": str(home)},
        cwd=project,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "not the standard library" not in done.stderr
