// Moves some of a plan's dense float64 or int64 arrays to the current GPU.
#pragma once

#include "plan.h"

#include <cuda_runtime_api.h>

#include <stdexcept>

inline void require(cudaError_t error) {
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

using Stream = std::shared_ptr<CUstream_st>;

// It does not wait for the default stream, nor the default stream for it.
inline Stream make_stream() {
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return {stream, cudaStreamDestroy};
}

class GpuMirror {
  public:
    explicit GpuMirror(Plan &bound) : plan(bound) {}

    // Returns a description of a copy that lasts as long as the mirror.
    emfit_array upload(emfit_array array) {
        void *data = nullptr;
        require(cudaMalloc(&data, bytes_of(array)));
        allocations.emplace_back(data, cudaFree);
        require(cudaMemcpy(data, array.data, bytes_of(array), cudaMemcpyHostToDevice));
        require(cudaDeviceSynchronize());
        array.data = data;
        array.memory = EMFIT_DEVICE;
        return array;
    }

    void move(const std::string &name) {
        if (plan.inputs.count(name)) {
            plan.input(name, upload(plan.inputs.at(name)));
        } else {
            host_outputs[name] = plan.outputs.at(name);
            plan.output(name, upload(host_outputs[name]));
        }
    }

    std::vector<std::string> names() const {
        std::vector<std::string> all;
        for (const auto *arrays : {&plan.inputs, &plan.outputs})
            for (const auto &bound : *arrays)
                all.push_back(bound.first);
        return all;
    }

    void move_all() {
        for (const std::string &name : names())
            move(name);
    }

    // Call it after emfit_fit.
    Fits results() const {
        for (const auto &[name, host] : host_outputs)
            download(host, plan.outputs.at(name).data);
        return plan.results();
    }

    Fits run() {
        plan.run();
        return results();
    }

    static void download(const emfit_array &host, const void *data) {
        require(cudaMemcpy(host.data, data, bytes_of(host), cudaMemcpyDeviceToHost));
    }

    static size_t bytes_of(const emfit_array &array) {
        return elements_of(array) * sizeof(double);
    }

  private:
    Plan &plan;
    std::map<std::string, emfit_array> host_outputs;
    std::vector<std::shared_ptr<void>> allocations;
};
