"""Data that several tests use, drawn without emfit."""

import numpy as np
from numpy.testing import assert_array_equal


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
