// Points the names that code for both precisions is written in at float. Include it each time.
#undef LANE_REAL
#undef LANE_WIDE
#undef LANE_MASK
#undef LANE_VEC
#undef LANE_COUNT
#undef LANE_NAME
#undef LANE_X86
#undef LANE_SQRT
#undef LANE_TINY

#define LANE_REAL float
#define LANE_WIDE Floats
#define LANE_MASK Ints
#define LANE_VEC Floats3
#define LANE_COUNT LANES
#define LANE_NAME(name) f_##name
#define LANE_X86(name) X86(name##_ps)
#define LANE_SQRT sqrtf
#define LANE_TINY FLT_MIN
