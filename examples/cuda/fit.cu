// Fits two Gaussians to each sensor's readings, which are made on the GPU and never leave it.
#include <cuda_runtime.h>
#include <emfit.h>
#include <stdio.h>
#include <stdlib.h>

enum { SENSORS = 8, READINGS = 128, K = 2 };

// Every other reading is raised, by a step that differs between sensors.
__global__ void measure(double *readings) {
    const unsigned sensor = blockIdx.x, i = threadIdx.x;
    readings[sensor * READINGS + i] = sin(1.0 * i) + (i % 2) * (5.0 + sensor);
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

int main() {
    cudaStream_t stream;
    double *readings, *mean, last_mean[K];
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc((void **)&readings, sizeof(double) * SENSORS * READINGS));
    check(cudaMalloc((void **)&mean, sizeof(double) * SENSORS * K));

    emfit_array values = emfit_dense_3d(readings, EMFIT_FLOAT64, SENSORS, READINGS, 1);
    emfit_array means = emfit_dense_2d(mean, EMFIT_FLOAT64, SENSORS, K);
    values.memory = means.memory = EMFIT_DEVICE;

    // The fit follows this kernel on the stream, so there is no need to wait for it.
    void *arguments[] = {&readings};
    check(cudaLaunchKernel(measure, SENSORS, READINGS, arguments, 0, stream));

    emfit_context *context = emfit_context_create();
    emfit_context_set_stream(context, stream);
    emfit_plan *plan = nullptr;
    const bool failed = emfit_plan_create(context, "gmm", &plan) ||
                        emfit_plan_set(plan, "k", "2") ||
                        emfit_plan_input(plan, "values", &values) ||
                        emfit_plan_output(plan, "mean", &means) || emfit_fit(plan, 0);
    if (failed) {
        fprintf(stderr, "%s\n", emfit_message(context));
    } else {
        check(cudaMemcpy(last_mean, mean + (SENSORS - 1) * K, sizeof last_mean,
                         cudaMemcpyDeviceToHost));
        printf("step %.1f\n", last_mean[1] - last_mean[0]); // prints: step 12.0
    }

    emfit_plan_destroy(plan);
    emfit_context_destroy(context);
    check(cudaFree(mean));
    check(cudaFree(readings));
    check(cudaStreamDestroy(stream));
    return failed;
}
