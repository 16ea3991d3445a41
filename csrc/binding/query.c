// Mesh queries, on a tree that a capsule owns, and crossings.
#include "binding/rows.h"

#include "core/pool.h"
#include "geometry/face_pairs.h"
#include "geometry/query.h"

static const char CAPSULE[] = "muslin.query";

// Each thread takes about this many rows between looks for Ctrl-C.
enum { ROWS_A_TURN = 1 << 15, ROWS_A_TASK = 256 };

static void drop_query(PyObject *capsule) {
    Query *query = PyCapsule_GetPointer(capsule, CAPSULE);
    query_free(query);
    free(query);
}

static int as_query(PyObject *capsule, void *query) {
    return (*(Query **)query = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

static PyObject *call_query_build(PyObject *Py_UNUSED(module), PyObject *mesh) {
    Surface surface;
    if (!as_surface(mesh, &surface))
        return NULL;
    Query *query = calloc(1, sizeof *query);
    PyObject *capsule = query ? PyCapsule_New(query, CAPSULE, drop_query) : NULL;
    if (!capsule) {
        free(query);
        return PyErr_NoMemory();
    }
    Status status;
    WITHOUT_GIL(surface.face_count, status = query_build(query, &surface));
    return or_raise(capsule, status);
}

static PyObject *call_prepare_signs(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Query *query = NULL;
    Surface surface;
    if (!PyArg_ParseTuple(arguments, "O&O&", as_query, &query, as_surface, &surface))
        return NULL;
    if (query->dipoles.count)
        Py_RETURN_NONE;
    // The work goes into a copy, so a failure leaves the query as it was.
    Query prepared = *query;
    Status status;
    WITHOUT_GIL(surface.face_count, status = query_prepare_signs(&prepared, &surface));
    if (status == STATUS_OK && !query->dipoles.count) {
        query->dipoles = prepared.dipoles, query->sides = prepared.sides;
    } else {
        ARRAY_FREE(prepared.dipoles);
        ARRAY_FREE(prepared.sides);
    }
    return or_raise(Py_NewRef(Py_None), status);
}

typedef struct {
    PoolTask task;
    QueryJob job;
    int64_t first;
} Turn;

static void run_part(void *context, int64_t begin, int64_t end) {
    Turn *turn = context;
    turn->task(&turn->job, turn->first + begin, turn->first + end);
}

// Fills the arrays of `results`, a tuple or NULL, and returns it.
static PyObject *run_job(PoolTask task, QueryJob job, int64_t count, int threads,
                         PyObject *results) {
    int64_t most = (int64_t)ROWS_A_TURN * max_int(threads, 1);
    for (Turn turn = {task, job, 0}; results && turn.first < count; turn.first += most) {
        int64_t rows = count - turn.first < most ? count - turn.first : most;
        WITHOUT_GIL(8 * rows, pool_run(threads, run_part, &turn, rows, ROWS_A_TASK));
        if (rows == most && PyErr_CheckSignals() < 0)
            Py_CLEAR(results);
    }
    return results;
}

// A new array shaped as the points, with or without their last axis. NULL once an error is set.
static PyObject *shaped_as(PyObject *points, int type, bool with_axis, void *data) {
    PyArrayObject *model = (PyArrayObject *)points;
    PyObject *array = PyErr_Occurred() ? NULL
                                       : PyArray_SimpleNew(PyArray_NDIM(model) - !with_axis,
                                                           PyArray_DIMS(model), type);
    memcpy(data, &(void *){array ? data_of(array) : NULL}, sizeof(void *));
    return array;
}

static int as_points(PyObject *object, void *target) {
    npy_intp count = 0;
    PyArrayObject *array = (PyArrayObject *)(*(PyObject **)target = object);
    if (!array_rows(object, NPY_DOUBLE, 3, &count))
        return 0;
    if (PyArray_NDIM(array) > 0 && PyArray_DIM(array, PyArray_NDIM(array) - 1) == 3)
        return 1;
    PyErr_SetString(PyExc_TypeError, "expected points along the last axis");
    return 0;
}

static npy_intp count_of(PyObject *points) { return PyArray_SIZE((PyArrayObject *)points) / 3; }

static PyObject *call_closest(PyObject *Py_UNUSED(module), PyObject *arguments) {
    QueryJob job = {0};
    PyObject *points = NULL;
    int threads = 1;
    if (!PyArg_ParseTuple(arguments, "O&O&i", as_query, &job.query, as_points, &points, &threads))
        return NULL;
    job.points = data_of(points);
    PyObject *results = Py_BuildValue("NNNN", shaped_as(points, NPY_DOUBLE, true, &job.closest),
                                      shaped_as(points, NPY_DOUBLE, false, &job.distances),
                                      shaped_as(points, NPY_INT32, false, &job.faces),
                                      shaped_as(points, NPY_DOUBLE, true, &job.weights));
    return run_job(DISPATCH(query_closest), job, count_of(points), threads, results);
}

static PyObject *call_signed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    QueryJob job = {0};
    PyObject *points = NULL;
    int threads = 1;
    if (!PyArg_ParseTuple(arguments, "O&O&i", as_query, &job.query, as_points, &points, &threads))
        return NULL;
    if (job.query->dipoles.count != job.query->nodes.count)
        return PyErr_Format(PyExc_TypeError, "the signs are not prepared");
    job.points = data_of(points);
    PyObject *result = shaped_as(points, NPY_DOUBLE, false, &job.distances);
    return run_job(DISPATCH(query_signed), job, count_of(points), threads, result);
}

static PyObject *call_rays(PyObject *Py_UNUSED(module), PyObject *arguments) {
    QueryJob job = {0};
    PyObject *origins = NULL, *directions = NULL;
    int threads = 1;
    if (!PyArg_ParseTuple(arguments, "O&O&Oi", as_query, &job.query, as_points, &origins,
                          &directions, &threads))
        return NULL;
    job.points = data_of(origins);
    job.directions = array_exactly(directions, NPY_DOUBLE, 3 * count_of(origins));
    PyObject *results = Py_BuildValue("NN", shaped_as(origins, NPY_DOUBLE, false, &job.distances),
                                      shaped_as(origins, NPY_INT32, false, &job.faces));
    return run_job(DISPATCH(query_rays), job, count_of(origins), threads, results);
}

static PyObject *call_find_crossings(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Surface surface, other = {0};
    Py_ssize_t limit = 0;
    if (!PyArg_ParseTuple(arguments, "nO&|O&", &limit, as_surface, &surface, as_surface, &other))
        return NULL;
    FacePairs pairs = {0};
    Status status;
    WITHOUT_GIL(surface.face_count + other.face_count,
                status =
                    find_crossings(&surface, other.faces ? &other : NULL, (size_t)limit, &pairs));
    PyObject *result = status == STATUS_OK ? copied_rows(NPY_INT32, pairs.at, pairs.count, 2)
                       : status == STATUS_TOO_LARGE ? Py_NewRef(Py_None)
                                                    : raise_status(status);
    ARRAY_FREE(pairs);
    return result;
}

int bind_query(PyObject *module) {
    static PyMethodDef methods[] = {
        {"query_build", call_query_build, METH_O, "The tree over (vertices, faces)."},
        {"query_prepare_signs", call_prepare_signs, METH_VARARGS, "Readies signed distances."},
        {"query_closest", call_closest, METH_VARARGS, "(point, distance, face, weights)."},
        {"query_signed", call_signed, METH_VARARGS, "Signed distances."},
        {"query_rays", call_rays, METH_VARARGS, "(distance, face)."},
        {"find_crossings", call_find_crossings, METH_VARARGS, "Pairs; None past the limit."},
        {0},
    };
    return PyModule_AddFunctions(module, methods);
}
