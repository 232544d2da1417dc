/* The type Plan: options, arrays and descriptions. */
#include "native.h"

#include <string.h>

PyObject *outcome_of(const plan_object *self, emfit_error error) {
    if (!error)
        return Py_NewRef(Py_None);
    PyObject *kind = error == EMFIT_ERROR_ARGUMENT ? PyExc_ValueError
                     : error == EMFIT_ERROR_MEMORY ? PyExc_MemoryError
                                                   : PyExc_RuntimeError;
    /* Unlike PyErr_SetString, this takes a message that was cut within a character. */
    return PyErr_Format(kind, "%s", emfit_message(self->context));
}

static emfit_plan *plan_of(PyObject *self) {
    return ((plan_object *)self)->plan;
}

static PyObject *outcome(PyObject *self, emfit_error error) {
    return outcome_of((plan_object *)self, error);
}

/* Of a call that gave NULL for a text, and so no code. */
static PyObject *failure(PyObject *self) {
    const bool lacks_memory =
        strcmp(emfit_message(((plan_object *)self)->context), "out of memory") == 0;
    return outcome(self, lacks_memory ? EMFIT_ERROR_MEMORY : EMFIT_ERROR_ARGUMENT);
}

static void plan_dealloc(PyObject *object) {
    plan_object *self = (plan_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    emfit_plan_destroy(self->plan);
    emfit_context_destroy(self->context);
    Py_XDECREF(self->owners);
    PyObject_Free(object);
    Py_DECREF((PyObject *)type);
}

static PyObject *plan_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *model;
    if (!PyArg_ParseTuple(arguments, "s", &model))
        return NULL;
    plan_object *self = (plan_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->owners = PyDict_New();
    self->context = emfit_context_create();
    if (!self->owners || !self->context) {
        Py_DECREF(&self->base);
        return PyErr_NoMemory();
    }
    const emfit_error error = emfit_plan_create(self->context, model, &self->plan);
    if (!error)
        return &self->base;
    outcome_of(self, error);
    Py_DECREF(&self->base);
    return NULL;
}

static PyObject *plan_set(PyObject *self, PyObject *arguments) {
    int scope;
    const char *name, *value;
    if (!PyArg_ParseTuple(arguments, "iss", &scope, &name, &value))
        return NULL;
    return outcome(self, scope == EMFIT_SCOPE_CONTEXT
                             ? emfit_context_set(((plan_object *)self)->context, name, value)
                             : emfit_plan_set(plan_of(self), name, value));
}

/* A list that emfit_plan_get gives, such as "candidates". */
static PyObject *plan_lines(PyObject *self, PyObject *key) {
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    if (!name)
        return NULL;
    const char *text = emfit_plan_get(plan_of(self), name);
    PyObject *whole = text ? PyUnicode_FromString(text) : failure(self);
    PyObject *lines = whole ? PyUnicode_Splitlines(whole, 0) : NULL;
    Py_XDECREF(whole);
    return lines;
}

static PyObject *plan_name_features(PyObject *self, PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count < 0)
        return NULL;
    const char **names = PyMem_Calloc(count, sizeof *names);
    if (!names)
        return PyErr_NoMemory();
    Py_ssize_t read = 0;
    while (read < count &&
           (names[read] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(tuple, read), NULL)))
        read++;
    PyObject *result =
        read < count ? NULL : outcome(self, emfit_plan_name_features(plan_of(self), names, count));
    PyMem_Free(names);
    return result;
}

static PyObject *bind(PyObject *self, PyObject *key, PyObject *object, bool is_output) {
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    emfit_array array;
    if (!name || !describe_object(name, object, is_output, &array) ||
        PyDict_SetItem(((plan_object *)self)->owners, key, object) < 0)
        return NULL;
    return outcome(self,
                   (is_output ? emfit_plan_output : emfit_plan_input)(plan_of(self), name, &array));
}

static PyObject *plan_input(PyObject *self, PyObject *arguments) {
    PyObject *key, *object;
    return PyArg_ParseTuple(arguments, "UO", &key, &object) ? bind(self, key, object, false) : NULL;
}

static PyObject *plan_output(PyObject *self, PyObject *arguments) {
    PyObject *key, *object;
    return PyArg_ParseTuple(arguments, "UO", &key, &object) ? bind(self, key, object, true) : NULL;
}

static PyObject *plan_drop_output(PyObject *self, PyObject *key) {
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    return name ? outcome(self, emfit_plan_output(plan_of(self), name, NULL)) : NULL;
}

