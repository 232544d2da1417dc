"""Gaussian-mixture speed workloads, and the strongest baseline found for them.

The baseline is EM batched by hand: densities and statistics are each one matrix product with the
features (1, x, x x'). It skips the log-likelihood and all safety checks, so a comparison with it
errs against emfit.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

jax.config.update("jax_enable_x64", True)


class Workload(NamedTuple):
    problems: int
    samples: int
    features: int
    components: int
    covariance: str

    def __str__(self) -> str:
        shape = f"{self.problems:,} × {self.samples:,} × {self.features}"
        return f"{shape}, K={self.components}, {self.covariance}"

    @property
    def diagonal(self) -> bool:
        return self.covariance == "diag" or self.features == 1

    def scaled(self, factor: float) -> "Workload":
        """More problems or, where the workload is a single problem, half as many more samples."""
        if self.problems == 1:
            return self._replace(samples=round(self.samples * factor / 2))
        return self._replace(problems=max(1, round(self.problems * factor)))


# Sized for one core.
WORKLOADS = {
    "tiny": Workload(2000, 200, 1, 2, "full"),
    "small": Workload(400, 1000, 2, 3, "full"),
    "medium": Workload(8, 10_000, 8, 8, "full"),
    "wide": Workload(2, 20_000, 32, 16, "diag"),
    "large": Workload(1, 500_000, 4, 8, "full"),
}
GPU_SCALE = 200


def make_data(work: Workload, seed: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping clusters, shaped (problems, samples, features), and rough starting means."""
    rng = np.random.default_rng(seed)
    means = rng.normal(0, 2 / work.features**0.25, (work.problems, work.components, work.features))
    labels = rng.integers(0, work.components, (work.problems, work.samples, 1))
    centres = np.take_along_axis(means, labels, axis=1)
    return centres + rng.normal(size=centres.shape), means + rng.normal(0, 0.5, means.shape)


def batched_em(xp: Any, repeat: Any, x: Any, means: Any, diagonal: bool, iterations: int) -> Any:
    """Weights, means and covariances after `iterations` steps; `xp` is numpy or jax.numpy."""
    problems, k, d = means.shape
    row, col = (np.arange(d), np.arange(d)) if diagonal else np.triu_indices(d)
    unpack = np.zeros((d, d), int)
    unpack[row, col] = unpack[col, row] = np.arange(len(row))
    x = xp.swapaxes(x, 1, 2)
    features = xp.concatenate([xp.ones_like(x[:, :1]), x, x[:, row] * x[:, col]], axis=1)

    def step(_: int, state: Any) -> Any:
        weight, mean, cov = state
        if diagonal:
            linear, quadratic, logdet = mean / cov, -0.5 / cov, xp.log(cov).sum(-1)
        else:
            precision, logdet = xp.linalg.inv(cov), xp.linalg.slogdet(cov)[1]
            linear = (precision @ mean[..., None])[..., 0]
            quadratic = precision[..., row, col] * np.where(row == col, -0.5, -1).astype(x.dtype)
        constant = xp.log(weight) - 0.5 * (logdet + (linear * mean).sum(-1))
        log_density = xp.concatenate([constant[..., None], linear, quadratic], -1) @ features
        share = xp.exp(log_density - log_density.max(1, keepdims=True))
        sums = (share / share.sum(1, keepdims=True)) @ xp.swapaxes(features, 1, 2)
        moments = sums / sums[..., :1]
        mean, second = moments[..., 1 : 1 + d], moments[..., 1 + d :]
        if diagonal:
            cov = second - mean**2
        else:
            cov = second[..., unpack] - mean[..., None] * mean[..., None, :]
        return sums[..., 0] / x.shape[2], mean, cov

    if diagonal:
        cov = xp.ones_like(means)
    else:
        cov = xp.tile(xp.eye(d, dtype=x.dtype), (problems, k, 1, 1))
    return repeat(0, iterations, step, (xp.full((problems, k), 1 / k, x.dtype), means, cov))


def _python_loop(first: int, last: int, step: Any, state: Any) -> Any:
    for i in range(first, last):
        state = step(i, state)
    return state


def baseline_runs(
    work: Workload, x: Any, means: Any, iterations: int
) -> dict[str, Callable[[], Any]]:
    """The ways to run the baseline, of which the fastest counts. JAX's data is already on its
    device, and its first call compiles."""
    diagonal = work.diagonal
    compiled = jax.jit(
        lambda x, means: batched_em(jax.numpy, jax.lax.fori_loop, x, means, diagonal, iterations)
    )
    resident = jax.numpy.asarray(x), jax.numpy.asarray(means)
    runs = {"JAX": lambda: jax.block_until_ready(compiled(*resident))}
    if jax.default_backend() == "cpu":
        host = np.asarray(x), np.asarray(means)
        runs["NumPy"] = lambda: batched_em(np, _python_loop, *host, diagonal, iterations)
    return runs
