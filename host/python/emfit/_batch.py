"""Cuts the values that a user gives into problems."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_input, host_array, is_on_gpu, is_pandas, readable, to_host
from ._catalogue import Input

Columns = Hashable | Sequence[Hashable]


@dataclass(slots=True)
class Batch:
    """Arrays in the library's layout, and how they map to what the user gave."""

    values: Any  # problems × rows × features, or with offsets, or for one problem, only the rows
    offsets: Array | None = None
    inputs: dict[str, Any] = field(default_factory=dict)  # those with an entry for each row
    ids: Array | None = None  # None numbers the problems from 0
    by: tuple[Hashable, ...] = ()
    features: tuple[str, ...] = ()
    is_list: bool = False
    index: Any = None  # of a frame with a row for each observation
    order: Array | None = None  # the frame's row of each of `values`
    arguments: dict[str, Any] = field(default_factory=dict)  # that would cut another frame alike

    def __len__(self) -> int:
        if self.offsets is not None:
            return len(self.offsets) - 1
        return int(self.values.shape[0]) if self.values.ndim == 3 else 1

    @property
    def feature_count(self) -> int:
        return int(self.values.shape[-1]) if self.values.ndim > 1 else 1

    @property
    def sampling(self) -> str:
        return "complex" if "complex" in str(self.values.dtype) else "real"

    def bind(self, plan: _native.Plan) -> None:
        bind_input(plan, "values", self.values)
        if self.offsets is not None:
            plan.input("offsets", self.offsets)
        if self.features:
            plan.name_features(self.features)
        for name, array in self.inputs.items():
            # The arrays of a ragged batch, or of one problem, are one set of rows.
            bind_input(plan, name, array[None] if self.values.ndim < 3 else array)

    def problem(self, index: int) -> tuple[Array, dict[str, Array]]:
        """One problem's values, as rows × features, and its inputs, in host memory."""
        if self.values.ndim == 3:
            values = self.values[index]
            inputs = {
                name: array[index] if array.ndim > 1 and len(array) == len(self) else array
                for name, array in self.inputs.items()
            }
        else:
            rows = slice(None) if self.offsets is None else slice(*self.offsets[index : index + 2])
            values = self.values[rows]
            inputs = {name: array[rows] for name, array in self.inputs.items()}
        table = to_host(values).reshape(-1, self.feature_count)
        return table, {name: to_host(array) for name, array in inputs.items()}


def id_array(ids: Sequence[Any]) -> Array:
    """Keeps each key whole, where np.array would spread a tuple over an axis."""
    return np.fromiter(ids, object, len(ids))


def is_list_of_arrays(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.dtype == object and given.ndim == 1 and is_list_of_arrays(list(given[:1]))
    return isinstance(given, list | tuple) and all(np.ndim(first) > 0 for first in given[:1])


def row_array(info: Input, given: Any) -> Any:
    if isinstance(given, str):
        raise TypeError(f"{info.name}: a column's name needs a pandas frame as the values")
    if info.is_label and not is_on_gpu(given) and np.asarray(given).dtype.kind != "f":
        # The library compares labels as float64, which texts and long integers are not.
        return np.unique(given, return_inverse=True)[1].reshape(np.shape(given))
    return readable(info.name, given)


def host_parts(name: str, parts: Sequence[Any]) -> list[Array]:
    if any(map(is_on_gpu, parts)):
        raise TypeError(f"{name}: join arrays that are on the GPU there, and give offsets")
    return [host_array(f"{name}[{index}]", part) for index, part in enumerate(parts)]


def in_one_order(parts: Sequence[Any]) -> tuple[Sequence[Any], tuple[str, ...]]:
    """Frames with their columns matched by name, and those names. Other parts stay as they are."""
    if not len(parts) or not all(is_pandas(part) and part.ndim == 2 for part in parts):
        return parts, ()
    names = list(parts[0].columns)
    for index, part in enumerate(parts):
        if set(part.columns) != set(names):
            raise ValueError(
                f"values[{index}]: its columns are {list(part.columns)}, "
                f"but those of the first problem are {names}"
            )
    ordered = [part if list(part.columns) == names else part[names] for part in parts]
    return ordered, tuple(map(str, names))


def join_values(parts: list[Array]) -> Array:
    row_shape = next((part.shape[1:] for part in parts if part.size), ())
    for index, part in enumerate(parts):
        if part.ndim not in (1, 2):
            raise ValueError(f"values[{index}]: it has {part.ndim} axes; a problem has 1 or 2")
        if part.size and part.shape[1:] != row_shape:
            raise ValueError(
                f"values[{index}]: its rows have the shape {part.shape[1:]}, "
                f"but those of the first problem have {row_shape}"
            )
    return np.concatenate([part for part in parts if part.size] or [np.empty(0)])


def join_input(info: Input, parts: Sequence[Any], lengths: list[int]) -> Any:
    if not is_list_of_arrays(parts) or [len(part) for part in parts] != lengths:
        raise ValueError(f"{info.name}: it needs an array for each problem, as long as its values")
    arrays = parts if info.is_label else host_parts(info.name, parts)
    return row_array(info, np.concatenate([part for part in arrays if len(part)] or [np.empty(0)]))


def batch_of_list(values: Any, inputs: dict[Input, Any]) -> Batch:
    def listed(name: str, parts: Any) -> Any:
        if not isinstance(parts, Mapping):
            return parts
        if not isinstance(values, Mapping) or not parts.keys() >= values.keys():
            raise ValueError(f"{name}: a mapping needs the same keys as the values")
        return [parts[key] for key in values]

    ordered, features = in_one_order(listed("values", values))
    parts = host_parts("values", ordered)
    joined = join_values(parts)
    lengths = [len(part) for part in parts]
    return Batch(
        joined,
        np.cumsum([0, *lengths]),
        {
            info.name: join_input(info, listed(info.name, given), lengths)
            for info, given in inputs.items()
        },
        ids=id_array(list(values)) if isinstance(values, Mapping) else None,
        features=features,
        is_list=True,
    )


def batch_of_array(values: Any, inputs: dict[Input, Any], rows: bool, offsets: Any) -> Batch:
    array = readable("values", values)
    if rows:
        if array.ndim != 2 or offsets is not None:
            raise ValueError("rows: it needs values with two axes, and no offsets")
        array = array[:, :, None]
    batch = Batch(array)
    if offsets is not None:
        offsets = to_host(offsets)
        if offsets.dtype.kind not in "iu":
            raise TypeError(f"offsets: they must be integers, not {offsets.dtype}")
        batch.offsets = offsets.astype(np.int64)
    for info, given in inputs.items():
        entries = row_array(info, given)
        if array.ndim < 3 and info.kind != _native.INPUT_ROW:
            if len(entries) != 1:
                raise ValueError(f"{info.name}: it is for {len(entries)} problems, unlike values")
            entries = entries[0]
        batch.inputs[info.name] = entries
    return batch
