#include "solver/stretch.h"

#include "core/lanes_gather.h"
#include "core/pool.h"

// The compression over which a face off the grain is soft; see BUCKLING in elements.c.
#define SLACK 0.1F
enum { BLOCK_GRAIN = 16 };

typedef struct {
    Solver *solver;
    int64_t first;
    bool first_pass;
} Stage;

typedef struct {
    Floats3 warp, weft;
} Threads;

// The share of its strain that a damped constraint keeps from one substep to the next.
static float retention(const Solver *solver, int32_t cloth) {
    double damping = solver->model->cloths.at[cloth].material.damping;
    return (float)(damping / (damping + solver->outer.substep));
}

INLINE Threads map_sides(const MembraneBlock *block, int lane, Floats3 first, Floats3 second,
                         bool square) {
    Threads threads = {f_scale3(first, f_load(block->map[0] + lane)),
                       f_scale3(second, f_load(block->map[1] + lane))};
    if (!square) {
        threads.warp = f_add_scaled3(threads.warp, second, f_load(block->map[2] + lane));
        threads.weft = f_add_scaled3(threads.weft, first, f_load(block->map[3] + lane));
    }
    return threads;
}

INLINE Threads threads_now(const MembraneBlock *block, const MembraneWork *work, int lane,
                           const Floats4 corners[3], bool square) {
    Threads change = map_sides(block, lane, f_sub3(corners[1].xyz, corners[0].xyz),
                               f_sub3(corners[2].xyz, corners[0].xyz), square);
    return (Threads){f_add3(f_load3(work->warp, lane), change.warp),
                     f_add3(f_load3(work->weft, lane), change.weft)};
}

INLINE Floats slack_part(Floats strain) { return f_clamp(strain, -SLACK, 0); }

// The angle times its derivative by the cosine, which makes the stress linear in the angle.
INLINE Floats shear_strain(Floats cosine) {
    return cosine + cosine * (cosine * cosine * (2.0F / 3));
}

// Pins keep a trace of mobility, to feel their force. `least` stops that from making a
// constraint between two pins all but infinitely stiff.
INLINE void set_gain(float *gain, float *give, Floats stiffness, Floats mobility, Floats least,
                     float substep_squared, float kept) {
    Floats scaled = stiffness * (substep_squared / (1 - kept));
    Floats inverse = 1.0F / (scaled * f_max(mobility, least) + 1.0F);
    f_store(gain, scaled * inverse);
    f_store(give, inverse);
}

static void set_membrane_gains(Solver *solver, int64_t index, int lane) {
    const MembraneBlock *block = &solver->model->membrane.at[index];
    MembraneWork *work = &solver->work.membrane.at[index];
    Floats mobility[3] = {{0}}, least[3] = {{0}}, coupling = {0};
    Floats on_warp[3] = {{0}, f_load(block->map[0] + lane), f_load(block->map[2] + lane)};
    Floats on_weft[3] = {{0}, f_load(block->map[3] + lane), f_load(block->map[1] + lane)};
    on_warp[0] = -(on_warp[1] + on_warp[2]), on_weft[0] = -(on_weft[1] + on_weft[2]);
    for (int k = 0; k < 3; k++) {
        Floats inverse = f_gather(solver->work.inverse_mass.at, block->vertex[k] + lane);
        Floats unpinned = 0.125F / f_gather(solver->model->mass.at, block->vertex[k] + lane);
        mobility[0] += inverse * on_warp[k] * on_warp[k];
        mobility[1] += inverse * on_weft[k] * on_weft[k];
        least[0] += unpinned * on_warp[k] * on_warp[k];
        least[1] += unpinned * on_weft[k] * on_weft[k];
        coupling += inverse * on_warp[k] * on_weft[k];
    }
    mobility[2] = mobility[0] + mobility[1], least[2] = least[0] + least[1];
    float kept = retention(solver, solver->model->membrane_schedule.labels.at[index].cloth);
    float squared = (float)(solver->outer.substep * solver->outer.substep);
    for (int k = 0; k < 3; k++)
        set_gain(work->gain[k] + lane, work->give[k] + lane, f_load(block->stiffness[k] + lane),
                 mobility[k], least[k], squared, kept);
    for (int k = 0; k < 2; k++) {
        float unused[LANES];
        set_gain(work->soft_gain[k] + lane, unused,
                 f_min(f_load(block->softness + lane), f_load(block->stiffness[k] + lane)),
                 mobility[k], least[k], squared, 0);
    }
    f_store(work->coupling + lane, coupling);
}

