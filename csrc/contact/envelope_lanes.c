#include "contact/envelope.h"

#include "contact/search.h"
#include "core/pool.h"

// A vertex's radius, in face heights.
#define LEAST_RADIUS 0.04
#define MOST_RADIUS 0.16
#define FAR_ASTRAY 1.5F
// Times gravity, how far a vertex at rest is expected to stray all the same.
#define UNFORESEEN_FALL 6e-6
// A cone is this much wider than its patch needs, as a cosine and a sine, and at least 25 degrees.
#define ROOM_COSINE 0.978F
#define ROOM_SINE 0.208F
#define NARROWEST_CONE 0.906F

INLINE double wide_square(const WideQuad *a) {
    return (*a)[0] * (*a)[0] + (*a)[1] * (*a)[1] + (*a)[2] * (*a)[2];
}

void KERNEL(envelope_expect)(Contact *contact, const Vec *expected) {
    double squared = contact->step.length * contact->step.length;
    for (int32_t vertex = 0; vertex < cloth_vertices(contact); vertex++) {
        const Layer *layer = vertex_layer(contact, vertex);
        double stray =
            contact->state.drift.at[vertex].w * squared + contact->step.gravity * UNFORESEEN_FALL;
        contact->to[vertex] = expected[vertex];
        contact->to[vertex].w =
            0.55 * layer->thickness + min_double(stray, MOST_RADIUS * layer->spacing);
    }
}

int32_t KERNEL(envelope_observe)(Contact *contact, const Vec *next, double share) {
    int32_t astray = 0;
    float to_acceleration = (float)(2 / (contact->step.length * contact->step.length));
    for (int32_t vertex = 0; vertex < cloth_vertices(contact); vertex++) {
        WideQuad surprise = WIDE_QUAD(next[vertex]) - WIDE_QUAD(contact->to[vertex]);
        float *recent = &contact->state.drift.at[vertex].w;
        float strayed = sqrtf((float)wide_square(&surprise));
        *recent = max_float(strayed * to_acceleration, 0.7F * *recent);
        astray += strayed > FAR_ASTRAY * vertex_layer(contact, vertex)->spacing;
        contact->to[vertex] = next[vertex];
        contact->to[vertex].w = share * vertex_layer(contact, vertex)->thickness;
    }
    return astray;
}

// While the corners go in straight lines, a face's normal stays among these three.
INLINE void bounding_normals(const Patch *patch, int lane, const Vec *from, const Vec *to,
                             Floats3 normals[3]) {
    const int32_t *apex = patch->corner[0] + lane;
    Floats3 sides[2][2];
    for (int k = 0; k < 2; k++) {
        sides[0][k] = f_gather_span(from, apex, patch->corner[k + 1] + lane);
        sides[1][k] = f_gather_span(to, apex, patch->corner[k + 1] + lane);
    }
    normals[0] = f_cross3(sides[0][0], sides[0][1]);
    normals[1] = f_cross3(sides[1][0], sides[1][1]);
    normals[2] = f_add3(f_cross3(sides[0][0], sides[1][1]), f_cross3(sides[1][0], sides[0][1]));
}

// The cosine of the widest angle between the axis and a normal, with its sign, squared.
INLINE float least_cosine(const Patch *patch, const Vec *from, const Vec *to, VecF axis) {
    Floats least = f_all(1);
    for (int lane = 0; lane < BLOCK; lane += LANES) {
        Floats3 normals[3];
        bounding_normals(patch, lane, from, to, normals);
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            Floats along = f_dot3(normals[k], f_all3(vec_widen(axis)));
            least = f_min(least, along * f_abs(along) / (f_dot3(normals[k], normals[k]) + 1e-36F));
        }
    }
    float result = 1;
    for (int lane = 0; lane < LANES; lane++)
        result = min_float(result, least[lane]);
    return result;
}

static uint8_t patch_marks(const Contact *contact, const Patch *patch) {
    uint8_t marks = 0;
    for (int k = 0; k < 3; k++)
        EACH_BIT(lane, patch->distinct[k])
    marks |= contact->marks[patch->corner[k][lane]];
    return marks;
}

static void mark_patch(Contact *contact, int32_t index) {
    const Patch *patch = &contact->step.sheets->surface.patches.at[index];
    for (int k = 0; k < 3; k++)
        for (int lane = 0; lane < patch->count; lane++)
            contact->marks[patch->corner[k][lane]] |= STALE;
}

typedef struct {
    Contact *contact;
    uint8_t only;
} Check;

// Sets `active` for the patches that have left their cones.
static void check_cones(void *context, int64_t begin, int64_t end) {
    const Check *check = context;
    Contact *contact = check->contact;
    for (int64_t index = begin; index < end; index++) {
        const Patch *patch = &contact->step.sheets->surface.patches.at[index];
        VecF cone = contact->state.cone.at[index];
        contact->work.active.at[index] =
            cone.w > 0 && (!check->only || patch_marks(contact, patch) & check->only) &&
            least_cosine(patch, contact->from, contact->to, cone) < cone.w * cone.w;
    }
}

