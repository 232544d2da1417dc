"""One run of the estimator, and what follows from it in scikit-learn's terms."""

from math import isfinite
from typing import NamedTuple

import numpy as np

from ._arrays import Array

MATRIX_FORMS = ("full", "tied")
SQUAREM_CYCLE = 3  # updates, of which a rejected leap gains nothing


class Run(NamedTuple):
    status: str
    reason: str
    loglik: float
    outputs: dict[str, Array]
    trace: Array

    def merit(self) -> tuple[bool, bool, float]:
        """As among the library's own starts, a spike never beats a sound fit."""
        return isfinite(self.loglik), self.status != "degenerate", self.loglik

    def has_settled(self, bound: float, is_warm: bool) -> bool:
        """scikit-learn's test, which needs so few updates that short warm starts can pass it."""
        if self.status != "max_iter" or len(self.trace) < (2 if is_warm else 3):
            return False
        return bool(abs(np.diff(self.trace[-1 - SQUAREM_CYCLE :])).max() < bound)


def inverse_factors(spreads: Array, form: str) -> Array | None:
    """U, upper triangular for matrices, such that U U' inverts each spread; None if one cannot."""
    if form not in MATRIX_FORMS or spreads.shape[-1] == 1:
        return spreads**-0.5 if spreads.min() > 0 else None
    try:
        return np.triu(np.linalg.inv(np.linalg.cholesky(spreads)).mT)
    except np.linalg.LinAlgError:
        return None


def squared(factors: Array, form: str) -> Array:
    return factors @ factors.mT if form in MATRIX_FORMS else factors**2
