/* Predicted rates of convergence, or one of the arrays behind them. */
#include "array.h"
#include "commands.h"
#include "output/array_writer.h"
#include "output/library_table.h"
#include "output/progress.h"
#include "output/record.h"
#include "output/run_outputs.h"
#include "output/summary.h"

#include <stdlib.h>

static emfit_array bind_shown(const invocation *run, const char *name) {
    emfit_array array = {.size = sizeof array};
    check(run, emfit_plan_describe(run->plan, name, &array));
    array.data = allocate_zeros(array_count(&array, 0), array_element_bytes(&array));
    check(run, emfit_plan_output(run->plan, name, &array));
    return array;
}

static void write_shown(const run_outputs *outputs, const char *name, const emfit_array *array) {
    if (outputs->is_array) {
        begin_array(outputs->results, name, array);
        write_array(outputs->results, name, 0, array);
        return;
    }
    table_writer *writer = table_writer_open(outputs->results);
    const name_list names =
        array->rank == 1 ? one_name(name) : numbered_names(array_count(array, 1));
    for (size_t i = 0; i < names.count; i++)
        declare_column(writer, names.items[i], kind_of_elements(array));
    for (size_t row = 0; row < (size_t)array->shape[0]; row++) {
        for (size_t i = 0; i < names.count; i++)
            write_element(writer, array, row * names.count + i);
        write_row_end(writer);
    }
    table_writer_finish(writer);
}

exit_code run_rate(const invocation *run) {
    const char *shown_name =
        given_choice(&run->given, OPTION_SHOW) < 0 ? NULL : run->given.own[OPTION_SHOW];
    const run_outputs outputs = open_outputs(run);
    invocation_read_arrays(run);
    const emfit_array shown = shown_name ? bind_shown(run, shown_name) : (emfit_array){0};
    const emfit_table *rates = NULL;
    check(run, emfit_rate(run->plan, &rates));

    if (shown_name)
        write_shown(&outputs, shown_name, &shown);
    else
        write_whole_table(outputs.results, rates);
    free(shown.data);
    if (outputs.record)
        write_record(outputs.record, run, (run_facts){.model = run->given.model});
    output_commit_all();

    if (!is_quiet(run)) {
        fprintf(stderr, "Predicted the rates of convergence (%s) in %.3f s\n", run->given.model,
                seconds_now() - run->started);
        print_arrays(run);
        output_report_all();
    }
    return EXIT_RAN;
}
