"""Users' arrays in a form that the library can read, copied only if it cannot read their type."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]

NATIVE_TYPES = frozenset(map(np.dtype, ["f8", "f4", "i8", "i4", "c16", "c8"]))
DLPACK_CUDA_MEMORY = (2, 13)  # device and managed
DLPACK_DEFAULT_STREAM = 1


def is_on_gpu(array: Any) -> bool:
    return (
        type(array) is not np.ndarray
        and hasattr(array, "__dlpack_device__")
        and array.__dlpack_device__()[0] in DLPACK_CUDA_MEMORY
    )


def is_pandas(values: Any) -> bool:
    pandas = sys.modules.get("pandas")  # without it, nothing can be a frame
    return pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series)


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocoo")


def host_array(name: str, given: Any) -> Array:
    try:
        array = np.asarray(given)
        if array.dtype not in NATIVE_TYPES or not array.flags.aligned:
            if array.dtype.kind not in "biufcO":
                raise TypeError(f"its type is {array.dtype}")
            if array.dtype == object and (pandas := sys.modules.get("pandas")):
                array = np.where(pandas.isna(array), np.nan, array)
            array = array.astype(complex if array.dtype.kind == "c" else float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name}: it is not an array of numbers: {error}") from None
    if type(given) is not np.ndarray and isinstance(given, np.ma.MaskedArray):
        return np.where(given.mask, np.nan, array)
    # The library counts strides in elements, and a complex number is aligned to half of one.
    if array.dtype.kind == "c" and any(
        step % array.itemsize for step in (array.ctypes.data, *array.strides)
    ):
        return array.copy()
    return array


def readable(name: str, given: Any) -> Any:
    """A NumPy array, or an array on the GPU as it is."""
    return given if is_on_gpu(given) else host_array(name, given)


def to_host(array: Any) -> Array:
    if not is_on_gpu(array):
        return np.asarray(array)
    try:
        return np.from_dlpack(array, device="cpu")
    except (TypeError, BufferError):  # from a CuPy or PyTorch whose DLPack cannot copy
        return np.asarray(array.get() if hasattr(array, "get") else array.cpu())


def export(name: str, array: Any) -> object:
    """A DLPack capsule. Its maker makes the default stream, which fits use, wait for the data."""
    try:
        try:
            return array.__dlpack__(stream=DLPACK_DEFAULT_STREAM, max_version=(1, 0))
        except TypeError:  # the protocol's way of saying that the maker knows no versions
            return array.__dlpack__(stream=DLPACK_DEFAULT_STREAM)
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"{name}: {error}") from error


def bind_input(plan: _native.Plan, name: str, array: Any) -> None:
    """Binds a sparse matrix, or what `readable` gave."""
    if type(array) is np.ndarray:
        plan.input(name, array)
    elif is_sparse(array):
        entries = array.tocoo()
        parts = {
            "rows": entries.row,
            "columns": entries.col,
            "values": entries.data,
            "shape": entries.shape,
        }
        for part, numbers in parts.items():
            bind_input(plan, f"{name}_{part}", readable(name, numbers))
    else:
        plan.input(name, export(name, array))


def bind_outputs(plan: _native.Plan, names: str | Iterable[str]) -> dict[str, Array]:
    return plan.new_outputs((names,) if isinstance(names, str) else tuple(names), np.empty)
