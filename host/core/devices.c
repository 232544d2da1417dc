#include "host/core/devices.h"

#include <stdio.h>
#include <string.h>

#include "host/backends/cpu.h"
#include "host/backends/cuda.h"
#include "host/backends/mode.h"
#include "host/core/context.h"
#include "host/core/words.h"

void emfit_device_name(device_choice device, char *name, size_t size) {
    if (device.kind == DEVICE_CPU)
        snprintf(name, size, "cpu:%s", emfit_cpu_at(device.index)->name);
    else if (device.index < 0)
        snprintf(name, size, "%s", device.index == ALL_GPUS ? "cuda:all" : "cuda");
    else
        snprintf(name, size, "cuda:%d", device.index);
}

static int count_instruction_sets(void) {
    int count = 0;
    while (emfit_cpu_at(count))
        count++;
    return count;
}

int emfit_device_at(int index, emfit_device_info *device) {
    USE_OWN_MODE;
    if (index < 0 || !device)
        return 0;
    const int gpu = index - count_instruction_sets();
    if (gpu >= 0 && gpu >= emfit_cuda_count())
        return 0;
    emfit_device_name(gpu < 0 ? (device_choice){DEVICE_CPU, index}
                              : (device_choice){DEVICE_CUDA, gpu},
                      device->name, sizeof device->name);
    if (gpu < 0)
        snprintf(device->description, sizeof device->description, "%s, %d threads",
                 emfit_cpu_at(index)->description, emfit_default_threads());
    else
        emfit_cuda_describe(gpu, device->description, sizeof device->description);
    return 1;
}

static emfit_error parse_cpu(emfit_context *context, const char *name, device_choice *device) {
    char offered[128] = "";
    for (int index = 0; emfit_cpu_at(index); index++) {
        char own[32];
        *device = (device_choice){DEVICE_CPU, index};
        emfit_device_name(*device, own, sizeof own);
        if (strcmp(name, "cpu") == 0 || strcmp(name, own) == 0)
            return EMFIT_OK;
        snprintf(offered + strlen(offered), sizeof offered - strlen(offered), " %s", own);
    }
    return REFUSE(context, "option device: this processor cannot run '%.80s'; it offers%s", name,
                  offered);
}

static emfit_error parse_cuda(emfit_context *context, const char *name, device_choice *device) {
    const int count = emfit_cuda_count();
    const char *obstacle = count > 0 ? NULL : emfit_cuda_obstacle();
    if (count == 0)
        return FAIL(context, EMFIT_ERROR_DEVICE, "option device: cannot use %.80s: %s", name,
                    obstacle ? obstacle : "CUDA could not count its GPUs");
    for (int index = ALL_GPUS; index < count; index++) {
        char own[32];
        *device = (device_choice){DEVICE_CUDA, index};
        emfit_device_name(*device, own, sizeof own);
        if (strcmp(name, own) == 0)
            return EMFIT_OK;
    }
    return REFUSE(context, "option device: there is no '%.80s'; the last GPU is cuda:%d", name,
                  count - 1);
}

emfit_error emfit_device_parse(emfit_context *context, const char *name, device_choice *device) {
    *device = (device_choice){DEVICE_AUTO, 0};
    if (!name || strcmp(name, "auto") == 0)
        return EMFIT_OK;
    const text_span kind = {name, (int)strcspn(name, ":")};
    if (emfit_span_is(kind, "cpu"))
        return parse_cpu(context, name, device);
    if (emfit_span_is(kind, "cuda"))
        return parse_cuda(context, name, device);
    suggestion best = emfit_suggestion_for(kind);
    emfit_consider_list(&best, "auto|cpu|cuda");
    return REFUSE(context, "option device: '%.80s' is not one of %s%s", name,
                  emfit_options[OPTION_DEVICE].placeholder, best.advice);
}

/* An estimate from counting operations. It asks nothing of CUDA, whose start is the cost at stake.
 */
static bool repays_a_gpu(const fit_batch *batch) {
    const double flops_per_core = 2e10, seconds_to_start = 0.5, typical_passes = 50;
    const double warps_worth_a_core = 16, rows_per_warp = 2048, lanes_per_warp = 32;
    const fit_settings *settings = &batch->job.settings;
    const double problems = (double)batch->problems * (1 + batch->further_fits);
    const double rows =
        (double)emfit_rows_before(batch, batch->problems) * (1 + batch->further_fits);
    double passes = settings->max_iterations + 1.0;
    if (settings->tolerance > 0 && passes > typical_passes)
        passes = typical_passes;
    const double flops = rows * batch->flops_per_point * passes * settings->starts;
    const double warps =
        batch->lane_per_problem ? problems / lanes_per_warp : problems + rows / rows_per_warp;
    return flops > seconds_to_start * flops_per_core * batch->threads &&
           warps > warps_worth_a_core * batch->threads;
}

emfit_error emfit_device_settle(const fit_batch *batch, device_choice *device) {
    const char *on_gpu = emfit_array_on_device(batch);
    *device = batch->context->device;
    if (device->kind == DEVICE_CPU && on_gpu)
        return REFUSE(batch->context,
                      "option device: the CPU cannot use %s, which is in device memory", on_gpu);
    if (device->kind == DEVICE_CUDA || on_gpu) {
        const int wanted = device->kind == DEVICE_CUDA ? device->index : CURRENT_GPU;
        device->kind = DEVICE_CUDA;
        return emfit_cuda_choose(batch, wanted, &device->index);
    }
    if (device->kind == DEVICE_AUTO) {
        int gpu;
        const bool use_gpu = repays_a_gpu(batch) && !emfit_cuda_choose(batch, CURRENT_GPU, &gpu);
        *device = use_gpu ? (device_choice){DEVICE_CUDA, gpu} : (device_choice){DEVICE_CPU, 0};
    }
    return EMFIT_OK;
}
