"""The call `fit`."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_outputs
from ._batch import Batch, Columns
from ._catalogue import keywords_of
from ._choices import bind_table, finish_table
from ._fits import Column, Fits
from ._outcomes import OUTCOMES, ConvergenceWarning, describe_failures, reasons_in_words
from ._parameters import Parameters, adopt_form, set_start
from ._progress import Progress
from ._request import Request


def trace_again(request: Request, fits: Fits, progress: bool | None, first: int) -> None:
    """Room for max_iter rows would be vast. Fits repeat exactly, so the first tells the length."""
    plan = request.plan
    request.set("device", fits.device)
    # No bootstrap need run again. The errors stay, since they settle the precision.
    limits = [f"{side}_{block}" for side in ("lo", "hi") for block in fits.lo]
    for name in {*limits, *fits.reports} - {"se_status"}:
        plan.drop_output(name)
    steps = fits.iterations.max(initial=0) + 1
    scores = ["loglik", "objective"] if "objective" in fits.reports else ["loglik"]
    for name, array in (dict.fromkeys(scores, fits.loglik) | fits.params).items():
        fits.trace[name] = np.empty((len(fits), steps, *array.shape[1:]))
        plan.output(f"trace_{name}", fits.trace[name])
    with Progress("trace", progress) as report:
        plan.fit(report, first)


def bind_companions(request: Request, columns: list[Column], se: bool) -> dict[str, Array]:
    """The outputs se_NAME, lo_NAME and hi_NAME that the call asks for."""
    kinds = ["se"] * se + ["lo", "hi"] * (request.options.get("intervals", "none") != "none")
    if not kinds:
        return {}
    blocks = {block: None for _, block, _, _, derived in columns if not derived}
    return bind_outputs(request.plan, [f"{kind}_{block}" for kind in kinds for block in blocks])


def of_kind(kind: str, companions: dict[str, Array]) -> dict[str, Array]:
    return {name[3:]: array for name, array in companions.items() if name[:2] == kind}


def fit_batch(
    request: Request,
    batch: Batch,
    outputs: str | Iterable[str],
    progress: bool | None,
    first: int,
    se: bool = False,
    candidates: bool = False,
) -> Fits:
    plan = request.plan
    columns = plan.columns()
    params = bind_outputs(plan, {column[1]: None for column in columns})
    reported = dict.fromkeys(plan.lines("reports") + ["se_status"] * se)
    chooses = candidates or "k" in reported
    common = bind_outputs(
        plan, (*OUTCOMES, "iterations", "missing", *reported, *["candidate"] * chooses)
    )
    companions = bind_companions(request, columns, se)
    table = bind_table(plan) if candidates else {}
    extra = {}
    for name in [outputs] if isinstance(outputs, str) else outputs:
        bound = params | common | companions | {f"candidate_{key}": table[key] for key in table}
        extra[name] = bound[name] if name in bound else bind_outputs(plan, name)[name]
    with Progress("fit", progress) as report:
        plan.fit(report, first)
    reports = {name: common[name] for name in reported}
    if "se_status" in reports:
        reports["se_status"] = np.array(plan.lines("se_statuses"))[reports["se_status"]]
    # As the command records it.
    ending = f" sampling={batch.sampling}" if "sampling" in keywords_of(request.model) else ""
    descriptions = None
    if "k" in reports:
        models = np.array([text + ending for text in plan.lines("candidates")], object)
        descriptions = models[common["candidate"].clip(0)]
    return Fits(
        model=request.model,
        description=plan.model() + ending,
        options=dict(request.options),
        device=plan.device(),
        features=batch.features,
        n=common["n"],
        iterations=common["iterations"],
        loglik=common["loglik"],
        bic=common["bic"],
        reason=reasons_in_words(plan, common),
        missing=common["missing"],
        params=params,
        se=of_kind("se", companions),
        lo=of_kind("lo", companions),
        hi=of_kind("hi", companions),
        reports=reports,
        outputs=extra,
        trace={},
        _codes=common["status"],
        _columns=columns,
        _feature_count=batch.feature_count,
        _shared=request.shared,
        _lacking=[info.name for info in request.row_inputs if info.kind != _native.INPUT_ROW],
        _ids=batch.ids,
        _by=batch.by,
        _is_keyed=batch.ids is not None,
        _frame_arguments=batch.arguments,
        _batch=batch,
        _descriptions=descriptions,
        _candidates=finish_table(plan, table, common["candidate"]) if candidates else None,
    )


def advice_for(fits: Fits) -> str:
    could_use_prior = "covariance" in fits._form and fits.options.get("prior", "none") == "none"
    if could_use_prior and "degenerate" in fits.status:
        return ' prior="conjugate" gives tiny or tied samples a fit.'
    return ""


def fit(
    model: str,
    values: Any,
    *,
    by: Columns = None,
    columns: Columns = None,
    rows: bool = False,
    offsets: Any = None,
    start: Parameters | None = None,
    se: bool = False,
    candidates: bool = False,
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
        se: Work out standard errors, into `Fits.se` and `Fits.se_status`.
        candidates: Fit every `k` and `covariance` in full, and keep the table `Fits.candidates`.
        outputs: More of the library's outputs to keep in `Fits.outputs`, such as "passes".
        trace: Keep every iteration in `Fits.trace`, at the cost of fitting again.
        first: The first problem's index in a larger job. It keys noise and random starts.
        progress: Whether to show a bar. By default long work does, in a terminal or notebook.
        **keywords: The model's options and inputs, as `emfit.options(model)` lists them, such as
            `k=range(1, 6)`, `intervals="parametric"` or `test="bootstrap"`.
    """
    request = Request(model, _native.FOR_FIT, keywords)
    if isinstance(start, Fits):
        adopt_form(request, "start", start)
    batch = request.bind_values(values, by, columns, rows, offsets)
    if start is not None:
        set_start(request, "start", start, batch)
    fits = fit_batch(request, batch, outputs, progress, first, bool(se), bool(candidates))
    if trace:
        trace_again(request, fits, progress, first)
    if np.count_nonzero(fits._codes):
        message = describe_failures("did not converge", fits._codes, fits.reason)
        warnings.warn(message + advice_for(fits), ConvergenceWarning, stacklevel=2)
    return fits
