"""The package in other processes, and the package and the command past their limits."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest

POOLS = """
import multiprocessing, emfit

def fit(_):
    x = emfit.simulate("gamma", "shape=2 scale=3", replicates=200, threads=2)
    return emfit.fit("gamma", x, threads=2).loglik.sum()

if __name__ == "__main__":
    expected = fit(0)
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.map(fit, range(2)) == [expected] * 2, fit(0) == expected)
"""

EXCESSES = """
import numpy as np, emfit, pytest
def zeros(*shape):
    return np.broadcast_to(0.0, shape)
def refused(limit, call, *arguments, **keywords):
    with pytest.raises(ValueError, match=limit):
        call(*arguments, **keywords)
x, truth = zeros(9), "shape=2 scale=3"
refused("4096", emfit.fit, "gmm", zeros(9, 4097))
refused("4096", emfit.fit, "gmm", zeros(9, 10**9))
refused("1073741824", emfit.fit, "gmm", zeros(2**30 + 1))
refused("1099511627776", emfit.fit, "gmm", zeros(2**40 + 1, 9, 1))
refused("33554432", emfit.fit, "gmm", zeros(9, 4096), k=5)
refused("4096", emfit.fit, "gmm", x, k=range(1, 10**12))
refused("limit", emfit.fit, "gmm", x, k=range(1, 10**12, 2))
refused("1024", emfit.fit, "gmm", x, threads=10**6)
refused("1000000", emfit.fit, "gmm", x, intervals="parametric", bootstrap=10**9)
refused("64 MiB", emfit.fit, "gmm", x, start="mean=" + "1," * 2**25)
refused("limit", emfit.fit, "tomography", x, shape=(10**5, 10**5))
refused("limit", emfit.rate, design=zeros(10**5, 10**5), outputs="fisher_data")
refused("1000000000000", emfit.simulate, "gamma", truth, replicates=10**13)
refused("10000", emfit.study, "gamma", truth, sweep={"seed": range(10**4 + 1)})
refused("limit", emfit.study, "gamma", truth, sweep={"seed": range(10**12)})
assert len(emfit.rate(angle=np.linspace(1, 90, 10**4))["rate"]) == 2 * 10**4
# Within the limits, but not within the memory.
with pytest.raises(MemoryError):
    emfit.fit("gmm", zeros(2**30))
assert emfit.fit("gamma", emfit.simulate("gamma", truth), threads=1024).converged.all()
"""


def within_a_gigabyte(*command):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    # NumPy's BLAS would take memory for each core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, preexec_fn=limit, env=environment, capture_output=True, text=True, timeout=120
    )


def test_processes_of_each_kind_fit_after_their_parent_has(tmp_path):
    (tmp_path / "pools.py").write_text(POOLS)
    done = subprocess.run(
        [sys.executable, tmp_path / "pools.py"], capture_output=True, text=True, timeout=120
    )
    assert done.stdout == "True True\n" * 3, done.stderr


def test_the_package_refuses_each_excess_within_a_gigabyte():
    done = within_a_gigabyte(sys.executable, "-c", EXCESSES)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ("fit gmm wide.npy", "4096"),
        ("fit gmm long.npy", "1073741824"),
        ("fit gmm full.npy -k 5", "33554432"),
        ("fit gmm small.npy -k 1..2000000000", "4096"),
        ("fit gmm small.npy --threads 1000000", "1024"),
        ("fit gmm small.npy --intervals parametric --bootstrap 1000000000", "1000000"),
        ("simulate tomography --shape 100000x100000", "limit"),
        ("simulate poisson --truth rate=2 --samples 2000000000", "1073741824"),
        ("study poisson --truth rate=2 --replicates 10000000000000", "1000000000000"),
        ("study poisson --truth rate=2 --sweep seed={many} --sweep tol={many}", "10000"),
    ],
)
def test_the_command_refuses_each_excess_within_a_gigabyte(arguments, limit):
    shapes = {"wide": (9, 4097), "long": (1, 2**30 + 1, 1), "full": (9, 4096), "small": (9, 1)}
    for name, shape in shapes.items():
        # A sparse file, which takes no room.
        np.lib.format.open_memmap(f"{name}.npy", "w+", np.float32, shape)
    many = ",".join(map(str, range(1000)))
    done = within_a_gigabyte("emfit", *arguments.format(many=many).split())
    assert done.returncode > 0
    assert limit in done.stderr
