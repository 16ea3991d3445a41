#include "contact/creases.h"

// Sines. A normal that leans less does no harm, and one that leans more is not sliding on the face.
#define LEAST_LEAN 0.005
#define MOST_LEAN 0.9

// `outward` points from the edge towards what touches it.
static bool level_at_edge(const Surface *surface, const Vec *at, int32_t start, int32_t end,
                          Vec *outward) {
    Vec edge = vec_sub(at[end], at[start]), way = {0};
    double lean = LEAST_LEAN;
    EACH_FAN_SLOT(slot, surface, start) {
        int32_t next = *slot_vertex(surface, slot_turn(*slot, 1));
        int32_t last = *slot_vertex(surface, slot_turn(*slot, 2));
        if (next != end && last != end)
            continue;
        Vec side = vec_sub(at[next == end ? last : next], at[start]);
        Vec inward = vec_add_scaled(vec_scale(side, vec_square(edge)), edge, -vec_dot(side, edge));
        double along = vec_dot(inward, *outward);
        if (along > 0 && along * along > lean * lean * vec_square(inward))
            way = vec_unit(inward), lean = vec_dot(way, *outward);
    }
    if (vec_square(way) == 0 || lean > MOST_LEAN)
        return false;
    *outward = vec_unit(vec_add_scaled(*outward, way, -lean));
    return true;
}

bool creases_level(const Contact *contact, const Pair *pair, Vec *normal) {
    const Obstacle *obstacle = pair_obstacle(contact, pair);
    const Surface *surface = obstacle ? &obstacle->shape->surface : &contact->step.sheets->surface;
    int32_t base = obstacle ? obstacle->first_vertex : 0;
    bool turned = false;
    for (int k = 0; k < 4 && (!obstacle || obstacle->radius == 0); k += 2) {
        if (obstacle && pair->vertex[k] >= 0)
            continue;
        Vec outward = vec_scale(*normal, k ? 1 : -1);
        turned |= level_at_edge(surface, contact->from + base, pair->vertex[k] - base,
                                pair->vertex[k + 1] - base, &outward);
        *normal = vec_scale(outward, k ? 1 : -1);
    }
    return turned;
}
