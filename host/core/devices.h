/* Device names, and the choice that `auto` makes. */
#ifndef EMFIT_CORE_DEVICES_H
#define EMFIT_CORE_DEVICES_H

#include "emfit.h"
#include "host/backends/cuda.h"

typedef struct {
    enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA } kind;
    /* Of the instruction set or the GPU. CURRENT_GPU and ALL_GPUS both yield to the GPU that holds
     * a call's device arrays. */
    int index;
} device_choice;

/* Data that the library draws and then fits stay in the memory of such a device. Under ALL_GPUS
 * they are in the host's, from which any GPU can take its share. */
static inline bool emfit_is_one_gpu(device_choice device) {
    return device.kind == DEVICE_CUDA && device.index != ALL_GPUS;
}

/* Refuses a device that this machine lacks. A NULL name is "auto". */
emfit_error emfit_device_parse(emfit_context *context, const char *name, device_choice *device);
void emfit_device_name(device_choice device, char *name, size_t size);

/* Turns what the context asks for into one device that can run the batch. */
emfit_error emfit_device_settle(const fit_batch *batch, device_choice *device);

#endif
