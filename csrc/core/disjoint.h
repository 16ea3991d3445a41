// Disjoint sets over an array of parents. A set's root is its least member.
#pragma once

#include <stdint.h>

static inline void disjoint_reset(int32_t *parent, int32_t count) {
    for (int32_t item = 0; item < count; item++)
        parent[item] = item;
}

static inline int32_t disjoint_root(int32_t *parent, int32_t item) {
    while (parent[item] != item) {
        parent[item] = parent[parent[item]];
        item = parent[item];
    }
    return item;
}

static inline void disjoint_join(int32_t *parent, int32_t a, int32_t b) {
    a = disjoint_root(parent, a), b = disjoint_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}
