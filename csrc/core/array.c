#define _POSIX_C_SOURCE 200809L
#include "core/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/pages.h"

enum { CACHE_LINE = 64 };

void *array_grown(void *items, size_t *capacity, size_t kept, size_t wanted, size_t item_size) {
    size_t room = wanted > 2 * *capacity ? wanted : 2 * *capacity;
    void *grown = NULL;
    // The spare line lets a kernel load a whole vector at the last item.
    if (room > (SIZE_MAX - CACHE_LINE) / item_size ||
        posix_memalign(&grown, CACHE_LINE, room * item_size + CACHE_LINE) != 0)
        return items;
    if (items) {
        memcpy(grown, items, kept * item_size);
        discard_pages(items, *capacity * item_size);
    }
    free(items);
    *capacity = room;
    return grown;
}

void array_release(void *items) { free(items); }
