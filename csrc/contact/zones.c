#include "contact/zones.h"

#include "core/disjoint.h"

Status zones_begin(Contact *contact) {
    ContactWork *work = &contact->work;
    TRY(ARRAY_RESIZE(work->parents, cloth_vertices(contact)));
    TRY(ARRAY_RESIZE(work->zones, cloth_vertices(contact)));
    disjoint_reset(work->parents.at, cloth_vertices(contact));
    for (int32_t vertex = 0; vertex < cloth_vertices(contact); vertex++)
        work->zones.at[vertex] = (Zone){vec_sub(contact->to[vertex], contact->from[vertex]),
                                        contact->step.mass[vertex], ZONE_ADRIFT, .struck = -1};
    return STATUS_OK;
}

static void merge(Zone *into, const Zone *other) {
    double mass = into->mass + other->mass;
    if (into->driver == ZONE_ADRIFT) {
        into->shift = vec_lerp(into->shift, other->shift,
                               other->driver == ZONE_ADRIFT ? other->mass / mass : 1);
        into->driver = other->driver, into->struck = other->struck;
    }
    into->mass = mass, into->changed = true;
}

// What the part of a pair that cannot yield does: pins and colliders.
static Zone drive_of(const Contact *contact, const Pair *pair, const Impact *impact) {
    const Obstacle *obstacle = pair_obstacle(contact, pair);
    int32_t struck = pair_obstacle_index(contact, pair);
    if (obstacle && !obstacle_deforms(obstacle))
        return (Zone){.driver = struck, .struck = struck};
    Vec sum = {0};
    double total = 0;
    for (int k = 0; k < 4; k++) {
        int32_t vertex = pair->vertex[k];
        double weight = is_free(contact, vertex) ? 0 : fabs(impact->weights[k]) + 1e-9;
        sum = vec_add_scaled(sum, vec_sub(contact->to[vertex], contact->from[vertex]), weight);
        total += weight;
    }
    return total > 0 ? (Zone){vec_scale(sum, 1 / total), .driver = ZONE_SHIFTED, .struck = struck}
                     : (Zone){.driver = ZONE_ADRIFT};
}

bool zones_join(Contact *contact, const Pair *pair, const Impact *impact) {
    int32_t *parents = contact->work.parents.at, root = -1;
    Zone *zones = contact->work.zones.at;
    for (int k = 0; k < 4; k++) {
        if (!is_free(contact, pair->vertex[k]))
            continue;
        int32_t other = disjoint_root(parents, pair->vertex[k]);
        if (root >= 0 && other != root) {
            merge(&zones[min_int(root, other)], &zones[max_int(root, other)]);
            disjoint_join(parents, root, other);
        }
        root = root < 0 ? other : min_int(root, other);
    }
    Zone drive = drive_of(contact, pair, impact);
    if (zones[root].driver == ZONE_ADRIFT && drive.driver != ZONE_ADRIFT)
        merge(&zones[root], &drive);
    return zones[root].changed;
}

void zones_move(Contact *contact) {
    Zone *zones = contact->work.zones.at;
    // A root comes before the rest of its zone, so going backwards it is the last to be needed.
    for (int32_t vertex = cloth_vertices(contact) - 1; vertex >= 0; vertex--) {
        const Zone *zone = &zones[disjoint_root(contact->work.parents.at, vertex)];
        if (!zone->changed)
            continue;
        Vec shift = zone->driver < 0 ? zone->shift
                                     : obstacle_carry(&contact->obstacles.at[zone->driver],
                                                      contact->from[vertex]);
        guard_move(contact, vertex, vec_add(contact->from[vertex], shift), zone->struck);
        zones[vertex].changed = false;
    }
}
