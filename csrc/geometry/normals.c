// Each face's normal is added to its three vertices, in face order, and the sums are normalised.
#include "geometry/normals.h"

#include <string.h>

#include "core/trig.h"

static double corner_angle(double y, double x) {
    return x < 0 ? PI - acute_angle(y, -x) : acute_angle(y, x);
}

INLINE void add_to(double *sum, Vec value) {
    sum[0] += value.x, sum[1] += value.y, sum[2] += value.z;
}

// `scale` keeps squared areas in range for a mesh of extreme size.
INLINE bool add_faces(const double *points, uint64_t count, FaceList faces, bool wide,
                      bool by_angle, double scale, double *normals) {
    for (int64_t corner = 0; corner < 3 * faces.count; corner += 3) {
        uint64_t at[3];
        for (int turn = 0; turn < 3; turn++) {
            at[turn] = wide ? ((const uint64_t *)faces.indices)[corner + turn]
                            : ((const uint32_t *)faces.indices)[corner + turn];
            if (at[turn] >= count)
                return false;
            at[turn] *= 3;
        }
        Vec a = vec_scale(vec_load(points + at[0]), scale);
        Vec ab = vec_sub(vec_scale(vec_load(points + at[1]), scale), a);
        Vec ac = vec_sub(vec_scale(vec_load(points + at[2]), scale), a);
        Vec normal = vec_cross(ab, ac);
        double weights[3] = {1, 1, 1};
        if (by_angle) {
            double area = vec_length(normal);
            if (!(area > 0))
                continue;
            Vec bc = vec_sub(ac, ab);
            normal = vec_scale(normal, 1 / area);
            weights[0] = corner_angle(area, vec_dot(ab, ac));
            weights[1] = corner_angle(area, -vec_dot(ab, bc));
            weights[2] = corner_angle(area, vec_dot(ac, bc));
        }
        for (int turn = 0; turn < 3; turn++)
            add_to(normals + at[turn], vec_scale(normal, weights[turn]));
    }
    return true;
}

// The largest size of a coordinate, to about six digits; infinite or NaN if any is.
static double largest_coordinate(const double *points, int64_t count) {
    int32_t largest = 0;
    for (int64_t index = 0; index < 3 * count; index++) {
        uint64_t bits;
        memcpy(&bits, points + index, sizeof bits);
        largest = max_int(largest, (int32_t)(bits >> 32 & INT32_MAX));
    }
    uint64_t bits = (uint64_t)largest << 32;
    double size;
    memcpy(&size, &bits, sizeof size);
    return size;
}

bool vertex_normals(const double *points, int64_t count, FaceList faces, bool by_angle,
                    double *normals) {
    double size = largest_coordinate(points, count);
    if (!isfinite(size))
        return false;
    memset(normals, 0, (size_t)count * 3 * sizeof *normals);
    uint64_t limit = (uint64_t)count;
    bool ordinary = size < 1e30 && (size > 1e-30 || size < 1e-300), in_range;
    if (by_angle || !ordinary)
        in_range = add_faces(points, limit, faces, faces.wide, by_angle,
                             ordinary ? 1 : ldexp(1, -ilogb(size)), normals);
    else if (faces.wide)
        in_range = add_faces(points, limit, faces, true, false, 1, normals);
    else
        in_range = add_faces(points, limit, faces, false, false, 1, normals);
    for (int64_t point = 0; point < count; point++)
        vec_store(normals + 3 * point, vec_unit(vec_load(normals + 3 * point)));
    return in_range;
}
