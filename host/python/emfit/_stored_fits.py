"""Fits from the cells of a result file, whose column `model` says how they were made."""

import re
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array
from ._batch import id_array
from ._catalogue import Input, Option, keywords_of
from ._fits import Column, Fits, id_text
from ._outcomes import COMPANIONS, STATUS_NAMES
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


def is_companion(cells: Cells, name: str) -> bool:
    stem, _, kind = name.rpartition("_")
    sign = "se_status" if kind == "se" else f"{stem}_lo" if kind == "hi" else f"{stem}_hi"
    return kind in COMPANIONS and stem in cells and sign in cells


def features_of(cells: Cells, described: dict[str, str]) -> tuple[str, ...]:
    if "rows" in described:
        return ()
    if "columns" in described:
        return tuple(names_in(described["columns"]))
    # In a frame from Python, only the parameters' names tell.
    first = "(?:mean|rate|amplitude_re)_1_" + "1_" * (described.get("emission") == "gmm")
    names = [name for name in cells if not is_companion(cells, name)]
    return tuple(found[1] for name in names if (found := re.match(f"{first}(.+)", name)))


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


def plan_of(
    model: str, form: dict[str, str], features: tuple[str, ...], cells: Cells
) -> _native.Plan:
    """The library lays out the blocks, for a batch with no rows."""
    request, width = Request(model, _native.FOR_FIT, {}), len(features) or 1
    request.set_defaults(form | stand_ins(model, form, cells, width))
    kind = complex if form.get("sampling") == "complex" else float
    request.plan.input("values", np.empty((0, width), kind))
    request.plan.input("offsets", np.zeros(len(cells["status"]) + 1, int))
    if features:
        request.plan.name_features(features)
    return request.plan


def blocks_of(
    plan: _native.Plan, columns: list[Column], cells: Cells, ending: str
) -> dict[str, Array]:
    if ending:
        others = cells.keys() - {each[0] for each in columns}
        lacking = {each[1] for each in columns if each[0] + ending not in others}
        columns = [each for each in columns if each[1] not in lacking]
    blocks = {block: np.empty(*plan.describe(block)) for block in {each[1]: 0 for each in columns}}
    flat = {name: block.reshape(len(block), -1) for name, block in blocks.items()}
    for name, block, offset, mirror, _ in columns:
        flat[block][:, offset] = flat[block][:, mirror] = numbers_in(cells, name + ending)
    return blocks


def reports_of(plan: _native.Plan, cells: Cells, first_parameter: str) -> dict[str, Array]:
    """The library's outputs among the columns between `bic` and the parameters."""
    names, reports = list(cells), {}
    for name in names[names.index("bic") + 1 : names.index(first_parameter)]:
        try:
            kind = plan.describe(name)[1]
        except ValueError:
            continue  # the user's own
        is_text = name == "se_status"
        reports[name] = np.array(cells[name]) if is_text else numbers_in(cells, name).astype(kind)
    return reports


def padded_forms(rows: list[dict[str, str]], cells: Cells) -> list[dict[str, str]]:
    """Lists of k and covariance that hold all the rows of a choice, the simplest first."""
    found = (re.match(r"[a-z]+_(\d+)", name) for name in cells)
    least, most = (
        min(int(row["k"]) for row in rows),
        max((int(m[1]) for m in found if m), default=1),
    )
    form = rows[0] | {"k": f"{least}..{most}" if least < most else str(most)}
    if "covariance" not in form:
        return [form]
    used = [row["covariance"] for row in rows]
    lists = (dict.fromkeys([*used, *wider]) for wider in ([], ["diag"], ["full"]))
    return [form | {"covariance": ",".join(names)} for names in lists]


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


def split_model(text: str) -> tuple[str, dict[str, str]]:
    model, *items = split_escaped(text, " ") or [""]
    return model, dict(item.partition("=")[::2] for item in items)


def options_in(text: str) -> dict[str, str]:
    model, described = split_model(text)
    offered = keywords_of(model)
    return {name: each for name, each in described.items() if isinstance(offered.get(name), Option)}


def description_of(model: str, form: dict[str, str]) -> str:
    return " ".join([model, *(f"{name}={text}" for name, text in form.items())])


def fits_of(cells: Cells, record: dict[str, Any]) -> Fits:
    texts = dict.fromkeys(cells["model"])
    is_choice = "k" in cells and all(" k=" in text for text in texts)
    if len({re.sub(r" (k|covariance)=\S+", "", text) if is_choice else text for text in texts}) > 1:
        raise ValueError("its rows are of several models")
    model, described = split_model(cells["model"][0])
    offered, own = keywords_of(model), {text: options_in(text) for text in texts}
    features, ids = features_of(cells, described), ids_of(cells)
    for form in padded_forms([*own.values()], cells) if is_choice else own.values():
        plan = plan_of(model, form, features, cells)
        columns = plan.columns()
        if all(column[0] in cells for column in columns):
            break
    params = blocks_of(plan, columns, cells, "")
    se, lo, hi = (blocks_of(plan, columns, cells, f"_{kind}") for kind in COMPANIONS)
    descriptions = {text: description_of(model, options) for text, options in own.items()}
    roles, shared = inputs_of(model, described)
    by, chosen, files = (names_in(described.get(name, "")) for name in ("by", "columns", "files"))
    return Fits(
        model=model,
        description=description_of(model, form),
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
        missing=numbers_in(cells, "missing") if "missing" in cells else np.zeros(len(cells["n"])),
        params=params,
        se=se,
        lo=lo,
        hi=hi,
        reports=reports_of(plan, cells, columns[0][0]),
        outputs={},
        trace={},
        _codes=status_codes(cells),
        _columns=columns,
        _feature_count=len(features) or 1,
        _shared=shared,
        _lacking=(*files, *(name for name, given in roles.items() if isinstance(given, list))),
        _ids=id_array(ids) if ids else None,
        _descriptions=id_array([descriptions[text] for text in cells["model"]])
        if is_choice
        else None,
        _is_keyed=bool(by) or next(iter(cells)) != "id" or not are_positions(ids),
        _frame_arguments=roles | {"by": by, "columns": chosen or None, "rows": "rows" in described},
    )
