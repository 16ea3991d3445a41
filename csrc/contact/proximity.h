// The nearest points of a vertex and a face, or of two edges.
#pragma once

#include "contact/sheets.h"
#include "core/lanes_gather.h"
#include "geometry/triangle_lanes.h"

typedef enum { VERTEX_FACE, EDGE_EDGE, PAIR_KINDS } PairKind;

// A vertex and then a face's corners, or the ends of two edges. Colliders' vertices are negative.
typedef struct {
    int32_t vertex[4];
} Pair;

// How many of a pair's vertices are on its first side.
INLINE int first_side(PairKind kind) { return kind == VERTEX_FACE ? 1 : 2; }

typedef struct {
    Doubles weight[4]; // the points, so weighted, add up to the gap
    Doubles3 gap;      // from the second side to the first
    Longs inside;      // neither point is on a rim
} Nearest;

INLINE Nearest nearest_points(PairKind kind, const Doubles3 points[4]) {
    const Doubles zero = d_all(0), one = d_all(1);
    if (kind == VERTEX_FACE) {
        TriangleClosest on = triangle_closest(points[0], points[1], points[2], points[3]);
        return (Nearest){
            {one, -on.u, -on.v, -on.w}, on.gap, (Longs)(d_min(on.u, d_min(on.v, on.w)) > zero)};
    }
    Doubles3 first = d_sub3(points[1], points[0]), second = d_sub3(points[3], points[2]);
    Doubles3 between = d_sub3(points[0], points[2]);
    Doubles per_first = one / d_max(d_dot3(first, first), d_all(1e-200));
    Doubles per_second = one / d_max(d_dot3(second, second), d_all(1e-200));
    Doubles both = d_dot3(first, second);
    // Taking the second edge's direction out first keeps nearly parallel edges accurate.
    Doubles3 askew = d_sub3(first, d_scale3(second, both * per_second));
    Doubles along_second = d_dot3(between, second) * per_second;
    Doubles3 off = d_sub3(between, d_scale3(second, along_second));
    Doubles s = d_clamp(-d_dot3(off, askew) / d_max(d_dot3(askew, askew), d_all(1e-200)), 0, 1);
    Doubles free_t = along_second + s * both * per_second, t = d_clamp(free_t, 0, 1);
    s = d_select((Longs)(t == free_t) & (Longs)(t > zero), s,
                 d_clamp((t * both - d_dot3(between, first)) * per_first, 0, 1));
    return (Nearest){{one - s, s, t - one, -t},
                     d_sub3(d_add_scaled3(between, first, s), d_scale3(second, t)),
                     (Longs)(d_min(d_min(s, one - s), d_min(t, one - t)) > zero)};
}

// Not of unit length, and zero where the face or the pair of edges spans no plane.
INLINE Doubles3 pair_normal(PairKind kind, const Doubles3 points[4]) {
    return d_cross3(
        d_sub3(points[kind == VERTEX_FACE ? 2 : 1], points[kind == VERTEX_FACE ? 1 : 0]),
        d_sub3(points[3], points[kind == VERTEX_FACE ? 1 : 2]));
}

// The width of the empty slab, square to the unit `direction`, between the two sides once each
// point is grown by its pad. If the points move in straight lines and it is positive at both
// ends, then it is all the way: the two sides never meet.
INLINE Doubles separation(PairKind kind, const Doubles3 points[4], const Doubles pads[4],
                          Doubles3 direction) {
    Doubles least = -pads[0], most = d_all(-INFINITY);
#pragma GCC unroll 3
    for (int k = 1; k < 4; k++) {
        Doubles height = d_dot3(d_sub3(points[k], points[0]), direction);
        if (k < first_side(kind))
            least = d_min(least, height - pads[k]);
        else
            most = d_max(most, height + pads[k]);
    }
    return least - most;
}

INLINE Doubles3 d_unit(Doubles3 a) { return d_scale3(a, 1.0 / d_sqrt(d_dot3(a, a) + 1e-300)); }

// `pairs` must hold a whole vector of pairs.
INLINE void gather_pair(const Vec *positions, const Pair *pairs, Doubles3 points[4],
                        Doubles pads[4]) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        Doubles4 point = d_gather4(positions, &pairs->vertex[k], 4);
        points[k] = point.xyz, pads[k] = point.w;
    }
}

// The vector of pairs from `first` on, with the last repeated as far as is needed.
INLINE const Pair *whole_vector(const Pair *pairs, size_t first, size_t count,
                                Pair spare[DOUBLE_LANES]) {
    if (first + DOUBLE_LANES <= count)
        return pairs + first;
    for (size_t lane = 0; lane < DOUBLE_LANES; lane++)
        spare[lane] = pairs[first + lane < count ? first + lane : count - 1];
    return spare;
}

INLINE uint32_t live_lanes(size_t first, size_t count) {
    return (1U << (count - first < DOUBLE_LANES ? count - first : DOUBLE_LANES)) - 1;
}

// Copies the pairs that may come within their pads, the `w` of `to`, on the way from `from`.
// Returns how many. `kept` may be `pairs`. With `sheets`, pairs that are thinner than their
// cloth, as `own_thickness` has it, are padded that much less.
INLINE size_t keep_close_pairs(PairKind kind, const Vec *from, const Vec *to, const Pair *pairs,
                               size_t count, Pair *kept, const Sheets *sheets) {
    size_t total = 0;
    for (size_t first = 0; first < count; first += DOUBLE_LANES) {
        Pair spare[DOUBLE_LANES];
        const Pair *own = whole_vector(pairs, first, count, spare);
        Doubles3 start[4], end[4];
        Doubles pads[4];
        gather_pair(from, own, start, pads);
        Nearest nearest = nearest_points(kind, start);
        Doubles3 direction = d_unit(nearest.gap);
        gather_pair(to, own, end, pads);
        Doubles room =
            d_min(separation(kind, start, pads, direction), separation(kind, end, pads, direction));
        for (int lane = 0; sheets && lane < DOUBLE_LANES; lane++) {
            const int32_t *v = own[lane].vertex;
            const Doubles *w = nearest.weight;
            if (min_int(v[0], v[3]) >= 0 && sheets->cloth.at[v[0]] == sheets->cloth.at[v[3]])
                room[lane] += 1.1 * (sheets->layers.at[sheets->cloth.at[v[0]]].thickness -
                                     own_thickness(sheets, v,
                                                   (const double[]){w[0][lane], w[1][lane],
                                                                    w[2][lane], w[3][lane]}));
        }
        uint32_t close = ~d_bits((Longs)(room > 0.0)) & live_lanes(first, count);
        for (size_t lane = 0; lane < DOUBLE_LANES && first + lane < count; lane++) {
            kept[total] = own[lane];
            total += close >> lane & 1;
        }
    }
    return total;
}

INLINE Vec lane_vec(Doubles3 a, uint32_t lane) { return vec(a.x[lane], a.y[lane], a.z[lane]); }
