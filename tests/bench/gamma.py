"""Whole fits of censored gamma samples, beside SciPy's. Both run with their default settings."""

import numpy as np

from binding import Fit
from measure import Settings, best_seconds, print_header, print_row, ratio, verdict

TARGET = 1000
PROBLEMS, SCIPY_PROBLEMS = 2000, 10
SHAPE, SCALE = 0.65, 4.0
# Either kind censors about a sixth of the values.
LIMIT, MEAN_CENSORING_TIME = 4.72, 12.0


def compare(settings: Settings, samples: int, distinct: bool) -> None:
    from scipy import stats

    rng = np.random.default_rng(settings.seed)
    lives = rng.gamma(SHAPE, SCALE, (PROBLEMS, samples))
    ends = rng.exponential(MEAN_CENSORING_TIME, lives.shape) if distinct else LIMIT
    values, censored = np.minimum(lives, ends), lives >= ends
    inputs = {"values": values[..., None], "event": (~censored).astype(np.int64)}
    fit = Fit(settings.build, inputs, {}, settings.device, threads=1, model="gamma")
    ours = np.empty((2, PROBLEMS))
    fit.output("shape", ours[0])
    fit.output("scale", ours[1])
    theirs = np.empty((2, SCIPY_PROBLEMS))

    def fit_with_scipy() -> None:
        for p in range(SCIPY_PROBLEMS):
            data = stats.CensoredData.right_censored(values[p], censored[p])
            theirs[0, p], _, theirs[1, p] = stats.gamma.fit(data, floc=0)

    def loglik(estimates: np.ndarray) -> np.ndarray:
        law = stats.gamma(estimates[0, :, None], scale=estimates[1, :, None])
        y = values[:SCIPY_PROBLEMS]
        return np.asarray(np.where(censored[: len(y)], law.logsf(y), law.logpdf(y)).sum(axis=1))

    seconds = best_seconds({"emfit": fit, "SciPy": fit_with_scipy}, settings.rounds)
    each, scipy_each = seconds["emfit"] / PROBLEMS, seconds["SciPy"] / SCIPY_PROBLEMS
    shared = ours[:, :SCIPY_PROBLEMS]
    print_row(
        samples,
        f"{'distinct times' if distinct else 'one limit'}, {censored.mean():.0%}",
        f"{each * 1e6:.1f} µs ({fit.device})",
        f"{scipy_each * 1e3:.1f} ms",
        ratio(scipy_each / each),
        verdict(scipy_each / each, TARGET),
        f"{np.abs(shared / theirs - 1).max():.0e}",
        f"{(loglik(shared) - loglik(theirs)).min():+.0e}",
    )


def beside_scipy(settings: Settings) -> None:
    print_header(
        "Time for one censored gamma fit, one core",
        *("n", "Censoring", "emfit", "SciPy", "Speed-up", "Target"),
        *("Estimates differ by", "emfit's least lead in log-likelihood"),
    )
    for distinct in (False, True):
        for samples in (200, 375, 1000):
            compare(settings, samples, distinct)
