#include "solver/model.h"

#include <stdlib.h>
#include <string.h>

#include "core/bundle.h"
#include "core/disjoint.h"
#include "solver/bending.h"
#include "solver/elements.h"
#include "solver/rest.h"

typedef struct {
    ARRAY(Vec) start;
    ARRAY(Vec) rest;
    ARRAY(int32_t) index; // by vertex, counted through all the cloths
    ARRAY(double) area;
} Scratch;

static Status add_cloth(Model *model, const ClothInput *input, Scratch *scratch) {
    Sheets *sheets = &model->sheets;
    int32_t body = (int32_t)model->cloths.count;
    Cloth cloth = {input->material, .first_patch = (int32_t)sheets->surface.patches.count};
    TRY(surface_append(&sheets->surface, input->mesh, body, input->index));
    cloth.end_patch = (int32_t)sheets->surface.patches.count;
    size_t count = sheets->surface.fan.count;
    TRY(ARRAY_RESIZE(scratch->start, count));
    TRY(ARRAY_RESIZE(scratch->rest, count));
    TRY(ARRAY_RESIZE(sheets->cloth, count));
    TRY(ARRAY_RESIZE(sheets->home, count));
    Vec origin = vec_load(input->mesh.vertices + 3 * (size_t)input->mesh.faces[0]);
    for (size_t given = 0; given < (size_t)input->mesh.vertex_count; given++) {
        int32_t vertex = input->index[given];
        Vec start = vec_load(input->mesh.vertices + 3 * given);
        TRY(ARRAY_PUSH(scratch->index, vertex));
        scratch->start.at[vertex] = start;
        scratch->rest.at[vertex] = input->rest ? vec_load(input->rest + 3 * given) : start;
        sheets->cloth.at[vertex] = body;
        sheets->home.at[vertex] = vec_narrow(vec_sub(start, origin));
    }
    for (size_t corner = 0; corner < 3 * (size_t)input->mesh.face_count; corner++) {
        VecF home = sheets->home.at[input->index[input->mesh.faces[corner]]];
        cloth.extent = max_double(cloth.extent, vec_square(vec_widen(home)));
    }
    cloth.extent = sqrt(cloth.extent);
    return ARRAY_PUSH(model->cloths, cloth);
}

// Each corner gets a third of its face. A vertex far lighter than its neighbours would need its
// own tiny substep, so it is made heavier, and the cloth's total is then put right.
static void lump_area(Model *model, const Cloth *cloth, Span vertices, double *area) {
    const Surface *surface = &model->sheets.surface;
    double total = 0, lumped = 0;
    EACH_CLOTH_FACE(face, model, cloth) {
        double own = rest_face(model, face).area;
        total += own;
        for (int k = 0; k < 3; k++)
            area[*slot_vertex(surface, 4 * face + k)] += own / 3;
    }
    EACH_CLOTH_FACE(face, model, cloth) {
        double least = 1e-4 * cloth->spacing * cloth->spacing;
        for (int k = 0; k < 3; k++)
            least = max_double(least, area[*slot_vertex(surface, 4 * face + k)] / 8);
        for (int k = 0; k < 3; k++) {
            double *own = &area[*slot_vertex(surface, 4 * face + k)];
            *own = max_double(*own, least);
        }
    }
    for (int32_t vertex = vertices.first; vertex < vertices.first + vertices.count; vertex++)
        lumped += area[vertex];
    for (int32_t vertex = vertices.first; vertex < vertices.first + vertices.count; vertex++) {
        model->sheets.area.at[vertex] = (float)(area[vertex] * total / lumped);
        model->mass.at[vertex] = (float)(area[vertex] * total / lumped * cloth->material.density);
    }
}

static Status weigh(Model *model, const ModelInput *input, Scratch *scratch) {
    size_t count = scratch->start.count;
    TRY(ARRAY_ZEROS(scratch->area, count));
    TRY(ARRAY_RESIZE(model->sheets.area, count));
    TRY(ARRAY_RESIZE(model->mass, count));
    Span vertices = {0, 0};
    for (int32_t index = 0; index < input->cloth_count; index++) {
        const Cloth *cloth = &model->cloths.at[index];
        const Material *material = &cloth->material;
        vertices = (Span){vertices.first + vertices.count, input->cloths[index].mesh.vertex_count};
        lump_area(model, cloth, vertices, scratch->area.at);
        TRY(ARRAY_PUSH(model->sheets.layers,
                       (Layer){(float)material->thickness, (float)material->compression,
                               (float)material->friction, (float)cloth->spacing,
                               material->self_collision != 0}));
        model->tears |= material->strength[0] < INFINITY || material->strength[1] < INFINITY;
    }
    return STATUS_OK;
}

