#include "contact/response.h"

#include "contact/touches.h"
#include "core/pool.h"
#include "core/quantile.h"

// Overlap is worked off no faster than this, in m/s, or the cloth would jump.
#define RECOVERY_SPEED 0.15
// Crossed cloth is drawn back with no more than about this acceleration, in m/s^2.
#define UNTANGLING 200.0

// Colliders come last, and of those the vertices, since what is relaxed last holds exactly.
enum { GROUPS = 3 };

static int touch_group(const Touch *touch) {
    return touch->obstacle < 0 ? 0 : touch->arity > 1 ? 1 : 2;
}

Status response_arrange(Contact *contact) {
    ContactWork *work = &contact->work;
    Colouring *colouring = &work->colouring;
    int32_t count = (int32_t)work->touches.count, blocks = 0;
    work->stage_end.count = work->blocks.count = 0;
    if (count == 0)
        return STATUS_OK;
    TRY(colouring_assign(colouring, work->touches.at->vertex, sizeof(Touch) / sizeof(int32_t), 4,
                         count, cloth_vertices(contact)));
    int32_t colours = colour_count(colouring);
    for (int32_t index = 0; index < count; index++)
        colouring->colour.at[index] += colours * touch_group(&work->touches.at[index]);
    TRY(colouring_sort(colouring, GROUPS * colours));
    TRY(ARRAY_RESERVE(work->blocks, blocks_for(count) + GROUPS * colours));
    for (int32_t stage = 0; stage < GROUPS * colours; stage++) {
        int32_t end = colouring->first.at[stage + 1];
        for (int32_t first = colouring->first.at[stage]; first < end; first += BLOCK) {
            TouchBlock *block = &work->blocks.at[blocks++];
            block->first = first, block->count = min_int(BLOCK, end - first);
        }
        if (colouring->first.at[stage] < end)
            TRY(ARRAY_PUSH(work->stage_end, blocks));
    }
    work->blocks.count = (size_t)blocks;
    return STATUS_OK;
}

static const Touch *lane_touch(const Contact *contact, const TouchBlock *block, int lane) {
    return &contact->work.touches.at[contact->work.colouring.order.at[block->first + lane]];
}

static void store_vector(float rows[3][BLOCK], int lane, VecF a) {
    rows[0][lane] = a.x, rows[1][lane] = a.y, rows[2][lane] = a.z;
}

static Vec load_vector(const float rows[3][BLOCK], int lane) {
    return vec(rows[0][lane], rows[1][lane], rows[2][lane]);
}

static void pack_touch(const Contact *contact, const Touch *touch, TouchBlock *block, int lane,
                       float squared) {
    const ContactStep *step = &contact->step;
    float mobility = 0, mass = 0, squares = 0;
    for (int k = 0; k < 4; k++) {
        int32_t vertex = touch->vertex[k < touch->arity ? k : 0];
        float square = touch->weight[k] * touch->weight[k];
        block->vertex[k][lane] = vertex, block->weight[k][lane] = touch->weight[k];
        mobility += square * step->inverse_mass[vertex];
        mass += square * step->mass[vertex], squares += square;
    }
    // A touch next to a pin must not throw the free vertex about by leverage.
    mobility = max_float(mobility, 0.125F * squares * squares / mass);
    float reach = (float)(RECOVERY_SPEED * step->length),
          stiffness = touch->modulus * touch->area + 1e-20F;
    if (touch->untangles)
        stiffness = (float)UNTANGLING / (mobility * reach);
    float gap = touch->gap + touch->squeeze;
    // Under a steady load it overlaps by its compliance, and by what one relaxation leaves.
    float steady =
        touch->force * (1 / stiffness + (touch->obstacle < 0 ? 1 * mobility * squared : 0));
    float excess = max_float(-gap - steady, 0);
    float recovered = min_float(touch->untangles ? excess : 0.5F * excess, reach);
    block->gap[lane] = gap + excess - recovered, block->forgiven[lane] = recovered;
    block->gain[lane] = stiffness * squared / (stiffness * squared * mobility + 1);
    block->mobility[lane] = mobility;
    block->friction[lane] = touch->untangles ? 0 : touch->friction;
    block->preload[lane] = stiffness * touch->squeeze * squared;
    store_vector(block->normal, lane, touch->normal);
    store_vector(block->motion, lane, touch->motion);
    store_vector(block->anchor, lane, (VecF){-touch->slip.x, -touch->slip.y, -touch->slip.z, 0});
    block->arity = max_int(block->arity, touch->arity);
}

