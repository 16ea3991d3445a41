#include "contact/response.h"

#include "core/pool.h"

typedef struct {
    TouchBlock *blocks;
    VecF *shift;
    Vec fall;
    float progress;
} Stage;

INLINE void relax_touches(const Stage *stage, TouchBlock *block, int lane, int arity,
                          bool with_collider) {
    Floats4 corners[4];
    Floats3 moved = {0};
    Floats total = {0};
#pragma GCC unroll 4
    for (int k = 0; k < arity; k++) {
        Floats weight = f_load(block->weight[k] + lane);
        corners[k] = f_gather4(stage->shift, block->vertex[k] + lane);
        moved = k ? f_add_scaled3(moved, corners[k].xyz, weight) : f_scale3(corners[k].xyz, weight);
        total += weight;
    }
    if (with_collider)
        moved = f_add_scaled3(f_add_scaled3(moved, f_all3(stage->fall), total),
                              f_load3(block->motion, lane), f_all(-stage->progress));
    Floats3 normal = f_load3(block->normal, lane);
    Floats gap = f_load(block->gap + lane) +
                 f_load(block->forgiven + lane) * (1 - stage->progress) + f_dot3(normal, moved);
    Floats push = f_max(-gap, f_all(0)) * f_load(block->gain + lane);
    Floats3 slip = f_sub3(moved, f_load3(block->anchor, lane));
    slip = f_sub3(slip, f_scale3(normal, f_dot3(normal, slip)));
    Floats mobility = f_load(block->mobility + lane);
    Floats limit = f_load(block->friction + lane) * (push + f_load(block->preload + lane));
    // The friction for each metre of slip: enough to undo it all, or the most that can be had.
    Floats grip = limit / f_max(f_sqrt(f_dot3(slip, slip)), limit * mobility + 1e-25F);
    Floats3 held = f_scale3(slip, grip * mobility);
    Floats3 impulse = f_sub3(f_scale3(normal, push), f_scale3(slip, grip));
    f_store3(block->anchor, lane, f_sub3(moved, held));
    f_store(block->pressed + lane, f_load(block->pressed + lane) + push);
    if (with_collider)
        f_store3(block->impulse, lane, f_add3(f_load3(block->impulse, lane), impulse));
    // Slots that a touch does not use repeat its first vertex, which so must be stored last.
#pragma GCC unroll 4
    for (int k = arity - 1; k >= 0; k--) {
        corners[k].xyz =
            f_add_scaled3(corners[k].xyz, impulse, f_load(block->weight[k] + lane) * corners[k].w);
        f_scatter4(stage->shift, block->vertex[k] + lane, corners[k]);
    }
}

static void relax_blocks(void *context, int64_t begin, int64_t end) {
    const Stage *stage = context;
    for (TouchBlock *block = stage->blocks + begin; block < stage->blocks + end; block++)
        for (int lane = 0; lane < block->count; lane += LANES) {
            if (!block->with_collider)
                relax_touches(stage, block, lane, 4, false);
            else if (block->arity > 1)
                relax_touches(stage, block, lane, 3, true);
            else
                relax_touches(stage, block, lane, 1, true);
        }
}

void KERNEL(response_relax)(Contact *contact, VecF *shift, Vec fall, float progress) {
    const ContactWork *work = &contact->work;
    int32_t first = 0;
    for (size_t index = 0; index < work->stage_end.count; index++) {
        Stage stage = {work->blocks.at + first, shift, fall, progress};
        pool_run(contact->step.threads, relax_blocks, &stage, work->stage_end.at[index] - first,
                 48);
        first = work->stage_end.at[index];
    }
}
