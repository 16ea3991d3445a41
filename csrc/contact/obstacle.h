// Colliders. All but the plane are triangles with a radius: a sphere is one triangle shrunk to
// a point, and a capsule one shrunk to a segment. So the same tests serve them all.
#pragma once

#include "contact/boxes.h"
#include "contact/pose.h"
#include "contact/surface.h"

typedef struct {
    bool solid; // closed all over
    Surface surface;
    ARRAY(int32_t) index; // each given vertex's number in the surface
    Hierarchy hierarchy;  // over the patches
} Shape;

Status shape_build(Shape *shape, Triangles mesh);
void shape_free(Shape *shape);

// A patch over the search's window, as seen by an observer who moves with it.
typedef struct {
    Bounds box;
    VecF travel;
    Vec origin;     // the box is measured from here
    int64_t search; // the one that it was made for
} PatchSweep;

typedef struct {
    // Set by the caller, for one step.
    const Shape *shape;        // NULL for a plane
    const double *vertices[2]; // before the pose, at the start and the end of the step
    Motion motion;
    Vec normal; // of a plane, which passes through the motion's centre
    double radius, friction;
    bool moves;
    // Kept by contact.
    bool placed, bounded;         // whether its positions and boxes are known, if it does not move
    double placed_at, bounded_to; // the shares of the step that those reach
    int32_t first_vertex;         // negative, as all the colliders' vertices are
    int32_t first_patch;
    Pose pose[2]; // at the start and the end of the outer step
    Vec origin;   // its tree is measured from here
    BoxTree tree;
} Obstacle;

// Writes the vertices as they are when this share of the step has passed; `w` is `pad`.
void obstacle_place(const Obstacle *obstacle, double progress, double pad, Vec *positions);

// No vertex strays further than this from a straight path, over this share of the step.
double obstacle_swerve(const Obstacle *obstacle, double share);

// No part of it is further than this from its centre, during the step.
double obstacle_reach(const Obstacle *obstacle);

// The fastest that any part moves, in metres a step.
double obstacle_travel(const Obstacle *obstacle);

INLINE Vec plane_normal(const Obstacle *plane, int when) {
    return pose_turn(&plane->pose[when], plane->normal);
}

INLINE Vec obstacle_centre(const Obstacle *obstacle, int when) {
    return pose_apply(&obstacle->pose[when], obstacle->motion.centre);
}

// How far a point that is fixed to it moves in the outer step.
INLINE Vec obstacle_carry(const Obstacle *obstacle, Vec point) {
    if (!obstacle->moves)
        return vec(0, 0, 0);
    return vec_sub(pose_apply(&obstacle->pose[1], pose_undo(&obstacle->pose[0], point)), point);
}

INLINE bool obstacle_deforms(const Obstacle *obstacle) {
    return obstacle->vertices[0] != obstacle->vertices[1];
}

INLINE bool obstacle_is_mesh(const Obstacle *obstacle) {
    return obstacle->shape && obstacle->radius == 0;
}
