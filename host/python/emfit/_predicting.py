"""The call `predict`."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._arrays import bind_outputs, is_pandas
from ._batch import Batch, Columns
from ._fits import Fits
from ._outcomes import OUTCOMES, ConvergenceWarning, describe_failures, reasons_in_words
from ._parameters import Parameters, adopt_form, check_arrays_are_given, set_start
from ._prediction import Prediction, shaped_as_given
from ._progress import Progress
from ._request import Request


def predict_batch(
    request: Request, batch: Batch, outputs: str | Iterable[str] | None, progress: bool | None
) -> Prediction:
    plan = request.plan
    common = bind_outputs(plan, OUTCOMES)
    per_row = bind_outputs(plan, _native.predictions(request.model) if outputs is None else outputs)
    with Progress("predict", progress) as report:
        plan.predict(report)
    return Prediction(
        description=plan.model(),
        n=common["n"],
        loglik=common["loglik"],
        bic=common["bic"],
        reason=reasons_in_words(plan, common),
        outputs={name: shaped_as_given(array, batch) for name, array in per_row.items()},
        _codes=common["status"],
        _is_batch=batch.is_list or batch.values.ndim == 3,
        _index=batch.index,
        _features=batch.features,
    )


def cut_as_before(
    request: Request, fits: Fits, frame: Any, by: Columns, columns: Columns, rows: bool
) -> tuple[Columns, Columns, bool]:
    from ._frames import INTERCEPT

    before = dict(fits._frame_arguments)
    old_by, old_columns = before.pop("by", None), before.pop("columns", None)
    rows = before.pop("rows", False) or rows
    # New data need not have weights or events, and one fit needs no keys.
    present = {*getattr(frame, "columns", ()), *frame.index.names}
    present |= {*map(str, present), INTERCEPT}
    request.set_defaults(
        {name: given for name, given in before.items() if present.issuperset(np.atleast_1d(given))}
    )
    if by is None and old_by and (len(fits) > 1 or present.issuperset(old_by)):
        by = old_by
    return by, old_columns if columns is None and frame.ndim == 2 else columns, rows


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
    request = Request(model, _native.FOR_PREDICT, keywords)
    if isinstance(fits, Fits):
        params = fits
        adopt_form(request, "fits", fits)
        if is_pandas(values):
            by, columns, rows = cut_as_before(request, fits, values, by, columns, rows)
        check_arrays_are_given(request, fits)
    batch = request.bind_values(values, by, columns, rows, offsets)
    assert params is not None
    set_start(request, "fits", params, batch)
    result = predict_batch(request, batch, outputs, progress)
    if np.count_nonzero(result._codes):
        message = describe_failures("could not be evaluated", result._codes, result.reason)
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result
