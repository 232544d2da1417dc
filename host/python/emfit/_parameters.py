"""Starts, truths and sweeps, from Python's objects to the library's options and inputs."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_input, host_array, is_on_gpu, readable
from ._batch import Batch
from ._catalogue import Option, keywords_of
from ._choices import own_blocks
from ._fits import Fits, form_of
from ._request import Request, items_of, option_text

Parameters = str | Mapping[str, Any] | Fits

# The last axis of these blocks counts the features.
LOCATIONS = ("mean", "rate")


def is_written(block: Any) -> bool:
    """Such as "halfnormal(0.5)", or a list with one of those in it."""
    items = block if isinstance(block, list | tuple) else [block]
    return any(isinstance(item, str) for item in items)


def block_text(argument: str, name: str, block: Any) -> str:
    if is_written(block):
        return f"{name}={block if isinstance(block, str) else ','.join(map(str, block))}"
    array = host_array(f"{argument}[{name!r}]", block)
    if name == "covariance" and array.ndim > 1:
        if array.shape[-1] != array.shape[-2] or not np.allclose(array, array.mT, 1e-6, 0):
            raise ValueError(f"{argument}[{name!r}]: the matrices must be symmetric")
        array = array[..., *np.triu_indices(array.shape[-1])]
    return f"{name}={','.join(map(repr, array.ravel().tolist()))}"


def parameter_text(argument: str, given: Parameters) -> str:
    if isinstance(given, Fits):
        if len(given) != 1:
            raise ValueError(f"{argument}: it has {len(given)} fits; choose one, as in fits[0]")
        derived = {block for _, block, _, _, is_derived in given._columns if is_derived}
        given = {name: block for name, block in own_blocks(given).items() if name not in derived}
    if isinstance(given, Mapping):
        return " ".join(block_text(argument, name, block) for name, block in given.items())
    if not isinstance(given, str):
        raise TypeError(f"{argument}: it must be a text, a mapping of blocks, or a result of fit")
    return given


def adopt_form(request: Request, argument: str, fits: Fits) -> None:
    """Takes the options that the parameters need to make sense, and what else the call should."""
    if fits.model != request.model:
        raise ValueError(f"{argument}: it is a fit of {fits.model}, not of {request.model}")
    form = form_of(fits.descriptions[0]) if argument == "truth" else fits._form
    if request.call != _native.FOR_PREDICT:
        form.pop("limit", None)  # it describes the old data, not their distribution
    request.set_defaults(form if argument == "start" else form | fits._shared)


def check_arrays_are_given(request: Request, fits: Fits) -> None:
    for name in fits._lacking:
        if not request.has(name) and request.takes(name):
            raise ValueError(f"{name}: the fit had one, which is not kept with it; give it again")


def set_truth(request: Request, truth: Parameters | None) -> None:
    if truth is None:
        return
    request.set("truth", parameter_text("truth", truth))
    if isinstance(truth, Fits):
        adopt_form(request, "truth", truth)
        check_arrays_are_given(request, truth)
        request.set_defaults({"features": truth._feature_count})
    elif isinstance(truth, Mapping):
        for name in LOCATIONS:
            if np.ndim(truth.get(name, 0)) > 1:
                request.set_defaults({"features": np.shape(truth[name])[-1]})


def set_sweep(request: Request, sweep: str | Mapping[str, Iterable[Any]] | None) -> None:
    if not isinstance(sweep, Mapping):
        request.set("sweep", sweep)
        return
    axes = []
    for name, values in sweep.items():
        option = request.find(name)
        if not isinstance(option, Option):
            raise ValueError(f"sweep: {name} is an array, and only options can be swept")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"sweep: {name} needs a list of values")
        is_parameters = name in ("start", "truth")
        texts = [
            parameter_text(name, value) if is_parameters else option_text(option, value)
            for value in items_of("sweep", values)
        ]
        has_commas = is_parameters or "," in option.placeholder + "".join(texts)
        axes.append(f"{name}={('|' if has_commas else ',').join(texts)}")
    request.set("sweep", ";".join(axes))


def matching_rows(argument: str, fits: Fits, batch: Batch) -> slice | Array:
    """One fit serves every problem. Several are matched by id, or else by position."""
    if len(fits) > 1 and fits._ids is not None and batch.ids is not None and fits._is_keyed:
        if fits._ids.tolist() == batch.ids.tolist():
            return slice(None)
        return np.array([fits._position(argument, key) for key in batch.ids], int)
    if len(fits) not in (1, len(batch)):
        raise ValueError(f"{argument}: it has {len(fits)} fits, for {len(batch)} problems")
    return slice(None)


def bind_fits(request: Request, argument: str, fits: Fits, batch: Batch) -> None:
    if batch.feature_count != fits._feature_count:
        raise ValueError(
            f"values: they have {batch.feature_count} features, "
            f"but {argument} has {fits._feature_count}"
        )
    if fits._form.get("sampling", batch.sampling) != batch.sampling:
        raise ValueError(f"values: they are {batch.sampling}, but those of {argument} were not")
    if batch.features != fits.features and set(batch.features) == set(fits.features):
        raise ValueError(f"columns: {argument} has them in the order {', '.join(fits.features)}")
    rows = matching_rows(argument, fits, batch)
    for block in {block for _, block, _, _, derived in fits._columns if not derived}:
        request.plan.input(f"start_{block}", fits.params[block][rows])


def without_ones(shape: Iterable[int]) -> list[int]:
    return [length for length in shape if length != 1]


def bind_blocks(request: Request, blocks: Mapping[str, Any], problems: int) -> None:
    """A block for all problems is written out if that may set `k`, or it is one component's."""
    plan, written = request.plan, {}
    may_set_k = "k" in keywords_of(request.model) and "k" not in request.options
    for name, block in blocks.items():
        shape = () if is_written(block) else np.shape(block)
        is_for_each = problems > 1 and shape[:1] == (problems,)
        if (
            is_on_gpu(block)
            or (is_for_each and prod(shape) == prod(plan.describe(name)[0]))
            or (not may_set_k and len(shape) > 0 and shape == plan.describe(name)[0][1:])
        ):
            bind_input(plan, f"start_{name}", readable(f"start[{name!r}]", block))
        else:
            written[name] = block
    request.set("start", parameter_text("start", written))
    for name, block in written.items():
        given = [] if is_written(block) else without_ones(np.shape(block))
        if "x".join(map(str, np.shape(block) if given else ())) == request.options.get("shape"):
            continue  # an image
        if len(given) > 1 and without_ones(plan.describe(name)[0][1:])[-len(given) :] != given:
            raise ValueError(
                f"start[{name!r}]: the shape {np.shape(block)} is neither one problem's nor that "
                f"of all {problems}; a start for each problem needs k"
            )


def set_start(request: Request, argument: str, start: Parameters, batch: Batch) -> None:
    if isinstance(start, Fits):
        bind_fits(request, argument, start, batch)
    elif isinstance(start, Mapping):
        bind_blocks(request, start, len(batch))
    else:
        request.set("start", parameter_text(argument, start))
