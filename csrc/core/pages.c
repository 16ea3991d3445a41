#define _GNU_SOURCE
#include "core/pages.h"

#include <stdint.h>
#include <sys/mman.h>

void prefer_large_pages(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t large = (size_t)2 << 20;
    size_t skipped = -(uintptr_t)memory % large;
    if (size >= skipped + large)
        madvise((char *)memory + skipped, (size - skipped) / large * large, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

void discard_pages(void *memory, size_t size) {
#ifdef __linux__
    const size_t page = (size_t)64 << 10; // the largest that is usual
    size_t skipped = -(uintptr_t)memory % page;
    if (size >= skipped + page)
        madvise((char *)memory + skipped, (size - skipped) / page * page, MADV_DONTNEED);
#else
    (void)memory, (void)size;
#endif
}
