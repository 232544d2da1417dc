import os
import subprocess

import pytest

if os.environ.get("EMFIT_HDF5") == "OFF":
    collect_ignore_glob = ["test_hdf5*"]


@pytest.fixture
def refusal(command):
    """Runs a command that must fail with one line, and returns the line."""

    def run(*arguments, code=2, program=None, **options):
        words = [program or os.environ["EMFIT_COMMAND"], *arguments]
        done = subprocess.run(words, capture_output=True, text=True, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1), done.stderr
        return done.stderr

    return run
