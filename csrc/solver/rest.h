// Each face's shape at rest, laid flat with its warp along the first axis.
#pragma once

#include "solver/model.h"

typedef struct {
    Vec corner[3]; // z is 0
    double area, longest;
} RestFace;

Status rest_flatten(Model *model, const ModelInput *input, const Vec *rest);

INLINE RestFace rest_face(const Model *model, int32_t face) {
    const RestBlock *block = &model->rest.at[face / BLOCK];
    int lane = face % BLOCK;
    Vec b = vec(block->side[0][0][lane], block->side[0][1][lane], 0);
    Vec c = vec(block->side[1][0][lane], block->side[1][1][lane], 0);
    double longest =
        max_double(vec_square(vec_sub(b, c)), max_double(vec_square(b), vec_square(c)));
    return (RestFace){{vec(0, 0, 0), b, c}, fabs(vec_cross(b, c).z) / 2, sqrt(longest)};
}

// The side opposite a corner, in the direction of the winding.
INLINE Vec rest_side(const RestFace *face, int k) {
    return vec_sub(face->corner[(k + 2) % 3], face->corner[(k + 1) % 3]);
}

INLINE double rest_height(const RestFace *face) {
    return face->longest > 0 ? 2 * face->area / face->longest : 0;
}

// Too thin to have a strain or a normal. Its sides act as springs instead.
INLINE bool rest_is_sliver(const RestFace *face, const Cloth *cloth) {
    return rest_height(face) <= 1e-3 * max_double(face->longest, cloth->spacing);
}
