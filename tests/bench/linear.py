"""Whole fits of the linear model: own designs beside NumPy, and a shared one beside bare gemm."""

from collections.abc import Callable
from ctypes import c_double, c_void_p
from functools import partial
from typing import NamedTuple

import numpy as np

from binding import Fit, load
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

NUMPY_TARGET, GEMM_TARGET = 3, 70
Update = Callable[..., np.ndarray]


class Case(NamedTuple):
    algorithm: str
    problems: int
    rows: int
    columns: int
    block: int
    correlation: float


OWN_CASES = [
    Case(algorithm, *shape)
    for shape in [
        (20000, 32, 4, 2, 0.8),
        (5000, 64, 8, 1, 0.5),
        (2000, 200, 16, 4, 0.5),
        (400, 500, 32, 8, 0.8),
    ]
    for algorithm in ("em", "sage")
] + [Case("sage", 2000, 200, 16, 1, 0)]
SHARED_CASES = [
    Case("em", 4000, 256, 64, 16, 0.02),
    Case("sage", 4000, 256, 64, 1, 0.1),
    Case("em", 2000, 1024, 256, 128, 0.01),
    Case("sage", 2000, 1024, 256, 16, 0.03),
    Case("sage", 1000, 2048, 1024, 256, 0),
    Case("auto", 10000, 1024, 256, 1, 0.5),
]


def random_cases(seed: int, columns: range, entries: float, pull: float) -> list[Case]:
    """Shapes that nothing was tuned to. The correlation is about `pull` over the columns."""
    rng = np.random.default_rng(seed)
    cases = []
    for algorithm in ("em", "sage"):
        blocks = int(rng.integers(2, 6))
        block = int(rng.integers(columns.start, columns.stop)) // blocks + 1
        rows = int(blocks * block * rng.uniform(3, 10))
        problems = int(entries / (rows * blocks * block))
        correlation = pull / (pull + blocks * block)
        cases.append(Case(algorithm, problems, rows, blocks * block, block, correlation))
    return cases


