#include "contact/response.h"

#include "core/pool.h"

typedef struct {
    TouchBlock *blocks;
    VecF *shift;
    Vec fall;
    float progress;
    int32_t substep;
} Stage;

// A block whose touches are all open is looked at only once in this many substeps.
enum { DOZE = 4, PER_BLOCK = BLOCK / LANES, STRIP = 4 };

typedef struct {
    Floats4 corner[4];
    Floats3 moved, impulse;
    Floats gap;
} Press;

INLINE void measure_press(Press *press, const Stage *stage, const TouchBlock *block, int lane,
                          int arity) {
    Floats total = {0};
#pragma GCC unroll 4
    for (int k = 0; k < arity; k++) {
        Floats weight = f_load(block->weight[k] + lane);
        Floats4 corner = press->corner[k] = f_gather4(stage->shift, block->vertex[k] + lane);
        press->moved =
            k ? f_add_scaled3(press->moved, corner.xyz, weight) : f_scale3(corner.xyz, weight);
        total += weight;
    }
    if (arity < 4)
        press->moved = f_add_scaled3(f_add_scaled3(press->moved, f_all3(stage->fall), total),
                                     f_load3(block->motion, lane), f_all(-stage->progress));
    press->gap = f_load(block->gap + lane) +
                 f_load(block->forgiven + lane) * (1 - stage->progress) +
                 f_dot3(f_load3(block->normal, lane), press->moved);
}

INLINE void solve_press(Press *press, TouchBlock *block, int lane, int arity) {
    Floats3 normal = f_load3(block->normal, lane),
            slip = f_sub3(press->moved, f_load3(block->anchor, lane));
    Floats push = f_max(-press->gap, f_all(0)) * f_load(block->gain + lane);
    slip = f_sub3(slip, f_scale3(normal, f_dot3(normal, slip)));
    Floats mobility = f_load(block->mobility + lane);
    Floats limit = f_load(block->friction + lane) * (push + f_load(block->preload + lane));
    // The friction for each metre of slip: enough to undo it all, or the most that can be had.
    Floats grip = limit / f_max(f_sqrt(f_dot3(slip, slip)), limit * mobility + 1e-25F);
    press->impulse = f_sub3(f_scale3(normal, push), f_scale3(slip, grip));
    f_store3(block->anchor, lane, f_sub3(press->moved, f_scale3(slip, grip * mobility)));
    f_store(block->pressed + lane, f_load(block->pressed + lane) + push);
    if (arity < 4)
        f_store3(block->impulse, lane, f_add3(f_load3(block->impulse, lane), press->impulse));
}

// Slots that a touch does not use repeat its first vertex, which so must be stored last.
INLINE void apply_press(const Press *press, VecF *shift, const TouchBlock *block, int lane,
                        int arity) {
#pragma GCC unroll 4
    for (int k = arity - 1; k >= 0; k--) {
        Floats4 corner = press->corner[k];
        corner.xyz =
            f_add_scaled3(corner.xyz, press->impulse, f_load(block->weight[k] + lane) * corner.w);
        f_scatter4(shift, block->vertex[k] + lane, corner);
    }
}

// Returns whether any touch is closed. If none is, nor will be soon at the rate that they close,
// the block dozes.
INLINE bool look_at(const Stage *stage, TouchBlock *block, Press *presses, int arity) {
    uint32_t closed = 0, closing = 0;
    float ahead = (float)(DOZE + 1) / (float)(stage->substep - block->looked);
    for (int lane = 0; lane < block->count; lane += LANES) {
        Press *press = &presses[lane / LANES];
        measure_press(press, stage, block, lane, arity);
        if (!block->open)
            continue;
        closed |= f_bits(press->gap < 0.0F);
        closing |= f_bits(press->gap < ahead * (f_load(block->last_gap + lane) - press->gap));
        f_store(block->last_gap + lane, press->gap);
    }
    if (!block->open || closed) {
        block->open = false;
        return true;
    }
    for (int lane = 0; lane < block->count; lane += LANES)
        f_store3(block->anchor, lane, presses[lane / LANES].moved);
    block->looked = stage->substep, block->wakes = stage->substep + (closing ? 1 : DOZE);
    return false;
}

// Several blocks go through each phase together, so that the processor can overlap their chains.
INLINE void relax_range(const Stage *stage, int64_t begin, int64_t end, int arity) {
    while (begin < end) {
        Press presses[STRIP][PER_BLOCK];
        TouchBlock *blocks[STRIP];
        int count = 0;
        for (; count < STRIP && begin < end; begin++) {
            blocks[count] = &stage->blocks[begin];
            count += blocks[count]->wakes <= stage->substep &&
                     look_at(stage, blocks[count], presses[count], arity);
        }
        for (int index = 0; index < count; index++)
            for (int lane = 0; lane < blocks[index]->count; lane += LANES)
                solve_press(&presses[index][lane / LANES], blocks[index], lane, arity);
        // Idle lanes repeat the vertices of their block's first, so the stores go backwards.
        for (int index = 0; index < count; index++)
            for (int lane = (blocks[index]->count - 1) / LANES * LANES; lane >= 0; lane -= LANES)
                apply_press(&presses[index][lane / LANES], stage->shift, blocks[index], lane,
                            arity);
    }
}

static void relax_blocks(void *context, int64_t begin, int64_t end) {
    const Stage *stage = context;
    if (stage->blocks->arity == 4)
        relax_range(stage, begin, end, 4);
    else if (stage->blocks->arity == 3)
        relax_range(stage, begin, end, 3);
    else
        relax_range(stage, begin, end, 1);
}

void KERNEL(response_relax)(Contact *contact, VecF *shift, Vec fall, int32_t substep,
                            int32_t substeps) {
    const ContactWork *work = &contact->work;
    int32_t first = 0;
    for (size_t index = 0; index < work->stage_end.count; index++) {
        Stage stage = {work->blocks.at + first, shift, fall, (float)substep / (float)substeps,
                       substep};
        pool_run(contact->step.threads, relax_blocks, &stage, work->stage_end.at[index] - first,
                 48);
        first = work->stage_end.at[index];
    }
}
