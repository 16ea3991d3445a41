// Relaxation pulls along directions that are a substep ahead, which slowly brakes rotation.
// A piece that nothing holds or touches gets back the angular momentum that it lost that way.
#pragma once

#include "solver/solver.h"

Status spin_restore(Solver *solver);
