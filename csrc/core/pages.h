// Advice to the system about pages of memory.
#pragma once

#include <stddef.h>

// Asks for large ones, for a big table that is read at random, before it is first touched.
void prefer_large_pages(void *memory, size_t size);

#define PREFER_LARGE_PAGES(array)                                                                  \
    prefer_large_pages((array).at, (array).capacity * sizeof *(array).at)

// Gives the system back the pages of memory that is about to be freed. The allocator would keep
// them, and an array that has outgrown them will not want them again.
void discard_pages(void *memory, size_t size);
