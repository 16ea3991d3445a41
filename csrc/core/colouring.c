#include "core/colouring.h"

#include "core/vec.h"

// Takes the first of the `allowed` colours that none of the vertices has, or returns -1.
INLINE int take_colour(uint64_t *taken, const int32_t *vertices, uint64_t allowed) {
    for (int k = 0; k < 4; k++)
        allowed &= ~taken[max_int(vertices[k], -1)];
    if (!allowed)
        return -1;
    for (int k = 0; k < 4; k++)
        taken[max_int(vertices[k], -1)] |= allowed & -allowed;
    taken[-1] = 0;
    return __builtin_ctzll(allowed);
}

// Each round deals 64 more colours to the items that found none free in the round before.
Status colouring_assign(Colouring *colouring, const int32_t *vertices, size_t stride, int32_t count,
                        int32_t vertex_count, const int32_t *wishes) {
    TRY(ARRAY_FILL(colouring->colour, count, 0xFF));
    int32_t *colour = colouring->colour.at, colours = 0;
    for (int32_t left = count; left > 0;) {
        TRY(ARRAY_ZEROS(colouring->taken, vertex_count + 1));
        uint64_t *taken = colouring->taken.at + 1;
        int32_t base = colours;
        for (int32_t item = 0; wishes && base == 0 && item < count; item++)
            if (wishes[item * stride] >= 0 && wishes[item * stride] < 64)
                colour[item] =
                    take_colour(taken, vertices + item * stride, 1ULL << wishes[item * stride]);
        left = 0;
        for (int32_t item = 0; item < count; item++) {
            int fresh =
                colour[item] < 0 ? take_colour(taken, vertices + item * stride, UINT64_MAX) : -1;
            colour[item] = fresh < 0 ? colour[item] : base + fresh;
            colours = max_int(colours, colour[item] + 1), left += colour[item] < 0;
        }
    }
    return colouring_sort(colouring, colours);
}

Status colouring_sort(Colouring *colouring, int32_t colours) {
    size_t count = colouring->colour.count;
    TRY(ARRAY_ZEROS(colouring->first, colours + 2));
    TRY(ARRAY_RESIZE(colouring->order, count));
    int32_t *first = colouring->first.at;
    for (size_t item = 0; item < count; item++)
        first[colouring->colour.at[item] + 2]++;
    for (int32_t colour = 0; colour < colours; colour++)
        first[colour + 2] += first[colour + 1];
    for (size_t item = 0; item < count; item++)
        colouring->order.at[first[colouring->colour.at[item] + 1]++] = (int32_t)item;
    colouring->first.count--;
    return STATUS_OK;
}
