// Stitches. Each is a thread that shortens at a gentle pace and then holds its two ends together.
#pragma once

#include "solver/solver.h"

void seams_begin(Solver *solver);
void seams_relax(Solver *solver, int32_t substep);
void seams_commit(Solver *solver);
