// The constraints that every substep relaxes: the membrane's triangles, and springs.
// They have compliance (XPBD; Macklin, Mueller and Chentanez 2016), so stiffness has its units.
#pragma once

#include "core/dispatch.h"
#include "solver/solver.h"

// Strain errors are counted in bins, 16 to an octave; this one begins at the tolerance.
enum { ERROR_BINS = 256, TOLERANCE_BIN = 128 };

// Takes the shapes at the start of the outer step, and the gains for its substep.
DECLARE_KERNEL(void, stretch_begin, Solver *solver);

// One pass over all constraints. Passes after the first refine the same substep.
DECLARE_KERNEL(void, stretch_relax, Solver *solver, bool first_pass);

// Fills `error_bin` with how far each element's strain is from its tension over its stiffness.
DECLARE_KERNEL(void, stretch_measure, Solver *solver);
