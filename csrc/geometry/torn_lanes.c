// Decides a batch of points: where each lies against the curve in float64, then the noise there in
// float32, as a shader would compute it.
#include "core/lanes.h"
#include "geometry/torn.h"

// The noise repeats after this many widths, which keeps its coordinates small enough for float32.
enum { NOISE_PERIOD = 1024 };

// Two directions this far apart, squared (37 degrees), make a corner.
#define CORNER 0.4

typedef uint32_t Words __attribute__((vector_size(4 * LANES)));

// A point is on the left when `side + swing * clamp(normal . noise(u, v), -1, 1)` is not negative.
typedef struct {
    float side[TORN_BATCH], normal_x[TORN_BATCH], normal_y[TORN_BATCH], u[TORN_BATCH],
        v[TORN_BATCH];
    float swing[TORN_BATCH];
} Places;

typedef struct {
    Doubles x, y;
} Doubles2;

typedef struct {
    Doubles2 along, offset; // The segment's direction, and the point less its nearest on it.
    Doubles distance;       // Positive on the left.
} Foot;

INLINE Doubles dot2(Doubles2 a, Doubles2 b) { return a.x * b.x + a.y * b.y; }

INLINE Doubles2 select2(Longs mask, Doubles2 yes, Doubles2 no) {
    return (Doubles2){d_select(mask, yes.x, no.x), d_select(mask, yes.y, no.y)};
}

// The point along and across a segment, and how far it is past the segment's ends.
INLINE Doubles2 against(const TornSegment *segment, Doubles2 point) {
    Doubles x = point.x - segment->x, y = point.y - segment->y;
    Doubles along = x * segment->along_x + y * segment->along_y;
    return (Doubles2){along - d_clamp(along, 0, segment->length),
                      y * segment->along_x - x * segment->along_y};
}

INLINE Foot nearest_foot(const TornSegment *segments, const int32_t *nearby, int32_t count,
                         Doubles2 point) {
    Doubles least = d_all(INFINITY);
    Longs chosen = (Longs){0} + nearby[0];
    Doubles2 local = {d_all(0), d_all(0)}, along = local, corner = local;
    for (int32_t place = 0; place < count; place++) {
        Doubles2 found = against(&segments[nearby[place]], point);
        Longs nearer = (Longs)(dot2(found, found) < least);
        least = d_min(dot2(found, found), least);
        chosen = (nearer & nearby[place]) | (~nearer & chosen);
        local = select2(nearer, found, local);
    }
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        const TornSegment *segment = &segments[chosen[lane]];
        bool at_start = local.x[lane] < 0;
        along.x[lane] = segment->along_x, along.y[lane] = segment->along_y;
        corner.x[lane] = at_start ? segment->start_x : segment->end_x;
        corner.y[lane] = at_start ? segment->start_y : segment->end_y;
    }
    // Past an open end, which has no normal, the segment carries straight on.
    Longs at_corner = (Longs)(local.x != 0.0) & (Longs)(dot2(corner, corner) > 0.0);
    local.x = d_where(at_corner, local.x);
    Doubles2 offset = {along.x * local.x - along.y * local.y,
                       along.y * local.x + along.x * local.y};
    Doubles size = d_sqrt(dot2(local, local));
    Doubles around = d_select((Longs)(dot2(offset, corner) < 0.0), -size, size);
    return (Foot){along, offset, d_select(at_corner, around, local.y)};
}

// How far the edge may move from a point of the curve without meeting the edge of another part.
INLINE Doubles room_at(const TornSegment *segments, const int32_t *nearby, int32_t count,
                       Doubles2 point, Doubles2 along) {
    Doubles least = d_all(INFINITY);
    for (int32_t place = 0; place < count; place++) {
        const TornSegment *segment = &segments[nearby[place]];
        Doubles2 turn = {along.x - segment->along_x, along.y - segment->along_y};
        Longs opposed = (Longs)(dot2(turn, turn) > CORNER);
        if (!d_bits(opposed))
            continue;
        Doubles2 gap = against(segment, point);
        least = d_select(opposed, d_min(dot2(gap, gap) / dot2(turn, turn), least), least);
    }
    return TORN_ROOM * d_sqrt(least);
}

// Into [0, NOISE_PERIOD], by the rounding that adding a large number brings.
INLINE Doubles wrapped(Doubles cells) {
    const double rounder = 0x1.8p52 * NOISE_PERIOD;
    Doubles rest = cells - ((cells + rounder) - rounder);
    return d_clamp(rest + d_where((Longs)(rest < 0.0), d_all(NOISE_PERIOD)), 0, NOISE_PERIOD);
}

INLINE void locate(const Torn *torn, const int32_t *nearby, int32_t count, Doubles2 point,
                   Places *places, int first) {
    const TornSegment *segments = torn->segments.at;
    double sprinkle = torn->style.sprinkle, scale = 1 / max_double(torn->style.width, 1e-150);
    Foot foot = nearest_foot(segments, nearby, count, point);
    Doubles2 on_curve = {point.x - foot.offset.x, point.y - foot.offset.y};
    Doubles full = d_all(torn->style.width > 0 ? TORN_SWING : 0), swing = full;
    if (sprinkle < 1 && d_bits((Longs)(d_abs(foot.distance) * scale < full))) {
        swing = d_min(room_at(segments, nearby, count, on_curve, foot.along) * scale, full);
        swing += sprinkle * (full - swing);
    }
    Doubles2 normal =
        select2((Longs)(foot.distance != 0.0),
                (Doubles2){foot.offset.x / foot.distance, foot.offset.y / foot.distance},
                (Doubles2){-foot.along.y, foot.along.x});
    d_store_narrow(places->side + first, d_clamp(foot.distance * scale, -1, 1));
    d_store_narrow(places->swing + first, swing);
    d_store_narrow(places->normal_x + first, normal.x);
    d_store_narrow(places->normal_y + first, normal.y);
    d_store_narrow(places->u + first, wrapped((on_curve.x + sprinkle * foot.offset.x) * scale));
    d_store_narrow(places->v + first, wrapped((on_curve.y + sprinkle * foot.offset.y) * scale));
}

