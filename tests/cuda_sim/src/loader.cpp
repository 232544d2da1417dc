// Finds the driver's and cuBLAS's functions by name.
#include "machine.h"

#include <cublas_v2.h>
#include <cuda.h>

#include <string>

using namespace cuda_sim;

namespace {

using Library = std::map<std::string, void *>;

#define SYMBOL(function) Library::value_type(#function, reinterpret_cast<void *>(function))

struct Libraries {
    Library driver = {SYMBOL(cuDeviceGet),
                      SYMBOL(cuDevicePrimaryCtxGetState),
                      SYMBOL(cuDevicePrimaryCtxRetain),
                      SYMBOL(cuDevicePrimaryCtxRelease_v2),
                      SYMBOL(cuCtxPushCurrent_v2),
                      SYMBOL(cuCtxPopCurrent_v2),
                      SYMBOL(cuPointerGetAttributes)};
    Library blas = {SYMBOL(cublasCreate_v2), SYMBOL(cublasDestroy_v2), SYMBOL(cublasSetStream_v2),
                    SYMBOL(cublasDgemm_v2)};
};

// The runtime loads the driver at its first call, and nothing unloads it.
struct Driver {
    bool is_loaded = false;
};

bool has_driver() {
    return the<Driver>().is_loaded && machine().device_count > 0;
}

} // namespace

void cuda_sim::load_driver() {
    the<Driver>().is_loaded = true;
}

void *cuda_sim_dlopen(const char *name, int /*flags*/) {
    const auto lock = lock_machine();
    if (name == std::string("libcuda.so.1"))
        return has_driver() ? &the<Libraries>().driver : nullptr;
    return machine().has_blas && name == std::string("libcublas.so.13") ? &the<Libraries>().blas
                                                                        : nullptr;
}

void *cuda_sim_dlsym(void *library, const char *name) {
    const Library &symbols = *static_cast<const Library *>(library);
    const auto found = symbols.find(name);
    return found == symbols.end() ? nullptr : found->second;
}

int cuda_sim_dlclose(void * /*library*/) {
    return 0;
}

const char *cuda_sim_dlerror() {
    return "libcublas.so.13: cannot open shared object file";
}

int cuda_sim_dl_iterate_phdr(int (*visit)(dl_phdr_info *, size_t, void *), void *user) {
    auto lock = lock_machine();
    const bool lists_driver = has_driver();
    lock.unlock();
    dl_phdr_info object = {};
    object.dlpi_adds = 1 + lists_driver;
    object.dlpi_name = "";
    const int answer = visit(&object, sizeof object, user);
    object.dlpi_name = "/usr/lib/libcuda.so.1";
    return answer || !lists_driver ? answer : visit(&object, sizeof object, user);
}
