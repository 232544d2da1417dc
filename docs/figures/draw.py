"""Usage: python docs/figures/draw.py [FOLDER]

Reproduces the figures of the two papers, into this folder or another. It needs emfit[plot].
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import emfit

POSTER: dict[str, Any] = {"algorithm": "nem", "noise_steps": "all", "stop": "step", "tol": 1e-2}
MIXTURE: dict[str, Any] = POSTER | {
    "model": "gmm",
    "truth": "weight=.5,.5 mean=-2,2 variance=4,4",
    "fix": "weight,mean",
    "start": "variance=20.25,25",
}
GAMMA: dict[str, Any] = POSTER | {
    "model": "gamma",
    "truth": "shape=0.65 scale=4",
    "limit": 4.72,
    "fix": "shape",
    "start": "scale=halfnormal(0.5)",
}
NOISE_LEVELS = np.arange(0, 4.1, 0.25)


def panels(*titles: str) -> tuple[Figure, Any]:
    size = (4.6 * len(titles), 3.5)
    figure, grid = plt.subplots(1, len(titles), figsize=size, layout="constrained", squeeze=False)
    for ax, title in zip(grid[0], titles, strict=True):
        ax.set_title(title, loc="left", fontsize="medium")
        ax.spines[["top", "right"]].set_visible(False)
    return figure, grid[0]


def noise_benefit(setting: dict[str, Any], samples: int, title: str) -> Figure:
    """The poster's curve, and beside it the same fits judged by when they arrive."""
    study = emfit.study(samples=samples, replicates=2000, sweep={"noise": NOISE_LEVELS}, **setting)
    figure, (ax,) = panels(title)
    lines = []
    for measure, colour in (("iterations", "C0"), ("reach", "C1")):
        mean, low, high = (study[f"{measure}_{part}"] for part in ("mean", "lo", "hi"))
        lines += ax.plot(study["noise"], mean, "o-", color=colour, markersize=3)
        ax.fill_between(study["noise"], low, high, color=colour, alpha=0.25, lw=0)
    labels = ["until a step is under 0.01", "until within 0.01 of the maximum"]
    ax.legend(lines, labels, fontsize="small", edgecolor="none")
    ax.grid(axis="y", color="0.92")
    ax.set(xlabel="noise", ylabel="iterations")
    return figure


def blind_noise() -> Figure:
    sweep: dict[str, Any] = {"noise": NOISE_LEVELS, "noise_kind": ["truncated", "blind"]}
    figure, (left, right) = panels("Noise with and without the condition", "Blind noise of scale 1")
    emfit.study(samples=200, replicates=2000, sweep=sweep, reach="none", **MIXTURE).plot(ax=left)
    # Only the first noisy step matters here, so no fit is run to its end.
    first_step: dict[str, Any] = {"noise": 1, "noise_kind": "blind", "max_iter": 1, "reach": "none"}
    with warnings.catch_warnings(action="ignore", category=emfit.ConvergenceWarning):
        sweep = {"samples": range(1, 7)}
        study = emfit.study(replicates=100_000, sweep=sweep, **first_step, **MIXTURE)
    study.plot("condition_samples", ax=right)
    right.set_ylabel("chance that all meet the condition")
    return figure


def sage_rates() -> Figure:
    figure, (ax,) = panels("EM and SAGE on two blocks (Fessler and Hero, Figure 1)")
    emfit.rate(angle=range(91)).plot(ax)
    return figure


def save(figure: Figure, path: Path) -> None:
    """A palette makes the file a third of the size."""
    figure.savefig(path, dpi=130)
    Image.open(path).convert("RGB").quantize(64, Image.Quantize.MAXCOVERAGE).save(
        path, optimize=True
    )


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    figures = {
        "nem-mixture": noise_benefit(MIXTURE, 200, "Noisy EM on a Gaussian mixture"),
        "nem-gamma": noise_benefit(GAMMA, 375, "Noisy EM on censored gamma data"),
        "nem-blind": blind_noise(),
        "sage-rates": sage_rates(),
    }
    for name, figure in figures.items():
        save(figure, folder / f"{name}.png")


if __name__ == "__main__":
    main()
