// Ray casts. The triangle test is watertight (Woop, Benthin and Wald 2013): every corner is
// projected along the ray the same way for all its faces, so no ray slips between them.
#include "geometry/query_walk_lanes.h"

// Places in a walker's `exact`: the origin, then three rows that take an offset from it to the two
// axes across the ray and the distance along it.
enum { ORIGIN = 0, ACROSS_X = 3, ACROSS_Y = 6, ALONG = 9 };

// In the unit frame, the mesh is within this of the centre.
#define RADIUS 1.75

INLINE void clip_to_slab(Floats offset, Floats slope, Floats half, Floats *entry, Floats *exit) {
    Floats pace = 1.0F / f_max(f_abs(slope), f_all(1e-12F));
    Floats middle = (Floats)((Ints)offset ^ ((Ints)slope & INT32_MIN));
    *entry = f_max((middle - half) * pace, *entry);
    *exit = f_min((middle + half) * pace, *exit);
}

INLINE Floats entry_to_boxes(const QueryNode *node, int first, const Walker *walker) {
    Floats3 offset =
        f_sub3(columns_at(node->centre, first), along_axes(node, first, spread_out(walker->point)));
    Floats3 slope = along_axes(node, first, spread_out(walker->direction));
    Floats3 half = columns_at(node->half, first);
    Floats entry = f_all(0), exit = f_all(INFINITY);
    clip_to_slab(offset.x, slope.x, half.x, &entry, &exit);
    clip_to_slab(offset.y, slope.y, half.y, &entry, &exit);
    clip_to_slab(offset.z, slope.z, half.z, &entry, &exit);
    return f_select(entry <= exit, entry, f_all(INFINITY));
}

INLINE Doubles least_of(Doubles3 values) { return d_min(d_min(values.x, values.y), values.z); }
INLINE Doubles most_of(Doubles3 values) { return d_max(d_max(values.x, values.y), values.z); }

INLINE Doubles3 corners_along(WideTriangle triangle, Doubles3 axis) {
    return (Doubles3){d_dot3(triangle.a, axis), d_dot3(triangle.b, axis), d_dot3(triangle.c, axis)};
}

INLINE Doubles distance_to_triangles(const Query *query, WideTriangle triangle,
                                     const double *const rays[DOUBLE_LANES], Doubles *bound) {
    Doubles3 origin = d_gather3(rays, ORIGIN), along = d_gather3(rays, ALONG);
    triangle = (WideTriangle){d_sub3(triangle.a, origin), d_sub3(triangle.b, origin),
                              d_sub3(triangle.c, origin)};
    Doubles3 x = corners_along(triangle, d_gather3(rays, ACROSS_X));
    Doubles3 y = corners_along(triangle, d_gather3(rays, ACROSS_Y));
    Doubles3 areas = d_cross3(x, y);
    Doubles total = areas.x + areas.y + areas.z;
    Doubles3 depths = corners_along(triangle, along);
    Doubles distance = d_dot3(d_scale3(areas, 1.0 / total), depths);
    // A ray that starts on the face hits it, whichever way this rounded.
    distance = d_where(~(Longs)(d_abs(distance) <= 1e-15 * most_of(depths)), distance);
    Longs hit = (Longs)(least_of(areas) >= 0.0) | (Longs)(most_of(areas) <= 0.0);
    // Seen edge on, the areas are all rounding, and say nothing of whether the ray comes near.
    hit &= (Longs)(d_max(least_of(x), least_of(y)) <= 0.0) &
           (Longs)(d_min(most_of(x), most_of(y)) >= 0.0);
    distance = d_select(hit & (Longs)(distance >= 0.0), distance, d_all(INFINITY));
    Doubles scale = d_all(query->frame.scale);
    Doubles skipped = d_dot3(d_sub3(d_all3(query->frame.centre), origin), along) * scale - RADIUS;
    *bound = d_max(distance * scale * (1 + 1e-12) - d_max(skipped, d_all(0)), d_all(0)) + 1e-5;
    return distance;
}

// Returns false if the ray is not finite or has no direction.
INLINE bool start_ray(const Query *query, Vec origin, Vec direction, Walk *walk, Walker *walker) {
    double size = max_double(max_double(fabs(direction.x), fabs(direction.y)), fabs(direction.z));
    direction = vec(direction.x / size, direction.y / size, direction.z / size);
    // Shearing along the longest axis keeps a ray exact when its slopes are simple numbers.
    const double parts[3] = {direction.x, direction.y, direction.z};
    int x_is_longest = fabs(parts[0]) == 1, longest = !x_is_longest * (1 + (fabs(parts[1]) != 1));
    int first = longest == 0, second = 2 - (longest == 2);
    memset(walker->exact, 0, sizeof walker->exact);
    walker->exact[ACROSS_X + first] = walker->exact[ACROSS_Y + second] = parts[longest];
    walker->exact[ACROSS_X + longest] = -parts[first];
    walker->exact[ACROSS_Y + longest] = -parts[second];
    Vec along = vec_scale(direction, 1 / vec_length(direction));
    vec_store(walker->exact + ORIGIN, origin), vec_store(walker->exact + ALONG, along);
    // The boxes meet the ray from just before the mesh, where float32 is precise enough.
    Vec start = in_unit_frame(&query->frame, origin);
    start = vec_add_scaled(start, along, max_double(-vec_dot(start, along) - RADIUS, 0));
    walker->point = vec_narrow(start), walker->direction = vec_narrow(along);
    walker_start(walk, walker,
                 (query->levels > 0) & (vec_square(start) < 2 * RADIUS * RADIUS) &
                     (vec_square(along) > 0));
    return isfinite(origin.x * 0 + origin.y * 0 + origin.z * 0 + vec_square(along));
}

void KERNEL(query_rays)(void *context, int64_t begin, int64_t end) {
    const QueryJob *job = context;
    Walk walk;
    walk.node_count = 0;
    bool valid[WALKERS];
    for (int64_t row = begin; row < end; row += WALKERS) {
        int count = end - row < WALKERS ? (int)(end - row) : WALKERS;
        for (int item = 0; item < count; item++)
            valid[item] =
                start_ray(job->query, vec_load(job->points + 3 * (row + item)),
                          vec_load(job->directions + 3 * (row + item)), &walk, &walk.walkers[item]);
        walk_tree(job->query, &walk, entry_to_boxes, distance_to_triangles);
        for (int item = 0; item < count; item++) {
            job->distances[row + item] = valid[item] ? walk.walkers[item].best : NAN;
            job->faces[row + item] = (int32_t)walk.walkers[item].best_face;
        }
    }
}
