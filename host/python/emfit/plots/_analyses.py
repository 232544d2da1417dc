"""The criterion of each candidate, and estimates with their intervals across a batch."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._arrays import Array
from .._catalogue import keywords_of, suggestion
from .._fits import Column, Fits, form_of
from ._axes import (
    AS_TEXT,
    BESIDE,
    GRID_COLUMNS,
    INK,
    MOST_LEGEND_ENTRIES,
    add_legend,
    colour,
    figure_of,
    name_axes,
    new_grid,
    own_or_new,
    set_title,
    short,
)
from ._view import feature_positions

SOUND = ("converged", "max_iter")
PROBABILITIES = ("weight", "initial", "transition")
MOST_NAMED_FITS, INCHES_PER_FIT = 60, 0.19


def draw_criterion(ax: Axes, table: dict[str, Array]) -> tuple[str, dict[str, Any]]:
    """Returns the criterion's name, and what a legend shows."""
    names = list(table)
    name, handles = names[names.index("chosen") - 1], {}
    k, is_sound = table["k"], np.isin(table["status"], SOUND)
    values = np.where(is_sound, table[name], np.nan)
    forms = np.array([form_of(text).get("covariance", "") for text in table["model"]])
    for index, form in enumerate(dict.fromkeys(forms.tolist())):
        own = forms == form
        (line,) = ax.plot(k[own], values[own], "o-", color=colour(index), markersize=4, lw=1.3)
        if len(set(forms)) > 1:
            handles[form] = line
        lost = k[own & ~is_sound]
        if len(lost):  # above the rest, as their values mean nothing
            style: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(lost, np.full(len(lost), 1 - 0.04 * index), "x", color=colour(index), **style)
    if not is_sound.all():
        (handles["no sound fit"],) = ax.plot([], [], "x", color=INK)
    chosen = table["chosen"].astype(bool)
    if chosen.any():
        ring: dict[str, Any] = {"mfc": "none", "mec": INK, "markersize": 11}
        (handles["chosen"],) = ax.plot(k[chosen], values[chosen], "o", **ring)
    ax.set_xlim(k.min() - 0.4, k.max() + 0.4)
    ax.margins(y=0.12)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.grid(axis="y", color="0.92")
    return name if name == "criterion" else name.upper(), handles


def plot_criteria(ids: Any, tables: list[dict[str, Array]], total: int, ax: Axes | None) -> Figure:
    """Each table has one problem's rows of the table of candidates."""
    if len(tables) > 1 and ax is not None:
        raise ValueError("problem: choose one of the fits, to draw it with ax")
    columns, legend = min(len(tables), GRID_COLUMNS), dict[str, Any]()
    grid = [own_or_new(ax)] if len(tables) == 1 else new_grid(len(tables), columns, (2.8, 2.2))
    for place, (ax, table) in enumerate(zip(grid, tables, strict=True)):
        name, handles = draw_criterion(ax, table)
        legend |= handles
        name_axes(ax, "k", f"{name} (lower is better)" if len(grid) == 1 else name)
        ax.xaxis.label.set_visible(place + columns >= len(grid))
        ax.yaxis.label.set_visible(place % columns == 0)
        winner = [*table["model"][table["chosen"].astype(bool)], "no sound fit"][0]
        if len(grid) == 1:
            set_title(ax, f"{short(ids[place])}: {winner}")
        else:
            set_title(ax, short(ids[place], 28), fontsize="small")
    figure = figure_of(grid[0])
    if len(grid) == 1:
        add_legend(grid[0], [*legend.values()], [*legend])
        return figure
    add_legend(grid[columns - 1], [*legend.values()], [*legend], **BESIDE)
    some = f"the first {len(grid)} of {total:,} problems" if len(grid) < total else "each problem"
    figure.suptitle(f"The candidates of {some}; lower is better", fontsize="medium")
    return figure


