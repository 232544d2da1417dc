"""Fits that each have their own k and covariance, and the table of all the candidates."""

import numpy as np

from . import _native
from ._arrays import Array, bind_outputs
from ._fits import Fits, form_of
from ._outcomes import STATUS_NAMES, reasons_in_words


def without_padding(block: Array) -> Array:
    present = np.nonzero(~np.isnan(block)) if block.ndim else ()
    corner = tuple(slice(along.max() + 1) for along in present if len(along))
    return np.asarray(block[corner])


def own_blocks(fit: Fits) -> dict[str, Array]:
    """One fit's parameters, as they are when its model is fitted alone."""
    blocks = {name: block[0] for name, block in fit.params.items()}
    if "k" not in fit.reports:
        return blocks
    blocks = {name: without_padding(block) for name, block in blocks.items()}
    form = form_of(fit.descriptions[0]).get("covariance")
    if form in ("diag", "spherical") and "covariance" in blocks:
        blocks["variance"] = blocks.pop("covariance").diagonal(axis1=1, axis2=2)
    if form == "spherical":
        blocks["variance"] = blocks["variance"].reshape(len(blocks["mean"]), -1)[:, 0]
    return blocks


def bind_table(plan: _native.Plan) -> dict[str, Array]:
    names = [*plan.lines("candidate_reports"), "reason", "reason_feature"]
    arrays = bind_outputs(plan, [f"candidate_{name}" for name in names])
    return dict(zip(names, arrays.values(), strict=True))


def finish_table(plan: _native.Plan, table: dict[str, Array], chosen: Array) -> dict[str, Array]:
    """The command's columns, each as problems × candidates."""
    shape, models = table["k"].shape, np.array(plan.lines("candidates"), object)
    reasons = {name: table.pop(name).ravel() for name in ("reason", "reason_feature")}
    return table | {
        "status": STATUS_NAMES[table["status"]],
        "chosen": chosen[:, None] == np.arange(len(models)),
        "model": np.broadcast_to(models, shape),
        "reason": reasons_in_words(plan, reasons).reshape(shape),
    }
