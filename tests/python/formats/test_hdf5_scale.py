"""Long runs from and to HDF5. EMFIT_PROBLEMS sets their length."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

PROBLEMS = int(os.environ.get("EMFIT_PROBLEMS", "160000"))
FIT = ["fit", "kmeans", "-k1", "--restarts=1", "--threads=1", "--chunk=256", "-q"]
# A child of pytest would begin with its peak of memory.
MEASURE = """
import os, sys
def bytes_read(): return int(open("/proc/self/io").readline().split()[1])
before, words = bytes_read(), {words!r}
os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
_, status, usage = os.wait4(os.posix_spawn(words[0], words, os.environ), 0)
print(1024 * usage.ru_maxrss, bytes_read() - before)
sys.exit(status != 0)
"""


@pytest.fixture
def measure(command, script):
    """Returns the command's peak of memory, and the bytes that it read."""
    if not Path("/proc/self/io").exists():
        pytest.skip("the kernel does not count what a process reads")

    def run(*words):
        code = MEASURE.format(words=[os.environ["EMFIT_COMMAND"], *words])
        return [*map(int, script(code).split())]

    return run


def test_memory_does_not_grow_with_the_data_the_start_or_the_result(command, measure):
    peaks = []
    for count in (PROBLEMS // 4, PROBLEMS):
        with h5py.File("data.h5", "w") as file:
            file["values"] = np.arange(8.0 * count)
            file["offsets"] = 8 * np.arange(count + 1)
            file["ids"] = np.char.zfill(np.arange(count).astype("S"), 40)
        with h5py.File("start.h5", "w") as file:
            file["id"], file["mean"] = (
                np.char.zfill(np.arange(count).astype("S"), 40),
                np.ones((count, 1)),
            )
        peaks.append(measure(*FIT, "data.h5", "--start=start.h5", "-o", "fits.h5")[0])
        with h5py.File("fits.h5") as file:
            np.testing.assert_allclose(file["mean"][:, 0], 8 * np.arange(count) + 3.5)
    assert peaks[1] - peaks[0] < 3 << 20  # an id alone has 40 bytes


def test_a_compressed_chunk_is_read_once(measure):
    values = np.random.default_rng(1).normal(size=(9000, 48, 1))
    with h5py.File("data.h5", "w") as file:  # a layer of chunks is more than libhdf5's own cache
        file.create_dataset("x", data=values, chunks=(5000, 4, 1), compression=1)
    assert measure(*FIT, "data.h5", "-o", os.devnull)[1] < 1.3 * Path("data.h5").stat().st_size


def test_a_stopped_run_resumes_to_the_same_bytes(command, run_out_of_room):
    values = np.random.default_rng(1).normal(size=(PROBLEMS // 4, 8, 1))
    values[-1, 0] = np.nan  # so the last problem adds the column `missing`
    with h5py.File("data.h5", "w") as file:
        file["x"] = values
    words = [
        "fit",
        "gmm",
        "data.h5",
        "--restarts=1",
        "--max-iter=5",
        "--threads=1",
        "-o",
        "fits.h5",
    ]
    result, checkpoint = Path("fits.h5"), Path("fits.h5.checkpoint")
    command(*words)
    whole = result.read_bytes()
    result.unlink()

    assert "too large" in run_out_of_room(len(whole) // 2, *words)
    assert (result.exists(), checkpoint.stat().st_size > len(whole) // 4) == (False, True)
    command(*words, "--resume")
    assert result.read_bytes() == whole
    assert sorted(path.name for path in Path().iterdir()) == ["data.h5", "fits.h5"]
