#include "solver/stretch.h"

enum { MEMBRANE_GRAIN = 32, LINK_GRAIN = 128 };

static void on_blocks(Solver *solver, PoolTask membrane, PoolTask links) {
    Sweep sweep = {.solver = solver};
    int threads = solver_threads(solver);
    pool_run(threads, membrane, &sweep, (int64_t)solver->model->membrane.count, MEMBRANE_GRAIN);
    pool_run(threads, links, &sweep, (int64_t)solver->model->links.count, LINK_GRAIN);
}

static void on_stages(Sweep sweep, const Schedule *schedule, PoolTask task, int64_t grain) {
    for (size_t index = 0; index < schedule->stage_end.count; index++) {
        int64_t end = schedule->stage_end.at[index];
        pool_run(solver_threads(sweep.solver), task, &sweep, end - sweep.first, grain);
        sweep.first = end;
    }
}

void stretch_begin(Solver *solver) {
    on_blocks(solver, DISPATCH(membrane_begin), DISPATCH(links_begin));
    solver->work.gains_for[0] = solver->outer.substep;
    solver->work.gains_for[1] = solver->outer.felt_substep;
}

void stretch_prime(Solver *solver) {
    solver->outer.substep = solver->work.gains_for[0];
    solver->outer.felt_substep = solver->work.gains_for[1];
    stretch_begin(solver);
}

void stretch_relax(Solver *solver, bool first_pass) {
    Sweep sweep = {solver, 0, first_pass};
    on_stages(sweep, &solver->model->membrane_schedule, DISPATCH(membrane_relax), MEMBRANE_GRAIN);
    on_stages(sweep, &solver->model->link_schedule, DISPATCH(links_relax), LINK_GRAIN);
}

void stretch_measure(Solver *solver) {
    on_blocks(solver, DISPATCH(membrane_measure), DISPATCH(links_measure));
}
