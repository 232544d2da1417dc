"""Reads the results that the command writes. docs/formats.md has their format."""

import csv
import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array
from ._fits import Fits
from ._formats import HDF5_SIGNATURE, hdf5_record, opening_of, read_cells
from ._stored_fits import FIT_COLUMNS, fits_of
from ._tables import Rates, Study, Table, numbers_if_all_are

NEWEST_FORMAT = 1
TEXT_COLUMNS = ("id", "best_noise", "reason")


def record_beside(path: Path) -> dict[str, Any]:
    beside = path.with_name(f"{path.name}.json")
    try:
        return dict(json.loads(beside.read_bytes())) if beside.is_file() else {}
    except (TypeError, ValueError) as error:
        raise ValueError(f"{beside.name} is damaged: {error}") from None


def record_of(path: Path) -> dict[str, Any]:
    """FILE.json or the HDF5 attributes, or nothing if the result has none."""
    record = hdf5_record(path) if opening_of(path) == HDF5_SIGNATURE else record_beside(path)
    if record and record.get("format_version") not in range(NEWEST_FORMAT + 1):
        raise ValueError(f"its format {record.get('format_version')} needs a newer emfit")
    return record


def column_of(name: str, cells: list[str]) -> Array:
    if name not in TEXT_COLUMNS:
        numbers = numbers_if_all_are(np.array([cell or "nan" for cell in cells]))
        if numbers.dtype.kind != "U":
            return numbers
    return np.array(cells)


def read(path: str | PathLike[str]) -> Fits | Study | Rates | Table:
    """Reads the result of `emfit fit`, `study` or `rate`. Any other table gives a plain one.

    The file may be CSV, JSON Lines or HDF5. It also reads what `to_frame().to_csv()` wrote.
    The ids of fits are texts.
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
