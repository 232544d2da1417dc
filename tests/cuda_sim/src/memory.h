// Device and pinned allocations. Device memory can be read and written only during an Access.
#ifndef CUDA_SIM_MEMORY_H
#define CUDA_SIM_MEMORY_H

#include "machine.h"

#include <vector>

namespace cuda_sim {

struct Allocation {
    cudaMemoryType type;
    int device;
    char *data;
    size_t bytes;
    char *pages; // the whole pages that hold the data; a guard lies on either side
    size_t page_bytes;

    bool holds(const void *start, size_t length) const {
        const uintptr_t offset =
            reinterpret_cast<uintptr_t>(start) - reinterpret_cast<uintptr_t>(data);
        return offset <= bytes && length <= bytes - offset;
    }
};

// The live allocation whose pages or guards hold the address, or NULL.
const Allocation *find_allocation(const void *address);

// Opens device memory for its lifetime.
class Access {
  public:
    explicit Access(int device);                           // for a kernel
    Access(std::initializer_list<const void *> copy_ends); // for a copy
    Access(const Access &) = delete;
    Access &operator=(const Access &) = delete;
    ~Access();

  private:
    void open(const Allocation *allocation);
    std::vector<const Allocation *> opened;
};

} // namespace cuda_sim

#endif
