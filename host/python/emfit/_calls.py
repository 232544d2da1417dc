"""The library's five calls."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_output
from ._batch import Columns
from ._catalogue import Option, keywords_of
from ._fits import Fits
from ._outcomes import (
    STATUS_NAMES,
    ConvergenceWarning,
    describe_failures,
    list_counts,
    reasons_in_words,
)
from ._parameters import Parameters, adopt_form, parameter_text, set_start, set_sweep, set_truth
from ._prediction import Prediction, shaped_as_given
from ._progress import Progress
from ._request import Request, is_pandas
from ._tables import Rates, Study, Table, numbers_if_all_are, unpack_table

OUTCOMES = ("status", "reason", "reason_feature", "n", "loglik", "bic")


def bind_outputs(plan: _native.Plan, names: str | Iterable[str]) -> dict[str, Array]:
    return {
        name: bind_output(plan, name) for name in ([names] if isinstance(names, str) else names)
    }


def trace_again(request: Request, fits: Fits, progress: bool | None, first: int) -> None:
    """Room for max_iter rows would be vast. Fits repeat exactly, so the first tells the length."""
    plan = request.plan
    request.set("device", fits.device)
    steps = fits.iterations.max(initial=0) + 1
    for name, array in ({"loglik": fits.loglik} | fits.params).items():
        fits.trace[name] = np.empty((len(fits), steps, *array.shape[1:]))
        plan.output(f"trace_{name}", fits.trace[name])
    with Progress("trace", progress) as report:
        plan.fit(report, first)


def fit_quietly(
    model: str,
    values: Any,
    keywords: Mapping[str, Any],
    start: Parameters | None = None,
    by: Columns = None,
    columns: Columns = None,
    rows: bool = False,
    offsets: Any = None,
    outputs: str | Iterable[str] = (),
    trace: bool = False,
    first: int = 0,
    progress: bool | None = None,
) -> Fits:
    request = Request(model, _native.FOR_FIT, keywords)
    plan = request.plan
    if isinstance(start, Fits):
        adopt_form(request, "start", start)
    batch = request.bind_values(values, by, columns, rows, offsets)
    if start is not None:
        set_start(request, "start", start, batch)
    table = plan.columns()
    params = bind_outputs(plan, {column[1]: None for column in table})
    common = bind_outputs(plan, (*OUTCOMES, "iterations"))
    bound = params | common
    asked = [outputs] if isinstance(outputs, str) else outputs
    extra = {name: bound[name] if name in bound else bind_output(plan, name) for name in asked}
    with Progress("fit", progress) as report:
        plan.fit(report, first)
    fits = Fits(
        model=model,
        description=plan.model(),
        options=dict(request.options),
        device=plan.device(),
        features=batch.features,
        n=common["n"],
        iterations=common["iterations"],
        loglik=common["loglik"],
        bic=common["bic"],
        reason=reasons_in_words(plan, common["reason"], common["reason_feature"]),
        params=params,
        outputs=extra,
        trace={},
        _codes=common["status"],
        _columns=table,
        _feature_count=batch.feature_count,
        _shared=request.shared,
        _ids=batch.ids,
        _by=batch.by,
        _is_keyed=batch.ids is not None,
        _frame_arguments=batch.arguments,
        _batch=batch,
    )
    if trace:
        trace_again(request, fits, progress, first)
    return fits


def fit(
    model: str,
    values: Any,
    *,
    by: Columns = None,
    columns: Columns = None,
    rows: bool = False,
    offsets: Any = None,
    start: Parameters | None = None,
    outputs: str | Iterable[str] = (),
    trace: bool = False,
    first: int = 0,
    progress: bool | None = None,
    **keywords: Any,
) -> Fits:
    """Fits a model to each problem of a batch, and warns once if any does not converge.

    Args:
        model: One of `emfit.models()`.
        values: One problem, as observations or observations × features; an array of problems ×
            observations × features; a list or mapping of problems; or a pandas frame. An array may
            have any strides, and be on the GPU.
        by: The columns of a frame whose keys tell its problems apart.
        columns: The columns of a frame to fit. By default the numeric ones without another role.
        rows: Each row of a frame or 2-D array is a problem with one feature.
        offsets: Cuts an array's rows into problems: problem p has `offsets[p]:offsets[p + 1]`.
        start: "mean=-2,2", a mapping of blocks for all problems or for each, or an earlier result.
        outputs: More of the library's outputs to keep in `Fits.outputs`, such as "passes".
        trace: Keep every iteration in `Fits.trace`, at the cost of fitting again.
        first: The first problem's index in a larger job. It keys noise and random starts.
        progress: Whether to show a bar. By default long work does, in a terminal or notebook.
        **keywords: The model's options and inputs, as `emfit.options(model)` lists them.
    """
    fits = fit_quietly(
        model, values, keywords, start, by, columns, rows, offsets, outputs, trace, first, progress
    )
    if np.count_nonzero(fits._codes):
        message = describe_failures("did not converge", fits._codes, fits.reason)
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return fits


def predict(
    fits: Fits | str,
    values: Any,
    *,
    by: Columns = None,
    columns: Columns = None,
    rows: bool = False,
    offsets: Any = None,
    params: Parameters | None = None,
    outputs: str | Iterable[str] | None = None,
    progress: bool | None = None,
    **keywords: Any,
) -> Prediction:
    """Evaluates fitted models on data: labels, responsibilities, log-densities or fitted values.

    Args:
        fits: A result, or a model's name with `params`. One fit serves every problem, and several
            are matched to the problems by id, or else by position.
        values: As for `fit`. A frame is cut as the fitted one was, unless you say otherwise.
        params: The parameters, written as a start is.
        outputs: Those to compute for each row. By default all that the model has.
        **keywords: Inputs, and options such as `device`. The rest are as for `fit`.
    """
    if isinstance(fits, Fits) == (params is not None):
        raise TypeError("params: give them with a model's name, and not with a result")
    model = fits.model if isinstance(fits, Fits) else fits
    request = Request(model, _native.FOR_FIT, keywords)
    if isinstance(fits, Fits):
        params = fits
        adopt_form(request, "fits", fits)
        request.set_defaults(options_of_the_likelihood(fits))
        if is_pandas(values):
            by, columns, rows = cut_as_before(request, fits, values, by, columns, rows)
    batch = request.bind_values(values, by, columns, rows, offsets)
    assert params is not None
    set_start(request, "fits", params, batch)
    plan = request.plan
    common = bind_outputs(plan, OUTCOMES)
    per_row = bind_outputs(plan, _native.predictions(model) if outputs is None else outputs)
    with Progress("predict", progress) as report:
        plan.predict(report)
    codes = common["status"]
    reasons = reasons_in_words(plan, common["reason"], common["reason_feature"])
    if np.count_nonzero(codes):
        message = describe_failures("could not be evaluated", codes, reasons)
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return Prediction(
        description=plan.model(),
        n=common["n"],
        loglik=common["loglik"],
        bic=common["bic"],
        reason=reasons,
        outputs={name: shaped_as_given(array, batch) for name, array in per_row.items()},
        _codes=codes,
        _is_batch=batch.is_list or batch.values.ndim == 3,
        _index=batch.index,
    )


def options_of_the_likelihood(fits: Fits) -> dict[str, str]:
    """Those that bear on drawing data as well as on fitting them, as a limit of censoring does."""
    offered = keywords_of(fits.model)
    return {
        name: text
        for name, text in fits.options.items()
        if isinstance(option := offered[name], Option)
        and option.scope == _native.SCOPE_PLAN
        and option.calls & _native.FOR_SIMULATE
    }


def cut_as_before(
    request: Request, fits: Fits, frame: Any, by: Columns, columns: Columns, rows: bool
) -> tuple[Columns, Columns, bool]:
    before = dict(fits._frame_arguments)
    old_by, old_columns = before.pop("by", None), before.pop("columns", None)
    rows = before.pop("rows", False) or rows
    # New data need not have weights or events, and one fit needs no keys.
    present = {*getattr(frame, "columns", ()), *frame.index.names}
    request.set_defaults(
        {name: given for name, given in before.items() if present.issuperset(np.atleast_1d(given))}
    )
    if by is None and old_by and (len(fits) > 1 or present.issuperset(old_by)):
        by = old_by
    return by, old_columns if columns is None and frame.ndim == 2 else columns, rows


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
    simulated = bind_output(request.plan, "simulated")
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
        **keywords: `design` and `blocks`, or `angles`, and the model's other options and inputs.
    """
    request = Request(model, _native.FOR_RATE, keywords)
    arrays = bind_outputs(request.plan, outputs)
    with Progress("rate", progress) as report:
        return Rates(unpack_table(*request.plan.rate(report)), arrays)
