"""Time and memory at ten times the usual size along each axis, beside what the job needs."""

import ctypes
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from measure import Settings, duration, print_header, print_row, ratio

SCALE, UPDATES = 10, 10
# Ten times the data may leave a cache, and less memory than this is lost in the pages' rounding.
SLACK, LEAST_BYTES = 2, 1 << 20


class Size(NamedTuple):
    problems: int
    rows: int
    features: int | None = None
    components: int | None = None


Job = tuple[np.ndarray, dict[str, Any]]


def groups(size: Size) -> Job:
    """Positive whole numbers, which suit every model of clusters, in as many groups as asked."""
    random, k = np.random.default_rng(1), size.components or 1
    centres = random.uniform(20, 400, (k, size.features or 1))
    values = random.poisson(centres[random.integers(k, size=(size.problems, size.rows))])
    return values.astype(float), {"k": k} if size.components else {}


def lifetimes(size: Size) -> Job:
    return np.random.default_rng(1).gamma(2, 3, (size.problems, size.rows, 1)), {"limit": 9}


def regression(size: Size) -> Job:
    random = np.random.default_rng(1)
    design = random.normal(size=(size.rows, size.features or 1))
    return random.normal(size=(size.problems, size.rows, 1)), {"design": design}


def tones(size: Size) -> Job:
    random, k = np.random.default_rng(1), size.components or 1
    waves = np.exp(2j * np.pi * np.outer(np.arange(size.rows), (np.arange(k) + 0.3) / k))
    signal = waves @ random.uniform(1, 2, (size.problems, k, size.features or 1))
    return signal + random.normal(size=signal.shape), {"k": k}


def scan(size: Size) -> Job:
    """The rows are bins and the features pixels, and each bin sees a quarter of them."""
    random, shape = np.random.default_rng(1), (size.rows, size.features or 1)
    system = random.uniform(size=shape) * (random.uniform(size=shape) < 0.25)
    counts = random.poisson(1 + system.sum(axis=1), (size.problems, size.rows))
    return counts[..., None].astype(float), {"system": system, "background": 1}


class Model(NamedTuple):
    make: Callable[[Size], Job]
    usual: Size
    # The operations of a fit, to leading order, from the four numbers of its size.
    operations: Callable[[int, int, int, int], float]


MODELS = {
    "gmm": Model(groups, Size(100, 2000, 4, 3), lambda p, n, d, k: p * k * d * d * (n + d)),
    "poisson": Model(groups, Size(100, 2000, 4, 3), lambda p, n, d, k: p * n * d * k),
    "kmeans": Model(groups, Size(100, 2000, 4, 3), lambda p, n, d, k: p * n * d * k),
    "gamma": Model(lifetimes, Size(1000, 1000), lambda p, n, d, k: p * n),
    "hmm": Model(groups, Size(40, 2000, 2, 3), lambda p, n, d, k: p * n * k * (k + d * d)),
    "linear": Model(regression, Size(2000, 400, 20), lambda p, n, d, k: d * (n + d) * (p + d)),
    "signals": Model(tones, Size(100, 256, 1, 2), lambda p, n, d, k: p * k * d * n * np.log(n)),
    "tomography": Model(scan, Size(64, 1000, 100), lambda p, n, d, k: p * n * d),
}


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


class Cost(NamedTuple):
    seconds: float
    memory: int  # at the call's peak, beyond its inputs
    job_bytes: int  # of its inputs and its parameters


def measure(emfit: Any, name: str, size: Size, settings: Settings) -> Cost:
    values, keywords = MODELS[name].make(size)
    keywords |= {"algorithm": "em", "tol": 0, "max_iter": UPDATES, "restarts": 1}
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, memory = resident_bytes("VmRSS"), [], 0
    for _ in range(2):
        start = time.process_time()
        fits = emfit.fit(name, values, device=settings.device, threads=1, **keywords)
        times.append(time.process_time() - start)
        memory = memory or resident_bytes("VmHWM") - before
    if not np.isfinite(fits.loglik).all():
        raise RuntimeError(f"{name} {size}: a problem was not fitted")
    arrays = [values, *keywords.values(), *fits.params.values()]
    return Cost(min(times), max(memory, 1), sum(getattr(array, "nbytes", 0) for array in arrays))


def along_each_axis(settings: Settings) -> None:
    sys.path.insert(0, str(settings.build / "python"))
    import emfit

    warnings.simplefilter("ignore", emfit.ConvergenceWarning)
    columns = ["Time", "Grows", "Operations grow", "Memory", "Grows", "Arrays grow", "Target"]
    title = f"Ten times the size: a start and {UPDATES} EM updates, one core"
    print_header(title, "Model", "Axis", *columns)
    for name, model in MODELS.items():
        measure(emfit, name, model.usual, settings)  # brings the code and the BLAS's buffers in
        usual = measure(emfit, name, model.usual, settings)
        for axis, length in model.usual._asdict().items():
            if length is None:
                continue
            size = model.usual._replace(**{axis: SCALE * length})
            large = measure(emfit, name, size, settings)
            counts = [model.operations(*(n or 1 for n in each)) for each in (model.usual, size)]
            slower, operations = large.seconds / usual.seconds, counts[1] / counts[0]
            bigger = max(large.memory, LEAST_BYTES) / max(usual.memory, LEAST_BYTES)
            arrays = large.job_bytes / usual.job_bytes
            is_met = slower <= SLACK * operations and bigger <= SLACK * max(arrays, SCALE)
            print_row(
                f"`{name}`",
                f"{axis}, {length} to {SCALE * length}",
                f"{duration(usual.seconds)} to {duration(large.seconds)}",
                *(ratio(slower), ratio(operations)),
                f"{usual.memory / 2**20:.1f} to {large.memory / 2**20:.1f} MiB",
                *(ratio(bigger), ratio(arrays)),
                f"Within {SLACK}×, {'met' if is_met else 'missed'}",
            )
