"""Cuts a pandas frame into problems, as the command cuts a table."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import (
    infer_dtype,
    is_bool_dtype,
    is_complex_dtype,
    is_list_like,
    is_numeric_dtype,
    is_object_dtype,
)

from . import _native
from ._arrays import Array, host_array
from ._batch import Batch, Columns, id_array
from ._catalogue import Input, suggestion

ROW_NAMES = "Unnamed: 0"  # what read_csv calls the index that pandas or R wrote
INTERCEPT = "intercept"  # a column of ones in a design, unless the frame has its own
SHARE_OF_NUMBERS = 0.1  # above which a column is meant to be numeric, as for the command


def as_names(columns: Any) -> list[Any]:
    if columns is None:
        return []
    return list(columns) if is_list_like(columns) else [columns]


def column_of(frame: pd.DataFrame, argument: str, name: Any) -> "pd.Series[Any]":
    if name in frame.columns:
        column = frame[name]
        if column.ndim > 1:
            raise ValueError(f"{argument}: the frame has several columns {name!r}")
        return column  # type: ignore[no-any-return]
    if name in frame.index.names:
        return frame.index.get_level_values(name).to_series()
    texts = [str(each) for each in frame.columns]
    if name in texts:  # a saved result has every name as a text
        return frame.iloc[:, texts.index(name)]
    advice = suggestion(name, texts)
    raise ValueError(f"{argument}: the frame has no column {name!r}{advice}")


def holds_numbers(column: "pd.Series[Any]") -> bool:
    """A None or pd.NA among numbers leaves pandas with a column of objects."""
    kinds = ("floating", "integer", "mixed-integer-float", "empty")
    return is_numeric_dtype(column) or (is_object_dtype(column) and infer_dtype(column) in kinds)


def numbers_of(frame: pd.DataFrame, argument: str, names: list[Any]) -> Array:
    numbers = []
    for name in names:
        column = column_of(frame, argument, name)
        if not holds_numbers(column):
            raise TypeError(f"{argument}: the column {name!r} is not numeric, but {column.dtype}")
        numbers.append(
            column.to_numpy(complex if is_complex_dtype(column) else float, False, np.nan)
        )
    return np.stack(numbers, axis=1)


def names_columns(info: Input, given: Any) -> bool:
    if info.kind == _native.INPUT_ROW:
        return not is_list_like(given)
    return isinstance(given, str | list | tuple) and all(isinstance(name, str) for name in given)


def input_of(frame: pd.DataFrame, info: Input, given: Any) -> Array:
    """An entry for each of the frame's rows, from its columns or from an array in their order."""
    if not names_columns(info, given):
        if len(given) != len(frame):
            raise ValueError(f"{info.name}: it has {len(given)} rows, and the frame {len(frame)}")
        if isinstance(given, pd.Series | pd.DataFrame) and not given.index.equals(frame.index):
            raise ValueError(f"{info.name}: its index is not the frame's")
        if not info.is_label:
            return host_array(info.name, given)
    elif info.is_label:
        given = column_of(frame, info.name, given)
    else:
        if info.rank_per_problem == 3 and INTERCEPT not in frame.columns:
            frame = frame.assign(**{INTERCEPT: 1.0})
        numbers = numbers_of(frame, info.name, as_names(given))
        return numbers[:, 0] if info.kind == _native.INPUT_ROW else numbers
    codes = pd.Series(given).factorize()[0]
    return np.where(codes < 0, np.nan, codes)


def check_is_text(name: Hashable, column: "pd.Series[Any]") -> None:
    """One mistyped number makes pandas read a column as text, which would leave it out unseen."""
    if not (is_object_dtype(column) or isinstance(column.dtype, pd.StringDtype)):
        return
    filled = column.dropna()
    if pd.to_numeric(filled.iloc[:1000].astype(str), "coerce").notna().mean() > SHARE_OF_NUMBERS:
        texts = filled[pd.to_numeric(filled.astype(str), "coerce").isna()]
        example = f", such as {texts.iloc[0]!r}" if len(texts) else ""
        raise TypeError(
            f"values: the column {name!r} has numbers as text{example}; convert it, or give columns"
        )


