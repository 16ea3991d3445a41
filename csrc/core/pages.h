// Large pages, for big tables that are read at random.
#pragma once

#include <stddef.h>

// Asks for them, before the memory is first touched. It does nothing where there are none.
void prefer_large_pages(void *memory, size_t size);

#define PREFER_LARGE_PAGES(array)                                                                  \
    prefer_large_pages((array).at, (array).capacity * sizeof *(array).at)
