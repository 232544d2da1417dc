"""emfit-plot: draws a result that the emfit command wrote."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._extras import needs_extra
from ._files import read
from ._fits import Fits, rows_of
from ._plot_data import read_data
from ._tables import Rates, Study, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXIT_FAILED, EXIT_USAGE = 1, 2
OPTIONS_FOR = {
    "fits": ("id", "kind", "count", "parameter", "features", "point", "data", "no_data"),
    "a study": ("x", "y"),
    "rates": (),
    "traces": ("id", "count"),
    "candidates": ("id", "count"),
}


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "emfit-plot",
        description="Draws the result of emfit fit, study or rate, a trace, or candidates.",
    )
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="in CSV, JSON Lines or HDF5")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=".png, .svg or .pdf")
    add("--dpi", type=int, default=120, metavar="N", help="dots per inch (default: %(default)s)")
    add = parser.add_argument_group("fits, traces and candidates").add_argument
    add(
        "--id",
        help="the problem to draw (default: the worst fits, the longest traces, or the first)",
    )
    add("--count", type=int, metavar="N", help="how many of those (default: 12)")
    add = parser.add_argument_group("fits").add_argument
    kinds = ("fit", "worst", "noise", "estimates")
    add("--kind", choices=kinds, help="noise is where NEM may move a point")
    add("--parameter", metavar="NAME", help="for estimates: a block such as mean, or a column")
    add("--features", metavar="COL[,COL]", help="the one or two to show (default: the first)")
    add("--point", type=float, nargs=2, action="append", metavar=("X", "Y"), help="for noise")
    add("--data", nargs="+", metavar="FILE", help="the data (default: those in RESULT.json)")
    add("--no-data", action="store_true", default=None, help="draw the fits alone")
    add = parser.add_argument_group("studies").add_argument
    add("-x", metavar="OPTION", help="a swept option (default: the one with the most values)")
    add("-y", metavar="COLUMN", help="also iterations, reach, saving or reach_saving, with a band")
    given = parser.parse_args(words)
    if not 10 <= given.dpi <= 1200:
        parser.error("--dpi must be from 10 to 1200")
    return given


def check_options(given: argparse.Namespace, subject: str) -> None:
    for name in {name for names in OPTIONS_FOR.values() for name in names}:
        if getattr(given, name) is not None and name not in OPTIONS_FOR[subject]:
            flag = "-" * min(len(name), 2) + name.replace("_", "-")
            raise ValueError(f"{flag}: {given.result} holds {subject}, which it has no use for")


def draw_fits(whole: Fits, given: argparse.Namespace, count: int) -> "Figure":
    from .plots import plot_fits

    def data_of(fits: Fits) -> list[dict[str, Any]]:
        if given.no_data or (whole.model == "tomography" and "shape" in whole._form):
            return []
        data = read_data(given.result, given.data or [], fits, len(whole) == 1)
        if not data:
            note = "the fit's files were not found, so it is drawn alone; --data names them"
            print(f"emfit-plot: {note}", file=sys.stderr)
        return data

    fits = whole if given.id is None else whole[whole._position("--id", given.id)]
    features = tuple(given.features.split(",")) if given.features else ()
    return plot_fits(
        fits, given.kind, None, features, count, given.point, None, data_of, given.parameter
    )


def draw_traces(table: Table, given: argparse.Namespace, count: int) -> "Figure":
    from .plots import plot_traces

    name = "objective" if "objective" in table else "loglik"
    starts = np.flatnonzero(table["iteration"] == 0)
    ids, traces = table["id"][starts], np.split(table[name], starts[1:])
    chosen = [place for place, key in enumerate(ids) if given.id in (None, key)]
    if not chosen:
        raise ValueError(f"--id: there is no trace with the id {given.id!r}")
    return plot_traces(ids[chosen], [traces[place] for place in chosen], name, "", count, None)


def draw_candidates(table: Table, given: argparse.Namespace, count: int) -> "Figure":
    from .plots import check_count, plot_criteria

    check_count(count)
    starts = np.flatnonzero(table["model"] == table["model"][0])
    ids, parts = table["id"][starts], np.split(np.arange(len(table["id"])), starts[1:])
    chosen = [place for place, key in enumerate(ids) if given.id in (None, key)]
    if not chosen:
        raise ValueError(f"--id: there is no problem with the id {given.id!r}")
    tables = [rows_of(table.columns, parts[place]) for place in chosen[:count]]
    return plot_criteria(ids[chosen], tables, len(chosen), None)


def draw(given: argparse.Namespace) -> "Figure":
    result = read(given.result)
    count = 12 if given.count is None else given.count
    if isinstance(result, Fits):
        check_options(given, "fits")
        return draw_fits(result, given, count)
    if isinstance(result, Study):
        check_options(given, "a study")
        return result.plot(*(name and name.replace("-", "_") for name in (given.y, given.x)))
    if isinstance(result, Rates):
        check_options(given, "rates")
        return result.plot()
    if all(name in result for name in ("id", "iteration", "loglik")):
        check_options(given, "traces")
        return draw_traces(result, given, count)
    if all(name in result for name in ("id", "k", "status", "chosen", "model")):
        check_options(given, "candidates")
        return draw_candidates(result, given, count)
    raise ValueError(f"{given.result} is not the result of emfit fit, study or rate, nor a trace")


def save(figure: "Figure", path: Path, dpi: int) -> None:
    """An earlier picture survives a failure."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".emfit-plot-") as folder:
        draft = Path(folder) / path.name
        figure.savefig(draft, dpi=dpi)
        draft.replace(target)


def check_output(path: Path, formats: dict[str, str]) -> None:
    if path.suffix[1:].lower() not in formats:
        raise ValueError(f"-o: {path} must end in .png, .svg, .pdf or another kind of picture")
    if not os.access(path.resolve().parent, os.W_OK) or path.is_dir():
        raise ValueError(f"-o: {path} cannot be created")


def main(words: list[str] | None = None) -> int:
    given = parse_arguments(words)
    exit_code = EXIT_USAGE
    try:
        with needs_extra("plot"):
            import matplotlib
            from matplotlib.backend_bases import FigureCanvasBase

        matplotlib.use("Agg")
        check_output(given.output, FigureCanvasBase.get_supported_filetypes())
        figure = draw(given)
        exit_code = EXIT_FAILED
        save(figure, given.output, given.dpi)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"emfit-plot: {error}", file=sys.stderr)
        return exit_code
    return 0
