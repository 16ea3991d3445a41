// Wide numbers, over the vector extensions of GCC and Clang. The only intrinsics are here.
// Every operation rounds as its scalar twin does, so all widths give the same bits.
// A file that is not compiled for a code path gets width one.
#pragma once

#include <string.h>

#include "core/vec.h"

#if defined(LANES_AVX512)
#define LANES 16
#define KERNEL(name) name##_avx512
#elif defined(LANES_AVX2)
#define LANES 8
#define KERNEL(name) name##_avx2
#elif defined(LANES_SSE2)
#define LANES 4
#define KERNEL(name) name##_sse2
#elif defined(LANES_NEON)
#define LANES 4
#define KERNEL(name) name##_neon
#else
#define LANES 1
#define KERNEL(name) name##_scalar
#endif

#if LANES == 1
#define DOUBLE_LANES 1
#else
#define DOUBLE_LANES (LANES / 2)
#endif

// Without the instructions of a width, its kernels still build, from plain loops.
#if LANES == 16 && defined(__AVX512F__)
#define X86(name) _mm512_##name
#elif LANES == 8 && defined(__AVX2__)
#define X86(name) _mm256_##name
#elif LANES == 4 && defined(__SSE2__)
#define X86(name) _mm_##name
#endif
#ifdef X86
#include <immintrin.h>
#endif

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef double Doubles __attribute__((vector_size(8 * DOUBLE_LANES)));
typedef int64_t Longs __attribute__((vector_size(8 * DOUBLE_LANES)));

#define LANE_REAL float
#define LANE_WIDE Floats
#define LANE_MASK Ints
#define LANE_VEC Floats3
#define LANE_COUNT LANES
#define LANE_NAME(name) f_##name
#define LANE_X86(name) X86(name##_ps)
#define LANE_SQRT sqrtf
#include "core/lanes_generic.h"

#define LANE_REAL double
#define LANE_WIDE Doubles
#define LANE_MASK Longs
#define LANE_VEC Doubles3
#define LANE_COUNT DOUBLE_LANES
#define LANE_NAME(name) d_##name
#define LANE_X86(name) X86(name##_pd)
#define LANE_SQRT sqrt
#include "core/lanes_generic.h"

INLINE Ints i_load(const int32_t *from) {
    Ints loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

// Four floats on every code path, for work on one box at a time.
typedef float FourFloats __attribute__((vector_size(16)));

INLINE FourFloats four_min(FourFloats a, FourFloats b) {
#ifdef __SSE2__
    return __builtin_ia32_minps(a, b);
#else
    __typeof__(a < b) less = a < b;
    return (FourFloats)((less & (__typeof__(less))a) | (~less & (__typeof__(less))b));
#endif
}
