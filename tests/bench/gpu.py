"""A GPU beside the CPU and beside the baseline on the same card.

Each section ends with a line for the table of `make gpu-check`. With `--device cpu` the same code
runs at a small size, which tries it where there is no GPU.
"""

import os
from functools import partial
from typing import Any

import jax
import numpy as np

from baseline import GPU_SCALE, WORKLOADS, Workload, baseline_runs, make_data
from binding import Fit
from commands import read_column, run_fit, scratch
from measure import Settings, best_seconds, duration, print_header, print_row, ratio
from per_iteration import accuracy, fixed_em, mean_error, per_update

# What rounding can add up to over a fixed number of float64 updates. Among hundreds of thousands of
# problems some are ill-conditioned, and the baseline takes its moments about zero.
ROUNDING = 1e-6
# With default options rounding may tip a rare problem towards another maximum.
SAME_MAXIMUM = 1e-3
LEAST_SHARE_AT_SAME_MAXIMUM = 0.99


def loglik_gaps(settings: Settings, work: Workload, *options: object) -> np.ndarray:
    """How far each problem's log-likelihood on the device is from the CPU's, by the command."""
    loglik = []
    with scratch() as folder:
        source, result = folder / "x.npy", folder / "fits.csv"
        np.save(source, make_data(work)[0])
        for device in (settings.device, "cpu:baseline"):
            run_fit(settings, source, result, "-k", work.components, "--device", device, *options)
            loglik.append(read_column(result, "loglik"))
    return np.asarray(np.abs(loglik[0] - loglik[1]))


def agreement(settings: Settings) -> None:
    work = WORKLOADS["small"]._replace(problems=200)
    fixed = ["--algorithm", "em", "--restarts", 1, "--tol", 0, "--max-iter", settings.iterations]
    gap = loglik_gaps(settings, work, *fixed).max()
    share = np.mean(loglik_gaps(settings, work) <= SAME_MAXIMUM)
    summary = f"loglik differs by {gap:.0e} in fixed EM; by default {share:.1%} reach one maximum"
    if not (gap <= ROUNDING and share >= LEAST_SHARE_AT_SAME_MAXIMUM):
        raise SystemExit(summary)
    print(summary)


def compare(settings: Settings, name: str, work: Workload) -> None:
    data = make_data(work)
    summaries = []
    for precision in ("float64", "float32"):
        host: list[Any] = [array.astype(precision, copy=False) for array in data]
        resident: list[Any] = [jax.numpy.asarray(array) for array in host]
        baseline = baseline_runs(work, resident[0], resident[1], settings.iterations)["JAX"]
        if precision == "float64":
            reference = np.asarray(baseline()[1])
        fits = {
            place: fixed_em(settings, work, x, means, device=settings.device)
            for place, (x, means) in {"resident": resident, "host": host}.items()
        }
        seconds = best_seconds({**fits, "JAX": baseline}, settings.rounds)
        theirs = seconds["JAX"] / settings.iterations
        for place, fit in fits.items():
            ours = per_update(fit, seconds[place])
            cells = duration(ours), duration(theirs), ratio(theirs / ours)
            print_row(name, precision, place, *cells, accuracy(settings, fit, reference))
            summaries.append(f"{precision} {place} {cells[-1]}")
            error = mean_error(settings, fit, reference)
            if precision == "float64" and not error <= ROUNDING:
                raise SystemExit(f"float64 means differ from the baseline's by {error:.0e}")
    print(f"\n{name}: {', '.join(summaries)}")


def beside_baseline(settings: Settings) -> None:
    if settings.on_gpu and jax.default_backend() == "cpu":
        raise SystemExit("JAX sees no GPU, so the baseline cannot run on the same card")
    card = jax.devices()[0].device_kind
    columns = ("Workload", "Precision", "emfit's data", "emfit", "JAX", "Speed-up")
    for name in settings.workloads:
        title = f"Time per iteration on {card} (on a GPU, JAX's float32 products may be TF32)"
        print_header(title, *columns, "Means differ by")
        compare(settings, name, WORKLOADS[name].scaled(GPU_SCALE if settings.on_gpu else 0.05))


def first_lasting_win(wins: dict[int, bool]) -> str:
    """The batch size from which the device won at every size tried."""
    sizes = [size for size in wins if all(won for other, won in wins.items() if other >= size)]
    return f"from {sizes[0]:,} problems" if sizes else f"not by {max(wins):,} problems"


def crossover(settings: Settings) -> None:
    """Warm is a repeated emfit_fit from host memory; cold is the command, which starts the GPU."""
    title = f"`tiny` problems with default options: {settings.device} beside {os.cpu_count()} cores"
    print_header(title, "Problems", "Warm CPU", "Warm device", "Cold CPU", "Cold device")
    devices = {"cpu": "cpu", "device": settings.device}
    wins: dict[str, dict[int, bool]] = {"warm": {}, "cold": {}}
    for power in range(10 if settings.on_gpu else 4):
        work = WORKLOADS["tiny"]._replace(problems=4**power)
        x, k = make_data(work)[0], work.components
        fits = {
            name: Fit(settings.build, {"values": x}, {"k": k}, device)
            for name, device in devices.items()
        }
        warm = best_seconds(fits, 2)
        with scratch() as folder:
            np.save(folder / "x.npy", x)
            command = partial(run_fit, settings, folder / "x.npy", folder / "fits.csv", "-k", k)
            runs = {name: partial(command, "--device", device) for name, device in devices.items()}
            cold = best_seconds(runs, 1)
        print_row(f"{work.problems:,}", *map(duration, [*warm.values(), *cold.values()]))
        for kind, seconds in {"warm": warm, "cold": cold}.items():
            wins[kind][work.problems] = seconds["device"] < seconds["cpu"]
        if warm["cpu"] > 1:  # the next size takes four times as long
            break
    summary = ", ".join(f"{kind} {first_lasting_win(won)}" for kind, won in wins.items())
    print(f"\n{settings.device} is faster: {summary}")
