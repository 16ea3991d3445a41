#include "core/bundle.h"

#include <string.h>

typedef ARRAY(char) AnyArray;

#define EACH_ARRAY(offset, bundle)                                                                 \
    for (size_t offset = (bundle).plain_size; (offset) < (bundle).size;                            \
         (offset) += sizeof(AnyArray))

static AnyArray get(Bundle bundle, size_t offset) {
    AnyArray array;
    memcpy(&array, bundle.bytes + offset, sizeof array);
    return array;
}

static void put(Bundle bundle, size_t offset, AnyArray array) {
    memcpy(bundle.bytes + offset, &array, sizeof array);
}

static Status make_room(Bundle bundle, size_t offset, size_t count, size_t item_size) {
    AnyArray array = get(bundle, offset);
    if (count <= array.capacity)
        return STATUS_OK;
    array.item_size = item_size;
    array.at = array_grown(array.at, &array.capacity, array.count, count, item_size);
    put(bundle, offset, array);
    return count <= array.capacity ? STATUS_OK : STATUS_NO_MEMORY;
}

static void fill(Bundle bundle, size_t offset, const char *items, size_t count) {
    AnyArray array = get(bundle, offset);
    array.count = count;
    if (count)
        memcpy(array.at, items, count * array.item_size);
    put(bundle, offset, array);
}

void bundle_free(Bundle bundle) {
    EACH_ARRAY(offset, bundle) { array_release(get(bundle, offset).at); }
    memset(bundle.bytes, 0, bundle.size);
}

Status bundle_copy(Bundle to, Bundle from) {
    EACH_ARRAY(offset, from) {
        TRY(make_room(to, offset, get(from, offset).count, get(from, offset).item_size));
    }
    EACH_ARRAY(offset, from) { fill(to, offset, get(from, offset).at, get(from, offset).count); }
    memcpy(to.bytes, from.bytes, from.plain_size);
    return STATUS_OK;
}

static size_t append(char *out, size_t size, const void *bytes, size_t more) {
    if (out && more)
        memcpy(out + size, bytes, more);
    return size + more;
}

size_t bundle_store(Bundle bundle, char *out) {
    size_t size = append(out, 0, bundle.bytes, bundle.plain_size);
    EACH_ARRAY(offset, bundle) {
        AnyArray array = get(bundle, offset);
        size_t shape[2] = {array.count, array.count ? array.item_size : 1};
        size = append(out, size, shape, sizeof shape);
        size = append(out, size, array.at, array.count * array.item_size);
    }
    return size;
}

Status bundle_load(Bundle bundle, const char *stored, size_t size) {
    size_t read = bundle.plain_size, shape[2];
    if (size < read)
        return STATUS_TOO_LARGE;
    memcpy(bundle.bytes, stored, read);
    EACH_ARRAY(offset, bundle) {
        if (size - read < sizeof shape)
            return STATUS_TOO_LARGE;
        memcpy(shape, stored + read, sizeof shape);
        read += sizeof shape;
        if (shape[1] == 0 || shape[0] > (size - read) / shape[1])
            return STATUS_TOO_LARGE;
        TRY(make_room(bundle, offset, shape[0], shape[1]));
        fill(bundle, offset, stored + read, shape[0]);
        read += shape[0] * shape[1];
    }
    return STATUS_OK;
}
