// A struct of plain values followed by nothing but ARRAYs, copied, freed or stored in one go.
#pragma once

#include <stdbool.h>

#include "core/array.h"

typedef struct {
    char *bytes;
    size_t plain_size, size;
} Bundle;

#define BUNDLE(object, first_array)                                                                \
    ((Bundle){(char *)(object), offsetof(__typeof__(*(object)), first_array), sizeof *(object)})

void bundle_free(Bundle bundle);

// Leaves `to` as it was if memory runs out.
Status bundle_copy(Bundle to, Bundle from);

// Returns the size of the stored form, and writes it unless `out` is NULL.
size_t bundle_store(Bundle bundle, char *out);

// Fills an empty bundle from its stored form. Returns STATUS_TOO_LARGE if that is cut short.
Status bundle_load(Bundle bundle, const char *stored, size_t size);
