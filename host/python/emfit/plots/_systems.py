"""The models that have a system between their parameters and their data."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .. import _native
from .._arrays import Array
from .._fitting import fit_batch
from .._parameters import adopt_form, set_start
from .._request import Request
from ._axes import BESIDE, INK, add_legend, colour, name_axes
from ._view import View

UNITS = {"frequency": "cycles per sample", "delay": "samples", "angle": "degrees"}
SCAN_POINTS, DECIBELS_SHOWN = 600, 70


def draw_block(ax: Axes, view: View) -> None:
    name, block = next(iter(view.params.items()))
    places = 1 + np.arange(block.size)
    ax.vlines(places, 0, block.ravel(), color=colour(0), lw=1)
    ax.plot(places, block.ravel(), "o", color=colour(0), markersize=4 if block.size < 100 else 1)
    ax.axhline(0, color=INK, lw=0.8)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    name_axes(ax, "index", name)


def draw_fitted(ax: Axes, view: View) -> None:
    rows = view.some_rows()
    if not len(rows):
        draw_block(ax, view)
        return
    feature = view.shown[0]
    fitted = view.predictions()["fitted"][rows, feature]
    size = np.clip(4000 / len(rows), 2, 16) * (1 if view.is_alone else 0.4)
    ax.scatter(fitted, view.values[rows, feature], size, colour(0), alpha=0.6, linewidths=0)
    ends = [fitted.min(), fitted.max()]
    ax.plot(ends, ends, color=INK, lw=1)
    name_axes(ax, "fitted", view.names[0])


def draw_image(ax: Axes, view: View) -> None:
    if "shape" not in view.fit._form:
        draw_block(ax, view)
        return
    shape = [int(length) for length in view.fit._form["shape"].split("x")]
    image = ax.imshow(view.params["intensity"].reshape(shape), "inferno", vmin=0)
    ax.set_axis_off()
    ax.figure.colorbar(image, ax.inset_axes((1.04, 0, 0.05, 1)), label="intensity" * view.is_alone)


def scan_places(name: str, places: Array, values: Array) -> Array:
    """Every place if the grid resolves them, and else those between and about the sources."""
    rows = len(values)
    low, high = {
        "frequency": (-0.5 if np.iscomplexobj(values) else 0.25 / rows, 0.5 - 0.25 / rows),
        "delay": (0, rows),
        "angle": (-90, 90),
    }[name]
    low, high = min(low, places.min()), max(high, places.max())
    near = places[:, None] + (high - low) / rows * np.linspace(-4, 4, 33)
    if 4 * rows > SCAN_POINTS:
        low, high = max(low, near.min()), min(high, near.max())
    return np.union1d(np.linspace(low, high, SCAN_POINTS), near.clip(low, high))


def scan(view: View, name: str, places: Array, values: Array) -> Array:
    """The power that one source would explain at each place. For tones it is the periodogram."""
    request = Request("signals", _native.FOR_FIT, {"k": 1, "fix": name, "device": "cpu"})
    adopt_form(request, "fits", view.fit)
    copies = np.broadcast_to(values, (len(places), *values.shape))
    batch = request.bind_values(copies, None, None, False, None)
    set_start(request, "start", {name: places}, batch)
    left = fit_batch(request, batch, (), False, 0).params["noise_variance"]
    return np.asarray(np.mean(abs(values) ** 2) - left)


def decibels(power: Array) -> Array:
    return np.asarray(10 * np.log10(power.clip(np.finfo(float).tiny)))


def draw_signals(ax: Axes, view: View) -> None:
    (name, places), *_ = view.params.items()
    amplitudes = view.params["amplitude_re"] + 1j * view.params.get("amplitude_im", 0)
    if not len(view.values) or view.fit._lacking:
        colours, sizes = [*map(colour, range(len(places)))], abs(amplitudes).mean(axis=1)
        ax.vlines(places, 0, sizes, colours)
        ax.scatter(places, sizes, 25, colours)
        ax.margins(x=0.2)
        ax.set_ylim(bottom=0)
        name_axes(ax, f"{name} ({UNITS[name]})", "amplitude")
        return
    grid = scan_places(name, places, view.values)
    residual = view.values - view.predictions()["fitted"]
    of_data, of_residual = (decibels(scan(view, name, grid, y)) for y in (view.values, residual))
    handles = [*ax.plot(grid, of_data, color=INK, lw=1.1)]
    handles += ax.plot(grid, of_residual, color="0.7", lw=0.9, zorder=1.9)
    sources = [ax.axvline(at, color=colour(k), lw=1.2, ls="--") for k, at in enumerate(places)]
    top = np.nanmax(of_data, initial=-3000)
    ax.set_ylim(max(top - DECIBELS_SHOWN, np.nanmedian(of_residual) - 15), top + 5)
    ax.xaxis.set_major_locator(MaxNLocator(6 if view.is_alone else 3))
    if view.is_alone:
        labels = ["data", "residual", *(f"{name} {at:.5g}" for at in places)]
        add_legend(ax, [*handles, *sources], labels, **BESIDE)
    name_axes(ax, f"{name} ({UNITS[name]})", "power (dB)")