def value_columns(frame: pd.DataFrame, taken: list[Hashable], keeps_empty: bool) -> list[Any]:
    names = []
    for name, column in frame.items():
        if name in (*taken, ROW_NAMES):
            continue
        if not holds_numbers(column):
            check_is_text(name, column)
        elif not is_bool_dtype(column) and (keeps_empty or column.notna().any()):
            names.append(name)
    if not names:
        raise ValueError("values: the frame has no numeric column without another role")
    return names


def number_groups(keys: list[Any]) -> Array:
    """Numbers the distinct keys in order of first appearance. A missing key is one of them."""
    codes = [pd.factorize(key, use_na_sentinel=False)[0] for key in keys]
    groups = codes[0]
    for more in codes[1:]:
        groups = pd.factorize(groups * (more.max(initial=0) + 1) + more)[0]
    return np.asarray(groups)


def ids_of(keys: "list[pd.Series[Any]]", rows: Any) -> Array:
    lists = [key.iloc[rows].tolist() for key in keys]
    return id_array(lists[0] if len(lists) == 1 else list(zip(*lists, strict=True)))


def batch_of_rows(frame: pd.DataFrame, values: Array, by: list[Any]) -> Batch:
    """Each row is a problem, which missing values at its end make shorter."""
    kept = np.logical_or.accumulate(~np.isnan(values[:, ::-1]), axis=1)[:, ::-1]
    keys = [column_of(frame, "by", name) for name in by]
    ids = ids_of(keys, slice(None)) if by else id_array(frame.index.tolist())
    names = tuple(by or frame.index.names)
    if kept.all():
        return Batch(values[:, :, None], ids=ids, by=names)
    return Batch(values[kept], np.cumsum([0, *kept.sum(axis=1)]), ids=ids, by=names, is_list=True)


def batch_of_frame(
    frame: pd.DataFrame, inputs: dict[Input, Any], by: Columns, columns: Columns, rows: bool
) -> Batch:
    key_names = as_names(by)
    if rows and not key_names and isinstance(frame.index, pd.RangeIndex):
        first = frame.dtypes.iloc[:1].items()
        key_names = [
            name for name, kind in first if name == ROW_NAMES or not is_numeric_dtype(kind)
        ]
    roles = {info.name: given for info, given in inputs.items() if names_columns(info, given)}
    taken = [*key_names, *(name for given in roles.values() for name in as_names(given))]
    names = as_names(columns) or value_columns(frame, taken, rows or frame.empty)
    values = numbers_of(frame, "columns", names)
    if rows:
        if inputs:
            raise ValueError(f"{next(iter(inputs)).name}: it does not go with the rows of a frame")
        batch = batch_of_rows(frame, values, key_names)
        batch.arguments = {"by": key_names, "columns": columns, "rows": True}
        return batch

    arrays = {info.name: input_of(frame, info, given) for info, given in inputs.items()}
    batch = Batch(values, None, arrays, features=tuple(map(str, names)), index=frame.index)
    batch.arguments = roles | {"by": key_names, "columns": names}
    problems = np.zeros(len(frame), int)
    if key_names:
        keys = [column_of(frame, "by", name) for name in key_names]
        problems = number_groups(keys)
        batch.ids = ids_of(keys, np.unique(problems, return_index=True)[1])
        batch.by = tuple(key_names)
        batch.offsets = np.concatenate([[0], np.bincount(problems).cumsum()])
    # The rows of one label come together too, as the library ends a sequence at every change.
    labels = [arrays[info.name] for info in inputs if info.is_label]
    places = [number_groups([problems, *labels]), problems] if labels else [problems]
    if any((np.diff(place) < 0).any() for place in places):
        batch.order = order = np.lexsort(places)
        batch.values = values[order]
        batch.inputs = {name: array[order] for name, array in arrays.items()}
    return batch
