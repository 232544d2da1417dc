"""Mixtures, k-means and hidden Markov models over their data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from .._arrays import Array
from ._axes import BESIDE, DATA_GREY, INK, add_legend, colour, name_axes, spaced
from ._view import View, evaluate

MOST_COUNTS_DRAWN_SINGLY = 80


def shown_covariances(view: View) -> Array:
    """Those of the shown features, as a full matrix for each component."""
    params, shown = view.params, view.shown
    if "covariance" in params:
        return params["covariance"][:, shown][:, :, shown]
    variances = params["variance"].reshape(len(params["mean"]), -1)
    variances = np.broadcast_to(variances, params["mean"].shape)[:, shown]
    return np.asarray(variances[:, :, None] * np.eye(len(shown)))


def ellipse(mean: Array, covariance: Array, radius: float, **style: Any) -> Ellipse:
    """The points at one Mahalanobis distance from the mean."""
    variances, axes = np.linalg.eigh(covariance)
    width, height = 2 * radius * np.sqrt(variances.clip(0))
    angle = np.degrees(np.arctan2(axes[1, 0], axes[0, 0]))
    return Ellipse((mean[0], mean[1]), width, height, angle=angle, **{"fill": False} | style)


def add_weights(ax: Axes, view: View, handles: list[Any]) -> None:
    if view.is_alone and len(handles) > 1:
        labels = [f"{k + 1}: {weight:.0%}" for k, weight in enumerate(view.params["weight"])]
        add_legend(ax, handles, labels)


def draw_curves(ax: Axes, view: View, grid: Array, at: dict[str, Array], **style: Any) -> None:
    density = np.exp(at["log_density"])
    parts = ax.plot(grid, density[:, None] * at["responsibility"], lw=1.3)
    for k, line in enumerate(parts):
        line.set_color(colour(k))
    ax.plot(grid, density, color=INK, lw=1.5, zorder=1.9, **style)
    ax.set_ylim(bottom=0)
    add_weights(ax, view, parts)


def draw_gaussians_on_a_line(ax: Axes, view: View) -> None:
    edges = view.draw_histogram(ax)
    tallest_bar = ax.get_ylim()[1]
    means, variances = view.params["mean"][:, view.shown], shown_covariances(view)
    # A narrow component gets points of its own.
    near = (means + np.sqrt(variances[:, 0].clip(0)) * np.linspace(-3.5, 3.5, 61)).ravel()
    ends = np.concatenate([edges, means[:, 0]]) if len(edges) else near
    grid = spaced(ends.min(), ends.max())
    grid = np.union1d(grid, near.clip(grid[0], grid[-1]))
    params = {"weight": view.params["weight"], "mean": means, "covariance": variances}
    draw_curves(ax, view, grid, evaluate("gmm", params, grid[:, None], k=len(means)))
    if len(edges):  # so that a spike does not flatten the data
        ax.set_ylim(top=min(ax.get_ylim()[1], 2 * tallest_bar))
    name_axes(ax, view.names[0], "density")


def draw_points(ax: Axes, view: View) -> None:
    rows = view.some_rows()
    if len(rows):
        labels = view.predictions()["label"][rows]
        colours = [colour(label) if label >= 0 else DATA_GREY for label in labels]
        size = np.clip(4000 / len(rows), 2, 16) * (1 if view.is_alone else 0.4)
        x, y = view.values[rows][:, view.shown].T
        ax.scatter(x, y, size, colours, alpha=0.55, linewidths=0)
    name_axes(ax, *view.names)


def draw_centres(ax: Axes, centres: Array) -> None:
    colours = [colour(k) for k in range(len(centres))]
    ax.scatter(centres[:, 0], centres[:, 1], 70, colours, marker="X", edgecolors=INK, zorder=3)


def draw_gmm(ax: Axes, view: View) -> None:
    if len(view.shown) == 1:
        draw_gaussians_on_a_line(ax, view)
        return
    draw_points(ax, view)
    means, handles = view.params["mean"][:, view.shown], []
    for k, (mean, covariance) in enumerate(zip(means, shown_covariances(view), strict=True)):
        handles.append(ax.add_patch(ellipse(mean, covariance, 1, color=colour(k), lw=1.6)))
        ax.add_patch(ellipse(mean, covariance, 2, color=colour(k), lw=0.9))
    draw_centres(ax, means)
    add_weights(ax, view, handles)


def draw_kmeans(ax: Axes, view: View) -> None:
    centres = view.params["mean" if "mean" in view.params else "rate"][:, view.shown]
    if len(view.shown) == 2:
        draw_points(ax, view)
        draw_centres(ax, centres)
        return
    view.draw_histogram(ax)
    for k, centre in enumerate(centres[:, 0]):
        ax.axvline(centre, color=colour(k))
    name_axes(ax, view.names[0], "density")


def draw_poisson(ax: Axes, view: View) -> None:
    if len(view.shown) == 2:
        draw_kmeans(ax, view)
        return
    rates = view.params["rate"][:, view.shown]
    ends = view.draw_histogram(ax)
    if not len(ends):
        ends = rates + np.sqrt(rates + 1) * [-4, 4]
    grid = np.unique(np.linspace(max(ends.min() + 0.5, 0), ends.max() - 0.5, 400).round())
    params = {"weight": view.params["weight"], "rate": rates}
    at = evaluate("poisson", params, grid[:, None], k=len(rates))
    marker = "o" if len(grid) <= MOST_COUNTS_DRAWN_SINGLY else ""
    draw_curves(ax, view, grid, at, marker=marker, markersize=3.5)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    name_axes(ax, view.names[0], "probability")


def draw_transitions(ax: Axes, view: View) -> None:
    transition = view.params["transition"]
    end = len(transition) + 0.5
    image = ax.imshow(transition, "Blues", vmin=0, vmax=1, extent=(0.5, end, end, 0.5))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    if view.is_alone:
        ax.figure.colorbar(image, ax=ax, label="probability")
    name_axes(ax, "to state", "from state")


def draw_hmm(ax: Axes, view: View) -> None:
    if not len(view.values):
        draw_transitions(ax, view)
        return
    params, feature = view.params, view.shown[0]
    states = len(params["initial"])
    levels = params["rate" if "rate" in params else "mean"][:, feature].reshape(states, -1)
    levels = (levels * params.get("weight", np.ones(states)).reshape(states, -1)).sum(axis=1)
    path, rows, handles = view.predictions()["label"], np.sort(view.some_rows()), []
    ax.plot(rows + 1, view.values[rows, feature], color=DATA_GREY, lw=0.7)
    size = np.clip(2000 / len(rows), 2, 14) * (1 if view.is_alone else 0.4)
    for state, level in enumerate(levels):
        own = rows[path[rows] == state]
        ax.scatter(own + 1, view.values[own, feature], size, colour(state), lw=0, zorder=3)
        handles.append(ax.axhline(level, color=colour(state), lw=1, ls="--"))
    if view.is_alone:
        add_legend(ax, handles, [f"state {state + 1}" for state in range(states)], **BESIDE)
    name_axes(ax, "step", view.names[0])