/* (shape, type), the arguments of numpy.empty */
static PyObject *plan_describe(PyObject *self, PyObject *output) {
    const char *name = PyUnicode_AsUTF8AndSize(output, NULL);
    if (!name)
        return NULL;
    emfit_array array = {.size = sizeof array};
    const emfit_error error = emfit_plan_describe(plan_of(self), name, &array);
    if (error)
        return outcome(self, error);
    PyObject *shape = PyTuple_New(array.rank);
    for (int axis = 0; shape && axis < array.rank; axis++) {
        PyObject *length = PyLong_FromLongLong(array.shape[axis]);
        if (!length || PyTuple_SetItem(shape, axis, length) < 0)
            Py_CLEAR(shape);
    }
    return Py_BuildValue("NC", shape, numpy_type_code(array.type));
}

static bool add_output(PyObject *self, PyObject *empty, PyObject *name, PyObject *arrays) {
    PyObject *description = plan_describe(self, name);
    PyObject *array = description ? PyObject_CallObject(empty, description) : NULL;
    PyObject *bound = array ? bind(self, name, array, true) : NULL;
    const bool added = bound && PyDict_SetItem(arrays, name, array) == 0;
    Py_XDECREF(description);
    Py_XDECREF(array);
    Py_XDECREF(bound);
    return added;
}

/* In Python this loop would take longer than a small fit. */
static PyObject *plan_new_outputs(PyObject *self, PyObject *arguments) {
    PyObject *names, *empty;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &names, &empty))
        return NULL;
    PyObject *arrays = PyDict_New();
    for (Py_ssize_t i = 0; arrays && i < PyTuple_Size(names); i++) {
        if (!add_output(self, empty, PyTuple_GetItem(names, i), arrays))
            Py_CLEAR(arrays);
    }
    return arrays;
}

static PyObject *plan_columns(PyObject *self, PyObject *Py_UNUSED(none)) {
    int64_t count = 0;
    emfit_error error = emfit_plan_column_count(plan_of(self), &count);
    PyObject *columns = PyList_New(0);
    for (int64_t i = 0; columns && !error && i < count; i++) {
        emfit_column column;
        error = emfit_plan_column(plan_of(self), i, &column);
        if (!error)
            append_to(&columns,
                      Py_BuildValue("sNLLN", column.name, PyUnicode_InternFromString(column.block),
                                    (long long)column.offset, (long long)column.mirror,
                                    PyBool_FromLong(column.derived)));
    }
    if (!error)
        return columns;
    Py_XDECREF(columns);
    return outcome(self, error);
}

static PyObject *plan_model(PyObject *self, PyObject *Py_UNUSED(none)) {
    const char *text = emfit_plan_model(plan_of(self));
    return text ? PyUnicode_FromString(text) : failure(self);
}

static PyObject *plan_reason(PyObject *self, PyObject *arguments) {
    int reason, feature;
    if (!PyArg_ParseTuple(arguments, "ii", &reason, &feature))
        return NULL;
    return PyUnicode_FromString(emfit_plan_reason(plan_of(self), reason, feature));
}

static PyObject *plan_device(PyObject *self, PyObject *Py_UNUSED(none)) {
    return PyUnicode_FromString(emfit_plan_device(plan_of(self)));
}

static PyMethodDef methods[] = {
    {"set", plan_set, METH_VARARGS, NULL},
    {"lines", plan_lines, METH_O, NULL},
    {"name_features", plan_name_features, METH_O, NULL},
    {"input", plan_input, METH_VARARGS, NULL},
    {"output", plan_output, METH_VARARGS, NULL},
    {"drop_output", plan_drop_output, METH_O, NULL},
    {"new_outputs", plan_new_outputs, METH_VARARGS, NULL},
    {"describe", plan_describe, METH_O, NULL},
    {"columns", plan_columns, METH_NOARGS, NULL},
    {"model", plan_model, METH_NOARGS, NULL},
    {"reason", plan_reason, METH_VARARGS, NULL},
    {"device", plan_device, METH_NOARGS, NULL},
    {"fit", plan_fit, METH_VARARGS, NULL},
    {"predict", plan_predict, METH_O, NULL},
    {"rate", plan_rate, METH_O, NULL},
    {"simulate", plan_simulate, METH_VARARGS, NULL},
    {"study", plan_study, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, plan_new}, {Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, methods}, {0, NULL}};

PyType_Spec plan_spec = {"emfit._native.Plan", sizeof(plan_object), 0, Py_TPFLAGS_DEFAULT, slots};
