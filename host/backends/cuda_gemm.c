/* cuBLAS, loaded on first use: it is slow to load, and most models run without it. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "host/backends/cuda_internal.h"

#define TEXT_OF(number) #number
#define LIBRARY_NAME(major) "libcublas.so." TEXT_OF(major)

struct cuda_blas {
    cublasHandle_t handle;
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasDgemm_v2) *gemm;
};

static emfit_error check(emfit_context *context, cublasStatus_t status, const char *call) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return EMFIT_OK;
    cudaGetLastError();
    return FAIL(context,
                status == CUBLAS_STATUS_ALLOC_FAILED ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_DEVICE,
                "cuBLAS failed in %s, with status %d", call, (int)status);
}

emfit_error emfit_cuda_blas_open(emfit_context *context, cuda_blas **kept) {
    if (!*kept)
        *kept = calloc(1, sizeof **kept);
    cuda_blas *blas = *kept;
    if (!blas)
        return emfit_out_of_memory(context);
    if (blas->handle)
        return EMFIT_OK;
    /* It stays loaded, since the next plan would pay for it again. */
    void *library = dlopen(LIBRARY_NAME(CUBLAS_VER_MAJOR), RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return FAIL(context, EMFIT_ERROR_DEVICE, "this model needs cuBLAS on a GPU: %s", dlerror());
    blas->create = dlsym(library, "cublasCreate_v2");
    blas->destroy = dlsym(library, "cublasDestroy_v2");
    blas->set_stream = dlsym(library, "cublasSetStream_v2");
    blas->gemm = dlsym(library, "cublasDgemm_v2");
    cublasHandle_t handle;
    RETURN_IF_ERROR(check(context, blas->create(&handle), "cublasCreate"));
    blas->handle = handle;
    return EMFIT_OK;
}

void emfit_cuda_blas_close(cuda_blas *blas) {
    if (blas && blas->handle)
        blas->destroy(blas->handle);
    free(blas);
}

emfit_error emfit_cuda_gemm(emfit_context *context, const cuda_blas *blas, const gemm_call *call) {
    RETURN_IF_ERROR(
        check(context, blas->set_stream(blas->handle, context->stream), "cublasSetStream"));
    const cublasStatus_t status =
        blas->gemm(blas->handle, call->transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N,
                   call->m, call->n, call->k, &call->alpha, call->a, call->lda, call->b, call->ldb,
                   &call->beta, call->c, call->ldc);
    return check(context, status, "cublasDgemm");
}
