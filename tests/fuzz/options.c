/* Command lines, with the library's texts for truths, starts, held parameters and sweeps; and files
 * of parameters. */
#include "fuzz.h"
#include "input/parameter_text.h"

#include <string.h>

static int cancel(void *user, int64_t done, int64_t total) {
    (void)user;
    EXPECT(done >= 0 && done <= total);
    return 1;
}

static void name_columns(const invocation *run) {
    int64_t count = 0;
    check(run, emfit_plan_column_count(run->plan, &count));
    if (count == 0)
        return;
    emfit_column last;
    check(run, emfit_plan_column(run->plan, count - 1, &last));
    EXPECT(*last.name && last.offset >= 0 && *emfit_plan_model(run->plan));
}

/* The options may ask for any amount of work, so the call is cancelled as it begins. */
static void begin_call(invocation *run) {
    check(run, emfit_context_set(run->context, "threads", "1"));
    emfit_context_set_progress(run->context, cancel, NULL);
    if (run->given.call == EMFIT_FOR_STUDY) {
        const emfit_table *summary = NULL;
        invocation_set(run, "samples", "12");
        check(run, emfit_study(run->plan, NULL, NULL, &summary));
    } else {
        static const double numbers[] = {1, 2, 9, 4, 7, 1, 3, 8, 2, 6, 5, 9};
        const emfit_array values = emfit_dense_3d(numbers, EMFIT_FLOAT64, 1, LENGTH(numbers), 1);
        check(run, emfit_plan_input(run->plan, "values", &values));
        name_columns(run);
        check(run, emfit_fit(run->plan, 0));
    }
    invocation_close(run);
}

/* A word on each line. No file that a word names is opened. */
void fuzz_options(text_span bytes) {
    const char *line = lasting_text("%.*s", (int)bytes.size, bytes.bytes);
    const int call = strstr(line, "--truth") ? EMFIT_FOR_STUDY : EMFIT_FOR_FIT;
    invocation run = open_run(call, line, '\n');
    begin_call(&run);
}

/* The model's name, a newline, and the file. */
void fuzz_parameters(text_span bytes) {
    const char *end = memchr(bytes.bytes, '\n', bytes.size);
    const size_t length = end ? (size_t)(end - bytes.bytes) : 0;
    if (length == 0 || strspn(bytes.bytes, "abcdefghijklmnopqrstuvwxyz") != length)
        return;
    const char *path = as_file((text_span){end + 1, bytes.size - length - 1});
    invocation run = open_run(EMFIT_FOR_STUDY,
                              lasting_text("%.*s --truth %s", (int)length, bytes.bytes, path), ' ');
    load_parameter_texts(&run);
    name_columns(&run);
    invocation_close(&run);
}
