"""The part of emfit.h that the benchmarks need, through ctypes."""

import ctypes
import weakref
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

MAX_RANK = 8
TYPES = {"float64": 0, "float32": 1, "int64": 2, "complex128": 4}
HOST, DEVICE = 0, 1


class Array(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("data", c_void_p),
        ("type", c_int32),
        ("memory", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    )


def describe(array: Any) -> Array:
    """An emfit_array over the memory of a dense row-major NumPy or JAX array."""
    result = Array(size=ctypes.sizeof(Array), type=TYPES[array.dtype.name], rank=array.ndim)
    if isinstance(array, np.ndarray):
        if not array.flags.c_contiguous:
            raise ValueError("the array is not dense and row-major")
        result.data, result.memory = array.ctypes.data, HOST
    else:
        result.data = array.block_until_ready().unsafe_buffer_pointer()
        result.memory = HOST if array.device.platform == "cpu" else DEVICE
    for axis, length in enumerate(array.shape):
        result.shape[axis] = length
        result.strides[axis] = int(np.prod(array.shape[axis + 1 :]))
    return result


@cache
def load(build: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(build / "libemfit.so"))
    signatures: dict[str, tuple[Any, ...]] = {
        "context_create": (c_void_p,),
        "context_destroy": (None, c_void_p),
        "context_set": (c_int32, c_void_p, c_char_p, c_char_p),
        "message": (c_char_p, c_void_p),
        "plan_create": (c_int32, c_void_p, c_char_p, POINTER(c_void_p)),
        "plan_destroy": (None, c_void_p),
        "plan_set": (c_int32, c_void_p, c_char_p, c_char_p),
        "plan_input": (c_int32, c_void_p, c_char_p, POINTER(Array)),
        "plan_output": (c_int32, c_void_p, c_char_p, POINTER(Array)),
        "plan_device": (c_char_p, c_void_p),
        "fit": (c_int32, c_void_p, c_int64),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, f"emfit_{name}")
        function.restype, function.argtypes = result, arguments
    return library


class Fit:
    """A plan with its arrays bound. Calling it runs emfit_fit, which fills `mean`, `loglik` and
    `iterations`."""

    def __init__(
        self,
        build: Path,
        inputs: dict[str, Any],
        options: dict[str, Any],
        device: str = "cpu",
        threads: int | str = "auto",
        model: str = "gmm",
    ) -> None:
        problems, _, features = inputs["values"].shape
        self._inputs = inputs  # the plan holds only their addresses
        self._library = library = load(build)
        self._context = context = library.emfit_context_create()
        self._plan = plan = c_void_p()
        weakref.finalize(self, self._destroy, library, context, plan)

        for name, value in {"device": device, "threads": threads}.items():
            self._check(library.emfit_context_set(context, name.encode(), str(value).encode()))
        self._check(library.emfit_plan_create(context, model.encode(), byref(plan)))
        for name, value in options.items():
            self._check(library.emfit_plan_set(plan, name.encode(), str(value).encode()))
        for name, array in inputs.items():
            self._check(library.emfit_plan_input(plan, name.encode(), describe(array)))
        self.loglik = self.output("loglik", np.empty(problems))
        self.iterations = self.output("iterations", np.empty(problems, np.int64))
        if "k" in options and model != "signals":
            self.mean = self.output("mean", np.empty((problems, options["k"], features)))

    def output(self, name: str, array: np.ndarray) -> np.ndarray:
        """Binds and returns an array, which the caller must keep."""
        self._check(self._library.emfit_plan_output(self._plan, name.encode(), describe(array)))
        return array

    def __call__(self) -> None:
        self._check(self._library.emfit_fit(self._plan, 0))

    @property
    def device(self) -> str:
        return str(self._library.emfit_plan_device(self._plan).decode())

    def _check(self, error: int) -> None:
        if error:
            raise RuntimeError(self._library.emfit_message(self._context).decode())

    @staticmethod
    def _destroy(library: ctypes.CDLL, context: int, plan: c_void_p) -> None:
        library.emfit_plan_destroy(plan)
        library.emfit_context_destroy(context)
