"""The call `fit`."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._arrays import bind_outputs
from ._batch import Batch, Columns
from ._catalogue import keywords_of
from ._fits import Fits
from ._outcomes import OUTCOMES, ConvergenceWarning, describe_failures, reasons_in_words
from ._parameters import Parameters, adopt_form, set_start
from ._progress import Progress
from ._request import Request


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


def fit_batch(
    request: Request, batch: Batch, outputs: str | Iterable[str], progress: bool | None, first: int
) -> Fits:
    plan = request.plan
    columns = plan.columns()
    params = bind_outputs(plan, {column[1]: None for column in columns})
    common = bind_outputs(plan, (*OUTCOMES, "iterations"))
    extra = {}
    for name in [outputs] if isinstance(outputs, str) else outputs:
        bound = params | common
        extra[name] = bound[name] if name in bound else bind_outputs(plan, name)[name]
    with Progress("fit", progress) as report:
        plan.fit(report, first)
    description = plan.model()
    if "sampling" in keywords_of(request.model):  # as the command records it
        description += f" sampling={batch.sampling}"
    return Fits(
        model=request.model,
        description=description,
        options=dict(request.options),
        device=plan.device(),
        features=batch.features,
        n=common["n"],
        iterations=common["iterations"],
        loglik=common["loglik"],
        bic=common["bic"],
        reason=reasons_in_words(plan, common),
        params=params,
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
    )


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
    request = Request(model, _native.FOR_FIT, keywords)
    if isinstance(start, Fits):
        adopt_form(request, "start", start)
    batch = request.bind_values(values, by, columns, rows, offsets)
    if start is not None:
        set_start(request, "start", start, batch)
    fits = fit_batch(request, batch, outputs, progress, first)
    if trace:
        trace_again(request, fits, progress, first)
    if np.count_nonzero(fits._codes):
        message = describe_failures("did not converge", fits._codes, fits.reason)
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return fits
