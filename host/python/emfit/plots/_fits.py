"""Chooses what to draw for some fits, and draws what is the same for every model."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._arrays import Array
from .._catalogue import keywords_of
from .._fits import Fits, form_of, rows_of
from ._analyses import plot_criteria, plot_estimates
from ._axes import (
    AS_TEXT,
    GRID_COLUMNS,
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

Features = tuple[int | str, ...]
DataSource = Callable[[Fits], list[dict[str, Array]]]  # for each fit, as View.take_columns has them

KINDS = ("fit", "worst", "trace", "noise", "criterion", "estimates")
MOST_IN_A_GRID, TITLE_CHARACTERS = 100, 68
DRAWERS: dict[str, Callable[[Axes, View], None]] = {
    "gmm": draw_gmm,
    "poisson": draw_poisson,
    "kmeans": draw_kmeans,
    "hmm": draw_hmm,
    "gamma": draw_gamma,
    "signals": draw_signals,
    "tomography": draw_image,
}


def caption(fits: Fits) -> str:
    """The description, without the options that are at their defaults."""
    offered = keywords_of(fits.model)
    form = form_of(fits.descriptions[0]) if len(fits) == 1 else fits._form
    items = [
        f"{name}={text}"
        for name, text in form.items()
        if name == "k" or text != getattr(offered[name], "default", None)
    ]
    return short(" ".join([fits.model, *items]))


def draw_fit(ax: Axes, view: View) -> None:
    fit = view.fit
    if all(np.isfinite(block).all() for block in view.params.values()):
        DRAWERS.get(fit.model, draw_fitted)(ax, view)
    elif len(view.usable) and not np.iscomplexobj(view.values):
        view.draw_histogram(ax)
        name_axes(ax, view.names[0], "density")
    else:
        ax.set(xticks=[], yticks=[])
    name = short(fit.ids[0], 48 if view.is_alone else 20)
    outcome = f"loglik {fit.loglik[0]:.6g}" if fit.converged[0] else fit.status[0]
    if view.is_alone:
        title = f"{caption(fit)}, {outcome}"
        if fit._ids is not None:
            title = name + (": " if len(name + title) < TITLE_CHARACTERS else "\n") + title
        set_title(ax, title)
    else:
        chosen = f"k={fit.k[0]}, " if "k" in fit.reports and fit.k[0] else ""
        set_title(ax, f"{name}: {chosen}{outcome}", fontsize="small")
    if fit.reason[0]:
        reason = textwrap.fill(short(fit.reason[0], 120), 70 if view.is_alone else 34)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        style: dict[str, Any] = {"color": "firebrick", "size": "small", "va": "top", "bbox": box}
        ax.text(0.02, 0.98, reason, transform=ax.transAxes, **style, **AS_TEXT)


def worst_first(fits: Fits, count: int) -> Any:
    """Those that did not converge, then the lowest log-likelihoods per observation."""
    with np.errstate(all="ignore"):
        return np.lexsort([fits.loglik / fits.n, fits.converged])[:count]


def views_of(fits: Fits, values: Any, features: Features, data_of: DataSource | None) -> list[View]:
    views = [view_of(fit, values, features) for fit in fits]
    for view, columns in zip(views, data_of(fits) if data_of else [], strict=False):
        view.take_columns(columns)
    return views


def plot_grid(views: list[View], title: str) -> Figure:
    columns = min(len(views), GRID_COLUMNS)
    grid = new_grid(len(views), columns, (2.8, 2.2))
    for place, (ax, view) in enumerate(zip(grid, views, strict=True)):
        view.is_alone = False
        draw_fit(ax, view)
        ax.tick_params(labelsize="small")
        ax.xaxis.label.set_visible(place + columns >= len(views))
        ax.yaxis.label.set_visible(place % columns == 0)
    figure_of(grid[0]).suptitle(title, fontsize="medium", wrap=True, **AS_TEXT)
    return figure_of(grid[0])


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_IN_A_GRID:
        raise ValueError(f"count: it must be from 1 to {MOST_IN_A_GRID}")


def plot_traces(
    ids: Any, traces: Any, name: str, title: str, count: int, ax: Axes | None
) -> Figure:
    """Each objective's distance from its last value, so that the slope is the rate."""
    check_count(count)
    lengths = np.array([np.isfinite(trace).sum() for trace in traces])
    slowest = np.sort(np.argsort(-lengths, kind="stable")[:count])
    ax, lines = own_or_new(ax), []
    for index, trace in enumerate(traces[place] for place in slowest):
        reached = trace[np.isfinite(trace)]
        gaps = abs(reached[-1:] - reached[:-1])
        style: dict[str, Any] = {"marker": "." if len(gaps) < 40 else "", "lw": 1.2}
        lines += ax.plot(np.where(gaps > 0, gaps, np.nan), color=colour(index), **style)
    if any(np.isfinite(line.get_ydata()).any() for line in lines):
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.grid(axis="y", color="0.92")
    if 1 < len(lines) <= 10:
        add_legend(ax, lines, [short(each, 24) for each in ids[slowest]], loc="upper right")
    name_axes(ax, "iteration", f"{name} still to gain")
    some = f"the slowest {len(slowest)} of {len(traces):,} fits" * (len(slowest) < len(traces))
    set_title(ax, ", ".join(filter(None, [short(title), some])))
    return figure_of(ax)


def plot_fits(
    fits: Fits,
    kind: str | None,
    values: Any,
    features: Features,
    count: int,
    points: Any,
    ax: Axes | None,
    data_of: DataSource | None = None,
    parameter: str | None = None,
) -> Figure:
    kind = kind or ("estimates" if parameter else None)
    kind = kind or ("fit" if len(fits) == 1 or values is not None else "worst")
    if kind not in KINDS:
        raise ValueError(f"kind: {kind!r} is not one of {', '.join(KINDS)}")
    check_count(count)
    if not len(fits):
        raise ValueError("there are no fits to draw")
    if kind == "estimates":
        return plot_estimates(fits, parameter, features, caption(fits), ax)
    if parameter:
        raise ValueError('parameter: it is for the kind "estimates"')
    if kind == "criterion":
        if fits._candidates is None:
            raise ValueError("kind: these fits have no table; fit them with candidates=True")
        tables = [rows_of(fits._candidates, row) for row in range(min(count, len(fits)))]
        return plot_criteria(fits.ids, tables, len(fits), ax)
    if kind == "trace":
        if not fits.trace:
            raise ValueError("kind: these fits have no trace; fit them with trace=True")
        name = "objective" if "objective" in fits.trace else "loglik"
        return plot_traces(fits.ids, fits.trace[name], name, caption(fits), count, ax)
    if kind == "worst":
        if ax is not None or values is not None:
            raise ValueError("problem: choose one of the fits, to draw it with ax or values")
        views = views_of(fits[worst_first(fits, count)], None, features, data_of)
        title = f"The worst {len(views)} of {len(fits):,} fits of {caption(fits)}"
        return plot_grid(views, title)
    if len(fits) != 1:
        raise ValueError(f"problem: choose one of the {len(fits):,} fits")
    (view,) = views_of(fits, values, features, data_of)
    ax = own_or_new(ax)
    if kind == "noise":
        draw_noise(ax, view, points)
        set_title(ax, f"Noisy EM's condition for {caption(fits)}")
    else:
        draw_fit(ax, view)
    return figure_of(ax)
