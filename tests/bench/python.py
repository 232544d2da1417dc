"""What Python adds to the C API's time, one small fit beside scikit-learn's, and the import."""

import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from baseline import WORKLOADS, Workload, make_data
from binding import Fit
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

MOST_OVERHEAD, SINGLE_FIT_TARGET = 0.05, 20
SINGLE_FITS = [Workload(100, 200, 1, 2, "full"), Workload(100, 200, 2, 2, "full")]
HEAVY_MODULES = ("pandas", "matplotlib", "sklearn")
IMPORT = """
import sys, time
import numpy
start = time.perf_counter()
import emfit
print(time.perf_counter() - start, *sys.modules)
"""


def beside_the_c_api(emfit: Any, settings: Settings) -> None:
    title = f"A batch from Python, {settings.iterations} EM iterations, one core"
    print_header(title, "Workload", "C API", "Python", "Python's extra", "Target")
    for name in settings.workloads:
        work = WORKLOADS[name]
        x = make_data(work)[0]
        options = {"k": work.components, "covariance": work.covariance, "algorithm": "em"}
        options |= {"restarts": 1, "tol": 0, "max_iter": settings.iterations}
        # The C side reuses its plan and its outputs, and Python makes them for each call.
        direct = Fit(settings.build, {"values": x}, options, settings.device, 1)
        call = partial(emfit.fit, "gmm", x, device=settings.device, threads=1, **options)
        in_c, in_python = best_seconds({"c": direct, "python": call}, 4 * settings.rounds).values()
        if not np.array_equal(call().loglik, direct.loglik, equal_nan=True):
            raise RuntimeError(f"{name}: Python and the C API disagree")
        extra = in_python / in_c - 1
        target = f"{MOST_OVERHEAD:.0%}, {'met' if extra <= MOST_OVERHEAD else 'missed'}"
        print_row(f"`{name}`", duration(in_c), duration(in_python), f"{extra:+.1%}", target)


def fit_each(fit: Callable[[np.ndarray], Any], x: np.ndarray) -> list[Any]:
    return [fit(problem) for problem in x]


def one_at_a_time(emfit: Any, settings: Settings) -> None:
    from sklearn.mixture import GaussianMixture

    columns = ["Call", "Time", "Speed-up", "Target", "Mean loglik over scikit-learn's"]
    print_header("One fit of two Gaussians to 200 points, one core", "Features", *columns)
    calls: dict[str, Callable[[np.ndarray], Any]] = {
        "scikit-learn": lambda x: GaussianMixture(2).fit(x),
        "`emfit.GaussianMixture`": lambda x: emfit.GaussianMixture(2).fit(x),
        "`emfit.fit`, one start and `tol=1e-3`": partial(emfit.fit, "gmm", restarts=1, tol=1e-3),
        "`emfit.fit`, its own defaults": partial(emfit.fit, "gmm"),
    }
    for work in SINGLE_FITS:
        x = make_data(work)[0]
        runs = {name: partial(fit_each, call, x) for name, call in calls.items()}
        seconds = best_seconds(runs, 4 * settings.rounds)
        loglik = {
            name: np.mean(
                [
                    fit.loglik[0] if isinstance(fit, emfit.Fits) else fit.score_samples(data).sum()
                    for fit, data in zip(run(), x, strict=True)
                ]
            )
            for name, run in runs.items()
        }
        for name in calls:
            speed_up = seconds["scikit-learn"] / seconds[name]
            comparison = [
                ratio(speed_up),
                verdict(speed_up, SINGLE_FIT_TARGET),
                f"{loglik[name] - loglik['scikit-learn']:+.3f}",
            ]
            if name == "scikit-learn":
                comparison = [""] * 3
            print_row(work.features, name, f"{seconds[name] / len(x) * 1e6:.0f} µs", *comparison)


def the_import(settings: Settings) -> None:
    command = [sys.executable, "-c", IMPORT]
    folder = settings.build / "python"
    runs = [subprocess.check_output(command, cwd=folder, text=True).split() for _ in range(5)]
    loaded = [name for name in HEAVY_MODULES if name in runs[0]]
    print_header("`import emfit`", "Time after NumPy's", f"Of {', '.join(HEAVY_MODULES)}", "Target")
    fastest = duration(min(float(run[0]) for run in runs))
    print_row(fastest, ", ".join(loaded) or "none", f"none, {'missed' if loaded else 'met'}")


def from_python(settings: Settings) -> None:
    sys.path.insert(0, str(settings.build / "python"))
    import emfit

    warnings.simplefilter("ignore", emfit.ConvergenceWarning)  # the iterations are fixed
    beside_the_c_api(emfit, settings)
    one_at_a_time(emfit, settings)
    the_import(settings)
