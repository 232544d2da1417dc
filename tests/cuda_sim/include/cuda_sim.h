/* What a test can set and observe in the CUDA test double. README.md lists its checks.
 *
 * A misuse that a GPU would punish with a hang, a fault or a silently wrong result prints a line
 * that starts with "cuda_sim:" and aborts. One that CUDA reports is returned as CUDA's error code.
 */
#ifndef CUDA_SIM_H
#define CUDA_SIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Restores every setting's default, drops planned failures and the calling thread's last error,
 * makes device 0 current, and clears the counters. Live memory, streams and events stay valid. */
void cuda_sim_reset(void);

/* ---- Settings ---- */

typedef enum { CUDA_SIM_FORWARDS = 0, CUDA_SIM_BACKWARDS = 1 } cuda_sim_order;

/* The order in which blocks, warps and lanes take turns, for launches from now on. The default is
 * the environment's CUDA_SIM_ORDER ("forwards" or "backwards"), or else forwards. */
void cuda_sim_set_order(cuda_sim_order order);

/* 0 to 8, where 0 is a machine without a driver. The default is the environment's
 * CUDA_SIM_DEVICES, or else 2. */
void cuda_sim_set_device_count(int count);

/* The memory of each device. The default is 1 GiB. */
void cuda_sim_set_device_memory(size_t bytes);

/* Makes the machine one without cuBLAS. */
void cuda_sim_remove_blas(void);

/* ---- Failures ---- */

typedef enum {
    CUDA_SIM_ALLOCATION = 0, /* cudaMalloc or cudaMallocHost: cudaErrorMemoryAllocation */
    CUDA_SIM_LAUNCH = 1,     /* cudaLaunchKernel: cudaErrorLaunchOutOfResources; cublasDgemm */
    CUDA_SIM_COPY = 2,       /* cudaMemcpy, cudaMemcpyAsync or cudaMemsetAsync: cudaErrorUnknown */
    CUDA_SIM_CREATION = 3    /* of a stream, event or cuBLAS handle: cudaErrorMemoryAllocation */
} cuda_sim_operation;

/* The nth such call from now (1 is the next) fails and does nothing. Later calls work again.
 * 0 drops the plan. */
void cuda_sim_fail_nth(cuda_sim_operation operation, int64_t nth);

/* ---- Counters, over all devices and host threads ---- */

typedef struct {
    /* What exists now. Clearing leaves these alone. */
    int64_t device_bytes, device_allocations;
    int64_t pinned_bytes, pinned_allocations;
    int64_t streams, events, blas_handles;
    int64_t pending_operations; /* enqueued, and not yet run because nothing has waited for them */

    /* Since the counters were last cleared. */
    int64_t peak_device_bytes;
    int64_t allocations; /* device and pinned */
    int64_t launches, products;
    int64_t copies; /* memsets too */
    int64_t bytes_to_device, bytes_to_host, bytes_on_device;
    /* Copies that a GPU could run during a kernel: the two were pending at once on different
     * streams, and neither had to wait for the other. */
    int64_t overlapped_copies;
    int64_t injected_failures;
} cuda_sim_counters;

cuda_sim_counters cuda_sim_read_counters(void);
void cuda_sim_clear_counters(void);

/* Launches since the counters were last cleared. `stream` is a cudaStream_t; NULL is the current
 * device's default stream. */
int64_t cuda_sim_launches_on_stream(void *stream);
int64_t cuda_sim_launches_on_device(int device);

#ifdef __cplusplus
}
#endif

#endif
