// Triangles are scanned in homogeneous coordinates (Olano and Greer 1997), which needs no
// clipping. Each sample keeps only its nearest face, and is shaded afterwards.
#include "picture/raster.h"

#include <stdlib.h>

#include "core/vec.h"

enum { SAMPLES = 2, NOTHING = -1, FIRST_STROKE = -2, SHADOW_TAPS = 4 };

typedef struct {
    int32_t width, height;
    double samples_per_pixel;
    float *depth;
    int32_t *owner; // A face, NOTHING, or FIRST_STROKE minus a stroke. May be NULL.
} Target;

// Dotted with (x, y, 1), each gives a corner's barycentric weight divided by w.
typedef struct {
    Vec of[3];
} Weights;

typedef struct {
    int32_t begin, end;
} Span;

static bool find_weights(const Projected *corner, Weights *weights) {
    Vec a = vec(corner[0].x, corner[0].y, corner[0].w);
    Vec b = vec(corner[1].x, corner[1].y, corner[1].w);
    Vec c = vec(corner[2].x, corner[2].y, corner[2].w);
    double scale = 1 / vec_dot(a, vec_cross(b, c));
    weights->of[0] = vec_scale(vec_cross(b, c), scale);
    weights->of[1] = vec_scale(vec_cross(c, a), scale);
    weights->of[2] = vec_scale(vec_cross(a, b), scale);
    return isfinite(scale);
}

// The samples whose centres lie between two places, in samples. NaN gives none.
static Span samples_between(double low, double high, int32_t count) {
    if (!(low <= high))
        return (Span){0, 0};
    return (Span){(int32_t)ceil(clamp_double(low - 0.5, 0, count)),
                  (int32_t)floor(clamp_double(high + 0.5, 0, count))};
}

static size_t sample_at(const Target *target, int32_t x, int32_t y) {
    return (size_t)y * (size_t)target->width + (size_t)x;
}

static void keep_if_nearer(const Target *target, int32_t x, int32_t y, double depth,
                           int32_t owner) {
    size_t at = sample_at(target, x, y);
    // The analyser cannot follow the clamp in samples_between, which is in floating point.
    if ((float)depth <= target->depth[at]) { // NOLINT(clang-analyzer-security.ArrayBound)
        target->depth[at] = (float)depth;
        if (target->owner)
            target->owner[at] = owner;
    }
}

static void scan_face(const Target *target, const Projected *corner, int32_t face) {
    int in_front = (corner[0].w > 0) + (corner[1].w > 0) + (corner[2].w > 0);
    Weights weights;
    if (!in_front || !find_weights(corner, &weights))
        return;
    double rate = target->samples_per_pixel, top = INFINITY, bottom = -INFINITY;
    Vec depth = vec(0, 0, 0);
    for (int k = 0; k < 3; k++) {
        top = min_double(top, corner[k].y / corner[k].w * rate);
        bottom = max_double(bottom, corner[k].y / corner[k].w * rate);
        depth = vec_add_scaled(depth, weights.of[k], corner[k].z);
    }
    Span rows =
        in_front == 3 ? samples_between(top, bottom, target->height) : (Span){0, target->height};
    for (int32_t row = rows.begin; row < rows.end; row++) {
        double y = (row + 0.5) / rate, left = -INFINITY, right = INFINITY;
        for (int k = 0; k < 3; k++) {
            double slope = weights.of[k].x, start = weights.of[k].y * y + weights.of[k].z;
            if (slope > 0)
                left = max_double(left, -start / slope);
            else if (slope < 0)
                right = min_double(right, -start / slope);
            else if (!(start >= -1e-12))
                right = -INFINITY;
        }
        // The margin closes the gap that rounding leaves between neighbours.
        Span columns = samples_between(left * rate - 1e-6, right * rate + 1e-6, target->width);
        for (int32_t column = columns.begin; column < columns.end; column++)
            keep_if_nearer(target, column, row, vec_dot(depth, vec((column + 0.5) / rate, y, 1)),
                           face);
    }
}

static Vec in_samples(Projected point) {
    return vec(point.x / point.w * SAMPLES, point.y / point.w * SAMPLES, point.z / point.w);
}

static void scan_stroke(const Target *target, const Stroke *stroke, int32_t owner) {
    if (!(stroke->from.w > 0 && stroke->to.w > 0))
        return;
    Vec from = in_samples(stroke->from), along = vec_sub(in_samples(stroke->to), from);
    double radius = stroke->width * SAMPLES / 2, square = along.x * along.x + along.y * along.y;
    Span rows = samples_between(from.y + min_double(along.y, 0) - radius,
                                from.y + max_double(along.y, 0) + radius, target->height);
    Span columns = samples_between(from.x + min_double(along.x, 0) - radius,
                                   from.x + max_double(along.x, 0) + radius, target->width);
    for (int32_t row = rows.begin; row < rows.end; row++)
        for (int32_t column = columns.begin; column < columns.end; column++) {
            double x = column + 0.5 - from.x, y = row + 0.5 - from.y;
            double share =
                square > 0 ? clamp_double((x * along.x + y * along.y) / square, 0, 1) : 0;
            x -= share * along.x, y -= share * along.y;
            if (x * x + y * y <= radius * radius)
                keep_if_nearer(target, column, row, from.z + share * along.z, owner);
        }
}

static void scan_faces(const Target *target, const Projected *corners, int32_t faces) {
    for (int32_t row = 0; row < target->height; row++)
        for (int32_t column = 0; column < target->width; column++)
            target->depth[sample_at(target, column, row)] = INFINITY;
    for (int32_t face = 0; face < faces; face++)
        scan_face(target, corners + 3 * (size_t)face, face);
}