// Strain with no past is taken as steady, so that damping does not mistake it for a jerk.
static void prime_membrane(const MembraneBlock *block, MembraneState *state, int lane,
                           Threads threads, bool square) {
    Floats warp = f_sqrt(f_dot3(threads.warp, threads.warp));
    Floats weft = f_sqrt(f_dot3(threads.weft, threads.weft));
    Floats strains[3] = {warp - 1.0F, weft - 1.0F,
                         shear_strain(f_dot3(threads.warp, threads.weft) / (warp * weft + 1e-20F))};
    for (int k = 0; k < 3; k++)
        f_store(state->strain[k] + lane,
                f_where(f_load(block->stiffness[k] + lane) > 0.0F,
                        square || k == 2 ? strains[k] : strains[k] - slack_part(strains[k])));
}

static void begin_membrane(void *context, int64_t begin, int64_t end) {
    Solver *solver = context;
    const Vec *positions = solver->state.position.at;
    for (int64_t index = begin; index < end; index++) {
        const MembraneBlock *block = &solver->model->membrane.at[index];
        BlockLabel label = solver->model->membrane_schedule.labels.at[index];
        MembraneWork *work = &solver->work.membrane.at[index];
        solver->work.membrane_state.at[index] = solver->state.membrane.at[index];
        for (int lane = 0; lane < BLOCK && !label.idle; lane += LANES) {
            const int32_t *apex = block->vertex[0] + lane;
            Threads threads =
                map_sides(block, lane, f_gather_span(positions, apex, block->vertex[1] + lane),
                          f_gather_span(positions, apex, block->vertex[2] + lane), label.square);
            f_store3(work->warp, lane, threads.warp);
            f_store3(work->weft, lane, threads.weft);
            if (solver->work.gains_substep != solver->outer.substep)
                set_membrane_gains(solver, index, lane);
            if (!solver->state.primed)
                prime_membrane(block, &solver->work.membrane_state.at[index], lane, threads,
                               label.square);
        }
    }
}

// Returns the multiplier, and moves the stored strain to what that multiplier stands for.
INLINE Floats relax(Floats strain, float *stored, const float *gain, const float *give,
                    float kept) {
    Floats before = kept * f_load(stored), excess = strain - before;
    f_store(stored, before + f_load(give) * excess);
    return f_load(gain) * excess;
}

INLINE Floats relax_thread(Floats strain, const MembraneWork *work, MembraneState *state, int k,
                           int lane, float kept, float softly, bool square) {
    float *stored = state->strain[k] + lane;
    if (square)
        return relax(strain, stored, work->gain[k] + lane, work->give[k] + lane, kept);
    Floats slack = slack_part(strain);
    return relax(strain - slack, stored, work->gain[k] + lane, work->give[k] + lane, kept) +
           softly * f_load(work->soft_gain[k] + lane) * slack;
}

// Warp, weft and shear in turn, each seeing what those before it did, to first order.
// The block goes through each phase whole, so that the processor can overlap its long chains.
INLINE void relax_block(const MembraneBlock *block, const MembraneWork *work, MembraneState *state,
                        VecF *shift, float kept, float softly, bool square) {
    enum { VECTORS = BLOCK / LANES };
    Floats4 corners[VECTORS][3];
    Threads threads[VECTORS];
    Floats lengths[VECTORS][2], inverse[VECTORS], products[VECTORS];
    Floats on_warp[VECTORS], on_weft[VECTORS], across[VECTORS];
#pragma GCC unroll 2
    for (int v = 0; v < VECTORS; v++) {
        for (int k = 0; k < 3; k++)
            corners[v][k] = f_gather4(shift, block->vertex[k] + v * LANES);
        threads[v] = threads_now(block, work, v * LANES, corners[v], square);
        lengths[v][0] = f_sqrt(f_dot3(threads[v].warp, threads[v].warp));
        lengths[v][1] = f_sqrt(f_dot3(threads[v].weft, threads[v].weft));
        products[v] = f_dot3(threads[v].warp, threads[v].weft);
        inverse[v] = 1.0F / (lengths[v][0] * lengths[v][1] + 1e-12F);
    }
#pragma GCC unroll 2
    for (int v = 0; v < VECTORS; v++) {
        int lane = v * LANES;
        Floats warp = lengths[v][0], weft = lengths[v][1], cosine = products[v] * inverse[v];
        Floats coupling = f_load(work->coupling + lane);
        Floats pull_warp = relax_thread(warp - 1.0F, work, state, 0, lane, kept, softly, square);
        Floats pull_weft = relax_thread(weft - 1.0F - coupling * cosine * pull_warp, work, state, 1,
                                        lane, kept, softly, square);
        Floats skew =
            relax(shear_strain(cosine) - coupling * (pull_warp + pull_weft),
                  state->strain[2] + lane, work->gain[2] + lane, work->give[2] + lane, kept);
        // Short threads turn more for the same push, which would overshoot.
        Floats shortest = f_min(f_min(warp, weft), f_all(1));
        skew *= shortest * shortest;
        Floats per_warp = weft * inverse[v], per_weft = warp * inverse[v], along = skew * cosine;
        on_warp[v] = (pull_warp - along * per_warp) * per_warp;
        on_weft[v] = (pull_weft - along * per_weft) * per_weft;
        across[v] = skew * inverse[v];
    }
#pragma GCC unroll 2
    for (int v = VECTORS - 1; v >= 0; v--) {
        int lane = v * LANES;
        Floats3 warp =
            f_add_scaled3(f_scale3(threads[v].warp, on_warp[v]), threads[v].weft, across[v]);
        Floats3 weft =
            f_add_scaled3(f_scale3(threads[v].weft, on_weft[v]), threads[v].warp, across[v]);
        Floats3 first = f_scale3(warp, f_load(block->map[0] + lane));
        Floats3 second = f_scale3(weft, f_load(block->map[1] + lane));
        if (!square) {
            first = f_add_scaled3(first, weft, f_load(block->map[3] + lane));
            second = f_add_scaled3(second, warp, f_load(block->map[2] + lane));
        }
        Floats4 *corner = corners[v];
        corner[0].xyz = f_add_scaled3(corner[0].xyz, f_add3(first, second), corner[0].w);
        corner[1].xyz = f_sub3(corner[1].xyz, f_scale3(first, corner[1].w));
        corner[2].xyz = f_sub3(corner[2].xyz, f_scale3(second, corner[2].w));
        for (int k = 0; k < 3; k++)
            f_scatter4(shift, block->vertex[k] + lane, corner[k]);
    }
}

