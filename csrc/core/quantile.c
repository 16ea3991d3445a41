#include "core/quantile.h"

#include <string.h>

double rough_quantile(const float *values, int32_t count, double share) {
    enum { SHIFT = 20, BINS = 1 << (31 - SHIFT) };
    int32_t counts[BINS] = {0}, total = 0;
    for (int32_t item = 0; item < count; item++) {
        uint32_t bits;
        memcpy(&bits, &values[item], sizeof bits);
        if (values[item] > 0)
            counts[bits >> SHIFT]++, total++;
    }
    uint32_t bin = 0;
    for (int32_t below = 0; below < share * total; bin++)
        below += counts[bin];
    float edge;
    bin <<= SHIFT;
    memcpy(&edge, &bin, sizeof edge);
    return edge;
}
