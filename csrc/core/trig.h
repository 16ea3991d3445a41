// Our own trigonometry, from + - x / and square roots: the C library's differs between machines.
#pragma once

#include "core/lanes.h"

#define PI 3.14159265358979323846

// sin(2 pi turns), by its Taylor series on a quarter turn.
static inline double sin_turns(double turns) {
    double phase = turns - floor(turns + 0.5);
    double folded = fabs(phase) > 0.25 ? copysign(0.5, phase) - phase : phase;
    double angle = 2 * PI * folded, sum = 1;
    for (int order = 21; order > 1; order -= 2)
        sum = 1 - sum * angle * angle / (order * (order - 1));
    return angle * sum;
}

// atan2(y, x) for x >= 0, by halving the angle until the series is short.
static inline double acute_angle(double y, double x) {
    if (y == 0)
        return 0;
    for (int halving = 0; halving < 4; halving++)
        x += sqrt(x * x + y * y);
    double slope = y / x, sum = 0;
    for (int order = 15; order > 0; order -= 2)
        sum = 1.0 / order - sum * slope * slope;
    return 16 * slope * sum;
}

// sin(2 pi turns) to within 0.001, for |turns| under 2^22.
INLINE Floats f_sin_turns(Floats turns) {
    const float rounder = 12582912.0F;
    Floats phase = turns - ((turns + rounder) - rounder);
    Floats arch = phase * (8.0F - 16.0F * f_abs(phase));
    return arch * (0.776F + 0.224F * f_abs(arch));
}

// atan2(y, x) to within 1e-4 of its own size, and 0 at the origin.
INLINE Floats f_atan2(Floats y, Floats x) {
    Floats rise = f_abs(y), run = f_abs(x);
    Floats slope = f_min(rise, run) / f_max(f_max(rise, run), f_all(1e-30F));
    Floats square = slope * slope;
    Floats angle = -0.08513300F + square * 0.02083510F;
    angle =
        slope * (0.99986600F + square * (-0.33029950F + square * (0.18014100F + square * angle)));
    angle = f_select(rise > run, (float)(PI / 2) - angle, angle);
    angle = f_select(x < 0.0F, (float)PI - angle, angle);
    return (Floats)((Ints)angle | ((Ints)y & INT32_MIN));
}
