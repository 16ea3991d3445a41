#pragma once

#include <stdint.h>

// The value that this share of the positive values does not exceed, or up to a tenth more.
double rough_quantile(const float *values, int32_t count, double share);
