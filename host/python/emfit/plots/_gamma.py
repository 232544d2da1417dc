"""The gamma distribution: a density over exact data, or survival over censored data."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .._arrays import Array
from ._axes import DATA_GREY, add_legend, name_axes
from ._view import View, evaluate


def intervals(view: View) -> tuple[Array, Array]:
    """Each row's ends, by the table in docs/gamma.md."""
    lower = view.values[:, 0]
    unknown = np.full_like(lower, np.nan)
    upper = view.inputs.get("upper", unknown if "event" in view.inputs else lower)
    upper = np.where(np.isnan(upper), np.inf, upper)
    upper = np.where(view.inputs.get("event", 0) == 1, lower, upper)
    limit = float(view.fit._form.get("limit", "none").replace("none", "inf"))
    return np.minimum(lower, limit), np.where(lower >= limit, np.inf, upper)


def kaplan_meier(times: Array, is_exact: Array, weights: Array) -> tuple[Array, Array]:
    distinct, places = np.unique(times, return_inverse=True)
    at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - np.bincount(places, weights * is_exact) / at_risk)
    return np.append(0, distinct), np.append(1, survival)


def share_above(grid: Array, ends: Array, weights: Array) -> Array:
    below = np.histogram(ends, [-np.inf, *grid], weights=weights)[0].cumsum()
    return np.asarray(1 - below / weights.sum())


def draw_density(ax: Axes, view: View, grid: Array) -> None:
    edges = view.draw_histogram(ax)
    tallest_bar = ax.get_ylim()[1]
    if len(edges) and edges[0] > np.ptp(edges):  # far from 0
        grid = np.linspace(edges[0], edges[-1], len(grid))
    ax.plot(grid, np.exp(evaluate("gamma", view.params, grid[:, None])["log_density"]))
    ax.set_ylim(0, min(ax.get_ylim()[1], 2 * tallest_bar) if len(edges) else None)
    name_axes(ax, view.names[0], "density")


def draw_survival(ax: Axes, view: View, grid: Array, lower: Array, upper: Array) -> None:
    # The likelihood of a right-censored value is its survival.
    at = evaluate("gamma", view.params, grid[:, None], event=np.zeros((1, len(grid))))
    drawn: dict[str, Artist] = {"fit": ax.plot(grid, np.exp(at["log_density"]), zorder=3)[0]}
    is_closed, weights = np.isfinite(upper), view.weights[view.usable]
    if (lower == upper)[is_closed].all():
        times, survival = kaplan_meier(lower, is_closed, weights)
        marked = np.searchsorted(times, np.unique(lower[~is_closed]))
        drawn["Kaplan-Meier"] = ax.step(times, survival, where="post", color="0.4", lw=1.2)[0]
        drawn["censored"] = ax.plot(times[marked], survival[marked], "|", color="0.4")[0]
    else:
        least, most = (share_above(grid, ends, weights) for ends in (lower, upper))
        drawn["what the intervals allow"] = ax.fill_between(
            grid, least, most, color=DATA_GREY, lw=0
        )
    if view.is_alone:
        add_legend(ax, list(drawn.values()), list(drawn), loc="upper right")
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    name_axes(ax, view.names[0], "survival")


def draw_gamma(ax: Axes, view: View) -> None:
    shape, scale = view.params["shape"], view.params["scale"]
    lower, upper = (ends[view.usable] for ends in intervals(view))
    top = np.where(np.isfinite(upper), upper, lower).max(initial=0)
    grid = np.linspace(0, 1.05 * (top or (shape + 4 * shape**0.5) * scale), 401)[1:]
    if (lower == upper).all():
        draw_density(ax, view, grid)
    else:
        draw_survival(ax, view, grid, lower, upper)
