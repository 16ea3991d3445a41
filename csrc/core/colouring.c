#include "core/colouring.h"

#include "core/vec.h"

// Each round deals 64 more colours to the items that found none free in the round before.
Status colouring_assign(Colouring *colouring, const int32_t *vertices, size_t stride, int arity,
                        int32_t count, int32_t vertex_count) {
    if (colouring->taken.count < (size_t)vertex_count + 1)
        TRY(ARRAY_ZEROS(colouring->taken, vertex_count + 1));
    TRY(ARRAY_FILL(colouring->colour, count, 0xFF));
    uint64_t *taken = colouring->taken.at + 1;
    int32_t colours = 0;
    for (int32_t left = count; left > 0;) {
        int32_t base = colours;
        for (int32_t item = 0; item < count; item++) {
            if (colouring->colour.at[item] >= 0)
                continue;
            const int32_t *own = vertices + item * stride;
            uint64_t used = 0;
            for (int k = 0; k < arity; k++)
                used |= taken[max_int(own[k], -1)];
            if (used == UINT64_MAX)
                continue;
            int free_colour = __builtin_ctzll(~used);
            for (int k = 0; k < arity; k++)
                taken[max_int(own[k], -1)] |= 1ULL << free_colour;
            taken[-1] = 0;
            colouring->colour.at[item] = base + free_colour;
            colours = max_int(colours, base + free_colour + 1);
            left--;
        }
        for (int32_t item = 0; item < count; item++)
            for (int k = 0; k < arity; k++)
                taken[max_int(vertices[item * stride + k], -1)] = 0;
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
