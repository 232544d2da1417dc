"""A study's curves with their bands, and rates of convergence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from .._arrays import Array
from .._catalogue import suggestion
from .._tables import Rates, Study
from ._axes import AS_TEXT, add_legend, colour, figure_of, name_axes, own_or_new, short

TITLES = {
    "iterations": "iterations to stop",
    "reach": "iterations to reach the maximum",
    "saving": "saving in iterations to stop",
    "reach_saving": "saving in iterations to reach the maximum",
}
ALGORITHMS = {"em": "EM", "em_best": "EM, best split", "sage": "SAGE"}
RATE_TITLE = "root-convergence factor"
LOGARITHMIC_SPAN = 30  # the ratio of the largest value to the least


def is_numeric(column: Array) -> bool:
    return column.dtype.kind in "if"


def groups_of(columns: dict[str, Array], rows: int) -> dict[str, list[int]]:
    """The rows of each distinct setting of the columns, by a label for it."""
    groups: dict[str, list[int]] = {}
    for row in range(rows):
        cells = [
            f"{name} {column[row]:g}" if is_numeric(column) else str(column[row])
            for name, column in columns.items()
        ]
        groups.setdefault(", ".join(cells), []).append(row)
    return groups


def choose_x(study: Study, x: str | None) -> str | None:
    if x is not None and x not in study.swept:
        raise ValueError(f"x: the study swept {', '.join(study.swept) or 'nothing'}, not {x!r}")
    ranks = {name: (is_numeric(study[name]), len(set(study[name]))) for name in study.swept}
    return x or max(ranks, key=ranks.__getitem__, default=None)


def choose_y(study: Study, y: str | None) -> tuple[str, Array]:
    if y is None:
        bounded = [name for name in study if name.endswith("_rmse") and bound_of(study, name)]
        y = bounded[0] if bounded else "iterations"
    name = y.removesuffix("_mean") if y.removesuffix("_mean") in TITLES else y
    column = f"{name}_mean" if f"{name}_mean" in study else name
    if column not in study or not is_numeric(study[column]):
        raise ValueError(f"y: the study has no numeric column {y!r}{suggestion(y, list(study))}")
    return name, study[column]


def bound_of(study: Study, y: str) -> str | None:
    name = y.removesuffix("_rmse") + "_crb"
    return name if name in study and np.isfinite(study[name]).any() else None


def spans_decades(values: Array) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() > LOGARITHMIC_SPAN * values.min())


def positions_along(ax: Axes, column: Array) -> Array:
    if is_numeric(column):
        if spans_decades(column):
            ax.set_xscale("log")
            if len(ticks := np.unique(column)) <= 10:
                ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
                ax.xaxis.set_minor_locator(NullLocator())
        return column
    names = list(dict.fromkeys(column))
    tilt: dict[str, Any] = {"rotation": 25, "ha": "right"} if len("".join(names)) > 60 else {}
    ax.set_xticks(range(len(names)), [short(name, 32) for name in names], **tilt, **AS_TEXT)
    ax.set_xlim(-0.5, len(names) - 0.5)
    return np.array([names.index(name) for name in column], float)


def plot_study(study: Study, y: str | None, x: str | None, ax: Axes | None) -> Figure:
    (y, heights), x = choose_y(study, y), choose_x(study, x)
    column = study[x] if x else np.full(len(heights), "")
    groups = groups_of({name: study[name] for name in study.swept if name != x}, len(heights))
    low, high = study.get(f"{y}_lo", heights), study.get(f"{y}_hi", heights)
    bound = bound_of(study, y)
    ax = own_or_new(ax)
    along, handles = positions_along(ax, column), []
    for index, members in enumerate(groups.values()):
        rows = np.array(members)[np.argsort(along[members])]
        at, tint = along[rows], colour(index)
        if is_numeric(column):
            handles += ax.plot(at, heights[rows], "o-", color=tint, markersize=3.5)
            ax.fill_between(at, low[rows], high[rows], color=tint, alpha=0.25, lw=0)
        else:
            at = at + 0.5 * ((index + 0.5) / len(groups) - 0.5)
            handles += ax.plot(at, heights[rows], "o", color=tint)
            ax.vlines(at, low[rows], high[rows], color=tint)
        if bound:
            style = "--" if is_numeric(column) else "_"
            limit = ax.plot(at, study[bound][rows], style, color="0.3", lw=1, markersize=16)
    labels = list(groups) if len(groups) > 1 else ["RMSE"] * bool(bound)
    handles = handles[: len(labels)]
    if bound:
        handles, labels = [*handles, *limit], [*labels, "Cramér-Rao bound"]
    add_legend(ax, handles, labels)
    if "saving" in y:
        ax.axhline(0, color="0.5", lw=0.8)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    elif spans_decades(heights):
        ax.set_yscale("log")
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    name_axes(ax, x or "", TITLES.get(y, y))
    return figure_of(ax)


def plot_rates(rates: Rates, ax: Axes | None) -> Figure:
    ax, algorithms = own_or_new(ax), rates["algorithm"]
    names = list(dict.fromkeys(algorithms))
    labels = [ALGORITHMS.get(name, short(name)) for name in names]
    if len(names) == len(algorithms):
        bars = ax.barh(range(len(names)), rates["rate"], color=[*map(colour, range(len(names)))])
        texts = [
            f"{rate:.4g}" + f", {updates:,.0f} updates" * bool(np.isfinite(updates))
            for rate, updates in zip(rates["rate"], rates["iterations"], strict=True)
        ]
        ax.bar_label(bars, texts, padding=4, fontsize="small")
        ax.set_yticks(range(len(names)), labels, **AS_TEXT)
        ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
        name_axes(ax, RATE_TITLE, "")
        return figure_of(ax)
    lines = []
    for index, name in enumerate(names):
        angles, own = rates["angle"][algorithms == name], rates["rate"][algorithms == name]
        order, marker = np.argsort(angles), "o" * (len(angles) < 12)
        lines += ax.plot(angles[order], own[order], color=colour(index), marker=marker)
    add_legend(ax, lines, labels)
    ax.set(xlim=(0, 90), xticks=range(0, 91, 15), ylim=(0, 1.02))
    ax.grid(color="0.92")
    name_axes(ax, "angle between the blocks (degrees)", RATE_TITLE)
    return figure_of(ax)
