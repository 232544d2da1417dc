"""Time per EM iteration through the C API, beside the baseline."""

import os
from typing import Any

import numpy as np

from baseline import WORKLOADS, Workload, baseline_runs, make_data
from binding import Fit
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

FLOAT64_TARGETS = {"tiny": 4, "small": 3, "medium": 2, "large": 4}
TWO_CORE_TARGET = 1.8
RANDOM_SHAPES = 6
COMPARISON = ("Precision", "emfit", "Baseline", "Speed-up", "Target", "Means differ by")


def fixed_em(settings: Settings, work: Workload, x: Any, means: Any, **where: Any) -> Fit:
    """The baseline's job as an emfit plan: the same start, precision and number of updates."""
    k, d = work.components, work.features
    inputs = {"values": x, "start_weight": np.full(k, 1 / k), "start_mean": means}
    if work.covariance == "diag":
        inputs["start_variance"] = np.ones((k, d))
    else:
        inputs["start_covariance"] = np.tile(np.eye(d), (k, 1, 1))
    options = {"k": k, "covariance": work.covariance, "precision": x.dtype.name}
    options |= {"algorithm": "em", "tol": 0, "max_iter": settings.iterations}
    return Fit(settings.build, inputs, options, **where)


def per_update(fit: Fit, seconds: float) -> float:
    """emfit stops a problem that collapses, and earns nothing for the updates that it skips."""
    return float(seconds / fit.iterations.mean())


def mean_error(settings: Settings, fit: Fit, reference: np.ndarray) -> float:
    """The largest difference of a mean from `reference`, in the problems that made every update."""
    whole = fit.iterations == settings.iterations
    return float(np.abs(fit.mean - reference)[whole].max()) if whole.any() else np.nan


def accuracy(settings: Settings, fit: Fit, reference: np.ndarray) -> str:
    stopped = np.count_nonzero(fit.iterations < settings.iterations)
    note = f" ({stopped} stopped early)" if stopped else ""
    return f"{mean_error(settings, fit, reference):.0e}{note}"


def compare(settings: Settings, name: str, work: Workload) -> None:
    data = make_data(work)
    reference = baseline_runs(work, *data, settings.iterations)["NumPy"]()[1]
    for precision in settings.precisions:
        x, means = (array.astype(precision) for array in data)
        fit = fixed_em(settings, work, x, means, device=settings.device, threads=1)
        peers = baseline_runs(work, x, means, settings.iterations)
        seconds = best_seconds({"emfit": fit, **peers}, settings.rounds)
        peer = min(peers, key=lambda name: seconds[name])
        ours, theirs = per_update(fit, seconds["emfit"]), seconds[peer] / settings.iterations
        target = FLOAT64_TARGETS.get(name) if precision == "float64" else None
        print_row(
            name,
            precision,
            f"{duration(ours)} ({fit.device})",
            f"{duration(theirs)} ({peer})",
            ratio(theirs / ours),
            verdict(theirs / ours, target),
            accuracy(settings, fit, reference),
        )


def one_core(settings: Settings) -> None:
    print_header("Time per iteration of the batch, one core", "Workload", *COMPARISON)
    for name in settings.workloads:
        compare(settings, name, WORKLOADS[name])


def two_cores(settings: Settings) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("\nThe second core is not timed: only one is available.")
        return
    columns = ("Workload", "One core", "Two cores", "Speed-up", "Target", "Same bits")
    print_header("Time per iteration in float64, two cores", *columns)
    for name in settings.workloads:
        work = WORKLOADS[name]
        data = make_data(work)
        one, two = (
            fixed_em(settings, work, *data, device=settings.device, threads=threads)
            for threads in (1, 2)
        )
        seconds = best_seconds({"one": one, "two": two}, settings.rounds)
        gain = seconds["one"] / seconds["two"]
        print_row(
            name,
            duration(per_update(one, seconds["one"])),
            duration(per_update(two, seconds["two"])),
            ratio(gain),
            verdict(gain, TWO_CORE_TARGET),
            "yes" if one.mean.tobytes() == two.mean.tobytes() else "no",
        )


def random_workload(rng: np.random.Generator) -> Workload:
    """A shape with enough observations for its covariances, and about `small`'s amount of work."""
    features, components = int(rng.integers(1, 17)), int(rng.integers(2, 13))
    samples = int(10 * features * components * 30 ** rng.random())
    problems = max(1, 3_000_000 // (samples * features * components))
    return Workload(problems, samples, features, components, str(rng.choice(["full", "diag"])))


def random_shapes(settings: Settings) -> None:
    title = f"Time per iteration on random shapes (seed {settings.seed}), one core"
    print_header(title, "Problems × n × d", *COMPARISON)
    rng = np.random.default_rng(settings.seed)
    for _ in range(RANDOM_SHAPES):
        work = random_workload(rng)
        compare(settings, str(work), work)
