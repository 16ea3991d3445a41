// Picks the code path. A `*_lanes.c` file is compiled once for each path and defines
// `KERNEL(name)`; its header says `DECLARE_KERNEL`, and callers use `DISPATCH(name)(...)`.
#pragma once

#include <stdbool.h>

typedef enum { SIMD_SCALAR, SIMD_SSE2, SIMD_AVX2, SIMD_AVX512, SIMD_NEON, SIMD_PATHS } SimdPath;

extern SimdPath simd_path;

const char *simd_name(SimdPath path);
bool simd_supported(SimdPath path);
SimdPath simd_best(void);

#if defined(__x86_64__)
#define DECLARE_KERNEL(result, name, ...)                                                          \
    result name##_scalar(__VA_ARGS__), name##_sse2(__VA_ARGS__), name##_avx2(__VA_ARGS__),         \
        name##_avx512(__VA_ARGS__)
#define DISPATCH(name)                                                                             \
    (simd_path == SIMD_AVX512 ? name##_avx512                                                      \
     : simd_path == SIMD_AVX2 ? name##_avx2                                                        \
     : simd_path == SIMD_SSE2 ? name##_sse2                                                        \
                              : name##_scalar)
#elif defined(__aarch64__)
#define DECLARE_KERNEL(result, name, ...)                                                          \
    result name##_scalar(__VA_ARGS__), name##_neon(__VA_ARGS__)
#define DISPATCH(name) (simd_path == SIMD_NEON ? name##_neon : name##_scalar)
#else
#define DECLARE_KERNEL(result, name, ...) result name##_scalar(__VA_ARGS__)
#define DISPATCH(name) name##_scalar
#endif
