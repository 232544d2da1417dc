/* cuBLAS, loaded on first use: it is slow to load, and most models run without it. */
#include <cublas_v2.h>
#include <dlfcn.h>

#include "host/backends/cuda_internal.h"

#define TEXT_OF(number) #number
#define LIBRARY_NAME(major) "libcublas.so." TEXT_OF(major)

#define AS(function, address) ((__typeof__(function) *)(address))

static emfit_error check(emfit_context *context, cublasStatus_t status, const char *call) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return EMFIT_OK;
    return FAIL(context,
                status == CUBLAS_STATUS_ALLOC_FAILED ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_DEVICE,
                "cuBLAS failed in %s, with status %d", call, (int)status);
}

emfit_error emfit_cuda_blas_open(emfit_context *context, cuda_blas *blas) {
    if (blas->handle)
        return EMFIT_OK;
    /* It stays loaded, since the next plan would pay for it again. */
    void *library = dlopen(LIBRARY_NAME(CUBLAS_VER_MAJOR), RTLD_LAZY | RTLD_LOCAL);
    void *create = library ? dlsym(library, "cublasCreate_v2") : NULL;
    if (!create)
        return FAIL(context, EMFIT_ERROR_DEVICE, "this model needs cuBLAS on a GPU: %s", dlerror());
    /* A handle for each workspace has its own scratch memory, so that the products of other streams
     * cannot change how cuBLAS works, or the bits. */
    cublasHandle_t handle;
    RETURN_IF_ERROR(check(context, AS(cublasCreate_v2, create)(&handle), "cublasCreate"));
    *blas = (cuda_blas){.handle = handle,
                        .destroy = dlsym(library, "cublasDestroy_v2"),
                        .set_stream = dlsym(library, "cublasSetStream_v2"),
                        .gemm = dlsym(library, "cublasDgemm_v2")};
    return EMFIT_OK;
}

void emfit_cuda_blas_close(const cuda_blas *blas) {
    if (blas->handle)
        AS(cublasDestroy_v2, blas->destroy)(blas->handle);
}

emfit_error emfit_cuda_gemm(emfit_context *context, const cuda_blas *blas, const gemm_call *call) {
    RETURN_IF_ERROR(check(context,
                          AS(cublasSetStream_v2, blas->set_stream)(blas->handle, context->stream),
                          "cublasSetStream"));
    const cublasStatus_t status = AS(cublasDgemm_v2, blas->gemm)(
        blas->handle, call->transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, call->m, call->n,
        call->k, &call->alpha, call->a, call->lda, call->b, call->ldb, &call->beta, call->c,
        call->ldc);
    return check(context, status, "cublasDgemm");
}
