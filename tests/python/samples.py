"""Data and fits that several tests use."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_array_equal

import emfit


def blobs(problems=4, rows=120, features=2, seed=0):
    """Two clusters in each problem, about 0 and 6."""
    random = np.random.default_rng(seed)
    centres = 6 * (random.uniform(size=(problems, rows, 1)) < 0.4)
    return centres + random.normal(size=(problems, rows, features))


def wells(names=("A1", "B2", "C3"), rows=80):
    """A frame whose groups are interleaved, and the same as an array."""
    import pandas as pd

    x = blobs(len(names), rows)
    frame = pd.DataFrame(x.transpose(1, 0, 2).reshape(-1, 2), columns=["cd4", "cd8"])
    frame.insert(0, "well", list(names) * rows)
    return frame, x


def assert_same_fits(first, second):
    assert first.params.keys() == second.params.keys()
    for name in first.params:
        assert_array_equal(first.params[name], second.params[name], err_msg=name)
    for name in ("status", "n", "iterations", "loglik", "bic"):
        assert_array_equal(getattr(first, name), getattr(second, name), err_msg=name)


class Case(NamedTuple):
    model: str
    truth: str | None
    drawing: dict = {}  # noqa: RUF012
    shared: dict = {}  # noqa: RUF012
    fitting: dict = {}  # noqa: RUF012


DESIGN = np.random.default_rng(0).normal(size=(30, 3))
CHAIN = "initial=.5,.5 transition=.9,.1,.2,.8"
TWO_FEATURES = "weight=.4,.6 mean=0,0,6,5"
CASES = {
    "gmm": Case("gmm", "weight=.4,.6 mean=0,6 variance=1,2"),
    "gmm full": Case("gmm", f"{TWO_FEATURES} covariance=1,.5,1,2,-1,1"),
    **{
        f"gmm {form}": Case("gmm", f"{TWO_FEATURES} covariance=1,0,1", {}, {}, {"covariance": form})
        for form in ("tied", "diag", "spherical")
    },
    "poisson": Case("poisson", "weight=.4,.6 rate=2,15"),
    "poisson pairs": Case("poisson", "weight=.4,.6 rate=2,20,15,4"),
    "kmeans": Case("kmeans", "mean=0,6"),
    "kmeans pairs": Case("kmeans", "mean=0,0,6,5", {"features": 2}),
    "gamma": Case("gamma", "shape=2 scale=3"),
    "gamma censored": Case("gamma", "shape=2 scale=3", {}, {"limit": 9}),
    "hmm": Case("hmm", f"{CHAIN} mean=0,4 variance=1"),
    "hmm counts": Case("hmm", f"{CHAIN} rate=2,12", {}, {"emission": "poisson"}),
    "hmm mixtures": Case(
        "hmm",
        f"{CHAIN} weight=.5,.5,.5,.5 mean=0,0,5,5,20,20,25,25 variance=1,1",
        {"samples": 300},
        {"emission": "gmm", "covariance": "diag"},
    ),
    "linear": Case("linear", "theta=1,2,-3", {}, {"design": DESIGN, "noise_covariance": 0.5}),
    "tones": Case("signals", "frequency=.1,.2", {"snr": 15}),
    "real tones": Case("signals", "frequency=.1,.2", {"snr": 15, "sampling": "real"}),
    "delays": Case(
        "signals", "delay=10.5,30", {"snr": 15}, {"kind": "delays", "pulse": [1, 3, -2, -3, 1, 2]}
    ),
    "real delays": Case(
        "signals",
        "delay=10.5,30",
        {"snr": 15, "sampling": "real"},
        {"kind": "delays", "pulse": [1, 3, -2, -3, 1, 2]},
    ),
    "directions": Case(
        "signals",
        "angle=-20,30",
        {"snr": 15, "features": 4},
        {"kind": "directions", "positions": [0, 0.5, 1, 1.5, 2.5, 3, 4, 4.5]},
    ),
    "tomography": Case("tomography", None, {}, {"shape": "8x6", "background": 1}, {"penalty": 0.1}),
    "joint": Case("tomography", None, {}, {"shape": "4x4", "background": 1, "blank": 200}),
}


@cache
def fit_case(name):
    """Three simulated problems, and their fits."""
    case = CASES[name]
    x = emfit.simulate(case.model, case.truth, replicates=3, **case.drawing, **case.shared)
    return x, emfit.fit(case.model, x, **case.shared, **case.fitting)


def flags_of(case):
    """The command's options for a case's fit. A matrix becomes a file in the current folder."""
    flags = []
    for name, value in (case.shared | case.fitting).items():
        if np.ndim(value) == 2:
            np.save(f"{name}.npy", value)
        text = f"{name}.npy" if np.ndim(value) == 2 else ",".join(map(str, np.ravel(value)))
        flags.append(f"--{name.replace('_', '-')}={text}")
    return flags
