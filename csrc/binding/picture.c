#include "binding/binding.h"

#include "picture/raster.h"

enum { MAX_SIDE = 16384, MAX_ITEMS = 500000000 };

#define DOUBLES_IN(Type) ((npy_intp)(sizeof(Type) / sizeof(double)))

static PyObject *paint(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *corners = NULL, *paints = NULL, *casters = NULL, *strokes = NULL;
    int shadow_size = 0, width = 0, height = 0;
    if (!PyArg_ParseTuple(arguments, "OOOOiii", &corners, &paints, &casters, &strokes, &shadow_size,
                          &width, &height))
        return NULL;
    Picture picture = {.shadow_size = shadow_size};
    npy_intp faces = 0, caster_count = 0, stroke_count = 0;
    npy_intp face_doubles = 3 * DOUBLES_IN(Projected);
    npy_intp face_floats = 3 * (npy_intp)(sizeof(CornerPaint) / sizeof(float));
    const Projected *caster_corners = array_rows(casters, NPY_DOUBLE, face_doubles, &caster_count);
    if (!caster_corners)
        return NULL;
    picture.corners = array_rows(corners, NPY_DOUBLE, face_doubles, &faces);
    if (!picture.corners)
        return NULL;
    picture.paint = array_exactly(paints, NPY_FLOAT, faces * face_floats);
    if (!picture.paint)
        return NULL;
    picture.strokes = array_rows(strokes, NPY_DOUBLE, DOUBLES_IN(Stroke), &stroke_count);
    if (!picture.strokes)
        return NULL;
    if (faces > MAX_ITEMS || caster_count > MAX_ITEMS || stroke_count > MAX_ITEMS ||
        width > MAX_SIDE || height > MAX_SIDE || shadow_size > MAX_SIDE)
        return raise_status(STATUS_TOO_LARGE);
    picture.faces = (int32_t)faces;
    picture.stroke_count = (int32_t)stroke_count;

    PyObject *map = PyArray_SimpleNew(2, ((npy_intp[]){shadow_size, shadow_size}), NPY_FLOAT);
    if (!map)
        return NULL;
    PyObject *image = PyArray_SimpleNew(3, ((npy_intp[]){height, width, 4}), NPY_UINT8);
    Status status = STATUS_NO_MEMORY;
    if (image) {
        float *depths = PyArray_DATA((PyArrayObject *)map);
        uint8_t *rgba = PyArray_DATA((PyArrayObject *)image);
        picture.shadow_map = depths;
        PyThreadState *thread = PyEval_SaveThread();
        raster_depth(caster_corners, (int32_t)caster_count, shadow_size, depths);
        status = raster_paint(&picture, width, height, rgba);
        PyEval_RestoreThread(thread);
    }
    Py_DECREF(map);
    if (status == STATUS_OK)
        return image;
    Py_XDECREF(image);
    return raise_status(status);
}

static PyMethodDef methods[] = {
    {"paint", paint, METH_VARARGS, "An RGBA image of shaded faces and strokes."},
    {0},
};

int bind_picture(PyObject *module) { return PyModule_AddFunctions(module, methods); }
