"""Turns a call's keywords into a plan."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import numpy as np

from . import _native
from ._arrays import bind_input, is_pandas, is_sparse, readable
from ._batch import Batch, Columns, batch_of_array, batch_of_list, is_list_of_arrays
from ._catalogue import Input, Option, keywords_of, models, suggestion

MOST_ITEMS = 2**20


def items_of(name: str, given: Iterable[Any]) -> list[Any]:
    """A range or a generator can stand for more than any memory holds."""
    items = list(islice(given, MOST_ITEMS + 1))
    if len(items) > MOST_ITEMS:
        raise ValueError(f"{name}: it lists more than the limit of {MOST_ITEMS:,} values")
    return items


def option_text(option: Option, value: Any) -> str:
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, range) and option.name == "k" and value.step == 1 and value[1:]:
        return f"{value[0]}..{value[-1]}"
    if isinstance(value, Mapping):
        raise TypeError(f"{option.name}: it cannot be a mapping")
    if isinstance(value, Iterable):
        separator = "x" if option.name == "shape" else ","
        items = value.ravel() if isinstance(value, np.ndarray) else value
        return separator.join(map(str, items_of(option.name, items)))
    return str(value)


def is_per_problem(info: Input, given: Any) -> bool:
    """Whether an input has entries for each problem's rows, and so is cut as the values are."""
    if info.kind == _native.INPUT_ROW:
        return True
    if not info.rank_per_problem or is_sparse(given):
        return False
    if isinstance(given, list | tuple) and given:
        return isinstance(given[0], str) or np.ndim(given[0]) + 1 == info.rank_per_problem
    return isinstance(given, str | Mapping) or np.ndim(given) == info.rank_per_problem


def without_feature_axis(given: Any) -> Any:
    """A number for each row may be laid out as the values are, problems × rows × 1."""
    return given[..., 0] if tuple(getattr(given, "shape", ()))[2:] == (1,) else given


class Request:
    """A plan with its options set and its shared inputs bound, and a record of both."""

    __slots__ = ("call", "model", "options", "plan", "row_inputs", "shared")

    def __init__(self, model: str, call: int, keywords: Mapping[str, Any]) -> None:
        self.model, self.call = model, call
        self.options: dict[str, str] = {}
        self.shared: dict[str, Any] = {}
        self.row_inputs: dict[Input, Any] = {}
        if not isinstance(model, str):
            raise TypeError(f"model: it must be one of {', '.join(models())}")
        self.plan = _native.Plan(model)
        for name, value in keywords.items():
            self.set(name, value)

    def find_any(self, name: str) -> Option | Input:
        offered = keywords_of(self.model)
        found = offered.get(name)
        if found is None:
            advice = suggestion(name, list(offered))
            raise ValueError(f"{self.model} has no option or input {name!r}{advice}")
        return found

    def find(self, name: str) -> Option | Input:
        found = self.find_any(name)
        if not found.calls & self.call:
            raise ValueError(f"{name}: this call has no use for it")
        return found

    def set(self, name: str, value: Any) -> None:
        found = self.find(name)
        if value is None:
            return
        if isinstance(found, Input) and found.rank_per_problem == 2:
            value = without_feature_axis(value)
        if isinstance(found, Option):
            self.options[name] = text = option_text(found, value)
            self.plan.set(found.scope, name, text)
        elif is_per_problem(found, value):
            if self.call & (_native.FOR_SIMULATE | _native.FOR_STUDY | _native.FOR_RATE):
                raise ValueError(f"{name}: this call takes only an array that all problems share")
            self.row_inputs[found] = value
        else:
            if not is_sparse(value):
                value = readable(name, value)
            elif found.kind != _native.INPUT_SPARSE:
                value = readable(name, value.toarray())
            self.shared[name] = value
            bind_input(self.plan, name, value)

    def has(self, name: str) -> bool:
        return name in (*self.options, *self.shared, *(info.name for info in self.row_inputs))

    def takes(self, name: str) -> bool:
        return bool(self.find_any(name).calls & self.call)

    def set_defaults(self, keywords: Mapping[str, Any]) -> None:
        """Sets those of `keywords` that the call takes, and that were not given."""
        for name, value in keywords.items():
            if not self.has(name) and self.takes(name):
                self.set(name, value)

    def bind_values(
        self, values: Any, by: Columns, columns: Columns, rows: bool, offsets: Any
    ) -> Batch:
        if type(values) is not np.ndarray and is_pandas(values):
            from ._frames import batch_of_frame

            if offsets is not None:
                raise ValueError("offsets: a frame is cut into problems with by")
            frame = values.to_frame(values.name or "x1") if values.ndim == 1 else values
            batch = batch_of_frame(frame, self.row_inputs, by, columns, rows)
        elif by is not None or columns is not None:
            name = "columns" if by is None else "by"
            raise ValueError(f"{name}: it needs a pandas frame as the values")
        elif offsets is None and (is_list_of_arrays(values) or isinstance(values, Mapping)):
            batch = batch_of_list(values, self.row_inputs)
        else:
            batch = batch_of_array(values, self.row_inputs, rows, offsets)
        batch.bind(self.plan)
        return batch
