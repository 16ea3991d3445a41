// Arrays of rows, in and out, for the bindings of the geometry.
#pragma once

#include "binding/binding.h"

#include "core/vec.h"

// The caller sets the type and the width, and `as_rows` the rest.
typedef struct {
    int type;
    npy_intp width, count;
    void *at;
} Rows;

#define POINT_ROWS {NPY_DOUBLE, 3, 0, NULL}
#define FACE_ROWS {NPY_INT32, 3, 0, NULL}

// A converter for the "O&" format.
static inline int as_rows(PyObject *object, void *target) {
    Rows *rows = target;
    rows->at = array_rows(object, rows->type, rows->width, &rows->count);
    return rows->at != NULL;
}

// A width of 0 gives an array of one axis.
static inline PyObject *new_rows(int type, npy_intp count, npy_intp width) {
    npy_intp shape[2] = {count, width};
    return PyArray_SimpleNew(width ? 2 : 1, shape, type);
}

static inline void *data_of(PyObject *array) { return PyArray_DATA((PyArrayObject *)array); }

// Drops a result that is not valid, and gives None in its place.
static inline PyObject *or_none(PyObject *result, bool valid) {
    if (!result || valid)
        return result;
    Py_DECREF(result);
    Py_RETURN_NONE;
}

// Drops the result of work that failed, and raises the error that fits.
static inline PyObject *or_raise(PyObject *result, Status status) {
    if (status == STATUS_OK)
        return result;
    Py_XDECREF(result);
    return raise_status(status);
}

// Small work keeps the GIL, since getting it back from a busy thread takes milliseconds.
#define WITHOUT_GIL(items, ...)                                                                    \
    do {                                                                                           \
        PyThreadState *released = (items) > 256 ? PyEval_SaveThread() : NULL;                      \
        __VA_ARGS__;                                                                               \
        if (released)                                                                              \
            PyEval_RestoreThread(released);                                                        \
    } while (0)
