import os
import subprocess
import sys
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "Agg"
SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture
def real_data():
    import pandas as pd

    if not SHARED_DATA.is_dir():
        pytest.skip(f"{SHARED_DATA} is absent")
    return lambda name: pd.read_csv(SHARED_DATA / f"{name}.csv")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the emfit command in an empty folder, which becomes the current one."""
    program = Path(os.environ.get("EMFIT_COMMAND", "emfit"))
    if not program.is_file():
        pytest.skip("EMFIT_COMMAND does not name the emfit command")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    def run(*arguments):
        words = [program, *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def script():
    """Runs code in a fresh Python, and returns what it printed."""

    def run(code):
        done = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
