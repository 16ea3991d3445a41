// Greedy colouring: items of one colour share no vertex, so they can be solved side by side.
#pragma once

#include <stdint.h>

#include "core/array.h"

typedef struct {
    ARRAY(int32_t) colour; // of each item
    ARRAY(int32_t) order;  // the items, by colour and then as given
    ARRAY(int32_t) first;  // where each colour begins in `order`, and then the total
    ARRAY(uint64_t) taken;
} Colouring;

// Item i has the four vertices from `vertices[i * stride]` on; negative ones do not count.
// With `wishes`, which has the same stride, an item keeps the colour there if that is free.
Status colouring_assign(Colouring *colouring, const int32_t *vertices, size_t stride, int32_t count,
                        int32_t vertex_count, const int32_t *wishes);

// Fills `order` and `first` from `colour`.
Status colouring_sort(Colouring *colouring, int32_t colours);

static inline int32_t colour_count(const Colouring *colouring) {
    return (int32_t)colouring->first.count - 1;
}
