// The operations that `lanes.h` defines twice: `f_*` on Floats and `d_*` on Doubles.
// A comparison of two wide numbers gives a mask, with every bit of a true lane set.

typedef struct {
    LANE_WIDE x, y, z;
} LANE_VEC;

INLINE LANE_WIDE LANE_NAME(all)(LANE_REAL value) { return value - (LANE_WIDE){0}; }

INLINE LANE_WIDE LANE_NAME(load)(const LANE_REAL *from) {
    typedef LANE_WIDE Unaligned __attribute__((aligned(sizeof(LANE_REAL))));
    return *(const Unaligned *)from;
}

INLINE void LANE_NAME(store)(LANE_REAL *to, LANE_WIDE value) {
    typedef LANE_WIDE Unaligned __attribute__((aligned(sizeof(LANE_REAL))));
    *(Unaligned *)to = value;
}

INLINE LANE_WIDE LANE_NAME(select)(LANE_MASK mask, LANE_WIDE yes, LANE_WIDE no) {
    return (LANE_WIDE)((mask & (LANE_MASK)yes) | (~mask & (LANE_MASK)no));
}

// The value where the mask is true, and zero elsewhere.
INLINE LANE_WIDE LANE_NAME(where)(LANE_MASK mask, LANE_WIDE value) {
    return (LANE_WIDE)(mask & (LANE_MASK)value);
}

INLINE LANE_WIDE LANE_NAME(abs)(LANE_WIDE a) {
    return LANE_NAME(where)(~(LANE_MASK)LANE_NAME(all)((LANE_REAL)-0.0), a);
}

// `min` and `max` give b when either is NaN.
INLINE LANE_WIDE LANE_NAME(min)(LANE_WIDE a, LANE_WIDE b) {
#ifdef X86
    return LANE_X86(min)(a, b);
#else
    return LANE_NAME(select)((LANE_MASK)(a < b), a, b);
#endif
}

INLINE LANE_WIDE LANE_NAME(max)(LANE_WIDE a, LANE_WIDE b) {
#ifdef X86
    return LANE_X86(max)(a, b);
#else
    return LANE_NAME(select)((LANE_MASK)(a > b), a, b);
#endif
}

INLINE LANE_WIDE LANE_NAME(clamp)(LANE_WIDE a, LANE_REAL low, LANE_REAL high) {
    return LANE_NAME(min)(LANE_NAME(max)(a, LANE_NAME(all)(low)), LANE_NAME(all)(high));
}

INLINE LANE_WIDE LANE_NAME(sqrt)(LANE_WIDE a) {
#ifdef X86
    return LANE_X86(sqrt)(a);
#else
    for (int lane = 0; lane < LANE_COUNT; lane++)
        a[lane] = LANE_SQRT(a[lane]);
    return a;
#endif
}

// Bit i is set where lane i is true.
INLINE uint32_t LANE_NAME(bits)(LANE_MASK mask) {
#if defined(X86) && LANES == 16
    return LANE_COUNT == 16 ? _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask)
                            : _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask);
#elif defined(X86)
    return (uint32_t)LANE_X86(movemask)((LANE_WIDE)mask);
#else
    uint32_t bits = 0;
    for (int lane = 0; lane < LANE_COUNT; lane++)
        bits |= (uint32_t)(mask[lane] & 1) << lane;
    return bits;
#endif
}

INLINE LANE_VEC LANE_NAME(all3)(Vec a) {
    return (LANE_VEC){LANE_NAME(all)((LANE_REAL)a.x), LANE_NAME(all)((LANE_REAL)a.y),
                      LANE_NAME(all)((LANE_REAL)a.z)};
}

INLINE LANE_VEC LANE_NAME(add3)(LANE_VEC a, LANE_VEC b) {
    return (LANE_VEC){a.x + b.x, a.y + b.y, a.z + b.z};
}

INLINE LANE_VEC LANE_NAME(sub3)(LANE_VEC a, LANE_VEC b) {
    return (LANE_VEC){a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE LANE_VEC LANE_NAME(scale3)(LANE_VEC a, LANE_WIDE s) {
    return (LANE_VEC){a.x * s, a.y * s, a.z * s};
}

INLINE LANE_VEC LANE_NAME(add_scaled3)(LANE_VEC a, LANE_VEC b, LANE_WIDE s) {
    return LANE_NAME(add3)(a, LANE_NAME(scale3)(b, s));
}

INLINE LANE_VEC LANE_NAME(select3)(LANE_MASK mask, LANE_VEC yes, LANE_VEC no) {
    return (LANE_VEC){LANE_NAME(select)(mask, yes.x, no.x), LANE_NAME(select)(mask, yes.y, no.y),
                      LANE_NAME(select)(mask, yes.z, no.z)};
}

INLINE LANE_WIDE LANE_NAME(dot3)(LANE_VEC a, LANE_VEC b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE LANE_VEC LANE_NAME(cross3)(LANE_VEC a, LANE_VEC b) {
    return (LANE_VEC){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
