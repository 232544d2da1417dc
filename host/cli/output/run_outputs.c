#include "run_outputs.h"

#include "file_format.h"

#include <string.h>
#include <unistd.h>

static output_file *open_output(const char *path, name_list inputs, bool may_be_array) {
    const file_format format = format_of(path);
    if (format == FORMAT_OTHER || (format == FORMAT_NPY && !may_be_array))
        fail(EXIT_USAGE, "cannot write %s: emfit writes CSV, not %s; end the name in %s", path,
             strrchr(path, '.'), may_be_array ? ".csv, or in .npy for an array" : ".csv");
    return output_open(path, inputs);
}

run_outputs open_outputs(const invocation *run) {
    const name_list inputs = invocation_inputs(run);
    const char *const *own = run->given.own;
    const char *path = own[OPTION_OUTPUT] ? own[OPTION_OUTPUT] : "-";
    const char *details = own[OPTION_TRACE] ? own[OPTION_TRACE] : own[OPTION_SAVE_REPLICATES];
    const bool is_data = run->given.call == EMFIT_FOR_SIMULATE || own[OPTION_SHOW];
    run_outputs outputs = {open_output(path, inputs, is_data),
                           .is_array = format_of(path) == FORMAT_NPY};
    if (outputs.results->temporary)
        outputs.record = output_open(lasting_text("%s.json", path), inputs);
    if (details)
        outputs.details = open_output(details, inputs, false);
    if (own[OPTION_CANDIDATES])
        outputs.candidates = open_output(own[OPTION_CANDIDATES], inputs, false);
    return outputs;
}

bool shows_bar_beside(const invocation *run, const output_file *output) {
    return !is_quiet(run) && !(output && isatty(fileno(output->stream)));
}