static void relax_membrane(void *context, int64_t begin, int64_t end) {
    const Stage *stage = context;
    const Solver *solver = stage->solver;
    const BlockLabel *labels = solver->model->membrane_schedule.labels.at;
    const MembraneBlock *blocks = solver->model->membrane.at;
    const MembraneWork *work = solver->work.membrane.at;
    MembraneState *state = solver->work.membrane_state.at;
    VecF *shift = solver->work.shift.at;
    float kept = 1, softly = stage->first_pass;
    int32_t cloth = -1;
    for (int64_t index = stage->first + begin; index < stage->first + end; index++) {
        if (labels[index].cloth != cloth && stage->first_pass)
            cloth = labels[index].cloth, kept = retention(solver, cloth);
        if (!labels[index].square)
            relax_block(&blocks[index], &work[index], &state[index], shift, kept, softly, false);
        else if (!labels[index].idle)
            relax_block(&blocks[index], &work[index], &state[index], shift, kept, softly, true);
    }
}

static void begin_links(void *context, int64_t begin, int64_t end) {
    Solver *solver = context;
    float squared = (float)(solver->outer.substep * solver->outer.substep);
    for (int64_t index = begin; index < end; index++) {
        const LinkBlock *block = &solver->model->links.at[index];
        LinkWork *work = &solver->work.links.at[index];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            f_store3(work->span, lane,
                     f_gather_span(solver->state.position.at, block->vertex[0] + lane,
                                   block->vertex[1] + lane));
            if (solver->work.gains_substep == solver->outer.substep)
                continue;
            Floats mobility = {0}, least = {0};
            for (int k = 0; k < 2; k++) {
                mobility += f_gather(solver->work.inverse_mass.at, block->vertex[k] + lane);
                least += 0.125F / f_gather(solver->model->mass.at, block->vertex[k] + lane);
            }
            set_gain(work->gain + lane, work->give + lane, f_load(block->stiffness + lane),
                     mobility, least, squared, 0);
        }
    }
}

INLINE Floats3 span_now(const Solver *solver, int64_t index, int lane, Floats4 ends[2]) {
    for (int k = 0; k < 2; k++)
        ends[k] = f_gather4(solver->work.shift.at, solver->model->links.at[index].vertex[k] + lane);
    return f_add3(f_load3(solver->work.links.at[index].span, lane),
                  f_sub3(ends[1].xyz, ends[0].xyz));
}

