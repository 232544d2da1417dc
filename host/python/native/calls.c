/* The long calls. They run without the GIL, and take it back only to report and to hear signals. */
#include "native.h"

typedef struct {
    plan_object *plan;
    PyObject *progress, *sink;
    PyThreadState *thread;
    bool raised; /* an exception is waiting, so Python must not be called again */
} call_state;

/* (names, rows, texts, the bytes of the numbers) */
static PyObject *table_object(const emfit_table *table) {
    PyObject *names = PyList_New(0), *texts = PyList_New(0);
    for (int i = 0; names && i < table->text_columns + table->number_columns; i++)
        append_to(&names, PyUnicode_FromString(table->names[i]));
    for (int64_t i = 0; names && texts && i < table->rows * table->text_columns; i++)
        append_to(&texts, PyUnicode_FromString(table->texts[i]));
    const Py_ssize_t bytes = table->rows * table->number_columns * (Py_ssize_t)sizeof(double);
    return Py_BuildValue("NLNy#", names, (long long)table->rows, texts,
                         bytes ? (const char *)table->numbers : "", bytes);
}

static int end_callback(call_state *call, PyObject *result) {
    call->raised = result == NULL;
    Py_XDECREF(result);
    call->thread = PyEval_SaveThread();
    return call->raised;
}

static int report_progress(void *user, int64_t done, int64_t total) {
    call_state *call = user;
    if (call->raised)
        return 1;
    PyEval_RestoreThread(call->thread);
    if (PyErr_CheckSignals() < 0)
        return end_callback(call, NULL);
    return end_callback(
        call, PyObject_CallFunction(call->progress, "LL", (long long)done, (long long)total));
}

static int deliver_rows(void *user, const emfit_table *rows) {
    call_state *call = user;
    if (call->raised)
        return 1;
    PyEval_RestoreThread(call->thread);
    return end_callback(call, PyObject_CallFunction(call->sink, "(N)", table_object(rows)));
}

static void begin_call(call_state *call) {
    emfit_context_set_progress(call->plan->context, report_progress, call);
    call->thread = PyEval_SaveThread();
}

/* Returns the table, or None if there is none. */
static PyObject *end_call(call_state *call, emfit_error error, const emfit_table *table) {
    PyEval_RestoreThread(call->thread);
    emfit_context_set_progress(call->plan->context, NULL, NULL);
    if (call->raised)
        return NULL;
    return table && !error ? table_object(table) : outcome_of(call->plan, error);
}

static PyObject *run_from(emfit_error (*run)(emfit_plan *, int64_t), PyObject *self,
                          PyObject *arguments) {
    call_state call = {.plan = (plan_object *)self};
    long long first;
    if (!PyArg_ParseTuple(arguments, "OL", &call.progress, &first))
        return NULL;
    begin_call(&call);
    const emfit_error error = run(call.plan->plan, first);
    return end_call(&call, error, NULL);
}

PyObject *plan_fit(PyObject *self, PyObject *arguments) {
    return run_from(emfit_fit, self, arguments);
}

PyObject *plan_simulate(PyObject *self, PyObject *arguments) {
    return run_from(emfit_simulate, self, arguments);
}

PyObject *plan_predict(PyObject *self, PyObject *progress) {
    call_state call = {.plan = (plan_object *)self, .progress = progress};
    begin_call(&call);
    const emfit_error error = emfit_predict(call.plan->plan);
    return end_call(&call, error, NULL);
}

PyObject *plan_rate(PyObject *self, PyObject *progress) {
    call_state call = {.plan = (plan_object *)self, .progress = progress};
    const emfit_table *rates = NULL;
    begin_call(&call);
    const emfit_error error = emfit_rate(call.plan->plan, &rates);
    return end_call(&call, error, rates);
}

PyObject *plan_study(PyObject *self, PyObject *arguments) {
    call_state call = {.plan = (plan_object *)self};
    if (!PyArg_ParseTuple(arguments, "OO", &call.progress, &call.sink))
        return NULL;
    const emfit_table *summary = NULL;
    begin_call(&call);
    const emfit_error error =
        emfit_study(call.plan->plan, call.sink == Py_None ? NULL : deliver_rows, &call, &summary);
    return end_call(&call, error, summary);
}
