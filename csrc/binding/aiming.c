// The checks on targets and poses that a control loop makes at every step, which NumPy would take
// longer over than a small scene takes to step. On None, Python finds the fault and words it.
#include "binding/binding.h"

#include <string.h>

#include "binding/aiming.h"

// How far from a rotation a matrix may be, and how near to one it is brought.
#define ROUNDED_ROTATION 1e-3
#define EXACT_ROTATION 1e-14

Vec bounds_middle(const double *points, ptrdiff_t count) {
    double middle[3];
    for (int axis = 0; axis < 3; axis++) {
        double low = points[axis], high = low;
        for (ptrdiff_t at = 1; at < count; at++)
            low = min_double(low, points[3 * at + axis]),
            high = max_double(high, points[3 * at + axis]);
        middle[axis] = (low + high) / 2;
    }
    return vec_load(middle);
}

// A read-only float64 copy of the first argument, or None if any of it is NaN or past the second.
static PyObject *bounded_copy(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyArrayObject *given;
    double limit;
    if (!PyArg_ParseTuple(arguments, "O!d", &PyArray_Type, &given, &limit))
        return NULL;
    PyArrayObject *copy = (PyArrayObject *)PyArray_FromArray(
        given, PyArray_DescrFromType(NPY_DOUBLE),
        NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_FORCECAST);
    if (!copy)
        return NULL;
    const double *numbers = PyArray_DATA(copy);
    bool within = true;
    for (npy_intp at = 0, count = PyArray_SIZE(copy); at < count; at++)
        within &= fabs(numbers[at]) <= limit;
    PyArray_CLEARFLAGS(copy, NPY_ARRAY_WRITEABLE);
    if (within)
        return (PyObject *)copy;
    Py_DECREF(copy);
    Py_RETURN_NONE;
}

// Rotations that were rounded, as float32 ones are, would drag the cloth as they turn.
static bool make_rotation(Vec rows[3]) {
    for (int round = 0; round < 3; round++) {
        Vec mended[3];
        double error = 0;
        for (int i = 0; i < 3; i++) {
            mended[i] = rows[i];
            for (int j = 0; j < 3; j++) {
                double off = vec_dot(rows[i], rows[j]) - (i == j);
                error = max_double(error, fabs(off));
                mended[i] = vec_add_scaled(mended[i], rows[j], -off / 2);
            }
        }
        if (error >= ROUNDED_ROTATION)
            return false;
        if (error < EXACT_ROTATION)
            break;
        memcpy(rows, mended, sizeof mended);
    }
    return vec_dot(rows[0], vec_cross(rows[1], rows[2])) > 0;
}

static bool make_rigid(double matrix[4][4]) {
    Vec rows[3] = {vec_load(matrix[0]), vec_load(matrix[1]), vec_load(matrix[2])};
    bool rigid = make_rotation(rows);
    for (int k = 0; k < 4; k++) {
        rigid &= fabs(matrix[3][k] - (k == 3)) <= 1e-6;
        matrix[3][k] = k == 3;
    }
    for (int k = 0; k < 3; k++)
        vec_store(matrix[k], rows[k]);
    return rigid;
}

static PyObject *rigid_copy(PyObject *module, PyObject *arguments) {
    PyObject *copy = bounded_copy(module, arguments);
    if (!copy || copy == Py_None)
        return copy;
    void *matrix = array_exactly(copy, NPY_DOUBLE, 16);
    if (matrix && make_rigid(matrix))
        return copy;
    Py_DECREF(copy);
    return matrix ? Py_NewRef(Py_None) : NULL;
}

static PyObject *same_numbers(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *first, *second;
    npy_intp count = 0, at = 0;
    if (!PyArg_ParseTuple(arguments, "OO", &first, &second))
        return NULL;
    const double *a = array_rows(first, NPY_DOUBLE, 1, &count);
    const double *b = a ? array_exactly(second, NPY_DOUBLE, count) : NULL;
    if (!b)
        return NULL;
    while (at < count && a[at] == b[at])
        at++;
    return PyBool_FromLong(at == count);
}

static PyObject *middle_of_bounds(PyObject *Py_UNUSED(module), PyObject *object) {
    npy_intp count = 0;
    const double *points = array_rows(object, NPY_DOUBLE, 3, &count);
    PyObject *middle = points ? PyArray_ZEROS(2, ((npy_intp[]){1, 3}), NPY_DOUBLE, 0) : NULL;
    if (middle && count > 0)
        vec_store(PyArray_DATA((PyArrayObject *)middle), bounds_middle(points, count));
    return middle;
}

static PyMethodDef methods[] = {
    {"bounded_copy", bounded_copy, METH_VARARGS, "A read-only copy, if it is within the limit."},
    {"rigid_copy", rigid_copy, METH_VARARGS, "The same for a 4x4, if it is rigid."},
    {"same_numbers", same_numbers, METH_VARARGS, "Whether two arrays of one size are equal."},
    {"middle_of_bounds", middle_of_bounds, METH_O, "The point that a collider turns about."},
    {0},
};

int bind_aiming(PyObject *module) { return PyModule_AddFunctions(module, methods); }
