// cuBLAS: a product is a launch on the handle's stream, which CBLAS carries out.
#include "memory.h"
#include "streams.h"

#include <cblas.h>
#include <cublas_v2.h>

#include <algorithm>

using namespace cuda_sim;

struct cublasContext {
    int device;
    cudaStream_t stream;
};

namespace {

struct Matrix {
    const double *data;
    int rows, columns, stride;

    bool is_valid() const {
        return rows >= 0 && columns >= 0 && stride >= std::max(rows, 1);
    }

    // For matrices of one stride, whose columns may take turns in memory.
    bool meets(const Matrix &other) const {
        if (other.data < data)
            return other.meets(*this);
        const ptrdiff_t column = (other.data - data) / stride, row = (other.data - data) % stride;
        return (row < rows && column < columns) ||
               (row + other.rows > stride && column + 1 < columns);
    }

    void require_on(int device) const {
        const Allocation *owner = find_allocation(data);
        const size_t count = static_cast<size_t>(columns - 1) * stride + rows;
        if (rows > 0 && columns > 0 &&
            !(owner && owner->type == cudaMemoryTypeDevice && owner->device == device &&
              owner->holds(data, count * sizeof(double))))
            report_misuse("a matrix for cublasDgemm is not all in the memory of its device");
    }
};

Matrix operand(cublasOperation_t operation, const double *data, int rows, int columns, int stride) {
    return operation == CUBLAS_OP_N ? Matrix{data, rows, columns, stride}
                                    : Matrix{data, columns, rows, stride};
}

CBLAS_TRANSPOSE for_cblas(cublasOperation_t operation) {
    return operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

} // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    const auto lock = lock_machine();
    if (open_current_context() != cudaSuccess || has_crashed(current_device()))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (is_planned_failure(CUDA_SIM_CREATION))
        return CUBLAS_STATUS_ALLOC_FAILED;
    *handle = new cublasContext{current_device(), nullptr};
    counters().blas_handles++;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    const auto lock = lock_machine();
    if (is_forked())
        report_misuse("a forked process destroys its parent's cuBLAS handle");
    finish_device(handle->device);
    delete handle;
    counters().blas_handles--;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    const auto lock = lock_machine();
    if (is_planned_failure(CUDA_SIM_QUERY))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm_v2(cublasHandle_t handle, cublasOperation_t a_operation,
                              cublasOperation_t b_operation, int m, int n, int k,
                              const double *alpha, const double *a, int lda, const double *b,
                              int ldb, const double *beta, double *c, int ldc) {
    const auto lock = lock_machine();
    const int device = handle->device;
    Stream &stream = find_stream(handle->stream);
    if (device != current_device() || device != stream.device)
        report_misuse("a cuBLAS handle is used with another device than its own");
    for (const Matrix &matrix : {operand(a_operation, a, m, k, lda),
                                 operand(b_operation, b, k, n, ldb), Matrix{c, m, n, ldc}}) {
        if (!matrix.is_valid())
            return CUBLAS_STATUS_INVALID_VALUE;
        matrix.require_on(device);
    }
    if (ldb == ldc && b_operation == CUBLAS_OP_N && Matrix{c, m, n, ldc}.meets({b, k, n, ldb}))
        report_misuse("the result of cublasDgemm overlaps its second factor");
    if (has_crashed(device) || is_planned_failure(CUDA_SIM_LAUNCH))
        return CUBLAS_STATUS_EXECUTION_FAILED;
    counters().products++;
    enqueue(stream, Work::kernel, [=, scale = *alpha, keep = *beta] {
        const Access access(device);
        cblas_dgemm(CblasColMajor, for_cblas(a_operation), for_cblas(b_operation), m, n, k, scale,
                    a, lda, b, ldb, keep, c, ldc);
    });
    return CUBLAS_STATUS_SUCCESS;
}

void cuda_sim_remove_blas() {
    const auto lock = lock_machine();
    machine().has_blas = false;
}
