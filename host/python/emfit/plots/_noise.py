"""Where Noisy EM may move a point: to where no component's density is lower than it was."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._arrays import Array, host_array
from ._axes import INK, add_legend, colour, name_axes
from ._mixtures import draw_centres, ellipse, shown_covariances
from ._view import View

REGION: dict[str, Any] = {"facecolor": "gold", "edgecolor": "darkgoldenrod", "alpha": 0.7}


def allowed_region(point: Array, means: Array, covariances: Array, is_full: bool) -> Array:
    """Its outline. The point lies on it, and it is convex, so one ray finds each corner."""
    if not is_full:
        reach = 2 * (point.clip(means.min(axis=0), means.max(axis=0)) - point)
        return np.asarray(point + reach * [[0, 0], [1, 0], [1, 1], [0, 1]])
    angles = np.linspace(0, 2 * np.pi, 1441)
    rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    pulls = rays @ np.linalg.inv(covariances)  # components × rays × 2
    lengths = 2 * (pulls * (means - point)[:, None]).sum(axis=2) / (pulls * rays).sum(axis=2)
    return np.asarray(point + lengths.min(axis=0).clip(0)[:, None] * rays)


def outlying_point(means: Array, covariances: Array) -> Array:
    """Beyond the means and to one side of them, where noise has room."""
    factor, centre = np.linalg.cholesky(covariances.mean(axis=0)), means.mean(axis=0)
    white = np.linalg.solve(factor, (means - centre).T).T
    axes = np.linalg.eigh(white.T @ white)[1]
    return np.asarray(centre + factor @ axes @ ((white @ axes).max(axis=0) + np.array([2.5, 1])))


def draw_noise(ax: Axes, view: View, points: Any) -> None:
    if view.fit.model != "gmm" or view.fit._feature_count != 2 or len(view.shown) != 2:
        raise ValueError("kind: the noise is drawn for a gmm with two features")
    means, covariances = view.params["mean"][:, view.shown], shown_covariances(view)
    if not (np.isfinite(covariances).all() and (np.linalg.eigvalsh(covariances) > 0).all()):
        raise ValueError(f"kind: this fit has no noise, as {view.fit.reason[0]}")
    points = outlying_point(means, covariances) if points is None else host_array("points", points)
    if points.ndim not in (1, 2) or points.shape[-1] != 2:
        raise ValueError("points: each needs two coordinates")
    points, is_full = points.reshape(-1, 2), "covariance" in view.params

    x, y = view.values[view.some_rows()][:, view.shown].T
    ax.scatter(x, y, 6, "0.6", linewidths=0, zorder=1.5)
    for point in points:
        ax.fill(*allowed_region(point, means, covariances, is_full).T, **REGION)
    for k, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
        ax.add_patch(ellipse(mean, covariance, 1, color=colour(k), lw=1.6))
        if len(points) == 1:
            gap = points[0] - mean
            radius = np.sqrt(gap @ np.linalg.solve(covariance, gap))
            # Unlike add_patch, this does not widen the view.
            ax.add_artist(ellipse(mean, covariance, radius, color=colour(k), lw=0.9, ls="--"))
    draw_centres(ax, means)
    handles = [ax.scatter(points[:, 0], points[:, 1], 30, INK, zorder=4), Patch(**REGION)]
    labels = ["a point", "where noise may move it"]
    if len(points) == 1:
        handles.append(Line2D([], [], color="0.4", lw=0.9, ls="--"))
        labels.append("as probable as the point")
    add_legend(ax, handles, labels)
    name_axes(ax, *view.names)
