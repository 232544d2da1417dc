"""The gamma distribution: a density over exact data, or survival over censored data."""

import numpy as np
from matplotlib.axes import Axes

from .._arrays import Array
from ._axes import DATA_GREY, add_legend, colour, name_axes
from ._view import View, evaluate


def intervals(view: View) -> tuple[Array, Array]:
    """Each row's ends, by the table in docs/gamma.md."""
    lower = view.values[:, 0]
    upper = view.inputs.get(
        "upper", np.full_like(lower, np.nan) if "event" in view.inputs else lower
    )
    upper = np.where(np.isnan(upper), np.inf, upper)
    upper = np.where(view.inputs.get("event", 0) == 1, lower, upper)
    limit = float(view.fit._form.get("limit", "none").replace("none", "inf"))
    return np.minimum(lower, limit), np.where(lower >= limit, np.inf, upper)


def kaplan_meier(times: Array, is_exact: Array, weights: Array) -> tuple[Array, Array]:
    distinct, places = np.unique(times, return_inverse=True)
    at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - np.bincount(places, weights * is_exact) / at_risk)
    return np.append(0, distinct), np.append(1, survival)


def draw_gamma(ax: Axes, view: View) -> None:
    rows, (shape, scale) = view.usable, view.params.values()
    lower, upper = (ends[rows] for ends in intervals(view))
    is_closed, weights = np.isfinite(upper), view.weights[rows]
    top = np.where(is_closed, upper, lower).max(initial=0) or (shape + 4 * shape**0.5) * scale
    grid = np.linspace(0, 1.05 * top, 401)[1:, None]
    params = {"shape": shape, "scale": scale}

    if (lower == upper).all():
        edges = view.draw_histogram(ax)
        tallest_bar = ax.get_ylim()[1]
        if len(edges) and edges[0] > np.ptp(edges):  # far from 0
            grid = np.linspace(edges[0], edges[-1], 400)[:, None]
        density = np.exp(evaluate("gamma", params, grid)["log_density"])
        ax.plot(grid, density, color=colour(0))
        ax.set_ylim(0, min(ax.get_ylim()[1], 2 * tallest_bar) if len(edges) else None)
        name_axes(ax, view.names[0], "density")
        return

    # The likelihood of a right-censored value is its survival.
    at = evaluate("gamma", params, grid, event=np.zeros((1, len(grid))))
    handles, labels = ax.plot(grid, np.exp(at["log_density"]), color=colour(0), zorder=3), ["fit"]
    if (lower == upper)[is_closed].all():
        times, survival = kaplan_meier(lower, is_closed, weights)
        handles += ax.step(times, survival, where="post", color="0.4", lw=1.2)
        marked = np.unique(lower[~is_closed])
        handles += ax.plot(marked, survival[np.searchsorted(times, marked)], "|", color="0.4")
        labels += ["Kaplan-Meier", "censored"]
    else:
        least, most = (
            1
            - np.histogram(ends, [-np.inf, *grid[:, 0]], weights=weights)[0].cumsum()
            / weights.sum()
            for ends in (lower, upper)
        )
        band = ax.fill_between(grid[:, 0], least, most, color=DATA_GREY, lw=0)
        handles, labels = [*handles, band], [*labels, "what the intervals allow"]  # type: ignore[list-item]
    if view.is_alone:
        add_legend(ax, handles, labels, loc="upper right")
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    name_axes(ax, view.names[0], "survival")
