// A step and a settling, each done whole or not at all.
#include "core/float_mode.h"
#include "solver/measure.h"
#include "solver/outer.h"
#include "solver/pins.h"
#include "solver/sleep.h"
#include "solver/solver.h"
#include "solver/tear.h"

// The longest step of a settling, in seconds.
#define SETTLE_STEP (1.0 / 120)
// It is at rest when it moves less than this share of its size between two looks.
#define STILL 5e-5
// No step of it lasts more radians than this of the quickest ripple.
#define SETTLE_PHASE 500
// A peak has passed once the energy is down to this share of it, which mere noise does not do.
#define PAST_PEAK 0.8
enum { STEPS_PER_LOOK = 12 };

static Status advance(Solver *solver, double dt) {
    State *state = &solver->state;
    Contact *contact = &solver->contact;
    double start = state->time;
    state->stats = (Stats){0};
    TRY(ARRAY_ZEROS(state->pin_force, solver->controls.pin_groups));
    TRY(ARRAY_RESIZE(solver->work.pins, solver->controls.pins.count));
    contact->step = (ContactStep){&solver->model->sheets,
                                  .dt = dt,
                                  .threads = solver_threads(solver),
                                  .interrupted = solver->interrupted,
                                  .interrupt_context = solver->interrupt_context,
                                  .gravity = vec_length(solver->controls.settings.gravity)};
    TRY(contact_begin_step(contact));
    pins_begin_step(solver);
    solver->outer.to = model_vertices(solver->model) ? 0 : 1;
    while (solver->outer.to < 1) {
        TRY(outer_step(solver, dt));
        if (solver->model->tears)
            TRY(tear_overloaded(solver));
    }
    for (size_t index = 0; index < state->pin_force.count; index++)
        state->pin_force.at[index] = vec_scale(state->pin_force.at[index], 1 / dt);
    for (size_t index = 0; index < contact->state.force.count; index++)
        contact->state.force.at[index] = vec_scale(contact->state.force.at[index], 1 / dt);
    state->time = start + dt;
    state->stats.contacts = contact->bearing;
    state->stats.guarded = contact->guarded, state->stats.crushed = contact->crushed;
    state->stats.crossings = contact->crossings,
    state->stats.started_crossed = contact->started_crossed;
    return STATUS_OK;
}

// Pins and colliders reach their targets in the first step, and must not start over.
static void stop_colliders(Solver *solver) {
    for (size_t index = 0; index < solver->contact.obstacles.count; index++) {
        Obstacle *obstacle = &solver->contact.obstacles.at[index];
        if (!obstacle->moves)
            continue;
        obstacle->motion =
            motion_between(obstacle->motion.to, obstacle->motion.to, obstacle->motion.centre);
        obstacle->vertices[0] = obstacle->vertices[1];
        obstacle->moves = obstacle->placed = obstacle->bounded = false;
    }
}

// Whether no vertex has gone further than `reach` from where it was at the last call.
static Status stayed_put(Solver *solver, double reach, bool *stayed) {
    const State *state = &solver->state;
    *stayed = solver->work.waypoint.count == state->position.count;
    for (size_t vertex = 0; *stayed && vertex < state->position.count; vertex++)
        *stayed = vec_square(vec_sub(state->position.at[vertex],
                                     solver->work.waypoint.at[vertex])) < reach * reach;
    return ARRAY_COPY(solver->work.waypoint, state->position);
}

static void stop_cloth(State *state) {
    if (state->velocity.count)
        memset(state->velocity.at, 0, state->velocity.count * sizeof(VecF));
}

// Kinetic damping (Cundall 1976): the cloth is stopped each time its kinetic energy has peaked,
// which is when it passes nearest to its equilibrium. No force is changed.
static Status settle(Solver *solver, double max_seconds, bool *settled) {
    State *state = &solver->state;
    double start = state->time, extent = INFINITY, last_peak = 0, dt = 1.0 / 60;
    int64_t started_crossed = 0;
    double quickest = 0, peak = 0, mass = 1e-300;
    for (size_t vertex = 0; vertex < solver->model->mass.count; vertex++)
        mass += solver->model->mass.at[vertex];
    for (size_t index = 0; index < solver->model->cloths.count; index++) {
        extent = min_double(extent, solver->model->cloths.at[index].extent);
        quickest = max_double(quickest, solver->model->cloths.at[index].bend_rate);
    }
    solver->work.waypoint.count = 0;
    solver_wake(solver);
    for (int64_t step = 0; !*settled && state->time - start < max_seconds; step++) {
        TRY(advance(solver, dt));
        stop_colliders(solver);
        started_crossed += state->stats.started_crossed;
        // A few vertices in a hard contact may have a speed that never takes them anywhere.
        double vigour = measure_vigour(solver, INFINITY),
               calm = 0.4 * STILL * extent / (STEPS_PER_LOOK * dt);
        peak = max_double(peak, measure_vigour(solver, 8 * calm));
        if (step % STEPS_PER_LOOK == 0) {
            // A quick ringing may go nowhere, and still upset the forces.
            TRY(stayed_put(solver, STILL * extent, settled));
            *settled &= sqrt(peak / mass) <= calm;
            peak = 0;
        }
        if (vigour < PAST_PEAK * last_peak || *settled)
            stop_cloth(state), vigour = last_peak = 0;
        // Cloth that is stiff enough to need tiny substeps also swings and settles quickly.
        dt = min_double(SETTLE_STEP, SETTLE_PHASE / sqrt(quickest + 1));
        last_peak = max_double(last_peak, vigour);
    }
    state->primed_at -= state->time - start;
    state->time = start, state->stats.started_crossed = started_crossed;
    return STATUS_OK;
}

static Status whole_or_nothing(Solver *solver, double seconds, bool *settled) {
    Contact *contact = &solver->contact;
    const Model *model = solver->model;
    size_t pins = solver->controls.pins.count;
    TRY(bundle_copy(STATE_BUNDLE(&solver->backup), STATE_BUNDLE(&solver->state)));
    TRY(bundle_copy(CONTACT_STATE_BUNDLE(&contact->backup), CONTACT_STATE_BUNDLE(&contact->state)));
    uint64_t mode = float_mode();
    float_mode_set(FLOAT_MODE_FLUSHING);
    solver->controls.settling = settled != NULL;
    Status status = settled ? settle(solver, seconds, settled) : advance(solver, seconds);
    float_mode_set(mode);
    solver->state.steps++;
    if (status == STATUS_OK)
        return status;
    State failed = solver->state;
    ContactState failed_contact = contact->state;
    solver->state = solver->backup, solver->backup = failed;
    contact->state = contact->backup, contact->backup = failed_contact;
    tear_discard(solver, model, pins);
    solver->work.masses_known = contact->laid_out = false;
    return status;
}

Status solver_step(Solver *solver, double dt) {
    if (sleep_through(solver, dt)) {
        solver->state.steps++;
        return STATUS_OK;
    }
    TRY(whole_or_nothing(solver, dt, NULL));
    sleep_watch(solver, dt);
    return STATUS_OK;
}

Status solver_settle(Solver *solver, double max_seconds, bool *settled) {
    *settled = false;
    return whole_or_nothing(solver, max_seconds, settled);
}
