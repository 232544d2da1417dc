/* Draws replicates a batch at a time, and writes each batch before it draws the next. */
#include "array.h"
#include "commands.h"
#include "input/parameter_text.h"
#include "number.h"
#include "output/array_writer.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "output/summary.h"
#include "output/table_writer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_BYTES = 1 << 23 };
enum { REPLICATES, SAMPLES, FEATURES }; /* the axes */

/* NULL where the output is an array. */
static table_writer *begin_output(const run_outputs *outputs, const emfit_array *whole,
                                  name_list features) {
    if (outputs->is_array) {
        begin_array(outputs->results, "values", whole);
        return NULL;
    }
    table_writer *writer = table_writer_open(outputs->results);
    declare_column(writer, "replicate", COLUMN_WHOLE);
    for (size_t i = 0; i < features.count; i++)
        declare_column(writer, features.items[i], kind_of_elements(whole));
    return writer;
}

static void write_rows(table_writer *writer, const emfit_array *drawn, int64_t first_index) {
    const int64_t *shape = drawn->shape;
    size_t index = 0;
    for (int64_t number = first_index + 1; number <= first_index + shape[REPLICATES]; number++)
        for (int64_t row = 0; row < shape[SAMPLES]; row++) {
            write_number(writer, (double)number);
            for (int64_t feature = 0; feature < shape[FEATURES]; feature++)
                write_element(writer, drawn, index++);
            write_row_end(writer);
        }
}

static void draw_batch(const invocation *run, const emfit_array *drawn, int64_t first_index,
                       int64_t done) {
    char count[NUMBER_TEXT_SIZE];
    number_format((double)drawn->shape[REPLICATES], count);
    invocation_set(run, "replicates", count);
    check(run, emfit_plan_output(run->plan, "simulated", drawn));
    progress_begin(run->context, (size_t)done);
    const emfit_error error = emfit_simulate(run->plan, first_index + done);
    progress_end();
    check(run, error);
}

static void draw_and_write(const invocation *run, const run_outputs *outputs,
                           const emfit_array *whole, name_list features) {
    const int64_t total = whole->shape[REPLICATES], first_index = given_first_index(&run->given);
    const size_t bytes = array_count(whole, SAMPLES) * array_element_bytes(whole);
    const int64_t most = bytes < BATCH_BYTES ? (int64_t)(BATCH_BYTES / bytes) : 1;
    progress_configure(shows_bar_beside(run, outputs->results) ? "Drawing" : NULL, (size_t)total);
    table_writer *writer = NULL;
    emfit_array drawn = *whole;
    drawn.data = allocate_zeros((size_t)most, bytes);
    for (int64_t done = 0; done < total; done += most) {
        drawn.shape[REPLICATES] = total - done < most ? total - done : most;
        draw_batch(run, &drawn, first_index, done);
        if (done == 0) /* only now has the library accepted the truth */
            writer = begin_output(outputs, whole, features);
        progress_show((size_t)done);
        if (writer)
            write_rows(writer, &drawn, first_index + done);
        else
            write_array(outputs->results, "values", done, &drawn);
    }
    if (writer)
        table_writer_finish(writer);
    progress_erase();
    free(drawn.data);
    check(run, emfit_plan_output(run->plan, "simulated", NULL));
    invocation_set(run, "replicates", given_setting(&run->given, "replicates"));
}

exit_code run_simulate(const invocation *run) {
    const run_outputs outputs = open_outputs(run);
    invocation_read_arrays(run);
    load_parameter_texts(run);
    emfit_array whole = {.size = sizeof whole};
    check(run, emfit_plan_describe(run->plan, "simulated", &whole));
    const int64_t *shape = whole.shape;
    const name_list features = numbered_names((size_t)shape[FEATURES]);
    draw_and_write(run, &outputs, &whole, features);
    const run_facts facts = {describe_plan(run), emfit_plan_device(run->plan), shape[REPLICATES],
                             features};
    if (outputs.record)
        write_record(outputs.record, run, facts);
    output_commit_all();

    if (!is_quiet(run)) {
        fprintf(stderr,
                "Drew %" PRId64 " replicate%s of %" PRId64 " x %" PRId64
                " values (%s) on %s in %.3f s\n",
                shape[REPLICATES], plural(shape[REPLICATES]), shape[SAMPLES], shape[FEATURES],
                facts.model, facts.device, seconds_now() - run->started);
        print_arrays(run);
        output_report_all();
    }
    return EXIT_RAN;
}
