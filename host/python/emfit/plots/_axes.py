"""What all plots share. Ids and column names are users' text, so none is read as mathematics."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # where data fill the axes
DATA_GREY, INK = "0.8", "0.15"
GRID_COLUMNS, MOST_CHARACTERS, MOST_LEGEND_ENTRIES = 4, 48, 12


def colour(index: int) -> str:
    return f"C{index % 10}"


def short(name: object, most: int = MOST_CHARACTERS) -> str:
    if isinstance(name, tuple):
        name = "/".join(map(str, name))
    text = "".join(each if each.isprintable() else " " for each in str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def new_grid(count: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    rows = -(-count // columns)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    grid = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for ax in grid:
        ax.spines[["top", "right"]].set_visible(False)
    return grid


def own_or_new(ax: Axes | None) -> Axes:
    return new_grid(1, 1, (6.4, 4.2))[0] if ax is None else ax


def figure_of(ax: Axes) -> Figure:
    return ax.figure.figure


def name_axes(ax: Axes, x: object, y: object) -> None:
    ax.set_xlabel(short(x), **AS_TEXT)
    ax.set_ylabel(short(y), **AS_TEXT)


def set_title(ax: Axes, title: str, **style: Any) -> None:
    style.setdefault("fontsize", "medium")
    ax.set_title(title, loc="left", **style, **AS_TEXT)


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[object], **style: Any) -> None:
    if not 0 < len(handles) <= MOST_LEGEND_ENTRIES:
        return
    # The labels go in afterwards, as matplotlib leaves out those that begin with an underscore.
    style = {"fontsize": "small", "edgecolor": "none"} | style
    legend = ax.legend(handles, ["-"] * len(handles), **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=short(label), **AS_TEXT)


def spaced(low: float, high: float, margin: float = 0.05) -> Any:
    """Where to evaluate a curve."""
    pad = margin * (high - low) or 0.5 * abs(high) or 1
    return np.linspace(low - pad, high + pad, 400)
