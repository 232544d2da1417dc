/* The module, and the lists of what the library offers. */
#include "native.h"

void append_to(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *list_models(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyObject *list = PyList_New(0);
    const emfit_model_info *model;
    for (int i = 0; list && (model = emfit_model_at(i)); i++)
        append_to(&list, Py_BuildValue("ss", model->name, model->help));
    return list;
}

static PyObject *list_options(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *model;
    if (!PyArg_ParseTuple(arguments, "z", &model))
        return NULL;
    PyObject *list = PyList_New(0);
    const emfit_option_info *option;
    for (int i = 0; list && (option = emfit_option_at(model, i)); i++)
        append_to(&list,
                  Py_BuildValue("ssssii", option->name, option->placeholder, option->fallback,
                                option->help, option->scope, option->calls));
    return list;
}

static PyObject *list_inputs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *model;
    if (!PyArg_ParseTuple(arguments, "s", &model))
        return NULL;
    PyObject *list = PyList_New(0);
    const emfit_input_info *input;
    for (int i = 0; list && (input = emfit_input_at(model, i)); i++)
        append_to(&list, Py_BuildValue("ssNiii", input->name, input->help,
                                       PyBool_FromLong(input->is_label), input->kind,
                                       input->rank_per_problem, input->calls));
    return list;
}

static PyObject *list_predictions(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *model;
    if (!PyArg_ParseTuple(arguments, "s", &model))
        return NULL;
    PyObject *list = PyList_New(0);
    for (int i = 0; list && emfit_prediction_at(model, i); i++)
        append_to(&list, PyUnicode_FromString(emfit_prediction_at(model, i)));
    return list;
}

static PyObject *list_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyObject *list = PyList_New(0);
    emfit_device_info device;
    for (int i = 0; list && emfit_device_at(i, &device); i++)
        append_to(&list, Py_BuildValue("ss", device.name, device.description));
    return list;
}

static PyObject *list_statuses(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && emfit_status_name(i); i++)
        append_to(&list, PyUnicode_FromString(emfit_status_name(i)));
    return list;
}

static PyMethodDef functions[] = {
    {"models", list_models, METH_NOARGS, NULL},
    {"options", list_options, METH_VARARGS, NULL},
    {"inputs", list_inputs, METH_VARARGS, NULL},
    {"devices", list_devices, METH_NOARGS, NULL},
    {"predictions", list_predictions, METH_VARARGS, NULL},
    {"statuses", list_statuses, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static int fill_module(PyObject *module) {
    PyObject *type = PyType_FromSpec(&plan_spec);
    const bool failed = PyModule_AddObjectRef(module, "Plan", type) ||
                        PyModule_AddStringConstant(module, "VERSION", emfit_version()) ||
                        PyModule_AddIntConstant(module, "FOR_FIT", EMFIT_FOR_FIT) ||
                        PyModule_AddIntConstant(module, "FOR_SIMULATE", EMFIT_FOR_SIMULATE) ||
                        PyModule_AddIntConstant(module, "FOR_STUDY", EMFIT_FOR_STUDY) ||
                        PyModule_AddIntConstant(module, "FOR_RATE", EMFIT_FOR_RATE) ||
                        PyModule_AddIntConstant(module, "FOR_PREDICT", EMFIT_FOR_PREDICT) ||
                        PyModule_AddIntConstant(module, "INPUT_ROW", EMFIT_INPUT_ROW) ||
                        PyModule_AddIntConstant(module, "INPUT_SPARSE", EMFIT_INPUT_SPARSE) ||
                        PyModule_AddIntConstant(module, "SCOPE_PLAN", EMFIT_SCOPE_PLAN);
    Py_XDECREF(type);
    return -failed;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "emfit._native",
                                 .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit__native(void) { /* NOLINT(bugprone-reserved-identifier): Python's choice */
    return PyModuleDef_Init(&definition);
}