int32_t KERNEL(envelope_check)(Contact *contact, uint8_t only) {
    const ContactState *state = &contact->state;
    const Sheets *sheets = contact->step.sheets;
    int32_t broken = 0;
    for (int32_t vertex = 0; vertex < cloth_vertices(contact); vertex++) {
        if (only && !(contact->marks[vertex] & only))
            continue;
        WideQuad drift = WIDEN(QUAD(state->drift.at[vertex]));
        WideQuad promised = WIDE_QUAD(state->anchor.at[vertex]) + drift * state->age;
        WideQuad before = WIDE_QUAD(contact->from[vertex]) - promised;
        WideQuad after = WIDE_QUAD(contact->to[vertex]) - promised - drift * contact->step.length;
        double radius = state->anchor.at[vertex].w;
        double strayed = max_double(wide_square(&before), wide_square(&after));
        // Those that are about to break their word may as well be searched for with the rest.
        if (!(strayed < 0.85 * radius * radius))
            contact->marks[vertex] |= STALE;
        broken += !(strayed < radius * radius);
    }
    Check check = {contact, only};
    pool_run(contact->step.threads, check_cones, &check, cloth_patches(contact), 64);
    for (int32_t index = 0; index < cloth_patches(contact); index++) {
        if (!contact->work.active.at[index])
            continue;
        // Its cone also vouched for pairs of the patches around it.
        mark_patch(contact, index);
        Span beside = sheets->beside.at[index];
        for (int32_t next = beside.first; next < beside.first + beside.count; next++)
            mark_patch(contact, sheets->beside_patch.at[next]);
        contact->state.cone.at[index].w = 0;
        broken += BLOCK;
    }
    return broken;
}

static VecF find_cone(const Contact *contact, const Patch *patch) {
    if (!patch->simple || !contact->step.sheets->layers.at[patch->body].self_collision)
        return (VecF){0};
    Vec sum = {0};
    for (int lane = 0; lane < patch->count; lane += 5) {
        Vec at[3];
        patch_corners(patch, lane, contact->to, at);
        sum = vec_add(sum, vec_cross(vec_sub(at[1], at[0]), vec_sub(at[2], at[0])));
    }
    VecF cone = vec_narrow(vec_unit(sum));
    float square = least_cosine(patch, contact->from, contact->to, cone);
    if (!(square > 0))
        return (VecF){0};
    float cosine = sqrtf(square) * ROOM_COSINE - sqrtf(max_float(1 - square, 0)) * ROOM_SINE;
    cone.w = cosine > SMOOTH_COSINE ? min_float(cosine, NARROWEST_CONE) : 0;
    return cone;
}

// A cone that has vouched for pairs must stand until it breaks, or until all are searched again.
static void promise_cones(void *context, int64_t begin, int64_t end) {
    const Check *check = context;
    Contact *contact = check->contact;
    for (int64_t index = begin; index < end; index++) {
        const Patch *patch = &contact->step.sheets->surface.patches.at[index];
        bool active = !check->only || patch_marks(contact, patch) & STALE;
        contact->work.active.at[index] = active;
        if (!check->only || (active && contact->state.cone.at[index].w == 0))
            contact->state.cone.at[index] = find_cone(contact, patch);
    }
}

void KERNEL(envelope_promise)(Contact *contact) {
    ContactState *state = &contact->state;
    double left = state->window - state->age, rate = 1 / contact->step.length;
    double horizon = min_double(left, 4 * contact->step.length);
    uint8_t all = STALE;
    for (int32_t vertex = 0; vertex < cloth_vertices(contact); vertex++) {
        const Layer *layer = vertex_layer(contact, vertex);
        VecF *drift = &state->drift.at[vertex];
        Vec *anchor = &state->anchor.at[vertex];
        all &= contact->marks[vertex];
        if (contact->marks[vertex] & STALE) {
            float acceleration = drift->w;
            WideQuad from = WIDE_QUAD(contact->from[vertex]);
            QUAD(*drift) = NARROW((WIDE_QUAD(contact->to[vertex]) - from) * rate);
            WIDE_QUAD(*anchor) = from - WIDEN(QUAD(*drift)) * state->age;
            drift->w = acceleration;
            anchor->w = clamp_double(acceleration * horizon * horizon,
                                     LEAST_RADIUS * layer->spacing, MOST_RADIUS * layer->spacing);
        }
        WideQuad velocity = WIDEN(QUAD(*drift));
        WIDE_QUAD(contact->near[vertex]) = WIDE_QUAD(*anchor) + velocity * state->age;
        WIDE_QUAD(contact->far[vertex]) = WIDE_QUAD(*anchor) + velocity * state->window;
        contact->far[vertex].w = anchor->w + 0.55 * layer->thickness;
    }
    Check check = {contact, all ? 0 : STALE};
    pool_run(contact->step.threads, promise_cones, &check, cloth_patches(contact), 64);
}
