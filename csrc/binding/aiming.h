#pragma once

#include "core/vec.h"

// The middle of the bounds of one point or more. A collider turns about this.
Vec bounds_middle(const double *points, ptrdiff_t count);
