// Springs between two vertices.
#include "solver/constraint.h"

void KERNEL(links_begin)(void *sweep, int64_t begin, int64_t end) {
    Solver *solver = ((Sweep *)sweep)->solver;
    for (int64_t index = begin; index < end; index++) {
        const LinkBlock *block = &solver->model->links.at[index];
        LinkWork *work = &solver->work.links.at[index];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            const int32_t *first = block->vertex[0] + lane, *second = block->vertex[1] + lane;
            Floats3 span = f_gather_span(solver->state.position.at, first, second);
            f_store3(work->span, lane, span);
            if (!solver->state.primed)
                f_store(solver->work.link_stretch.at + index * BLOCK + lane,
                        f_sqrt(f_dot3(span, span)) - f_load(block->length + lane));
            if (!solver_has_gains(solver))
                set_gain(solver, work->gain + lane, work->give + lane,
                         f_load(block->stiffness + lane),
                         add_mobility(vertex_mobility(solver, first),
                                      vertex_mobility(solver, second), f_all(1)),
                         0);
        }
    }
}

INLINE Floats3 span_now(const VecF *shift, const LinkBlock *block, const LinkWork *work, int lane,
                        Floats4 ends[2]) {
    for (int k = 0; k < 2; k++)
        ends[k] = f_gather4(shift, block->vertex[k] + lane);
    return f_add3(f_load3(work->span, lane), f_sub3(ends[1].xyz, ends[0].xyz));
}

void KERNEL(links_relax)(void *context, int64_t begin, int64_t end) {
    const Sweep *sweep = context;
    const Solver *solver = sweep->solver;
    VecF *shift = solver->work.shift.at;
    const LinkBlock *block = solver->model->links.at + sweep->first + begin;
    const LinkWork *work = solver->work.links.at + sweep->first + begin;
    float *stored = solver->work.link_stretch.at + (sweep->first + begin) * BLOCK,
          kept = sweep->first_pass ? 0 : 1;
    for (int64_t index = begin; index < end; index++, block++, work++, stored += BLOCK) {
        Floats4 ends[BLOCK / LANES][2];
        Floats3 pulls[BLOCK / LANES];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            Floats3 span = span_now(shift, block, work, lane, ends[lane / LANES]);
            Floats length = f_sqrt(f_dot3(span, span));
            Floats pull = relax(length - f_load(block->length + lane), stored + lane,
                                work->gain + lane, work->give + lane, kept);
            pulls[lane / LANES] = f_scale3(span, pull * (1.0F / (length + 1e-20F)));
        }
        for (int lane = BLOCK - LANES; lane >= 0; lane -= LANES) {
            Floats4 *own = ends[lane / LANES];
            own[0].xyz = f_add_scaled3(own[0].xyz, pulls[lane / LANES], own[0].w);
            own[1].xyz = f_sub3(own[1].xyz, f_scale3(pulls[lane / LANES], own[1].w));
            for (int k = 0; k < 2; k++)
                f_scatter4(shift, block->vertex[k] + lane, own[k]);
        }
    }
}

void KERNEL(links_measure)(void *sweep, int64_t begin, int64_t end) {
    const Solver *solver = ((Sweep *)sweep)->solver;
    for (int64_t index = begin; index < end; index++) {
        const LinkBlock *block = &solver->model->links.at[index];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            Floats4 ends[2];
            Floats3 span =
                span_now(solver->work.shift.at, block, &solver->work.links.at[index], lane, ends);
            Floats off = f_sqrt(f_dot3(span, span)) - f_load(block->length + lane) -
                         f_load(solver->work.link_stretch.at + index * BLOCK + lane);
            store_error(solver, (solver->model->membrane.count + index) * BLOCK + lane,
                        f_abs(off) * f_load(block->weight + lane));
        }
    }
}
