"""The column `model` of a result, from which a saved one learns how it was made."""

import re
from typing import Any

import numpy as np

from ._fits import Fits
from ._frames import as_names


def names_text(names: Any) -> str:
    return ",".join(re.sub(r"([\\, ])", r"\\\1", str(name)) for name in as_names(names))


def is_one_real(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.size == 1 and array.dtype.kind != "c"


def model_cells(fits: Fits) -> str | list[str]:
    """As the command writes it. Larger arrays count as its files do, and must be given again."""
    cutting = dict(fits._frame_arguments)
    items = {"rows": "yes" if cutting.pop("rows", False) else ""}
    items |= {name: names_text(cutting.pop(name, None)) for name in ("columns", "by")}
    if not fits.features and fits.model == "tomography" and fits._feature_count > 1:
        items["columns"] = "x1,x2"  # no parameter's name tells of the transmission scan
    items |= {role: names_text(names) for role, names in cutting.items()}
    items |= {name: str(one.item()) for name, one in fits._shared.items() if is_one_real(one)}
    items["files"] = ",".join(name for name in (*fits._shared, *fits._lacking) if name not in items)
    ending = "".join(f" {name}={text}" for name, text in items.items() if text)
    if fits._descriptions is None:
        return fits.description + ending
    return [f"{description}{ending}" for description in fits._descriptions]
