#include "run_outputs.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool ends_with(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static output_file *open_csv(const char *path, name_list inputs, const char *endings) {
    static const char *const other_formats[] = {
        ".h5",  ".hdf5", ".hdf", ".nc",  ".npy", ".npz", ".json", ".jsonl", ".ndjson", ".parquet",
        ".tsv", ".xlsx", ".xls", ".mat", ".gz",  ".bz2", ".xz",   ".zst",   ".zip"};
    for (size_t i = 0; i < LENGTH(other_formats); i++)
        if (ends_with(path, other_formats[i]))
            fail(EXIT_USAGE, "cannot write %s: emfit writes CSV, not %s; end the name in %s", path,
                 other_formats[i], endings);
    return output_open(path, inputs);
}

run_outputs open_outputs(const invocation *run) {
    const name_list inputs = invocation_inputs(run);
    const char *const *own = run->given.own;
    const char *path = own[OPTION_OUTPUT] ? own[OPTION_OUTPUT] : "-";
    const char *details = own[OPTION_TRACE] ? own[OPTION_TRACE] : own[OPTION_SAVE_REPLICATES];
    const bool is_data = run->given.call == EMFIT_FOR_SIMULATE || own[OPTION_SHOW];
    run_outputs outputs = {.is_array = is_data && ends_with(path, ".npy")};
    outputs.results =
        outputs.is_array
            ? output_open(path, inputs)
            : open_csv(path, inputs, is_data ? ".csv, or in .npy for an array" : ".csv");
    if (outputs.results->temporary)
        outputs.record = output_open(lasting_text("%s.json", path), inputs);
    if (details)
        outputs.details = open_csv(details, inputs, ".csv");
    if (own[OPTION_CANDIDATES])
        outputs.candidates = open_csv(own[OPTION_CANDIDATES], inputs, ".csv");
    return outputs;
}

bool shows_bar_beside(const invocation *run, const output_file *output) {
    return !is_quiet(run) && !(output && isatty(fileno(output->stream)));
}
