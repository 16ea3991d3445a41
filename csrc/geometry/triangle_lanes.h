// The one point-triangle routine. It works in the triangle's plane, in the orthogonal basis of
// the edge ab and the height over it. That loses no accuracy on needles, as Cramer's rule does,
// and forms only squares of lengths, so any scale from 1e-100 to 1e100 works.
#pragma once

#include <float.h>

#include "core/lanes.h"

// The closest point is u a + v b + w c. The weights lie in [0, 1], and are exactly 0 for the
// corners that play no part when that point is on an edge or at a corner.
typedef struct {
    Doubles u, v, w;
    Doubles3 gap; // From the closest point to p.
} TriangleClosest;

// A triangle may have shrunk to a segment or a point.
INLINE TriangleClosest triangle_closest(Doubles3 p, Doubles3 a, Doubles3 b, Doubles3 c) {
    const Doubles zero = d_all(0), one = d_all(1), tiny = d_all(DBL_MIN);
    Doubles3 ab = d_sub3(b, a), ac = d_sub3(c, a), ap = d_sub3(p, a);
    Doubles base = d_max(d_dot3(ab, ab), tiny);
    Doubles c_along = d_dot3(ac, ab) / base, p_along = d_dot3(ap, ab) / base;
    Doubles3 height = d_sub3(ac, d_scale3(ab, c_along));
    Doubles c_up = d_dot3(height, height);
    Doubles p_up = d_dot3(d_sub3(ap, d_scale3(ab, p_along)), height);
    Doubles c_from_b = c_along - one, p_from_b = p_along - one;

    Longs past_ab = (Longs)(p_up <= zero);
    Longs past_ac = (Longs)(p_along * c_up <= c_along * p_up);
    Longs past_bc = (Longs)(c_from_b * p_up <= p_from_b * c_up);
    Longs before_a = (Longs)(p_along <= zero), after_b = (Longs)(p_along >= one);
    Longs after_c = (Longs)((p_along - c_along) * (c_along * base) >= c_up - p_up);
    // Past two edges, the point belongs to the one that it lies beside, or to their corner.
    Longs on_ab = past_ab & ~((past_ac & before_a) | (past_bc & after_b));
    Longs on_ac = past_ac & ~(on_ab | (past_bc & (after_c | (past_ab & after_b))));
    Longs on_bc = past_bc & ~(on_ab | on_ac);

    // The weight of c is the place along ac, along bc or up the height: one division serves all.
    Doubles c_run = d_where(on_ac, c_along) + d_where(on_bc, c_from_b);
    Doubles p_run = d_select(on_ac, p_along, p_from_b), pull = c_run * base;
    Doubles share = (p_run * pull + p_up) / d_max(c_run * pull + c_up, tiny);
    Doubles w = d_where(~on_ab, d_clamp(share, 0, 1)), rest = one - w;
    Doubles v = d_min(d_max(p_along - w * c_along, zero), rest);
    v = d_select(on_bc, rest, d_where(~on_ac, v));
    return (TriangleClosest){rest - v, v, w, d_sub3(ap, d_add_scaled3(d_scale3(ab, v), ac, w))};
}

// The closest point itself: exactly a corner at a corner, and exactly in a level triangle's plane.
INLINE Doubles3 triangle_point(TriangleClosest closest, Doubles3 a, Doubles3 b, Doubles3 c) {
    Doubles3 step = d_add_scaled3(d_scale3(d_sub3(b, a), closest.v), d_sub3(c, a), closest.w);
    Doubles3 point = d_select3((Longs)(closest.v == d_all(1)), b, d_add3(a, step));
    return d_select3((Longs)(closest.w == d_all(1)), c, point);
}
