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
 * makes device 0 current, and clears the counters. It is as if CUDA had not started, nor a kernel
 * crashed, but live memory, streams and events stay valid. */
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

/* Makes a device another kind of card than the default, which is sm_90 with 2 multiprocessors. */
void cuda_sim_set_device_kind(int device, int major, int multiprocessors);

/* Makes the machine one without cuBLAS. */
void cuda_sim_remove_blas(void);

/* Lets a process that was forked after CUDA started go on using it, for death tests. */
void cuda_sim_allow_forks(void);

/* While a device is stalled, cudaStreamSynchronize on it does not return. */
void cuda_sim_stall_device(int device, int stalled);

/* ---- Failures ---- */

typedef enum {
    CUDA_SIM_ALLOCATION = 0, /* cudaMalloc or cudaMallocHost: cudaErrorMemoryAllocation */
    CUDA_SIM_LAUNCH = 1,     /* cudaLaunchKernel: cudaErrorLaunchOutOfResources; cublasDgemm */
    CUDA_SIM_COPY = 2,       /* cudaMemcpy, cudaMemcpyAsync or cudaMemsetAsync: cudaErrorUnknown */
    CUDA_SIM_CREATION = 3,   /* of a stream, event or cuBLAS handle: cudaErrorMemoryAllocation */
    CUDA_SIM_WAIT = 4,       /* for a stream or event, or recording one: cudaErrorUnknown */
    CUDA_SIM_QUERY = 5,      /* or setting, of a device, kernel or handle: cudaErrorUnknown */
    /* cudaLaunchKernel succeeds, but the kernel crashes when its turn comes. The device then drops
     * its work, and every call on it gives cudaErrorIllegalAddress. */
    CUDA_SIM_CRASH = 6
} cuda_sim_operation;

/* The nth such call from now (1 is the next) fails and does nothing. Later calls work again,
 * unless it was a crash. 0 drops the plan. */
void cuda_sim_fail_nth(cuda_sim_operation operation, int64_t nth);

/* The calls that could have failed in that way, since the counters were last cleared. */
int64_t cuda_sim_count_calls(cuda_sim_operation operation);

/* Another process takes that much of every device's memory, just before the next cudaMalloc. */
void cuda_sim_lose_memory(size_t bytes);

/* ---- Counters, over all devices and host threads ---- */

typedef struct {
    /* What exists now. Clearing leaves these alone. */
    int64_t device_bytes, device_allocations;
    int64_t pinned_bytes, pinned_allocations; /* managed ones too */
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

/* Whether a context was opened on the device, which on a card takes time and hundreds of MiB. */
int cuda_sim_has_context(int device);

#ifdef __cplusplus
}
#endif

#endif
