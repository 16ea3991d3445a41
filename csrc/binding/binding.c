#include "binding/binding.h"

void *array_rows(PyObject *object, int type, npy_intp width, npy_intp *rows) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || !PyArray_EquivTypenums(PyArray_TYPE(array), type) ||
        !PyArray_ISCARRAY_RO(array) || PyArray_SIZE(array) % width != 0) {
        PyErr_SetString(PyExc_TypeError, "expected a contiguous array of another type or shape");
        return NULL;
    }
    *rows = PyArray_SIZE(array) / width;
    return PyArray_DATA(array);
}

void *array_exactly(PyObject *object, int type, npy_intp size) {
    npy_intp found = 0;
    void *data = array_rows(object, type, 1, &found);
    if (data && found != size) {
        PyErr_Format(PyExc_TypeError, "expected an array of %zd numbers, not %zd", size, found);
        return NULL;
    }
    return data;
}

PyObject *raise_status(Status status) {
    if (PyErr_Occurred())
        return NULL;
    if (status == STATUS_NO_MEMORY)
        return PyErr_NoMemory();
    if (status == STATUS_TOO_LARGE)
        return PyErr_Format(PyExc_ValueError, "the result would be past the size limit");
    return PyErr_Format(PyExc_RuntimeError, "the core failed with status %d", (int)status);
}
