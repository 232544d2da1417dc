import os
import resource
import signal
import subprocess

import pytest

if os.environ.get("EMFIT_HDF5") == "OFF":
    collect_ignore_glob = ["test_hdf5*"]


@pytest.fixture
def refusal(command):
    """Runs a command that must fail with one line, and returns the line."""

    def run(*arguments, program=None, **options):
        words = [program or os.environ["EMFIT_COMMAND"], *arguments]
        done = subprocess.run(words, capture_output=True, text=True, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        return done.stderr

    return run


@pytest.fixture
def run_out_of_room(command):
    """Runs a command that must fail, since no file can grow past `room` bytes."""

    def run(room, *arguments):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        words = [os.environ["EMFIT_COMMAND"], *arguments]
        done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limit_files)
        assert done.returncode == 1, done.stderr
        return done.stderr

    return run
