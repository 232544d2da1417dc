"""Time per Baum-Welch iteration through the C API, beside hmmlearn."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from binding import Fit
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

TARGET = 20
PROBLEMS = 200
# hmmlearn takes about a millisecond on each iteration, so it gets the start of the batch.
PEER_PROBLEMS = 10


class Case(NamedTuple):
    states: int
    samples: int
    features: int


CASES = [Case(2, 300, 1), Case(2, 1000, 1), Case(3, 500, 2), Case(4, 300, 1), Case(4, 1000, 1)]


def make_inputs(case: Case) -> dict[str, np.ndarray]:
    """Sticky chains with means two standard deviations apart, and one start for all of them."""
    rng = np.random.default_rng(0)
    k, n, d = case
    path = rng.integers(k, size=(PROBLEMS, n))
    for step in range(1, n):
        stays = rng.random(PROBLEMS) < 0.85
        path[stays, step] = path[stays, step - 1]
    return {
        "values": 2.0 * path[..., None] + rng.normal(size=(PROBLEMS, n, d)),
        "start_initial": np.full(k, 1 / k),
        "start_transition": 0.5 * np.eye(k) + 0.5 / k,
        "start_mean": np.linspace([-0.5] * d, [2 * k - 1.5] * d, k),
        "start_variance": np.full((k, d), 2.0),
    }


def hmmlearn_means(inputs: dict[str, np.ndarray], iterations: int, implementation: str) -> Any:
    # Only this section needs it.
    from hmmlearn.hmm import GaussianHMM

    means = []
    for values in inputs["values"][:PEER_PROBLEMS]:
        model = GaussianHMM(
            len(inputs["start_initial"]),
            covariance_type="diag",
            covars_prior=0,
            n_iter=iterations,
            tol=-np.inf,
            init_params="",
            implementation=implementation,
        )
        model.startprob_, model.transmat_, model.means_, model.covars_ = (
            inputs[f"start_{block}"].copy()
            for block in ("initial", "transition", "mean", "variance")
        )
        means.append(model.fit(values).means_)
    return np.array(means)


def compare(settings: Settings, case: Case) -> None:
    inputs = make_inputs(case)
    options = {"k": case.states, "covariance": "diag", "algorithm": "em", "tol": 0}
    options["max_iter"] = settings.iterations
    fit = Fit(settings.build, inputs, options, device=settings.device, threads=1, model="hmm")
    peers = {
        name: partial(hmmlearn_means, inputs, settings.iterations, name)
        for name in ("log", "scaling")
    }
    seconds = best_seconds({"emfit": fit, **peers}, settings.rounds)
    peer = min(peers, key=lambda name: seconds[name])
    ours = seconds["emfit"] / fit.iterations.mean()
    theirs = seconds[peer] / settings.iterations * PROBLEMS / PEER_PROBLEMS
    print_row(
        f"{PROBLEMS} × {case.samples} × {case.features}",
        case.states,
        f"{duration(ours)} ({fit.device})",
        f"{duration(theirs)} ({peer})",
        ratio(theirs / ours),
        verdict(theirs / ours, TARGET),
        f"{np.abs(fit.mean[:PEER_PROBLEMS] - peers[peer]()).max():.0e}",
    )


def beside_hmmlearn(settings: Settings) -> None:
    columns = ("States", "emfit", "hmmlearn", "Speed-up", "Target", "Means differ by")
    title = "Time per iteration of a batch of Gaussian HMMs, one core"
    print_header(title, "Problems × n × d", *columns)
    for case in CASES:
        compare(settings, case)
