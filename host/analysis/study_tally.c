/* emfit_tally: a study that only adds up the numbers that it is given. */
#include <stdlib.h>

#include "host/analysis/study.h"
#include "host/backends/mode.h"

struct emfit_tally {
    emfit_context *context;
    study_state study;
    void *given; /* the table or numbers that the caller was last given */
};

static void *give(emfit_tally *tally, void *memory) {
    free(tally->given);
    return tally->given = memory;
}

static emfit_error describe(emfit_plan *plan, study_state *study) {
    RETURN_IF_ERROR(emfit_enter(plan, EMFIT_FOR_STUDY));
    const emfit_error error = emfit_study_begin(study, plan, true);
    emfit_study_leave_plan(study);
    return emfit_leave(plan, error);
}

emfit_error emfit_tally_create(emfit_context *context, emfit_plan *plan, emfit_tally **tally) {
    if (tally)
        *tally = NULL;
    if (!context)
        return EMFIT_ERROR_ARGUMENT;
    if (!plan || !tally)
        return REFUSE(context, "emfit_tally_create: the %s is NULL", plan ? "tally" : "plan");
    emfit_tally *made = calloc(1, sizeof *made);
    if (!made)
        return emfit_out_of_memory(context);
    made->context = context;
    context->owners++;
    const emfit_context *of_plan = plan->context;
    const emfit_error error = describe(plan, &made->study);
    if (error && of_plan != context)
        emfit_set_message(context, "%s", emfit_message(of_plan));
    if (error)
        emfit_tally_destroy(made);
    else
        *tally = made;
    return error;
}

void emfit_tally_destroy(emfit_tally *tally) {
    if (!tally)
        return;
    emfit_study_free(&tally->study);
    free(tally->given);
    emfit_context_destroy(tally->context);
    free(tally);
}

int64_t emfit_tally_count(const emfit_tally *tally) {
    return tally ? tally->study.tallied : 0;
}

emfit_error emfit_tally_add(emfit_tally *tally, int64_t count, const double *numbers,
                            const emfit_table **rows) {
    if (rows)
        *rows = NULL;
    if (!tally)
        return EMFIT_ERROR_ARGUMENT;
    USE_OWN_MODE;
    study_state *study = &tally->study;
    const long long left = study->replicates - study->tallied;
    if (count < 0 || count > left)
        return REFUSE(tally->context,
                      "emfit_tally_add: the count is %lld, but the study has %lld replicates left",
                      (long long)count, left);
    if (count > 0 && !numbers)
        return REFUSE(tally->context, "emfit_tally_add: the numbers are NULL");
    if (!rows)
        return emfit_study_add(study, tally->context, count, numbers);
    give(tally, NULL);
    const table_builder builder = emfit_study_begin_rows(study, count);
    if (!give(tally, builder.table))
        return emfit_out_of_memory(tally->context);
    RETURN_IF_ERROR(emfit_study_add(study, tally->context, count, numbers));
    emfit_study_fill_rows(study, count, numbers, &builder);
    *rows = builder.table;
    return EMFIT_OK;
}

emfit_error emfit_tally_summary(emfit_tally *tally, const emfit_table **summary) {
    if (!tally)
        return EMFIT_ERROR_ARGUMENT;
    if (!summary)
        return REFUSE(tally->context, "emfit_tally_summary: the summary is NULL");
    USE_OWN_MODE;
    *summary = give(tally, emfit_study_summary(&tally->study));
    return *summary ? EMFIT_OK : emfit_out_of_memory(tally->context);
}

emfit_error emfit_tally_save(emfit_tally *tally, const double **state, int64_t *length) {
    if (!tally)
        return EMFIT_ERROR_ARGUMENT;
    if (!state || !length)
        return REFUSE(tally->context, "emfit_tally_save: the %s is NULL",
                      state ? "length" : "state");
    USE_OWN_MODE;
    double *numbers = give(tally, malloc(sizeof *numbers * emfit_study_save(&tally->study, NULL)));
    *state = numbers;
    *length = numbers ? emfit_study_save(&tally->study, numbers) : 0;
    return numbers ? EMFIT_OK : emfit_out_of_memory(tally->context);
}

emfit_error emfit_tally_restore(emfit_tally *tally, const double *state, int64_t length) {
    if (!tally)
        return EMFIT_ERROR_ARGUMENT;
    if (!state && length > 0)
        return REFUSE(tally->context, "emfit_tally_restore: the state is NULL");
    USE_OWN_MODE;
    return emfit_study_restore(&tally->study, tally->context, state, length);
}
