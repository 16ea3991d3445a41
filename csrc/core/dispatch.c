#include "core/dispatch.h"

SimdPath simd_path = SIMD_SCALAR;

const char *simd_name(SimdPath path) {
    static const char *const names[SIMD_PATHS] = {"scalar", "sse2", "avx2", "avx512", "neon"};
    return names[path];
}

bool simd_supported(SimdPath path) {
#if defined(__x86_64__)
    if (path == SIMD_AVX512)
        return __builtin_cpu_supports("avx512f");
    if (path == SIMD_AVX2)
        return __builtin_cpu_supports("avx2");
    return path != SIMD_NEON;
#elif defined(__aarch64__)
    return path == SIMD_SCALAR || path == SIMD_NEON;
#else
    return path == SIMD_SCALAR;
#endif
}

SimdPath simd_best(void) {
    SimdPath best = SIMD_SCALAR;
    for (SimdPath path = SIMD_SCALAR; path < SIMD_PATHS; path++)
        if (simd_supported(path))
            best = path;
    return best;
}