def make_fit(settings: Settings, case: Case, designs: int) -> tuple[Fit, np.ndarray, np.ndarray]:
    """A plan with default stopping, its designs, and its data."""
    rng = np.random.default_rng(settings.seed)
    design = np.sqrt(1 - case.correlation) * rng.normal(size=(designs, case.rows, case.columns))
    design += np.sqrt(case.correlation) * rng.normal(size=(designs, case.rows, 1))
    values = design @ rng.normal(size=(designs, case.columns, 1))
    values = values + rng.normal(size=(case.problems, case.rows, 1))
    blocks = ",".join([str(case.block)] * (case.columns // case.block))
    inputs = {"values": values, "design": design if designs > 1 else design[0]}
    options = {"algorithm": case.algorithm, "blocks": blocks}
    return Fit(settings.build, inputs, options, settings.device, 1, "linear"), design, values


def block_inverses(gram: np.ndarray, block: int) -> np.ndarray:
    """Problems x blocks x block x block."""
    count = gram.shape[1] // block
    blocks = np.einsum("pkikj->pkij", gram.reshape(-1, count, block, count, block))
    return np.asarray(1 / blocks if block == 1 else np.linalg.inv(blocks))


def em_update(theta: np.ndarray, coupling: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return np.asarray(theta + (alone - coupling @ theta))


def sage_update(
    block: int, theta: np.ndarray, coupling: np.ndarray, alone: np.ndarray
) -> np.ndarray:
    for first in range(0, theta.shape[1], block):
        own = slice(first, first + block)
        theta[:, own] += alone[:, own] - coupling[:, own] @ theta
    return theta


def numpy_fit(case: Case, design: np.ndarray, y: np.ndarray, updates: np.ndarray) -> np.ndarray:
    """The same iterates from the normal equations, with each block's inverse folded in.

    It is told how many updates each problem needs, so it never works out an objective, and it
    drops finished problems once they are a quarter of those left.
    """
    across = design.transpose(0, 2, 1)
    gram, moment = across @ design, across @ y
    inverses = block_inverses(gram, case.block)
    update: Update = partial(sage_update, case.block)
    if case.algorithm == "em":
        inverses, update = inverses / inverses.shape[1], em_update
    divide = np.multiply if case.block == 1 else np.matmul
    coupling, alone = (
        divide(inverses, part.reshape(*inverses.shape[:3], -1)).reshape(part.shape)
        for part in (gram, moment)
    )
    result, theta, left = np.empty_like(alone), np.zeros_like(alone), np.arange(len(y))
    done = 0
    while len(left):
        goal = int(np.quantile(updates[left], 0.25, method="higher"))
        for _ in range(goal - done):
            theta = update(theta, coupling, alone)
        result[left], going, done = theta, updates[left] > goal, goal
        left, theta, coupling, alone = left[going], theta[going], coupling[going], alone[going]
    return np.asarray(result)


def describe(case: Case) -> tuple[str, ...]:
    shape = f"{case.problems} × {case.rows} × {case.columns}"
    return shape, str(case.columns // case.block), case.algorithm


def beside_numpy(settings: Settings) -> None:
    print_header(
        "Time to the same objective with a design for each problem, one core",
        *("Problems × n × p", "Blocks", "Algorithm", "Updates", "emfit", "NumPy", "Speed-up"),
        *("Target", "Log-likelihoods differ by"),
    )
    for case in OWN_CASES + random_cases(settings.seed, range(4, 40), 5e6, 20):
        fit, design, y = make_fit(settings, case, case.problems)
        fit()
        peer = partial(numpy_fit, case, design, y, fit.iterations)
        seconds = best_seconds({"emfit": fit, "NumPy": peer}, settings.rounds)
        squares = ((y - design @ peer()) ** 2).sum(axis=(1, 2))
        loglik = -0.5 * (squares + case.rows * np.log(2 * np.pi))
        speed_up = seconds["NumPy"] / seconds["emfit"]
        print_row(
            *describe(case),
            f"{fit.iterations.mean():.0f}",
            f"{duration(seconds['emfit'])} ({fit.device})",
            duration(seconds["NumPy"]),
            ratio(speed_up),
            verdict(speed_up, NUMPY_TARGET),
            f"{np.abs(loglik - fit.loglik).max():.0e}",
        )
    auto_beside_the_others(settings)


def auto_beside_the_others(settings: Settings) -> None:
    names = ("auto", "em", "sage")
    print_header("Time to fit 64 blocks of correlation 0.9, one core", "Design", *names)
    for label, designs in (("Shared", 1), ("One each", 24)):
        fits = {
            name: make_fit(settings, Case(name, 24, 256, 64, 1, 0.9), designs)[0] for name in names
        }
        seconds = best_seconds(fits, settings.rounds)
        updates = {name: fit.iterations.mean() for name, fit in fits.items()}
        print_row(label, *(f"{duration(seconds[n])}, {updates[n]:.0f} updates" for n in names))


def bare_gemm(settings: Settings, size: int) -> Callable[[], None]:
    """One square product by the BLAS that emfit links, which is not NumPy's."""
    column_major, as_it_is = 102, 111
    gemm = load(settings.build).cblas_dgemm
    matrices = np.random.default_rng(0).normal(size=(3, size, size))

    def multiply() -> None:
        a, b, c = (c_void_p(matrix.ctypes.data) for matrix in matrices)
        shape = (column_major, as_it_is, as_it_is, size, size, size)
        gemm(*shape, c_double(1), a, size, b, size, c_double(0), c, size)

    return multiply


def beside_gemm(settings: Settings) -> None:
    size = 1024
    print_header(
        f"Whole fits with a shared design, beside the BLAS on a product of {size}³, one core",
        *("Problems × n × p", "Blocks", "Algorithm", "Updates", "Time", "emfit, GFlop/s"),
        *("gemm, GFlop/s", "Share", "Target"),
    )
    for case in SHARED_CASES + random_cases(settings.seed, range(64, 400), 3e8, 2):
        fit, _, _ = make_fit(settings, case, 1)
        seconds = best_seconds({"emfit": fit, "gemm": bare_gemm(settings, size)}, settings.rounds)
        # Two products load a problem and two make a pass. Padding, idle slots and the factoring
        # of the design take time and count for nothing.
        passes = fit.iterations + 1
        flops = 4.0 * case.columns * (case.rows + case.columns * passes).sum()
        ours, theirs = flops / seconds["emfit"] / 1e9, 2 * size**3 / seconds["gemm"] / 1e9
        print_row(
            *describe(case),
            f"{fit.iterations.mean():.0f}",
            f"{duration(seconds['emfit'])} ({fit.device})",
            f"{ours:.1f}",
            f"{theirs:.1f}",
            f"{ours / theirs:.0%}",
            verdict(100 * ours / theirs, GEMM_TARGET, "%"),
        )