typedef struct {
    Contact *contact;
    float squared;
} Packing;

static void pack_blocks(void *context, int64_t begin, int64_t end) {
    const Packing *job = context;
    for (int64_t index = begin; index < end; index++) {
        TouchBlock *block = &job->contact->work.blocks.at[index];
        memset(block, 0, offsetof(TouchBlock, first));
        for (int lane = 0; lane < block->count; lane++)
            pack_touch(job->contact, lane_touch(job->contact, block, lane), block, lane,
                       job->squared);
        block->with_collider = lane_touch(job->contact, block, 0)->obstacle >= 0;
        for (int lane = block->count; lane < BLOCK; lane++) {
            block->mobility[lane] = 1;
            for (int k = 0; k < 4; k++)
                block->vertex[k][lane] = block->vertex[k][0];
        }
    }
}

void response_begin(Contact *contact, double substep) {
    Packing job = {contact, (float)(substep * substep)};
    pool_run(contact->step.threads, pack_blocks, &job, (int64_t)contact->work.blocks.count, 32);
}

void response_note_pushes(const Contact *contact, const int32_t *piece, bool *held) {
    for (size_t index = 0; index < contact->work.blocks.count; index++) {
        const TouchBlock *block = &contact->work.blocks.at[index];
        for (int lane = 0; lane < block->count; lane++)
            for (int k = 0; k < block->arity && block->pressed[lane] + block->preload[lane] > 0;
                 k++)
                held[piece[block->vertex[k][lane]]] = true;
    }
}

static void add_impulse(Contact *contact, const Touch *touch, Vec impulse) {
    strike_obstacle(contact, contact->state.force.at, touch->obstacle, touch_point(contact, touch),
                    vec_scale(impulse, touch->weight[0] > 0 ? -1 : 1));
}

Status response_commit(Contact *contact, double substep) {
    ContactState *state = &contact->state;
    double length = contact->step.length;
    state->grips.count = 0;
    int32_t layered = 0;
    TRY(ARRAY_RESIZE(contact->work.shares, contact->work.touches.count));
    TRY(ARRAY_RESERVE(state->grips, contact->work.touches.count));
    for (size_t index = 0; index < contact->work.blocks.count; index++) {
        const TouchBlock *block = &contact->work.blocks.at[index];
        for (int lane = 0; lane < block->count; lane++) {
            if (block->pressed[lane] + block->preload[lane] == 0)
                continue;
            const Touch *touch = lane_touch(contact, block, lane);
            Vec slid =
                vec_sub(vec_scale(vec_widen(touch->motion), -1), load_vector(block->anchor, lane));
            for (int k = 0; k < touch->arity; k++)
                slid = vec_add_scaled(
                    slid, vec_sub(contact->to[touch->vertex[k]], contact->from[touch->vertex[k]]),
                    touch->weight[k]);
            VecF slip = vec_narrow(slid);
            slip.w = touch->untangles ? 0 : block->pressed[lane] / (float)(substep * length);
            state->grips.at[state->grips.count++] = (Grip){touch->pair, slip};
            if (!block->with_collider)
                contact->work.shares.at[layered++] =
                    slip.w * block->mobility[lane] / touch->thickness;
            else
                add_impulse(
                    contact, touch,
                    vec_add_scaled(vec_scale(load_vector(block->impulse, lane), 1 / substep),
                                   vec_widen(touch->normal),
                                   block->preload[lane] * length / (substep * substep)));
        }
    }
    contact->crowding = layered ? rough_quantile(contact->work.shares.at, layered, 0.9) : 0;
    for (size_t index = 0; index < state->force.count; index++)
        state->force.at[index] = vec_add(state->force.at[index], contact->work.blows.at[index]);
    state->age += length;
    return STATUS_OK;
}
