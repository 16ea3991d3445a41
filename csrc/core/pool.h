// One small thread pool for the process. It survives fork, which OpenMP's does not.
#pragma once

#include <stdint.h>

enum { POOL_MAX_THREADS = 64 };

typedef void (*PoolTask)(void *context, int64_t begin, int64_t end);

// Calls `task` on ranges that cover [0, count) and returns when all are done. Ranges begin on
// multiples of `grain`, the least work worth handing over, and may be of any length. While the
// pool serves another caller, or from inside a task, the caller does all the work itself.
void pool_run(int threads, PoolTask task, void *context, int64_t count, int64_t grain);
