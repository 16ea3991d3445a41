// Preloaded into a test's process, this fails one chosen allocation of the core's arrays.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

// Counts down, and the allocation that finds it at zero fails.
long allocations_left = -1;

int posix_memalign(void **memory, size_t alignment, size_t size) {
    static int (*real)(void **, size_t, size_t);
    if (!real)
        real = (int (*)(void **, size_t, size_t))dlsym(RTLD_NEXT, "posix_memalign");
    if (allocations_left >= 0 && allocations_left-- == 0)
        return ENOMEM;
    return real(memory, alignment, size);
}
