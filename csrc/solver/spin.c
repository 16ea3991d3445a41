#include "solver/spin.h"

#include "contact/response.h"

// Index 0 is the outer step's start, with what the loads add; index 1 is its end.
static void add_vertex(const Solver *solver, int32_t vertex, PieceWork *piece) {
    double mass = solver->model->mass.at[vertex], length = solver->outer.length;
    if (piece->mass == 0)
        piece->origin = solver->state.position.at[vertex];
    piece->mass += mass;
    Vec before = vec_widen(solver->state.velocity.at[vertex]);
    Vec place[2] = {vec_add_scaled(vec_sub(solver->state.position.at[vertex], piece->origin),
                                   before, (length - solver->outer.substep) / 2),
                    vec_sub(solver->work.next.at[vertex], piece->origin)};
    Vec velocity[2] = {
        vec_add_scaled(before, vec_widen(solver->work.acceleration.at[vertex]), length),
        vec_widen(solver->work.earlier.at[vertex])};
    for (int when = 0; when < 2; when++) {
        Vec momentum = vec_scale(velocity[when], mass);
        piece->moment[when] = vec_add_scaled(piece->moment[when], place[when], mass);
        piece->momentum[when] = vec_add(piece->momentum[when], momentum);
        piece->spin[when] = vec_add(piece->spin[when], vec_cross(place[when], momentum));
    }
    Vec at = place[1];
    piece->inertia[0] =
        vec_add_scaled(piece->inertia[0], vec(at.x * at.x, at.y * at.y, at.z * at.z), mass);
    piece->inertia[1] =
        vec_add_scaled(piece->inertia[1], vec(at.y * at.z, at.z * at.x, at.x * at.y), mass);
}

// Leaves the centre of mass in `origin`, and the angular velocity to add in `spin[0]`.
static void find_correction(PieceWork *piece) {
    Vec about_centre[2];
    for (int when = 0; when < 2; when++)
        about_centre[when] =
            vec_add_scaled(piece->spin[when], vec_cross(piece->moment[when], piece->momentum[when]),
                           -1 / piece->mass);
    Vec lost = vec_sub(about_centre[0], about_centre[1]), sum = piece->moment[1];
    Vec squares = vec_add_scaled(
        piece->inertia[0], vec(sum.x * sum.x, sum.y * sum.y, sum.z * sum.z), -1 / piece->mass);
    Vec mixed = vec_add_scaled(piece->inertia[1], vec(sum.y * sum.z, sum.z * sum.x, sum.x * sum.y),
                               -1 / piece->mass);
    // The little extra keeps a piece that is nearly a line from spinning about itself.
    double trace = (squares.x + squares.y + squares.z) * (1 + 1e-4);
    Vec rows[3] = {vec(trace - squares.x, -mixed.z, -mixed.y),
                   vec(-mixed.z, trace - squares.y, -mixed.x),
                   vec(-mixed.y, -mixed.x, trace - squares.z)};
    double determinant = vec_dot(rows[0], vec_cross(rows[1], rows[2]));
    Vec turn =
        vec(vec_dot(lost, vec_cross(rows[1], rows[2])), vec_dot(lost, vec_cross(rows[2], rows[0])),
            vec_dot(lost, vec_cross(rows[0], rows[1])));
    piece->spin[0] = vec_scale(turn, determinant > 0 ? 1 / determinant : 0);
    piece->origin = vec_add_scaled(piece->origin, sum, 1 / piece->mass);
}

Status spin_restore(Solver *solver) {
    const Model *model = solver->model;
    TRY(ARRAY_ZEROS(solver->work.held, model->piece_count));
    bool *held = solver->work.held.at;
    response_note_pushes(&solver->contact, model->piece.at, held);
    for (size_t index = 0; index < solver->controls.pins.count; index++)
        held[model->piece.at[solver->controls.pins.at[index].vertex]] = true;
    bool any_free = false;
    for (int32_t piece = 0; piece < model->piece_count; piece++)
        any_free |= !held[piece];
    if (!any_free)
        return STATUS_OK;
    TRY(ARRAY_ZEROS(solver->work.pieces, model->piece_count));
    PieceWork *pieces = solver->work.pieces.at;
    for (int32_t vertex = 0; vertex < model_vertices(model); vertex++)
        if (!held[model->piece.at[vertex]])
            add_vertex(solver, vertex, &pieces[model->piece.at[vertex]]);
    for (int32_t piece = 0; piece < model->piece_count; piece++)
        if (pieces[piece].mass > 0)
            find_correction(&pieces[piece]);
    for (int32_t vertex = 0; vertex < model_vertices(model); vertex++) {
        const PieceWork *piece = &pieces[model->piece.at[vertex]];
        VecF *velocity = &solver->work.earlier.at[vertex];
        Vec arm = vec_sub(solver->work.next.at[vertex], piece->origin);
        if (piece->mass > 0)
            *velocity = vec_narrow(vec_add(vec_widen(*velocity), vec_cross(piece->spin[0], arm)));
    }
    return STATUS_OK;
}
