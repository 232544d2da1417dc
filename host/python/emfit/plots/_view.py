"""One fit and its data, as the drawing functions take them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import _native
from .._arrays import Array, host_array, is_pandas, to_host
from .._batch import Batch
from .._catalogue import keywords_of
from .._choices import own_blocks
from .._fits import Fits
from .._parameters import Parameters, adopt_form, set_start
from .._predicting import predict_batch
from .._request import Request
from ._axes import DATA_GREY

MOST_BINS, MOST_POINTS = 60, 5000


def evaluate(model: str, params: Parameters, values: Array, **keywords: Any) -> dict[str, Array]:
    """One problem's predictions, which are NaN, without a warning, if there can be none."""
    request = Request(model, _native.FOR_PREDICT, {"device": "cpu"})
    request.set_defaults(keywords)
    if isinstance(params, Fits):
        adopt_form(request, "fits", params)
    batch = request.bind_values(values[None], None, None, False, None)
    set_start(request, "fits", params, batch)
    outputs = predict_batch(request, batch, None, False).outputs
    return {name: array[0] for name, array in outputs.items()}


@dataclass
class View:
    fit: Fits  # of one problem
    values: Array  # rows × features; there may be no rows
    inputs: dict[str, Array]
    shown: list[int]  # one or two features
    is_alone: bool = True  # in its figure, so there is room for a legend
    predicted: dict[str, Array] | None = None

    @property
    def params(self) -> dict[str, Array]:
        return own_blocks(self.fit)

    @property
    def names(self) -> list[str]:
        return [self.fit.features[j] if self.fit.features else f"x{j + 1}" for j in self.shown]

    @property
    def weights(self) -> Array:
        return self.inputs.get("sample_weight", np.ones(len(self.values)))

    @property
    def usable(self) -> Array:
        """The rows that can be drawn."""
        return np.flatnonzero(np.isfinite(self.values[:, self.shown]).all(1) & (self.weights > 0))

    def take_columns(self, columns: dict[str, Array]) -> None:
        """Takes the data and the predictions from the output of `emfit predict --with-data`."""

        def stacked(prefix: str) -> Array:
            parts = [column for name, column in columns.items() if name.startswith(prefix)]
            return np.stack(parts, axis=1) if parts else self.values

        self.values, self.predicted = stacked("value_"), {"fitted": stacked("fitted")}
        if "label" in columns:
            self.predicted["label"] = np.nan_to_num(columns["label"]).astype(int) - 1
        self.inputs = {
            name: columns[name] for name in keywords_of(self.fit.model).keys() & columns.keys()
        }

    def predictions(self) -> dict[str, Array]:
        if self.predicted:
            return self.predicted
        if any(name not in self.inputs for name in self.fit._lacking):
            raise ValueError(f"values: a plot of other data lacks their {self.fit._lacking[0]}")
        inputs = {name: array[None] for name, array in self.inputs.items()}
        return evaluate(self.fit.model, self.fit, self.values, **inputs)

    def draw_histogram(self, ax: Axes) -> Array:
        """Returns the bins' edges, if there are any."""
        rows = self.usable
        if not len(rows):
            return np.empty(0)
        count = int(np.clip(1.5 * self.weights[rows].sum() ** 0.5, 5, MOST_BINS))
        values = self.values[rows, self.shown[0]]
        edges = bin_edges(values, count)
        heights = np.histogram(values, edges, weights=self.weights[rows], density=True)[0]
        ax.stairs(heights, edges, fill=True, color=DATA_GREY)
        return edges

    def some_rows(self) -> Array:
        rows = self.usable
        if len(rows) <= MOST_POINTS:
            return rows
        return np.random.default_rng(0).choice(rows, MOST_POINTS, replace=False)


def bin_edges(values: Array, count: int) -> Array:
    low, high = values.min(), values.max()
    if (values % 1 == 0).all() and high - low < 1e9:  # or bins would hold unequal runs of numbers
        width = max(1, round((high - low) / count))
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    pad = max(1e-9 * abs(high) - (high - low), 0)
    return np.linspace(low - pad, high + pad, count + 1)


def feature_positions(fit: Fits, features: tuple[int | str, ...]) -> list[int]:
    count = fit._feature_count
    names = list(fit.features) or [f"x{j + 1}" for j in range(count)]
    if len(features) > 2:
        raise ValueError("features: a plot shows one or two")
    for feature in features:
        if feature not in (names if isinstance(feature, str) else range(count)):
            raise ValueError(f"features: {feature!r} is not one of the fit's {count}")
    chosen = [names.index(each) if isinstance(each, str) else each for each in features]
    return chosen or list(range(min(count, 2)))


def view_of(fit: Fits, values: Any, features: tuple[int | str, ...]) -> View:
    inputs: dict[str, Array] = {}
    if values is not None:
        if is_pandas(values) and values.ndim == 2 and fit.features:
            values = values[list(fit.features)]
        batch = Batch(host_array("values", to_host(values)))
        if len(batch) != 1 or batch.feature_count != fit._feature_count:
            raise ValueError(f"values: they must be one problem's rows × {fit._feature_count}")
        values = batch.problem(0)[0]
    elif fit._batch is not None:
        values, inputs = fit._batch.problem(fit._places[0])
    else:
        values = np.empty((0, fit._feature_count))
    values = values.astype(np.result_type(values, float))
    return View(fit, values, inputs, feature_positions(fit, features))