static int compare_keys(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

// Enough to lift the cloth and to pull it snug, but not to wreck it if a collider is in the way.
static double closing_force(const Model *model, int32_t vertex, double weight_per_stitch) {
    const Material *material = &model->cloths.at[model->sheets.cloth.at[vertex]].material;
    double tension = min_double(0.3 * min_double(material->stretch[0], material->stretch[1]), 100);
    return max_double(tension * sqrt(2.0 * model->sheets.area.at[vertex]), 2 * weight_per_stitch);
}

static Status make_neighbours(Sheets *sheets, int32_t a, int32_t b) {
    a = sheets->kin.at[a], b = sheets->kin.at[b];
    sheets->on_seam.at[a] = sheets->on_seam.at[b] = true;
    return ARRAY_PUSH(sheets->sewn, sewn_key(a, b));
}

// A sliver's middle corner lies on its long side, just as a stitched vertex does.
static Status sew_sliver(Sheets *sheets, int32_t face, const RestFace *rest) {
    int middle = 0;
    for (int k = 1; k < 3; k++)
        middle = vec_square(rest_side(rest, k)) > vec_square(rest_side(rest, middle)) ? k : middle;
    int32_t kin[3];
    for (int k = 0; k < 3; k++)
        kin[k] = sheets->kin.at[*slot_vertex(&sheets->surface, 4 * face + (middle + k) % 3)];
    for (int end = 1; end < 3 && kin[0] != kin[1] && kin[0] != kin[2]; end++)
        TRY(make_neighbours(sheets, kin[0], kin[end]));
    return STATUS_OK;
}

static Status sew(Model *model, const ModelInput *input, const int32_t *index) {
    Sheets *sheets = &model->sheets;
    int32_t count = model_vertices(model);
    TRY(ARRAY_RESIZE(sheets->kin, count));
    int32_t *kin = sheets->kin.at;
    disjoint_reset(kin, count);
    for (int32_t given = 0; given < count; given++)
        disjoint_join(kin, index[given], index[input->kin[given]]);
    TRY(ARRAY_ZEROS(model->stitches, input->stitch_count));
    double weight = 0;
    for (int32_t vertex = 0; vertex < count; vertex++)
        weight += 10 * model->mass.at[vertex];
    for (size_t given = 0; given < model->stitches.count; given++) {
        Stitch *stitch = &model->stitches.at[given];
        for (int k = 0; k < 3; k++)
            stitch->vertex[k] = index[input->stitched[3 * given + k]];
        stitch->along = input->sewing[2 * given], stitch->speed = input->sewing[2 * given + 1];
        stitch->pull =
            closing_force(model, stitch->vertex[0], weight / (double)model->stitches.count);
        disjoint_join(kin, stitch->vertex[0], stitch->vertex[stitch->along > 0.5 ? 2 : 1]);
    }
    for (int32_t vertex = 0; vertex < count; vertex++)
        kin[vertex] = disjoint_root(kin, vertex);
    TRY(ARRAY_ZEROS(sheets->on_seam, count));
    for (size_t given = 0; given < model->stitches.count; given++) {
        const Stitch *stitch = &model->stitches.at[given];
        if (stitch->along > 0 && stitch->along < 1)
            TRY(make_neighbours(sheets, stitch->vertex[1], stitch->vertex[2]));
    }
    EACH_FACE(face, &sheets->surface) {
        RestFace rest = rest_face(model, face);
        if (rest_is_sliver(&rest, face_cloth(model, face)))
            TRY(sew_sliver(sheets, face, &rest));
    }
    for (int32_t vertex = 0; vertex < count; vertex++)
        sheets->on_seam.at[vertex] = sheets->on_seam.at[kin[vertex]];
    if (sheets->sewn.count)
        qsort(sheets->sewn.at, sheets->sewn.count, sizeof(uint64_t), compare_keys);
    return STATUS_OK;
}

Status model_find_pieces(Model *model) {
    const Surface *surface = &model->sheets.surface;
    int32_t count = model_vertices(model);
    TRY(ARRAY_RESIZE(model->piece, count));
    int32_t *piece = model->piece.at;
    disjoint_reset(piece, count);
    EACH_FACE(face, surface) {
        for (int k = 1; k < 3; k++)
            disjoint_join(piece, *slot_vertex(surface, 4 * face),
                          *slot_vertex(surface, 4 * face + k));
    }
    for (size_t index = 0; index < model->stitches.count; index++)
        disjoint_join(piece, model->stitches.at[index].vertex[0],
                      model->stitches.at[index].vertex[1]);
    // A parent comes before its children, so it already holds its piece's number.
    model->piece_count = 0;
    for (int32_t vertex = 0; vertex < count; vertex++)
        piece[vertex] = piece[vertex] == vertex ? model->piece_count++ : piece[piece[vertex]];
    return STATUS_OK;
}

static Status compile(Model *model, const ModelInput *input, Scratch *scratch) {
    model->tears = input->tears;
    for (int32_t index = 0; index < input->cloth_count; index++)
        TRY(add_cloth(model, &input->cloths[index], scratch));
    if (input->cloth_count == 0)
        return STATUS_OK;
    TRY(surface_connect(&model->sheets.surface, scratch->start.at));
    TRY(sheets_find_neighbours(&model->sheets));
    TRY(rest_flatten(model, input, scratch->rest.at));
    TRY(weigh(model, input, scratch));
    TRY(sew(model, input, scratch->index.at));
    TRY(model_find_pieces(model));
    TRY(bending_build(model, input, scratch->rest.at));
    return elements_build(model, input);
}

Status model_build(Model *model, const ModelInput *input) {
    Scratch scratch = {0};
    Status status = compile(model, input, &scratch);
    bundle_free(BUNDLE(&scratch, start));
    return status;
}
