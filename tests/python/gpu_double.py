"""An array in the CUDA test double's device memory, which speaks DLPack as CuPy's does.

The double aborts if host code touches that memory. NumPy serves here only to work out views of it.
"""

import ctypes
import weakref

import numpy as np

from emfit import _native

runtime = ctypes.CDLL(_native.__file__)
TO_DEVICE, TO_HOST = 1, 2
DLPACK_CPU, DLPACK_CUDA = 1, 2


class Counters(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            *("device_bytes", "device_allocations", "pinned_bytes", "pinned_allocations"),
            *("streams", "events", "blas_handles", "pending_operations", "peak_device_bytes"),
            *("allocations", "launches", "products", "copies", "bytes_to_device", "bytes_to_host"),
            *("bytes_on_device", "overlapped_copies", "injected_failures"),
        )
    ]


runtime.cuda_sim_read_counters.restype = Counters
runtime.cudaMemcpy.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


class Allocation:
    def __init__(self, array, device):
        pointer = ctypes.c_void_p()
        assert runtime.cudaSetDevice(device) == 0
        assert runtime.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(array.nbytes)) == 0
        assert runtime.cudaMemcpy(pointer, array.ctypes.data, array.nbytes, TO_DEVICE) == 0
        assert runtime.cudaSetDevice(0) == 0
        weakref.finalize(self, runtime.cudaFree, pointer)
        self.address, self.size, self.device = pointer.value, array.nbytes, device
        self.streams = []  # for which consumers asked
        self.__array_interface__ = array.__array_interface__ | {"data": (pointer.value, False)}


class GpuArray:
    def __init__(self, view, memory):
        self.view, self.memory = view, memory
        self.shape, self.ndim, self.dtype = view.shape, view.ndim, view.dtype

    @classmethod
    def of(cls, array, device=0):
        memory = Allocation(np.ascontiguousarray(array), device)
        return cls(np.asarray(memory), memory)

    def __len__(self):
        return len(self.view)

    def __getitem__(self, index):
        return type(self)(self.view[index], self.memory)

    def transpose(self, *axes):
        return type(self)(self.view.transpose(*axes), self.memory)

    def __array__(self, *_, **__):
        raise TypeError("no implicit copy to the host")

    def __dlpack_device__(self):
        return DLPACK_CUDA, self.memory.device

    def on_host(self):
        whole = np.empty(self.memory.size, np.uint8)
        assert runtime.cudaMemcpy(whole.ctypes.data, self.memory.address, len(whole), TO_HOST) == 0
        start = self.view.ctypes.data - self.memory.address
        return np.ndarray(self.shape, self.dtype, whole, start, self.view.strides)

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if dl_device is not None and dl_device[0] == DLPACK_CPU:
            return self.on_host().__dlpack__(max_version=max_version)
        self.memory.streams.append(stream)
        return self.view.__dlpack__(max_version=max_version)


class OldGpuArray(GpuArray):
    """From a library that knows only DLPack 0."""

    def __dlpack__(self, *, stream=None):
        return super().__dlpack__(stream=stream)

    def get(self):
        return self.on_host()