void raster_depth(const Projected *corners, int32_t faces, int32_t size, float *depth) {
    scan_faces(&(Target){size, size, 1, depth, NULL}, corners, faces);
}

// The share of light that reaches a place: a box three texels wide, slid smoothly over the map.
static float light_at(const Picture *picture, const float *place) {
    int32_t size = picture->shadow_size;
    float x = place[0] - 1.5f, y = place[1] - 1.5f, last = (float)(size - SHADOW_TAPS);
    if (!(x >= 0 && y >= 0 && x < last && y < last))
        return 1;
    int32_t column = (int32_t)x, row = (int32_t)y;
    float across[SHADOW_TAPS] = {1 - (x - (float)column), 1, 1, x - (float)column};
    float down[SHADOW_TAPS] = {1 - (y - (float)row), 1, 1, y - (float)row};
    float sums[SHADOW_TAPS] = {0};
    for (int j = 0; j < SHADOW_TAPS; j++) {
        const float *depths = picture->shadow_map + (size_t)(row + j) * (size_t)size + column;
        for (int i = 0; i < SHADOW_TAPS; i++)
            sums[i] += depths[i] >= place[2] ? down[j] : 0;
    }
    return (sums[0] * across[0] + sums[1] + sums[2] + sums[3] * across[3]) / 9;
}

// The colour in x, y and z and the opacity in w, at a place given in pixels.
static Vec shade(const Picture *picture, const Weights *all, int32_t owner, double x, double y) {
    if (owner <= FIRST_STROKE) {
        const double *colour = picture->strokes[FIRST_STROKE - owner].colour;
        return (Vec){colour[0], colour[1], colour[2], 1};
    }
    double weights[3], total = 0;
    for (int k = 0; k < 3; k++)
        total += weights[k] = max_double(vec_dot(all[owner].of[k], vec(x, y, 1)), 1e-30);
    CornerPaint mixed = {0};
    for (int k = 0; k < 3; k++) {
        const CornerPaint *paint = &picture->paint[3 * (size_t)owner + (size_t)k];
        float share = (float)(weights[k] / total);
        mixed.opacity += share * paint->opacity;
        for (int i = 0; i < 3; i++) {
            mixed.shaded[i] += share * paint->shaded[i];
            mixed.lit[i] += share * paint->lit[i];
            mixed.shadow[i] += share * paint->shadow[i];
        }
    }
    Vec colour =
        vec_lerp(vec(mixed.shaded[0], mixed.shaded[1], mixed.shaded[2]),
                 vec(mixed.lit[0], mixed.lit[1], mixed.lit[2]), light_at(picture, mixed.shadow));
    colour.w = mixed.opacity;
    return colour;
}

static uint8_t to_byte(double share) { return (uint8_t)lrint(clamp_double(share, 0, 1) * 255); }

static void resolve_pixel(const Picture *picture, const Weights *weights, const Target *target,
                          int32_t column, int32_t row, uint8_t *rgba) {
    Vec sum = vec(0, 0, 0), colour = sum;
    double opacity = 0;
    int32_t shaded = NOTHING;
    for (int sample = 0; sample < SAMPLES * SAMPLES; sample++) {
        int32_t x = column * SAMPLES + sample % SAMPLES, y = row * SAMPLES + sample / SAMPLES;
        int32_t owner = target->owner[sample_at(target, x, y)];
        if (owner == NOTHING)
            continue;
        if (owner != shaded)
            colour = shade(picture, weights, owner, (x + 0.5) / SAMPLES, (y + 0.5) / SAMPLES);
        shaded = owner;
        sum = vec_add_scaled(sum, colour, colour.w);
        opacity += colour.w;
    }
    if (opacity > 0)
        sum = vec_scale(sum, 1 / opacity);
    rgba[0] = to_byte(sum.x), rgba[1] = to_byte(sum.y), rgba[2] = to_byte(sum.z);
    rgba[3] = to_byte(opacity / (SAMPLES * SAMPLES));
}

Status raster_paint(const Picture *picture, int32_t width, int32_t height, uint8_t *rgba) {
    Target target = {width * SAMPLES, height * SAMPLES, SAMPLES, NULL, NULL};
    size_t samples = (size_t)target.width * (size_t)target.height;
    if (!samples)
        return STATUS_OK;
    target.depth = calloc(samples, sizeof *target.depth);
    target.owner = calloc(samples, sizeof *target.owner);
    Weights *weights = calloc((size_t)picture->faces + 1, sizeof *weights);
    bool allocated = target.depth && target.owner && weights;
    if (allocated) {
        for (int32_t row = 0; row < target.height; row++)
            for (int32_t column = 0; column < target.width; column++)
                target.owner[sample_at(&target, column, row)] = NOTHING;
        scan_faces(&target, picture->corners, picture->faces);
        for (int32_t face = 0; face < picture->faces; face++)
            find_weights(picture->corners + 3 * (size_t)face, &weights[face]);
        for (int32_t stroke = 0; stroke < picture->stroke_count; stroke++)
            scan_stroke(&target, &picture->strokes[stroke], FIRST_STROKE - stroke);
        for (int32_t row = 0; row < height; row++)
            for (int32_t column = 0; column < width; column++, rgba += 4)
                resolve_pixel(picture, weights, &target, column, row, rgba);
    }
    free(target.depth);
    free(target.owner);
    free(weights);
    return allocated ? STATUS_OK : STATUS_NO_MEMORY;
}
