"""The whole `emfit fit` command with default options, beside scikit-learn and mclust."""

import csv
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from baseline import WORKLOADS, make_data
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

HERE = Path(__file__).resolve().parent
CELLS = HERE.parents[2] / "shared" / "data" / "cells.csv"
CELLS_SPEED_TARGET = 40
CELLS_PERCENT_TARGET = 99.9
# Two fits whose log-likelihoods are this close count as equally good.
LOGLIK_TIE = 1e-4
# scikit-learn takes milliseconds on each problem, so it gets the start of a long batch.
MOST_PEER_PROBLEMS = 400


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="emfit-bench-") as folder:
        yield Path(folder)


def run_command(settings: Settings, *arguments: object) -> None:
    command = list(map(str, [settings.build / "emfit", *arguments]))
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"emfit ended with code {done.returncode}: {done.stderr.strip()}")


def run_fit(settings: Settings, source: Path, result: Path, *options: object) -> None:
    run_command(settings, "fit", "gmm", source, "-o", result, *options)


def read_column(table: Path, name: str, dtype: type = float) -> np.ndarray:
    with table.open(newline="") as file:
        return np.array([row[name] or "nan" for row in csv.DictReader(file)], dtype)


def percent_as_good(loglik: np.ndarray, rival: np.ndarray) -> float:
    return float(100 * np.mean(loglik >= rival - LOGLIK_TIE))


def not_converged(result: Path) -> int:
    return int(np.count_nonzero(read_column(result, "status", str) != "converged"))


def from_files(settings: Settings) -> None:
    columns = ("Problems × n × d", "File", "Size", "Default options", "`--max-iter 0`")
    print_header("The whole command, one core", *columns)
    for problems in (10, 20_000):
        work = WORKLOADS["tiny"]._replace(problems=problems)
        x = make_data(work)[0].round(6)
        with scratch() as folder:
            np.save(folder / "x.npy", x)
            header = ",".join(f"x{i}" for i in range(work.samples))
            np.savetxt(folder / "x.csv", x[..., 0], "%.6f", ",", header=header, comments="")
            for source, layout in ((folder / "x.npy", []), (folder / "x.csv", ["--rows"])):
                options = [*layout, "-k", work.components, "--device", settings.device]
                fit = partial(run_fit, settings, source, folder / "fits.csv", *options)
                runs = {"fit": fit, "files": partial(fit, "--max-iter", 0, "--restarts", 1)}
                seconds = best_seconds(runs, settings.rounds)
                size = f"{source.stat().st_size / 1e6:.3g} MB"
                print_row(work, source.suffix, size, *map(duration, seconds.values()))


def scikit_learn_loop(x: np.ndarray, k: int, covariance: str) -> tuple[float, np.ndarray]:
    """The loop's seconds and each problem's log-likelihood."""
    from sklearn.mixture import GaussianMixture  # a GPU node need not have it

    model = partial(GaussianMixture, k, covariance_type=covariance, random_state=0)
    model().fit(x[0, :1000])  # the first call loads modules
    start = time.perf_counter()
    fits = [model().fit(problem) for problem in x]
    seconds = time.perf_counter() - start
    loglik = [fit.score(problem) * len(problem) for fit, problem in zip(fits, x, strict=True)]
    return seconds, np.array(loglik)


def beside_scikit_learn(settings: Settings, *effort: str) -> None:
    columns = ["Workload", "Problems", "emfit", "scikit-learn", "Speed-up", "emfit as good in"]
    columns += ["Mean gain in log-likelihood", "Not converged"]
    chosen = f"`{' '.join(effort)}`" if effort else "default options"
    print_header(f"Time to the answer with {chosen}, one core", *columns)
    for name in settings.workloads:
        work = WORKLOADS[name]
        x = make_data(work)[0][:MOST_PEER_PROBLEMS]
        with scratch() as folder:
            source, result = folder / "x.npy", folder / "fits.csv"
            np.save(source, x)
            options = ["-k", work.components, "--covariance", work.covariance, *effort]
            fit = partial(run_fit, settings, source, result, *options, "--device", settings.device)
            ours = best_seconds({"emfit": fit}, settings.rounds)["emfit"]
            theirs, rival = scikit_learn_loop(x, work.components, work.covariance)
            loglik = read_column(result, "loglik")
            print_row(
                name,
                len(x),
                duration(ours),
                duration(theirs),
                ratio(theirs / ours),
                f"{percent_as_good(loglik, rival):.1f}%",
                f"{np.mean(loglik - rival):.3g}",
                not_converged(result),
            )


def at_scikit_learns_effort(settings: Settings) -> None:
    beside_scikit_learn(settings, "--restarts", "1", "--tol", "1e-3")


def mclust_loop(source: Path, result: Path, fewest: int = 2, most: int = 2) -> float:
    """The seconds of the loop alone, without starting R or reading the file."""
    command = ["Rscript", HERE / "mclust_loop.R", source, result, fewest, most]
    return float(subprocess.check_output(list(map(str, command))))


def beside_mclust(settings: Settings) -> None:
    if not CELLS.exists():
        print(f"\nmclust is not timed: {CELLS} is absent.")
        return
    columns = ["emfit", "mclust", "Speed-up", "Target", "emfit as good in", "Target"]
    print_header("cells.csv with default options, one core", *columns, "Not converged")
    with scratch() as folder:
        result, rival = folder / "fits.csv", folder / "mclust.csv"
        options = ["--rows", "-k", 2, "--threads", 1, "--device", settings.device]
        runs = {"emfit": partial(run_fit, settings, CELLS, result, *options)}
        turns = [
            (best_seconds(runs, settings.rounds)["emfit"], mclust_loop(CELLS, rival))
            for _ in range(2)
        ]
        ours, theirs = np.min(turns, axis=0)
        percent = percent_as_good(read_column(result, "loglik"), read_column(rival, "loglik"))
        print_row(
            duration(ours),
            duration(theirs),
            ratio(theirs / ours),
            verdict(theirs / ours, CELLS_SPEED_TARGET),
            f"{percent:.2f}%",
            verdict(percent, CELLS_PERCENT_TARGET, "%"),
            not_converged(result),
        )
