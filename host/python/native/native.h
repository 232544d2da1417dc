/* emfit._native: emfit.h for Python. _native.pyi gives the signatures. */
#ifndef EMFIT_PYTHON_NATIVE_H
#define EMFIT_PYTHON_NATIVE_H

#include <Python.h>
#include <emfit.h>
#include <stdbool.h>

/* A plan with a context of its own, so that Python's threads never share one. */
typedef struct {
    PyObject base;
    emfit_context *context;
    emfit_plan *plan;
    PyObject *owners; /* by name, the objects whose memory is bound */
} plan_object;

extern PyType_Spec plan_spec;

/* None for EMFIT_OK; otherwise NULL, with the library's message raised. */
PyObject *outcome_of(const plan_object *self, emfit_error error);

/* Appends `item`, which may be NULL after an error, and takes its reference. On an error the list
 * is released and becomes NULL. */
void append_to(PyObject **list, PyObject *item);

/* Describes a NumPy array or a DLPack capsule. False, with an exception that begins with `name`, if
 * the library cannot use it in place. */
bool describe_object(const char *name, PyObject *object, bool is_output, emfit_array *array);
char numpy_type_code(int type);

/* The methods of a plan that run without the GIL. */
PyObject *plan_fit(PyObject *self, PyObject *arguments);
PyObject *plan_predict(PyObject *self, PyObject *progress);
PyObject *plan_simulate(PyObject *self, PyObject *arguments);
PyObject *plan_study(PyObject *self, PyObject *arguments);
PyObject *plan_rate(PyObject *self, PyObject *progress);

#endif
