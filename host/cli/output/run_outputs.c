#include "run_outputs.h"

#include "file_format.h"
#include "hdf5/hdf5_files.h"

#include <string.h>
#include <unistd.h>

static output_file *open_output(const char *path, name_list inputs, bool may_be_array) {
    const file_format format = format_of(path);
    if (inner_path(path))
        fail(EXIT_USAGE,
             "cannot write %s: emfit writes whole files, and does not add to one; give a new "
             "file, and copy it in with h5copy",
             path);
    if (format == FORMAT_OTHER || (format == FORMAT_NPY && !may_be_array))
        fail(EXIT_USAGE,
             "cannot write %s: emfit does not write %s%s; end the name in .csv, .jsonl%s", path,
             format == FORMAT_NPY ? "a table as " : "", strrchr(path, '.'),
             may_be_array ? ", .h5 or .npy" : " or .h5");
    if (format == FORMAT_HDF5)
        require_hdf5(path);
    output_file *output = output_open(path, inputs);
    if (format == FORMAT_HDF5 && !output->temporary)
        fail(EXIT_USAGE, "cannot write %s: HDF5 needs a file of its own, not a pipe or a device",
             path);
    return output;
}

run_outputs open_outputs(const invocation *run) {
    const name_list inputs = invocation_inputs(run);
    const char *const *own = run->given.own;
    const char *path = own[OPTION_OUTPUT] ? own[OPTION_OUTPUT] : "-";
    const char *details = own[OPTION_TRACE] ? own[OPTION_TRACE] : own[OPTION_SAVE_REPLICATES];
    const bool is_data = run->given.call == EMFIT_FOR_SIMULATE || own[OPTION_SHOW];
    const bool is_hdf5 = format_of(path) == FORMAT_HDF5;
    run_outputs outputs = {open_output(path, inputs, is_data),
                           .is_array = is_data && (is_hdf5 || format_of(path) == FORMAT_NPY)};
    if (is_hdf5)
        outputs.record = outputs.results;
    else if (outputs.results->temporary)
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
