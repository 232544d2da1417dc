"""Reads the results that the command writes. docs/cli.md has their format."""

import csv
import json
import re
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array
from ._fits import Fits
from ._stored_fits import FIT_COLUMNS, Cells, fits_of
from ._tables import Rates, Study, Table, numbers_if_all_are

NEWEST_FORMAT = 1
TEXT_COLUMNS = ("id", "best_noise", "reason")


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
    if text[:1] != "'":
        return text
    rest = text.lstrip("' ")
    return text[1:] if rest.startswith(tuple("=+-@\t\r")) and not is_number(rest) else text


def read_cells(path: Path) -> Cells:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        # A spreadsheet may have saved it again, with its own separator and decimal mark.
        separator = [*re.findall(r"[,;\t]", file.readline(1000)), ","][0]
        file.seek(0)
        reader = csv.reader(file, delimiter=separator)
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
    cells = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    for name, column in cells.items():
        if separator != "," and name != "id":
            column[:] = [re.sub(r"^(-?\d+),(\d+([eE].+)?)$", r"\1.\2", cell) for cell in column]
        column[:] = map(without_guard, column)
    return cells


def column_of(name: str, cells: list[str]) -> Array:
    if name not in TEXT_COLUMNS:
        numbers = numbers_if_all_are(np.array([cell or "nan" for cell in cells]))
        if numbers.dtype.kind != "U":
            return numbers
    return np.array(cells)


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
    columns = {name: column_of(name, column) for name, column in cells.items() if name}
    if "replicates" in columns and "iterations_mean" in columns:
        return Study(columns)
    return Rates(columns) if "algorithm" in columns and "rate" in columns else Table(columns)