def choose_columns(
    fits: Fits, parameter: str | None, features: tuple[int | str, ...]
) -> tuple[str, list[Column]]:
    """A title for the axis, and the parameters to draw."""
    parameter = parameter or next(name for name in fits.params if name not in PROBABILITIES)
    columns = [column for column in fits._columns if parameter in column[:2]]
    if not columns:
        advice = suggestion(parameter, [*fits.params, *(column[0] for column in fits._columns)])
        raise ValueError(f"parameter: the fits have no {parameter!r}{advice}")
    title, block = parameter, fits.params[columns[0][1]]
    if (
        len(columns) > 1
        and fits._feature_count > 1
        and block.ndim > 2
        and parameter != "transition"
    ):
        place = feature_positions(fits, features)[0]
        feature = fits.features[place] if fits.features else f"x{place + 1}"
        shape = block.shape[1:]
        columns = [each for each in columns if {*np.unravel_index(each[2], shape)[1:]} == {place}]
        title = f"{parameter} of {feature}"
    if len(columns) > MOST_LEGEND_ENTRIES:
        raise ValueError(f"parameter: {title} has {len(columns)} values; name one: {columns[0][0]}")
    return title, columns


def spread_of(fits: Fits) -> tuple[str, dict[str, Array], dict[str, Array]]:
    """What the bars mean, and their ends."""
    if fits.lo:
        level = fits.options.get("level", getattr(keywords_of(fits.model)["level"], "default", 0))
        kind = [f"{100 * float(level):g}%", fits.options["intervals"]] * (
            "intervals" in fits.options
        )
        return " ".join(["with", *kind, "intervals"]), fits.lo, fits.hi
    low, high = (
        {name: fits.params[name] + sign * se for name, se in fits.se.items()} for sign in (-1, 1)
    )
    return "± one standard error" if fits.se else "", low, high


def plot_estimates(
    fits: Fits, parameter: str | None, features: tuple[int | str, ...], model: str, ax: Axes | None
) -> Figure:
    title, columns = choose_columns(fits, parameter, features)
    meaning, low, high = spread_of(fits)
    is_named, is_sound = len(fits) <= MOST_NAMED_FITS, np.isin(fits.status, SOUND)
    height = 1.4 + INCHES_PER_FIT * len(fits) if is_named else 7
    ax, handles = ax or new_grid(1, 1, (6.8, max(height, 2.4)))[0], {}
    for index, (name, block, offset, _, _) in enumerate(columns):
        values, *ends = (
            np.where(is_sound, blocks[block].reshape(len(fits), -1)[:, offset], np.nan)
            for blocks in (fits.params, low, high)
            if block in blocks
        )
        if np.isnan(values).all():
            continue
        rows = np.arange(len(fits)) + 0.4 * ((index + 0.5) / len(columns) - 0.5)
        size = 4 if is_named else 1.5
        (handles[name],) = ax.plot(values, rows, "o", color=colour(index), markersize=size)
        if ends:
            style: dict[str, Any] = {"lw": 1.4} if is_named else {"lw": 0.5, "alpha": 0.4}
            ax.hlines(rows, ends[0], ends[1], color=colour(index), **style)
    if is_named:
        labels = [
            short(key, 28) + ("" if sound else f" ({status})")
            for key, status, sound in zip(fits.ids, fits.status, is_sound, strict=True)
        ]
        ax.set_yticks(range(len(fits)), labels, fontsize="small", **AS_TEXT)
    ax.set_ylim(len(fits) - 0.4, -0.6)
    ax.grid(color="0.93")
    ax.set_axisbelow(True)
    if len(columns) > 1:
        add_legend(ax, [*handles.values()], [*handles], **BESIDE)
    name_axes(ax, title, "/".join(map(str, filter(None, fits._by))) if is_named else "problem")
    set_title(ax, ", ".join(filter(None, [model, meaning])), wrap=True)
    return figure_of(ax)
