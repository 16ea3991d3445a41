// Wide numbers, over the vector extensions of GCC and Clang. The only intrinsics are here.
// Every operation rounds as its scalar twin does, so all widths give the same bits.
// A file that is not compiled for a code path gets width one.
#pragma once

#include <float.h>
#include <string.h>

#include "core/vec.h"

// A kernel whose rows are eight long defines LANES_AT_MOST_8 before it includes this.
#if defined(LANES_AVX512) && defined(LANES_AT_MOST_8)
#define LANES 8
#define KERNEL(name) name##_avx512
#elif defined(LANES_AVX512)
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

#include "core/lanes_as_float.h"
#include "core/lanes_generic.h"

#include "core/lanes_as_double.h"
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

INLINE void d_store_narrow(float *to, Doubles value) {
    typedef float Narrow __attribute__((vector_size(4 * DOUBLE_LANES)));
    Narrow narrow = __builtin_convertvector(value, Narrow);
    memcpy(to, &narrow, sizeof narrow);
}

// The x, y and z at an offset into each lane's row.
INLINE Doubles3 d_gather3(const double *const rows[DOUBLE_LANES], int offset) {
#if defined(X86) && LANES == 8
    Doubles even = _mm256_loadu2_m128d(rows[2] + offset, rows[0] + offset);
    Doubles odd = _mm256_loadu2_m128d(rows[3] + offset, rows[1] + offset);
    Doubles even_z = _mm256_loadu2_m128d(rows[2] + offset + 1, rows[0] + offset + 1);
    Doubles odd_z = _mm256_loadu2_m128d(rows[3] + offset + 1, rows[1] + offset + 1);
    return (Doubles3){_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd),
                      _mm256_unpackhi_pd(even_z, odd_z)};
#else
    double columns[3][DOUBLE_LANES];
    for (int axis = 0; axis < 3; axis++)
        for (int lane = 0; lane < DOUBLE_LANES; lane++)
            columns[axis][lane] = rows[lane][offset + axis];
    return (Doubles3){d_load(columns[0]), d_load(columns[1]), d_load(columns[2])};
#endif
}

// Joins all the lanes into one number. A sum's rounding depends on the width.
#if LANES <= 8
#if LANES == 8
#define FOLD(join, a)                                                                              \
    (a) = join(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));                          \
    (a) = join(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));                          \
    (a) = join(a, __builtin_shufflevector(a, a, 1, 0, 3, 2, 5, 4, 7, 6))
#elif LANES == 4
#define FOLD(join, a)                                                                              \
    (a) = join(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));                                      \
    (a) = join(a, __builtin_shufflevector(a, a, 1, 0, 3, 2))
#else
#define FOLD(join, a) (void)(a)
#endif
#define FOLD_ADD(a, b) ((a) + (b))

INLINE float f_fold_min(Floats a) {
    FOLD(f_min, a);
    return a[0];
}

INLINE float f_fold_sum(Floats a) {
    FOLD(FOLD_ADD, a);
    return a[0];
}

#undef FOLD
#undef FOLD_ADD
#endif
