"""Statuses and reasons in words, and the warning about them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from . import _native
from ._arrays import Array

OUTCOMES = ("status", "reason", "reason_feature", "n", "loglik", "bic")
COMPANIONS = ("se", "lo", "hi")  # the column mean_1_se is from the output se_mean
STATUS_NAMES = np.array(_native.statuses())
MOST_REASONS_SHOWN = 3


class ConvergenceWarning(UserWarning):
    """Some problems of a call did not converge. Their `status` and `reason` say more."""


def reasons_in_words(plan: _native.Plan, outcomes: Mapping[str, Array]) -> Array:
    reasons, features = outcomes["reason"], outcomes["reason_feature"]
    words = np.empty(len(reasons), object)
    words.fill("")
    if np.count_nonzero(reasons):
        failed = np.flatnonzero(reasons)
        span = int(features.max()) + 2  # a feature is -1 if there is none
        keys, places = np.unique(reasons[failed] * span + features[failed] + 1, return_inverse=True)
        texts = [plan.reason(key // span, key % span - 1) for key in keys.tolist()]
        words[failed] = np.array(texts, object)[places]
    return words


def count_statuses(codes: Array) -> dict[str, int]:
    counts = np.bincount(codes, minlength=len(STATUS_NAMES))
    return dict(zip(STATUS_NAMES.tolist(), counts.tolist(), strict=True))


def list_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def describe_failures(what: str, codes: Array, reasons: Array) -> str:
    failed = np.flatnonzero(codes)
    kinds = Counter(zip(codes[failed].tolist(), reasons[failed].tolist(), strict=True))
    parts = [
        f"{count:,} {STATUS_NAMES[status]} ({reason})"
        for (status, reason), count in kinds.most_common(MOST_REASONS_SHOWN)
    ]
    parts += ["and others"] * (len(kinds) > MOST_REASONS_SHOWN)
    return (
        f"{len(failed):,} of {len(codes):,} problems {what}: {'; '.join(parts)}. "
        "The result's status and reason say which."
    )
