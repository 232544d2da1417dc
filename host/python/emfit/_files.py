"""Reads the results that the command writes. docs/cli.md has their format."""

import csv
import json
import re
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_outputs
from ._batch import id_array
from ._catalogue import Input, Option, keywords_of
from ._fits import Column, Fits, id_text
from ._outcomes import STATUS_NAMES
from ._request import Request
from ._tables import Rates, Study, Table, numbers_if_all_are

NEWEST_FORMAT = 1
FIT_COLUMNS = ("status", "n", "iterations", "loglik", "bic", "model", "reason")
TEXT_COLUMNS = ("id", "best_noise")

Cells = dict[str, list[str]]


def record_of(path: Path) -> dict[str, Any]:
    """FILE.json, or nothing if the result has none."""
    beside = path.with_name(f"{path.name}.json")
    if not beside.is_file():
        return {}
    try:
        record = dict(json.loads(beside.read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{beside.name} is damaged: {error}") from None
    if record.get("format_version") not in range(NEWEST_FORMAT + 1):
        raise ValueError(f"its format {record.get('format_version')} needs a newer emfit")
    return record


def is_number(text: str) -> bool:
    try:
        return isfinite(float(text))
    except ValueError:
        return False


def without_guard(text: str) -> str:
    """The command puts an apostrophe before a text that a spreadsheet would run."""
    is_guarded = re.match(r"'[' ]*[-=+@\t\r]", text) and not is_number(text.lstrip("' "))
    return text[1:] if is_guarded else text


def read_cells(path: Path) -> Cells:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        # A spreadsheet may have saved it again, with its own separator.
        separator = re.search(r"[,;\t]|$", file.readline(1000))
        file.seek(0)
        reader = csv.reader(file, delimiter=separator[0] if separator and separator[0] else ",")
        header = next(reader, [])
        if not header or "\0" in header[0] or "\ufffd" in header[0]:
            raise ValueError("it is not a result in CSV")
        rows = []
        for row in filter(any, reader):
            if len(row) != len(header):
                raise ValueError(f"line {reader.line_num} has {len(row)} cells, not {len(header)}")
            rows.append(row)
    if not rows:
        raise ValueError("it has no rows")
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def numbers_in(cells: Cells, name: str) -> Array:
    if name not in cells:
        raise ValueError(f"it has no column {name}")
    try:
        return np.array([float(cell.replace(",", ".") or "nan") for cell in cells[name]])
    except ValueError as error:
        raise ValueError(f"column {name}: {error}") from None


def split_escaped(text: str, separator: str) -> list[str]:
    """The parts keep their backslashes."""
    return re.findall(rf"(?:\\.|[^\\{separator}])+", text)


def names_in(text: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\\(.)", r"\1", name) for name in split_escaped(text, ","))


def features_of(cells: Cells, described: dict[str, str]) -> tuple[str, ...]:
    if "rows" in described:
        return ()
    if "columns" in described:
        return names_in(described["columns"])
    # A frame from Python has only its parameters' names to tell.
    first = "_1_1_" if described.get("emission") == "gmm" else "_1_"
    return tuple(
        found[1] for name in cells if (found := re.match(f"(?:mean|rate){first}(.+)", name))
    )


def describe_like(request: Request, cells: Cells, features: tuple[str, ...]) -> None:
    """Binds arrays with no data, from which the library works out the result's blocks."""
    problems = len(cells["status"])
    request.plan.input("values", np.empty((0, len(features) or 1)))
    request.plan.input("offsets", np.zeros(problems + 1, int))
    if features:
        request.plan.name_features(features)


def fits_of(cells: Cells, record: dict[str, Any]) -> Fits:
    if len(set(cells["model"])) > 1:
        raise ValueError("its rows are of several models")
    model, *items = split_escaped(cells["model"][0], " ") or [""]
    described = dict(item.partition("=")[::2] for item in items)
    offered = keywords_of(model)
    form = {name: text for name, text in described.items() if isinstance(offered.get(name), Option)}
    request = Request(model, _native.FOR_FIT, form)
    features = features_of(cells, described)
    describe_like(request, cells, features)
    columns = request.plan.columns()
    params = bind_outputs(request.plan, {column[1]: None for column in columns})
    fill_blocks(params, columns, cells)

    if unknown := set(cells["status"]).difference(STATUS_NAMES):
        raise ValueError(f"column status: {min(unknown)!r} is no status")
    codes = {name: code for code, name in enumerate(STATUS_NAMES.tolist())}
    keys = [cells[name] for name in list(cells)[: list(cells).index("status")]]
    ids = [
        without_guard(row[0]) if len(row) == 1 else id_text(row) for row in zip(*keys, strict=True)
    ]
    by = names_in(described.get("by", ""))
    roles = {
        name: list(names) if len(names := names_in(text)) > 1 else names[0]
        for name, text in described.items()
        if isinstance(offered.get(name), Input)
    }
    cut = {"by": list(by), "columns": list(names_in(described.get("columns", ""))) or None}
    return Fits(
        model=model,
        description=request.plan.model(),
        options={
            name: text
            for name, text in record.get("options", {}).items()
            if isinstance(option := offered.get(name), Option) and text != option.default
        },
        device=record.get("device", "an unknown device"),
        features=features,
        n=numbers_in(cells, "n"),
        iterations=numbers_in(cells, "iterations").astype(np.int32),
        loglik=numbers_in(cells, "loglik"),
        bic=numbers_in(cells, "bic"),
        reason=id_array(cells["reason"]),
        params=params,
        outputs={},
        trace={},
        _codes=np.array([codes[name] for name in cells["status"]], np.int32),
        _columns=columns,
        _feature_count=len(features) or 1,
        _shared={},
        _ids=id_array(ids) if ids else None,
        _is_keyed=bool(by) or not are_positions(ids),
        _frame_arguments=roles | cut | {"rows": "rows" in described},
    )


def fill_blocks(params: dict[str, Array], columns: list[Column], cells: Cells) -> None:
    flat = {name: block.reshape(len(block), -1) for name, block in params.items()}
    for name, block, offset, mirror, _ in columns:
        flat[block][:, offset] = flat[block][:, mirror] = numbers_in(cells, name)


def are_positions(ids: list[str]) -> bool:
    first = int(ids[0]) if ids and ids[0].isdecimal() else 0
    return ids == [str(first + place) for place in range(len(ids))]


def column_of(cells: Cells, name: str) -> Array:
    texts = np.array([without_guard(cell) for cell in cells[name]])
    if name in TEXT_COLUMNS:
        return texts
    numbers = numbers_if_all_are(np.where(texts == "", "nan", texts))
    return texts if numbers.dtype.kind == "U" else numbers


def read(path: str | PathLike[str]) -> Fits | Study | Rates | Table:
    """Reads the result of `emfit fit`, `study` or `rate`. Any other CSV file gives a plain table.

    It also reads what `to_frame().to_csv()` wrote. The ids of fits are texts.
    """
    path = Path(path)
    try:
        cells, record = read_cells(path), record_of(path)
        if all(name in cells for name in FIT_COLUMNS):
            return fits_of(cells, record)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None
    columns = {name: column_of(cells, name) for name in cells if name}
    if "replicates" in columns and "iterations_mean" in columns:
        return Study(columns)
    return Rates(columns) if "algorithm" in columns and "rate" in columns else Table(columns)
