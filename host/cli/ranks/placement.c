#include "placement.h"

#include "letters.h"

#include <stdlib.h>
#include <string.h>

static void share_cores(const invocation *run) {
    const char *given = given_setting(&run->given, "threads");
    const bool is_counted = (given && strcmp(given, "auto") != 0) || getenv("OMP_NUM_THREADS");
    if (this_rank()->threads > 0 && !is_counted)
        check(run,
              emfit_context_set(run->context, "threads", lasting_text("%d", this_rank()->threads)));
}

static bool is_gpu(const char *device) {
    return strncmp(device, "cuda", strlen("cuda")) == 0;
}

const char *job_device(const invocation *run, const char *chosen) {
    const char *given = given_setting(&run->given, "device");
    if (given && strchr(given, ':'))
        return given;
    if (is_gpu(chosen))
        return "cuda";
    return this_rank()->cpu ? this_rank()->cpu : lasting_copy(chosen);
}

/* A scheduler may show each rank only its own GPU, or all those of the node. */
static const char *own_gpu(void) {
    int gpus = 0;
    emfit_device_info device;
    for (int i = 0; emfit_device_at(i, &device); i++)
        gpus += is_gpu(device.name) && strcmp(device.name, "cuda:all") != 0;
    return gpus ? lasting_text("cuda:%d", this_rank()->local_rank % gpus) : "cuda";
}

void use_job_device(const invocation *run, const char *device) {
    device = share_text(device);
    if (this_rank()->count > 1 && strcmp(device, "cuda") == 0)
        device = own_gpu();
    check(run, emfit_context_set(run->context, "device", device));
    share_cores(run);
}
