// Points the names that code for both precisions is written in at double. Include it each time.
#undef LANE_REAL
#undef LANE_WIDE
#undef LANE_MASK
#undef LANE_VEC
#undef LANE_COUNT
#undef LANE_NAME
#undef LANE_X86
#undef LANE_SQRT
#undef LANE_TINY

#define LANE_REAL double
#define LANE_WIDE Doubles
#define LANE_MASK Longs
#define LANE_VEC Doubles3
#define LANE_COUNT DOUBLE_LANES
#define LANE_NAME(name) d_##name
#define LANE_X86(name) X86(name##_pd)
#define LANE_SQRT sqrt
#define LANE_TINY DBL_MIN
