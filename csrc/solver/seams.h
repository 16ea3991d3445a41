// Stitches. Each is a thread that shortens at a gentle pace and then holds its two ends together.
#pragma once

#include "solver/solver.h"

void seams_begin(Solver *solver);
void seams_relax(Solver *solver, int32_t substep);

// Goes over the closed stitches again, backwards: in a pleat, several pull on one vertex.
void seams_tighten(Solver *solver);
void seams_commit(Solver *solver);
