"""The data behind a result file. The command reads them, so they are cut exactly as in the fit."""

import csv
import shutil
import subprocess
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array
from ._files import record_of
from ._fits import Fits
from ._formats import without_guard

# The options of the fit that `emfit predict` cannot learn from the result's own columns.
READING_OPTIONS = ("first", "separator", "decimal", "header", "no_header", "skip")
ADVICE = "name the files with --data, or draw without them with --no-data"


def find_command() -> str:
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", "posix_user")]
    for folder in [*folders, None]:
        if program := shutil.which("emfit", path=folder):
            return program
    raise ValueError("the emfit command, which reads the data, is not on the PATH")


def is_there(folder: Path, name: str) -> bool:
    """The name may be of a folder, or of a place in a file, as in data.h5:/wells."""
    colons = (place for place, letter in enumerate(name) if letter == ":")
    return (folder / name).exists() or any((folder / name[:end]).is_file() for end in colons)


def recorded_files(result: Path, record: dict[str, Any]) -> tuple[Path, list[str]] | None:
    """The fit's files as it named them, since ids depend on that, and the folder to start from."""
    names = record.get("inputs", [])
    for folder in (Path(), result.parent):
        if names and "-" not in names and all(is_there(folder, name) for name in names):
            return folder, names
    return None


def reading_flags(record: dict[str, Any]) -> list[str]:
    given = {name: record.get("options", {}).get(name) for name in READING_OPTIONS}
    return [
        f"--{name.replace('_', '-')}" + f"={value}" * (value is not True)
        for name, value in given.items()
        if value
    ]


def columns_of(header: list[str], rows: list[list[str]]) -> dict[str, Array]:
    cells = np.array([[complex(cell or "nan") for cell in row[2:]] for row in rows])
    is_complex = [any("j" in cell for cell in column) for column in zip(*rows, strict=True)][2:]
    return {
        name: column if has_parts else column.real
        for name, column, has_parts in zip(header[2:], cells.T, is_complex, strict=True)
    }


def rows_by_id(command: list[str], folder: Path, ids: Iterable[str] | None) -> dict[str, Any]:
    """Keeps only the rows with those ids, since the whole output may be vast."""
    wanted, kept = set(ids or ()), dict[str, list[list[str]]]()
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, encoding="utf-8", errors="replace", **pipes) as run:
        assert run.stdout and run.stderr
        reader = csv.reader(run.stdout)
        header = next(reader, [])
        for row in reader:
            key = without_guard(row[0])
            if ids is None or key in wanted:
                kept.setdefault(key, []).append(row)
        message = run.stderr.read().strip().removeprefix("emfit: ")
    if run.returncode:
        raise ValueError(f"{message}; {ADVICE}")
    return {key: columns_of(header, rows) for key, rows in kept.items()}


def check_unchanged(fit: Fits, columns: dict[str, Array], files: list[str]) -> None:
    """The tolerance allows for a fit in float32."""
    gaps = np.isnan([each for name, each in columns.items() if name.startswith("value_")])
    weights, is_seen = columns.get("sample_weight", np.ones(gaps.shape[1])), ~gaps.all(axis=0)
    found, expected = [weights[is_seen].sum()], [fit.n[0]]
    if "log_density" in columns and np.isfinite(columns["log_density"]).all():
        found, expected = [*found, weights @ columns["log_density"]], [*expected, fit.loglik[0]]
    if fit.converged[0] and not np.allclose(found, expected, 1e-4, 1e-4 * fit.n[0]):
        raise ValueError(f"{', '.join(files)} changed after the fit of {fit.ids[0]}; {ADVICE}")


def read_data(result: Path, files: list[str], fits: Fits, is_whole: bool) -> list[dict[str, Array]]:
    """For each of `fits`, the columns of `emfit predict --with-data`; none if there are no files.

    `is_whole` says that they are all of the result, so that a lone fit can serve any lone problem.
    """
    record = record_of(result)
    place = (Path(), files) if files else recorded_files(result, record)
    if place is None:
        return []
    folder, names = place
    command = [find_command(), "predict", "--quiet", "--with-data", "--device=cpu"]
    command += [*reading_flags(record), "--", str(result.resolve()), *names]
    is_lone = is_whole and len(fits) == 1
    found = rows_by_id(command, folder, None if is_lone else fits.ids.tolist())
    if is_lone and len(found) == 1:
        found = {fits.ids[0]: found.popitem()[1]}
    for fit in fits:
        if fit.ids[0] not in found and fit.n[0] > 0:
            raise ValueError(f"{', '.join(names)} has no problem {fit.ids[0]!r}; {ADVICE}")
        if fit.ids[0] in found and not files:
            check_unchanged(fit, found[fit.ids[0]], names)
    return [found.get(key, {}) for key in fits.ids]
