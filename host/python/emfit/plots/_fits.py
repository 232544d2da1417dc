"""Chooses what to draw for some fits, and draws what is the same for every model."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._fits import Fits
from ._axes import (
    AS_TEXT,
    add_legend,
    colour,
    figure_of,
    name_axes,
    new_grid,
    own_or_new,
    set_title,
    short,
)
from ._gamma import draw_gamma
from ._mixtures import draw_gmm, draw_hmm, draw_kmeans, draw_poisson
from ._noise import draw_noise
from ._systems import draw_fitted, draw_image, draw_signals
from ._view import View, view_of

KINDS = ("fit", "worst", "trace", "noise")
GRID_COLUMNS, MOST_IN_A_GRID = 4, 100
DRAWERS: dict[str, Callable[[Axes, View], None]] = {
    "gmm": draw_gmm,
    "poisson": draw_poisson,
    "kmeans": draw_kmeans,
    "hmm": draw_hmm,
    "gamma": draw_gamma,
    "signals": draw_signals,
    "tomography": draw_image,
}


def draw_fit(ax: Axes, view: View) -> None:
    fit = view.fit
    if all(np.isfinite(block).all() for block in fit.params.values()):
        DRAWERS.get(fit.model, draw_fitted)(ax, view)
    elif len(view.usable) and not np.iscomplexobj(view.values):
        view.draw_histogram(ax)
        name_axes(ax, view.names[0], "density")
    else:
        ax.set(xticks=[], yticks=[])
    name = short(fit.ids[0], 40 if view.is_alone else 20)
    outcome = f"loglik {fit.loglik[0]:.6g}" if fit.converged[0] else fit.status[0]
    if view.is_alone:
        named = f"{name}: " * (fit._ids is not None)
        set_title(ax, f"{named}{short(fit.description)}, {outcome}")
    else:
        set_title(ax, f"{name}: {outcome}", fontsize="small")
    if fit.reason[0]:
        reason = textwrap.fill(short(fit.reason[0], 120), 70 if view.is_alone else 34)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        style: dict[str, Any] = {"color": "firebrick", "size": "small", "va": "top", "bbox": box}
        ax.text(0.02, 0.98, reason, transform=ax.transAxes, **style, **AS_TEXT)


def worst_first(fits: Fits, count: int) -> Any:
    """Those that did not converge, then the lowest log-likelihoods per observation."""
    with np.errstate(all="ignore"):
        return np.lexsort([fits.loglik / fits.n, fits.converged])[:count]


def plot_worst(fits: Fits, features: tuple[int | str, ...], count: int) -> Figure:
    views = [view_of(fits[row], None, features) for row in worst_first(fits, count)]
    columns = min(len(views), GRID_COLUMNS)
    grid = new_grid(len(views), columns, (2.8, 2.2))
    for place, (ax, view) in enumerate(zip(grid, views, strict=True)):
        view.is_alone = False
        draw_fit(ax, view)
        ax.tick_params(labelsize="small")
        ax.xaxis.label.set_visible(place + columns >= len(views))
        ax.yaxis.label.set_visible(place % columns == 0)
    title = f"The worst {len(views)} of {len(fits):,} fits of {short(fits.description)}"
    figure_of(grid[0]).suptitle(title, fontsize="medium", wrap=True, **AS_TEXT)
    return figure_of(grid[0])


def draw_traces(ax: Axes, ids: Any, traces: Any, name: str) -> None:
    """Each objective's distance from its last value, so that the slope is the rate."""
    lines = []
    for index, trace in enumerate(traces):
        reached = trace[np.isfinite(trace)]
        gaps = abs(reached[-1:] - reached[:-1])
        style: dict[str, Any] = {"marker": "." if len(gaps) < 40 else "", "lw": 1.2}
        lines += ax.plot(np.where(gaps > 0, gaps, np.nan), color=colour(index), **style)
    if any(np.isfinite(line.get_ydata()).any() for line in lines):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.grid(axis="y", color="0.92")
    if 1 < len(lines) <= 10:
        add_legend(ax, lines, [short(each, 24) for each in ids], loc="upper right")
    name_axes(ax, "iteration", f"{name} still to gain")


def plot_traces(fits: Fits, count: int, ax: Axes | None) -> Figure:
    if not fits.trace:
        raise ValueError("kind: these fits have no trace; fit them with trace=True")
    slowest = np.sort(np.argsort(-fits.iterations, kind="stable")[:count])
    name = "objective" if "objective" in fits.trace else "loglik"
    ax = own_or_new(ax)
    draw_traces(ax, fits.ids[slowest], fits.trace[name][slowest], name)
    some = f", the slowest {len(slowest)} of {len(fits):,} fits" * (len(slowest) < len(fits))
    set_title(ax, short(fits.description) + some)
    return figure_of(ax)


def plot_fits(
    fits: Fits,
    kind: str | None,
    values: Any,
    features: tuple[int | str, ...],
    count: int,
    points: Any,
    ax: Axes | None,
) -> Figure:
    kind = kind or ("fit" if len(fits) == 1 or values is not None else "worst")
    if kind not in KINDS:
        raise ValueError(f"kind: {kind!r} is not one of {', '.join(KINDS)}")
    if not 1 <= count <= MOST_IN_A_GRID:
        raise ValueError(f"count: it must be from 1 to {MOST_IN_A_GRID}")
    if not len(fits):
        raise ValueError("there are no fits to draw")
    if kind == "trace":
        return plot_traces(fits, count, ax)
    if kind == "worst":
        if ax is not None or values is not None:
            raise ValueError("problem: choose one of the fits, to draw it with ax or values")
        return plot_worst(fits, features, count)
    if len(fits) != 1:
        raise ValueError(f"problem: choose one of the {len(fits):,} fits")
    view, ax = view_of(fits, values, features), own_or_new(ax)
    if kind == "noise":
        draw_noise(ax, view, points)
        set_title(ax, f"Noisy EM's condition for {short(fits.description)}")
    else:
        draw_fit(ax, view)
    return figure_of(ax)
