// Walks the tree for a batch of points or rays at once. Each walker goes depth first, nearest child
// first, but all take one step in turn and no step branches. So the processor overlaps their
// work and their cache misses, where a single walk would wait on each and guess wrong at most.
#pragma once

#include <float.h>

#include "geometry/query_lanes.h"

enum { WALKERS = 64 };

// A key is a float's bits, which order as it does, with the child's column in the lowest three.
#define KEY_COLUMN (QUERY_WIDTH - 1)
#define KEY_NONE INT32_MAX

typedef struct {
    _Alignas(64) int32_t least[QUERY_LEVELS]; // The least key of each level.
    int32_t nodes[QUERY_LEVELS];
    int32_t bound; // A child whose key is above this cannot improve on the best.
    int32_t level, next, best_place;
    int64_t best_face;
    double best;
    VecF point, direction;                   // In the unit frame.
    int32_t keys[QUERY_LEVELS][QUERY_WIDTH]; // Those of the children not yet visited.
    double exact[12];                        // For the test of a triangle.
} Walker;

typedef struct {
    Walker walkers[WALKERS];
    Walker *at_node[WALKERS + 1], *at_triangle[WALKERS + DOUBLE_LANES];
    int node_count, triangle_count;
} Walk;

// What tells points from rays: a lower bound for boxes, and the value and the bound that triangles
// give. A value of infinity or NaN is no answer.
typedef Floats (*BoxTest)(const QueryNode *node, int first, const Walker *walker);
typedef Doubles (*TriangleTest)(const Query *query, WideTriangle triangle,
                                const double *const exact[DOUBLE_LANES], Doubles *bound);

INLINE Floats3 spread_out(VecF vector) {
    return (Floats3){f_all(vector.x), f_all(vector.y), f_all(vector.z)};
}

INLINE void walker_start(Walk *walk, Walker *walker, bool walks) {
    for (int level = 0; level < QUERY_LEVELS; level++)
        walker->least[level] = KEY_NONE;
    walker->bound = 0x7F7FFFFF; // The largest float.
    walker->level = walker->next = walker->best_place = 0;
    walker->best = INFINITY, walker->best_face = -1;
    walk->at_node[walk->node_count] = walker;
    walk->node_count += walks;
}

INLINE void visit_node(const Query *query, Walker *walker, BoxTest test) {
    static const int32_t columns[QUERY_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    const QueryNode *node = &query->nodes.at[walker->next];
    int32_t level = walker->level;
    Ints least = (Ints){0} + KEY_NONE;
    EACH_PART(first) {
        Ints keys =
            ((Ints)test(node, first, walker) & (KEY_NONE - KEY_COLUMN)) | i_load(columns + first);
        i_store(walker->keys[level] + first, keys);
        least = first ? i_min(least, keys) : keys;
    }
    walker->nodes[level] = walker->next;
    walker->least[level] = i_fold_min(least);
}

INLINE void visit_triangles(const Query *query, Walker *const *walkers, TriangleTest test) {
    const double *corners[DOUBLE_LANES], *exact[DOUBLE_LANES];
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        corners[lane] = query->triangles.at[~walkers[lane]->next].corners;
        exact[lane] = walkers[lane]->exact;
    }
    Doubles bound, value = test(query, gather_triangles(corners), exact, &bound);
    double values[DOUBLE_LANES];
    float bounds[DOUBLE_LANES];
    d_store(values, d_min(value, d_all(INFINITY)));
    d_store_narrow(bounds, d_min(bound, d_all(FLT_MAX)));
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        Walker *walker = walkers[lane];
        int64_t face = query->triangles.at[~walker->next].face, found, best;
        int32_t key;
        // Doubles that are not negative order as their bits, and masks leave nothing to guess.
        memcpy(&found, &values[lane], sizeof found), memcpy(&best, &walker->best, sizeof best);
        memcpy(&key, &bounds[lane], sizeof key);
        int64_t better = -(int64_t)(found - (face < walker->best_face) < best);
        walker->best = min_double(values[lane], walker->best);
        walker->best_face ^= (walker->best_face ^ face) & better;
        walker->best_place ^= (walker->best_place ^ ~walker->next) & (int32_t)better;
        walker->bound = min_int(walker->bound, key | KEY_COLUMN);
    }
}

// Takes the nearest child of the deepest level that has one in bounds. Returns false if none has.
INLINE bool advance(const Query *query, Walker *walker, int levels) {
    uint32_t open = 0;
    for (int level = 0; level < levels; level += LANES)
        open |= (f_bits(i_load(walker->least + level) > walker->bound) ^ ((1U << LANES) - 1))
                << level;
    int level = 31 - __builtin_clz(open | 1);
    int32_t key = walker->least[level];
    Ints least = (Ints){0} + KEY_NONE;
    EACH_PART(first) {
        Ints keys = i_load(walker->keys[level] + first);
        keys |= (keys == key) & KEY_NONE;
        i_store(walker->keys[level] + first, keys);
        least = first ? i_min(least, keys) : keys;
    }
    walker->least[level] = i_fold_min(least);
    walker->level = level + 1;
    walker->next = query->nodes.at[walker->nodes[level]].children[key & KEY_COLUMN];
    return open != 0;
}

INLINE void prefetch(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)start + offset);
}

// Runs the walkers that were started until none has anywhere left to go.
INLINE void walk_tree(const Query *query, Walk *walk, BoxTest box_test,
                      TriangleTest triangle_test) {
    // A copy, which the compiler knows that no store changes.
    const Query tree = *query;
    Walker **at_node = walk->at_node, **at_triangle = walk->at_triangle;
    ptrdiff_t nodes = walk->node_count, triangles = 0;
    while (nodes + triangles > 0) {
        for (ptrdiff_t item = 0; item < triangles; item++)
            prefetch(&tree.triangles.at[~at_triangle[item]->next], sizeof(QueryTriangle));
        for (ptrdiff_t item = 0; item < nodes; item++)
            visit_node(&tree, at_node[item], box_test);
        // Spare lanes repeat the first walker, which changes nothing.
        for (int spare = 0; spare < DOUBLE_LANES; spare++)
            at_triangle[triangles + spare] = at_triangle[0];
        for (ptrdiff_t item = 0; item < triangles; item += DOUBLE_LANES)
            visit_triangles(&tree, at_triangle + item, triangle_test);
        for (ptrdiff_t item = 0; item < triangles; item++)
            at_node[nodes + item] = at_triangle[item];
        ptrdiff_t active = nodes + triangles;
        nodes = triangles = 0;
        for (ptrdiff_t item = 0; item < active; item++) {
            Walker *walker = at_node[item];
            bool goes_on = advance(&tree, walker, tree.levels);
            at_node[nodes] = at_triangle[triangles] = walker;
            nodes += goes_on & (walker->next > 0), triangles += goes_on & (walker->next < 0);
        }
    }
    walk->node_count = 0;
}
