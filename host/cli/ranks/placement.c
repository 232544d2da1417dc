#include "placement.h"

#include "letters.h"
#include "resume/fingerprint.h"
#include "resume/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void require_shareable_inputs(const invocation *run) {
    const name_list inputs = invocation_inputs(run);
    for (size_t i = 0; this_rank()->count > 1 && i < inputs.count; i++) {
        struct stat file;
        const bool is_stdin = strcmp(inputs.items[i], "-") == 0;
        if (is_stdin ||
            (stat(inputs.items[i], &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
            fail(EXIT_USAGE, "every rank reads the inputs, so %s cannot be one; save it as a file",
                 is_stdin ? "standard input" : inputs.items[i]);
    }
}

void require_same_inputs(const invocation *run) {
    if (this_rank()->count == 1)
        return;
    invocation without_data = *run;
    without_data.given.files.count = 0;
    const fact_list facts = identify_run(&without_data, 0);
    const int64_t hash = (int64_t)hash_bytes(facts.bytes, facts.size, 0);
    free(facts.bytes);
    if (share_number(hash) != hash)
        fail(EXIT_USAGE,
             "the options, the input files or the version of emfit are not those of rank 0");
}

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

static void report_places(const invocation *run, const char *device) {
    const char *threads = emfit_plan_get(run->plan, "threads");
    if (!is_gpu(device) && strcmp(threads, "auto") != 0)
        device = lasting_text("%s x %s", device, threads);
    const name_list places = gather_texts(device);
    if (!is_quiet(run))
        fprintf(stderr, "%zu ranks, on %s\n", places.count, list_names(places));
}

void use_job_device(const invocation *run, const char *device) {
    device = share_text(device);
    if (this_rank()->count > 1 && strcmp(device, "cuda") == 0)
        device = own_gpu();
    check(run, emfit_context_set(run->context, "device", device));
    share_cores(run);
    if (this_rank()->count > 1)
        report_places(run, device);
}

void leave_job_device(const invocation *run) {
    check(run, emfit_context_set(run->context, "device", given_setting(&run->given, "device")));
    check(run, emfit_context_set(run->context, "threads", given_setting(&run->given, "threads")));
}
