"""The result of `predict`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array
from ._batch import Batch
from ._extras import needs_extra
from ._outcomes import STATUS_NAMES, count_statuses, list_counts

if TYPE_CHECKING:
    import pandas as pd


def shaped_as_given(array: Array, batch: Batch) -> Any:
    """An output with an entry for each row, from the library's layout to that of the values."""
    if batch.values.ndim == 3:
        return array
    array = array[0]
    if batch.is_list and batch.offsets is not None:
        return np.split(array, batch.offsets[1:-1]) if len(batch) else []
    if batch.order is None:
        return array
    restored = np.empty_like(array)
    restored[batch.order] = array
    return restored


@dataclass(repr=False, eq=False)
class Prediction:
    """What fitted models say of some data.

    `label`, `responsibility`, `log_density` and `fitted`, where the model has them, are laid out as
    the values were: arrays for an array, lists for a list, and in the order of a frame's rows. The
    other arrays have an entry for each problem.
    """

    description: str
    n: NDArray[np.float64]
    loglik: NDArray[np.float64]
    bic: NDArray[np.float64]
    reason: NDArray[np.object_]
    outputs: dict[str, Any]  # those with an entry for each row

    _codes: NDArray[np.int32]
    _is_batch: bool
    _index: Any  # of a frame
    _features: tuple[str, ...]

    @property
    def status(self) -> NDArray[np.str_]:
        """ "converged" for a problem that could be evaluated."""
        return STATUS_NAMES[self._codes]

    def _output(self, name: str) -> Any:
        if name not in self.outputs:
            raise AttributeError(f"this prediction has no {name}, only {', '.join(self.outputs)}")
        return self.outputs[name]

    @property
    def label(self) -> Any:
        """The most probable component, from 0. For `hmm`, the Viterbi path."""
        return self._output("label")

    @property
    def responsibility(self) -> Any:
        """The probability of each component or state, along a last axis."""
        return self._output("responsibility")

    @property
    def log_density(self) -> Any:
        return self._output("log_density")

    @property
    def fitted(self) -> Any:
        """The mean of each value."""
        return self._output("fitted")

    def to_frame(self) -> "pd.DataFrame":
        """A row for each observation, with a frame's own index, or else problem and row."""
        with needs_extra("pandas"):
            import pandas as pd

        table, index = {}, self._index
        for name, output in self.outputs.items():
            array = np.concatenate(output) if self._is_batch else output
            if array.ndim == 1:
                table[name] = array
            elif name != "fitted":
                table |= {f"{name}_{k + 1}": column for k, column in enumerate(array.T)}
            elif array.shape[1] == 1:
                table[name] = array[:, 0]
            else:
                features = self._features or [f"x{j + 1}" for j in range(array.shape[1])]
                table |= {f"{name}_{each}": array[:, j] for j, each in enumerate(features)}
        if self._is_batch and self.outputs:
            lengths = [len(rows) for rows in next(iter(self.outputs.values()))]
            problems = np.repeat(np.arange(len(lengths)), lengths)
            rows = np.arange(len(problems)) - np.cumsum([0, *lengths])[problems]
            index = pd.MultiIndex.from_arrays([problems, rows], names=["problem", "row"])
        return pd.DataFrame(table, index)

    def __repr__(self) -> str:
        counts = list_counts(count_statuses(self._codes)).replace("converged", "evaluated")
        return f"Prediction by {self.description} of {', '.join(self.outputs)}: {counts}"