// The lattice's vectors at the corners of a cell, whose parts span -32768 to 32767.
typedef struct {
    Ints col, row;
    Floats x[4], y[4];
} Cell;

typedef struct {
    // Each octave's last cell. In a wide band, the next points are most often in it too.
    Cell cells[TORN_OCTAVES];
    float weights[TORN_OCTAVES];
    float finer[TORN_OCTAVES]; // The most that an octave and those after it can add, on each axis.
    uint32_t seed;
} Noise;

static void start_noise(Noise *noise, TornStyle style) {
    // Sprinkling needs fine detail to break pieces off, and an attached edge must not have it.
    double gain = 0.48 + 0.37 * style.sprinkle;
    double weight = (0.8 + 0.6 * style.sprinkle) * sqrt(1 - gain * gain);
    for (int octave = 0; octave < TORN_OCTAVES; octave++, weight *= gain) {
        noise->cells[octave].col = noise->cells[octave].row = (Ints){0} - 1;
        noise->weights[octave] = (float)(weight / 32768);
        noise->finer[octave] = 0;
        for (int coarser = 0; coarser <= octave; coarser++)
            noise->finer[coarser] += (float)(weight * 1.001);
    }
    noise->seed = style.seed;
}

INLINE void enter_cell(Cell *cell, Ints col, Ints row, uint32_t seed, int octave) {
    int32_t wrap = (NOISE_PERIOD << octave) - 1;
    uint32_t key = (seed * TORN_OCTAVES + (uint32_t)octave) * 0x9E3779B9U;
    cell->col = col, cell->row = row;
    for (int corner = 0; corner < 4; corner++) {
        Words hash = (Words)((col + corner % 2) & wrap) * 0x8DA6B343U +
                     ((Words)((row + corner / 2) & wrap) * 0xD8163841U ^ key);
        hash = (hash ^ hash >> 16) * 0x7FEB352DU;
        hash = (hash ^ hash >> 15) * 0x846CA68BU;
        cell->x[corner] = __builtin_convertvector((Ints)hash >> 16, Floats);
        cell->y[corner] = __builtin_convertvector((Ints)(hash << 16) >> 16, Floats);
    }
}

INLINE Floats blend(Floats a, Floats b, Floats share) {
    return a + (b - a) * (share * share * (3.0F - 2.0F * share));
}

// One octave's vector, along the direction (x, y).
INLINE Floats octave_value(Noise *noise, int octave, Floats u, Floats v, Floats x, Floats y) {
    u = u * (float)(1 << octave) + 0.375F, v = v * (float)(1 << octave) + 0.375F;
    Ints col = __builtin_convertvector(u, Ints), row = __builtin_convertvector(v, Ints);
    u -= __builtin_convertvector(col, Floats), v -= __builtin_convertvector(row, Floats);
    Cell *cell = &noise->cells[octave];
    if (f_bits((col != cell->col) | (row != cell->row)))
        enter_cell(cell, col, row, noise->seed, octave);
    Floats values[4];
    for (int corner = 0; corner < 4; corner++)
        values[corner] = x * cell->x[corner] + y * cell->y[corner];
    return noise->weights[octave] *
           blend(blend(values[0], values[1], u), blend(values[2], values[3], u), v);
}

// Stops adding octaves once the rest could change no point's side.
INLINE Ints is_left(Noise *noise, const Places *places, int first) {
    Floats side = f_load(places->side + first), swing = f_load(places->swing + first);
    Floats x = f_load(places->normal_x + first), y = f_load(places->normal_y + first);
    Ints in_band = f_abs(side) < swing;
    Floats reach = swing * (f_abs(x) + f_abs(y));
#pragma GCC unroll 5
    for (int octave = 0; octave < TORN_OCTAVES; octave++) {
        Ints open = in_band & (f_abs(side) <= reach * noise->finer[octave]);
        if (!f_bits(open))
            break;
        side += f_where(open, swing * octave_value(noise, octave, f_load(places->u + first),
                                                   f_load(places->v + first), x, y));
    }
    return side >= 0.0F;
}

void KERNEL(torn_decide)(const Torn *torn, const int32_t *nearby, int32_t nearby_count,
                         const TornBatch *batch, uint8_t *kept) {
    Places places;
    int padded = (batch->count + LANES - 1) / LANES * LANES;
    for (int first = 0; first < padded; first += DOUBLE_LANES)
        locate(torn, nearby, nearby_count,
               (Doubles2){d_load(batch->x + first), d_load(batch->y + first)}, &places, first);
    Noise noise;
    start_noise(&noise, torn->style);
    int32_t left[TORN_BATCH];
    for (int first = 0; first < padded; first += LANES) {
        Ints found = is_left(&noise, &places, first);
        memcpy(left + first, &found, sizeof found);
    }
    int32_t flip = torn->keeps_right;
    for (int item = 0, count = batch->count; item < count; item++)
        kept[item] = (left[item] ^ flip) & 1;
}
