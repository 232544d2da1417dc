"""A result's cells as texts, from each format that the command writes. See docs/formats.md."""

import csv
import json
import re
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array
from ._extras import needs_extra
from ._stored_fits import Cells

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
STRAY_BYTES = {0xEF00 + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}


def opening_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(HDF5_SIGNATURE))


def is_number(text: str) -> bool:
    try:
        return isfinite(float(text))
    except ValueError:
        return False


def without_guard(text: str) -> str:
    """In CSV, the command puts an apostrophe before a text that a spreadsheet would run."""
    if text[:1] != "'":
        return text
    rest = text.lstrip("' ")
    is_number_to_command = is_number(rest) and rest == rest.strip() and "_" not in rest
    return text[1:] if rest.startswith(tuple("=+-@\t\r\n")) and not is_number_to_command else text


def csv_cells(path: Path) -> Cells:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        # A spreadsheet may have saved it again, with its own separator and decimal mark.
        separator = [*re.findall(r"[,;\t]", file.readline(1000)), ","][0]
        file.seek(0)
        reader = csv.reader(file, delimiter=separator)
        header = next(reader, [])
        if not header or "\0" in header[0] or "\ufffd" in header[0]:
            raise ValueError("it is not a result in CSV, JSON Lines or HDF5")
        rows = []
        for row in filter(any, reader):
            if len(row) != len(header):
                raise ValueError(f"line {reader.line_num} has {len(row)} cells, not {len(header)}")
            rows.append(row)
    cells = {name: [row[place] for row in rows] for place, name in enumerate(header)}
    for name, column in cells.items():
        if separator != "," and name != "id":
            column[:] = [re.sub(r"^(-?\d+),(\d+([eE].+)?)$", r"\1.\2", cell) for cell in column]
        column[:] = map(without_guard, column)
    return cells


def json_cell(value: Any) -> str:
    if isinstance(value, list):
        return str(complex(*(float("nan" if part is None else part) for part in value)))
    text = "" if value is None else str(value)
    if text.isascii():
        return text
    return text.translate(STRAY_BYTES).encode(errors="surrogateescape").decode(errors="replace")


def json_cells(path: Path) -> Cells:
    rows = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                rows += [json.loads(line, parse_float=str, parse_int=str)] if line.strip() else []
            except ValueError as error:
                raise ValueError(f"line {number}: {getattr(error, 'msg', error)}") from None
            if not isinstance(rows[-1], dict):
                raise ValueError(f"line {number} is not an object")
    names = {name: None for row in rows for name in row}
    return {json_cell(name): [json_cell(row.get(name)) for row in rows] for name in names}


def open_hdf5(path: Path) -> Any:
    with needs_extra("hdf5"):
        import h5py

    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        raise ValueError(error) from None


def hdf5_text(text: str | bytes) -> str:
    raw = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    return raw.decode(errors="replace")


def hdf5_column(values: Array, absent: float | None) -> list[str]:
    if values.dtype.kind in "SO":
        return [*map(hdf5_text, values.tolist())]
    cells = values.tolist()
    return ["" if x != x or x == absent else repr(x).removesuffix(".0") for x in cells]


def hdf5_cells(path: Path) -> Cells:
    cells = {}
    with open_hdf5(path) as file:
        for name, block in file.items():
            if getattr(block, "ndim", 0) not in (1, 2):
                raise ValueError(f"it is not a result, since {name} is no column")
            values, absent = block[...], block.attrs.get("_FillValue")
            columns = values.T if values.ndim == 2 else [values]
            numbered = [f"{name}_{place + 1}" for place in range(len(columns))]
            names = block.attrs.get("names", numbered if values.ndim == 2 else [name])
            for each, column in zip(names, columns, strict=True):
                cells[hdf5_text(each)] = hdf5_column(column, absent)
    if len({len(column) for column in cells.values()}) > 1:
        raise ValueError("it is not a result, since its data sets differ in length")
    return cells


def hdf5_record(path: Path) -> dict[str, Any]:
    with open_hdf5(path) as file:
        record = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
    return record | {name: json.loads(record[name]) for name in {"options", "arrays"} & {*record}}


def read_cells(path: Path) -> Cells:
    opening = opening_of(path)
    if opening == HDF5_SIGNATURE:
        cells = hdf5_cells(path)
    elif opening.removeprefix(b"\xef\xbb\xbf").startswith(b"{"):
        cells = json_cells(path)
    else:
        cells = csv_cells(path)
    if not any(cells.values()):
        raise ValueError("it has no rows")
    return cells
