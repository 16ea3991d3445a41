// Bending, air and pressure. They change slowly, so they are worked out once for several substeps,
// at the midpoint of those, and held as an acceleration of each vertex.
#pragma once

#include "core/dispatch.h"
#include "solver/solver.h"

// Of a face that meets the air square on; skin friction is part of it.
#define DRAG_COEFFICIENT 1.2
#define SKIN_FRICTION 0.02

// A step of length H is stable while bend_rate H^2 times the damper's stiffening is under this.
#define BENDING_STABLE 3.2

// For the substeps that follow the first `done`. Leaves that midpoint in `work.next`.
DECLARE_KERNEL(void, loads_apply, Solver *solver, int32_t done);

// Makes the hinges' state agree with the positions, after those were set from outside.
DECLARE_KERNEL(void, loads_prime, Solver *solver);

DECLARE_KERNEL(Status, loads_bending_energy, Solver *solver, double *energy);
