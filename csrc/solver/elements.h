// Turns faces into the membrane's constraints and springs, in blocks that share no vertex.
//
// Where a triangle's sides lie along the warp and the weft, its neighbour across each side has
// the very same constraint. One of the two then carries both, which halves the work on a grid.
#pragma once

#include "solver/model.h"

Status elements_build(Model *model, const ModelInput *input);

// Brings a face's element up to date after a tear beside it.
void elements_refresh(Model *model, int32_t face);

// The face whose element carries this face's warp (0), weft (1) or shear (2) constraint.
int32_t elements_carrier(const Model *model, int32_t face, int constraint);
