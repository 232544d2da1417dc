"""Fits from the cells of a result file, whose column `model` says how they were made."""

import re
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, bind_outputs
from ._batch import id_array
from ._catalogue import Input, Option, keywords_of
from ._fits import Column, Fits, id_text
from ._outcomes import STATUS_NAMES
from ._request import Request

FIT_COLUMNS = ("status", "n", "iterations", "loglik", "bic", "model", "reason")

Cells = dict[str, list[str]]


def numbers_in(cells: Cells, name: str) -> Array:
    if name not in cells:
        raise ValueError(f"it has no column {name}")
    try:
        return np.array([float(cell or "nan") for cell in cells[name]])
    except ValueError as error:
        raise ValueError(f"column {name}: {error}") from None


def split_escaped(text: str, separator: str) -> list[str]:
    """The parts keep their backslashes."""
    return re.findall(rf"(?:\\.|[^\\{separator}])+", text)


def names_in(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", name) for name in split_escaped(text, ",")]


def features_of(cells: Cells, described: dict[str, str]) -> tuple[str, ...]:
    if "rows" in described:
        return ()
    if "columns" in described:
        return tuple(names_in(described["columns"]))
    # In a frame from Python, only the parameters' names tell.
    first = "(?:mean|rate|amplitude_re)_1_" + "1_" * (described.get("emission") == "gmm")
    return tuple(found[1] for name in cells if (found := re.match(f"{first}(.+)", name)))


def stand_ins(model: str, form: dict[str, str], cells: Cells, features: int) -> dict[str, Any]:
    """Keywords under which the model has the result's blocks, in place of the fit's own arrays."""

    def count(block: str) -> int:
        return sum(bool(re.fullmatch(rf"{block}_\d+", name)) for name in cells)

    if model == "linear":
        return {"design": np.zeros((1, count("theta")))}
    if model == "tomography":
        system = np.broadcast_to(0.0, (count("survival") or 1, count("intensity")))
        scan = {"blank": 1, "transmission": 1 if features == 1 else None}
        return {"system": system, "angles": None} | (scan if count("survival") else {})
    return {"pulse": [1]} if form.get("kind") == "delays" else {}


def blocks_of(
    model: str, form: dict[str, str], features: tuple[str, ...], cells: Cells
) -> tuple[list[Column], dict[str, Array]]:
    """The library lays them out, for a batch with no rows."""
    request, width = Request(model, _native.FOR_FIT, {}), len(features) or 1
    request.set_defaults(form | stand_ins(model, form, cells, width))
    kind = complex if form.get("sampling") == "complex" else float
    request.plan.input("values", np.empty((0, width), kind))
    request.plan.input("offsets", np.zeros(len(cells["status"]) + 1, int))
    if features:
        request.plan.name_features(features)
    columns = request.plan.columns()
    params = bind_outputs(request.plan, {column[1]: None for column in columns})
    flat = {name: block.reshape(len(block), -1) for name, block in params.items()}
    for name, block, offset, mirror, _ in columns:
        flat[block][:, offset] = flat[block][:, mirror] = numbers_in(cells, name)
    return columns, params


def inputs_of(model: str, described: dict[str, str]) -> tuple[dict[str, Any], dict[str, Array]]:
    """Those that were columns of the data, and those that were written out as numbers."""
    roles: dict[str, Any] = {}
    shared = {}
    for name, text in described.items():
        if not isinstance(info := keywords_of(model).get(name), Input):
            continue
        if info.kind == _native.INPUT_ROW:
            roles[name] = "".join(names_in(text))
            continue
        try:
            rows = np.array([names_in(row) for row in text.split(";")]).astype(complex)
        except ValueError:
            roles[name] = names_in(text)
        else:
            shared[name] = (rows if rows.imag.any() else rows.real)[0 if len(rows) == 1 else ...]
    return roles, shared


def status_codes(cells: Cells) -> Array:
    codes = {name: code for code, name in enumerate(STATUS_NAMES.tolist())}
    if unknown := set(cells["status"]).difference(codes):
        raise ValueError(f"column status: {min(unknown)!r} is no status")
    return np.array([codes[name] for name in cells["status"]], np.int32)


def ids_of(cells: Cells) -> list[str]:
    keys = [cells[name] for name in list(cells)[: list(cells).index("status")]]
    return keys[0] if len(keys) == 1 else [*map(id_text, zip(*keys, strict=True))]


def are_positions(ids: list[str]) -> bool:
    first = int(ids[0]) if ids and ids[0].isdecimal() else 0
    return ids == [str(first + place) for place in range(len(ids))]


def fits_of(cells: Cells, record: dict[str, Any]) -> Fits:
    if len(set(cells["model"])) > 1:
        raise ValueError("its rows are of several models")
    model, *items = split_escaped(cells["model"][0], " ") or [""]
    described, offered = dict(item.partition("=")[::2] for item in items), keywords_of(model)
    form = {name: text for name, text in described.items() if isinstance(offered.get(name), Option)}
    features, ids = features_of(cells, described), ids_of(cells)
    columns, params = blocks_of(model, form, features, cells)
    roles, shared = inputs_of(model, described)
    by, chosen, files = (names_in(described.get(name, "")) for name in ("by", "columns", "files"))
    return Fits(
        model=model,
        description=" ".join([model, *(f"{name}={text}" for name, text in form.items())]),
        options={
            name: text
            for name, text in record.get("options", {}).items()
            if isinstance(option := offered.get(name), Option) and text != option.default
        },
        device=record.get("device", "an unknown device"),
        features=features,
        n=numbers_in(cells, "n"),
        iterations=numbers_in(cells, "iterations").astype(np.int32),
        loglik=numbers_in(cells, "loglik"),
        bic=numbers_in(cells, "bic"),
        reason=id_array(cells["reason"]),
        params=params,
        outputs={},
        trace={},
        _codes=status_codes(cells),
        _columns=columns,
        _feature_count=len(features) or 1,
        _shared=shared,
        _lacking=(*files, *(name for name, given in roles.items() if isinstance(given, list))),
        _ids=id_array(ids) if ids else None,
        _is_keyed=bool(by) or next(iter(cells)) != "id" or not are_positions(ids),
        _frame_arguments=roles | {"by": by, "columns": chosen or None, "rows": "rows" in described},
    )
