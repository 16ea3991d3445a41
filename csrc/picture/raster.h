// A depth-buffer rasteriser, for pictures on machines with no OpenGL.
#pragma once

#include <stdint.h>

#include "core/status.h"

// Homogeneous: (x / w, y / w) is in pixels from the top left, z / w grows with distance, and w is
// positive in front of the eye.
typedef struct {
    double x, y, z, w;
} Projected;

typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct {
    Four shaded, lit; // Red, green, blue and opacity.
    Four shadow;      // The corner's place and depth in the shadow map.
} CornerPaint;

// Drawn over whatever is not nearer. Ends that coincide give a dot.
typedef struct {
    Projected from, to;
    double colour[3], width;
} Stroke;

typedef struct {
    const Projected *corners; // Three for each face, as is `paint`.
    const CornerPaint *paint;
    int32_t faces;
    const Stroke *strokes;
    int32_t stroke_count;
    const float *shadow_map;
    int32_t shadow_size;
} Picture;

// Fills a square map with the least depth at each pixel, infinite where there is no face.
void raster_depth(const Projected *corners, int32_t faces, int32_t size, float *depth);

// Fills `rgba`, whose colours are not multiplied by their opacity, from four samples a pixel.
Status raster_paint(const Picture *picture, int32_t width, int32_t height, uint8_t *rgba);