static void relax_links(void *context, int64_t begin, int64_t end) {
    const Stage *stage = context;
    const Solver *solver = stage->solver;
    float kept = !stage->first_pass;
    for (int64_t index = stage->first + begin; index < stage->first + end; index++) {
        const LinkBlock *block = &solver->model->links.at[index];
        const LinkWork *work = &solver->work.links.at[index];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            Floats4 ends[2];
            Floats3 span = span_now(solver, index, lane, ends);
            Floats length = f_sqrt(f_dot3(span, span));
            Floats pull = relax(length - f_load(block->length + lane),
                                solver->work.link_stretch.at + index * BLOCK + lane,
                                work->gain + lane, work->give + lane, kept);
            span = f_scale3(span, pull / (length + 1e-20F));
            ends[0].xyz = f_add_scaled3(ends[0].xyz, span, ends[0].w);
            ends[1].xyz = f_sub3(ends[1].xyz, f_scale3(span, ends[1].w));
            for (int k = 0; k < 2; k++)
                f_scatter4(solver->work.shift.at, block->vertex[k] + lane, ends[k]);
        }
    }
}

// A float's leading bits are a logarithm. NaN lands in the last bin.
INLINE void store_error(const Solver *solver, size_t place, Floats error) {
    Floats ratio = error * (float)(1 / solver->controls.settings.tolerance);
    ratio = f_max(f_min(ratio, f_all(255)), f_all(1.0F / 256));
    Ints bins = (((Ints)ratio - (Ints)f_all(1)) >> 19) + TOLERANCE_BIN;
    for (int lane = 0; lane < LANES; lane++)
        solver->work.error_bin.at[place + lane] = (uint8_t)bins[lane];
}

static void measure_membrane(void *context, int64_t begin, int64_t end) {
    const Solver *solver = context;
    for (int64_t index = begin; index < end; index++) {
        const MembraneBlock *block = &solver->model->membrane.at[index];
        BlockLabel label = solver->model->membrane_schedule.labels.at[index];
        for (int lane = 0; lane < BLOCK && !label.idle; lane += LANES) {
            Floats4 corners[3];
            for (int k = 0; k < 3; k++)
                corners[k] = f_gather4(solver->work.shift.at, block->vertex[k] + lane);
            MembraneState actual;
            prime_membrane(
                block, &actual, lane,
                threads_now(block, &solver->work.membrane.at[index], lane, corners, label.square),
                label.square);
            Floats error = {0};
            for (int k = 0; k < 3; k++) {
                Floats off = f_abs(f_load(actual.strain[k] + lane) -
                                   f_load(solver->work.membrane_state.at[index].strain[k] + lane));
                // The shear angle is twice the shear strain.
                error = f_max(error, f_where(f_load(block->stiffness[k] + lane) > 0.0F,
                                             k == 2 ? 0.5F * off : off));
            }
            store_error(solver, index * BLOCK + lane, error * f_load(block->weight + lane));
        }
    }
}

static void measure_links(void *context, int64_t begin, int64_t end) {
    const Solver *solver = context;
    for (int64_t index = begin; index < end; index++) {
        const LinkBlock *block = &solver->model->links.at[index];
        for (int lane = 0; lane < BLOCK; lane += LANES) {
            Floats4 ends[2];
            Floats3 span = span_now(solver, index, lane, ends);
            Floats off = f_sqrt(f_dot3(span, span)) - f_load(block->length + lane) -
                         f_load(solver->work.link_stretch.at + index * BLOCK + lane);
            store_error(solver, (solver->model->membrane.count + index) * BLOCK + lane,
                        f_abs(off) * f_load(block->weight + lane));
        }
    }
}

static void on_blocks(Solver *solver, PoolTask membrane, PoolTask links) {
    const Model *model = solver->model;
    pool_run(solver_threads(solver), membrane, solver, (int64_t)model->membrane.count,
             BLOCK_GRAIN * 4);
    pool_run(solver_threads(solver), links, solver, (int64_t)model->links.count, BLOCK_GRAIN * 8);
}

static void on_stages(Stage stage, const Schedule *schedule, PoolTask task, int64_t grain) {
    for (size_t index = 0; index < schedule->stage_end.count; index++) {
        int64_t end = schedule->stage_end.at[index];
        pool_run(solver_threads(stage.solver), task, &stage, end - stage.first, grain);
        stage.first = end;
    }
}

void KERNEL(stretch_begin)(Solver *solver) {
    on_blocks(solver, begin_membrane, begin_links);
    solver->work.gains_substep = solver->outer.substep;
}

void KERNEL(stretch_relax)(Solver *solver, bool first_pass) {
    Stage stage = {solver, 0, first_pass};
    on_stages(stage, &solver->model->membrane_schedule, relax_membrane, BLOCK_GRAIN * 3);
    on_stages(stage, &solver->model->link_schedule, relax_links, BLOCK_GRAIN * 8);
}

void KERNEL(stretch_measure)(Solver *solver) { on_blocks(solver, measure_membrane, measure_links); }
