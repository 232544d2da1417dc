/* What only CUDA's driver can do without a trace: move a thread to a GPU and back, and say where a
 * pointer leads. The runtime's calls for these open a context on the caller's current GPU, which
 * takes hundreds of MiB of a card that may be another rank's. */
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "host/backends/cuda_internal.h"

/* NULL unless the process has loaded the driver, which the runtime does at its first call. */
static void *find_in_driver(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = driver ? dlsym(driver, name) : NULL;
    if (driver)
        dlclose(driver);
    return function;
}

/* The driver and the runtime give an error the same number. */
#define DRIVER_CALL(name, ...)                                                                     \
    __extension__({                                                                                \
        __typeof__(name) *function = find_in_driver(#name);                                        \
        function ? (cudaError_t)function(__VA_ARGS__) : cudaErrorInsufficientDriver;               \
    })

static cudaError_t push_context(int gpu, gpu_visit *visit) {
    unsigned flags;
    int was_open = 0;
    CUcontext primary = NULL;
    cudaError_t result = DRIVER_CALL(cuDeviceGet, &visit->device, gpu);
    if (result == cudaSuccess)
        result = DRIVER_CALL(cuDevicePrimaryCtxGetState, visit->device, &flags, &was_open);
    if (result == cudaSuccess)
        result = DRIVER_CALL(cuDevicePrimaryCtxRetain, &primary, visit->device);
    if (result != cudaSuccess)
        return result;
    /* The reference that opens a context is kept, as the runtime's is: workspaces live in it. */
    visit->owes_release = was_open;
    result = DRIVER_CALL(cuCtxPushCurrent_v2, primary);
    visit->owes_pop = result == cudaSuccess;
    return result;
}

cudaError_t emfit_cuda_enter(int gpu, gpu_visit *visit) {
    *visit = (gpu_visit){.found_error = cudaPeekAtLastError() != cudaSuccess};
    if (gpu == CURRENT_GPU)
        return cudaSuccess;
    int current;
    const int wanted = gpu == ALL_GPUS ? 0 : gpu;
    const cudaError_t result = cudaGetDevice(&current);
    return result != cudaSuccess || current == wanted ? result : push_context(wanted, visit);
}

void emfit_cuda_leave(const gpu_visit *visit) {
    if (!visit->found_error)
        cudaGetLastError();
    CUcontext popped;
    if (visit->owes_pop)
        DRIVER_CALL(cuCtxPopCurrent_v2, &popped);
    if (visit->owes_release)
        DRIVER_CALL(cuDevicePrimaryCtxRelease_v2, visit->device);
}

bool emfit_cuda_has_gone(cudaError_t result) {
    return result == (cudaError_t)CUDA_ERROR_DEINITIALIZED;
}

cudaError_t emfit_cuda_locate(const void *data, memory_place *place) {
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, is_managed = 0, gpu = 0;
    void *values[] = {&type, &is_managed, &gpu};
    const cudaError_t result =
        DRIVER_CALL(cuPointerGetAttributes, 3, names, values, (CUdeviceptr)(uintptr_t)data);
    const bool is_on_device = result == cudaSuccess && type == CU_MEMORYTYPE_DEVICE;
    *place = (memory_place){.is_for_host = !is_on_device || is_managed,
                            .is_for_gpu = is_on_device || is_managed,
                            .gpu = is_on_device && !is_managed ? gpu : CURRENT_GPU};
    /* Its answer for some memory that is not CUDA's. */
    return result == (cudaError_t)CUDA_ERROR_INVALID_CONTEXT ? cudaSuccess : result;
}

static int count_loads(struct dl_phdr_info *object, UNUSED size_t size, void *loads) {
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

static int is_driver(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *user) {
    return strstr(object->dlpi_name, "libcuda.so") != NULL;
}

/* Asking for the driver by name would search the file system each time that it is absent. */
bool emfit_cuda_hides_from_host(driver_search *search, const void *data) {
    const unsigned long long loads_before = search->loads;
    dl_iterate_phdr(count_loads, &search->loads);
    if (search->loads != loads_before)
        search->has_found = dl_iterate_phdr(is_driver, NULL);
    memory_place place = {.is_for_host = true};
    if (search->has_found)
        emfit_cuda_locate(data, &place);
    return !place.is_for_host;
}
