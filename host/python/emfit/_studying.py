"""The calls that need no data: `simulate`, `study` and `rate`."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_outputs
from ._outcomes import STATUS_NAMES, ConvergenceWarning, list_counts
from ._parameters import Parameters, parameter_text, set_sweep, set_truth
from ._progress import Progress
from ._request import Request
from ._tables import Rates, Study, Table, numbers_if_all_are, unpack_table


def simulate(
    model: str,
    truth: Parameters | None = None,
    *,
    first: int = 0,
    progress: bool | None = None,
    **keywords: Any,
) -> Array:
    """Draws data sets, as an array of `replicates` × `samples` × features.

    Args:
        truth: "shape=2 scale=3", a mapping of blocks, or one fit.
        first: The first replicate's index. A replicate depends on that and on `seed` alone.
        **keywords: `samples`, `replicates`, `seed`, and the model's options and shared inputs.
    """
    request = Request(model, _native.FOR_SIMULATE, keywords)
    set_truth(request, truth)
    simulated = bind_outputs(request.plan, "simulated")["simulated"]
    with Progress("simulate", progress) as report:
        request.plan.simulate(report, first)
    return simulated


def table_of(parts: list[dict[str, Array]]) -> dict[str, Array]:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return {
        name: numbers_if_all_are(array)
        if array.dtype.kind == "U" and name != "best_noise"
        else array
        for name, array in columns.items()
    }


def study(
    model: str,
    truth: Parameters | None = None,
    *,
    sweep: str | Mapping[str, Iterable[Any]] | None = None,
    start: Parameters | None = None,
    keep_replicates: bool = False,
    progress: bool | None = None,
    **keywords: Any,
) -> Study:
    """Draws and fits replicates at each point of a sweep, and warns once if any does not converge.

    Args:
        truth: As for `simulate`.
        sweep: Values of options to cross, as in `{"noise": [0, 1, 2]}`.
        start: As `truth`. The blocks that it leaves out come from the truth.
        keep_replicates: Keep a row for each replicate at each point, in `Study.replicates`.
        **keywords: Those of `simulate` and `fit`.
    """
    request = Request(model, _native.FOR_STUDY, keywords)
    set_truth(request, truth)
    set_sweep(request, sweep)
    if start is not None:
        request.set("start", parameter_text("start", start))
    kept: list[dict[str, Array]] = []
    sink = (lambda rows: kept.append(unpack_table(*rows))) if keep_replicates else None
    with Progress("study", progress) as report:
        summary = unpack_table(*request.plan.study(report, sink))
    failed = {name: int(summary[name].sum()) for name in STATUS_NAMES[1:] if name in summary}
    if any(failed.values()):
        total = int(summary["replicates"].sum())
        message = f"{sum(failed.values()):,} of {total:,} fits did not converge"
        warnings.warn(f"{message}: {list_counts(failed)}.", ConvergenceWarning, stacklevel=2)
    return Study(table_of([summary]), Table(table_of(kept)) if kept else None)


def rate(
    model: str = "linear",
    *,
    outputs: str | Iterable[str] = (),
    progress: bool | None = None,
    **keywords: Any,
) -> Rates:
    """Predicts how fast each algorithm converges, without fitting.

    For the rate that a fit of any model showed, use `fit(..., outputs="convergence_rate")`.

    Args:
        outputs: Arrays to keep in `Rates.outputs`, as docs/rates.md lists them.
        **keywords: `design` and `blocks`, or `angle`, and the model's other options and inputs.
    """
    request = Request(model, _native.FOR_RATE, keywords)
    arrays = bind_outputs(request.plan, outputs)
    with Progress("rate", progress) as report:
        return Rates(unpack_table(*request.plan.rate(report)), arrays)
