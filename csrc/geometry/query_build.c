// Collapses the binary hierarchy into wide nodes.
#include "geometry/query.h"

#include <string.h>

// Opens the fullest member until there are enough, and returns how many there are.
static int gather_members(const HierarchyNode *binary, int32_t root, int32_t *members) {
    int count = 1;
    members[0] = root;
    while (count < QUERY_WIDTH) {
        int fullest = 0;
        for (int member = 1; member < count; member++)
            if (binary[members[member]].count > binary[members[fullest]].count)
                fullest = member;
        int32_t opened = members[fullest];
        if (binary[opened].right == 0)
            break;
        // Members stay in the order of their triangles.
        for (int member = count++; member > fullest + 1; member--)
            members[member] = members[member - 1];
        members[fullest] = opened + 1, members[fullest + 1] = binary[opened].right;
    }
    return count;
}

static Status add_node(Query *query, const HierarchyNode *binary, int32_t root, int32_t level) {
    if (level >= QUERY_LEVELS)
        return STATUS_TOO_LARGE;
    query->levels = max_int(query->levels, level + 1);
    int32_t *children = query->nodes.at[query->nodes.count++].children;
    memset(children, 0, QUERY_WIDTH * sizeof *children);
    if (binary[root].right == 0) {
        for (int32_t column = 0; column < binary[root].count; column++)
            children[column] = ~(binary[root].first + column);
        return STATUS_OK;
    }
    int32_t members[QUERY_WIDTH];
    for (int column = 0, count = gather_members(binary, root, members); column < count; column++) {
        children[column] = (int32_t)query->nodes.count;
        TRY(add_node(query, binary, members[column], level + 1));
    }
    return STATUS_OK;
}

static Status build_from(Query *query, const Surface *surface, const Hierarchy *tree) {
    size_t count = tree->order.count, leaves = (count + QUERY_WIDTH - 1) / QUERY_WIDTH;
    TRY(ARRAY_RESIZE(query->triangles, leaves * QUERY_WIDTH));
    for (size_t place = 0; place < query->triangles.count; place++) {
        QueryTriangle *triangle = &query->triangles.at[place];
        int32_t face = tree->order.at[place < count ? place : count - 1];
        const int32_t *corners = surface_face(surface, face);
        triangle->face = face;
        for (ptrdiff_t corner = 0; corner < 3; corner++)
            vec_store(triangle->corners + 3 * corner,
                      surface_point(surface, corners[place < count ? corner : 0]));
    }
    // Room that is never touched costs no memory.
    TRY(ARRAY_RESERVE(query->nodes, tree->nodes.count));
    return add_node(query, tree->nodes.at, 0, 0);
}

Status query_build(Query *query, const Surface *surface) {
    query->frame = surface_frame(surface);
    if (surface->face_count == 0)
        return STATUS_OK;
    ARRAY(Bounds) bounds = {0};
    TRY(ARRAY_RESIZE(bounds, surface->face_count));
    surface_bounds(surface, &query->frame, 0, bounds.at);
    Hierarchy tree = {0};
    Status status = hierarchy_build(&tree, bounds.at, surface->face_count, QUERY_WIDTH);
    ARRAY_FREE(bounds);
    if (status == STATUS_OK)
        status = build_from(query, surface, &tree);
    hierarchy_free(&tree);
    return status == STATUS_OK ? DISPATCH(query_fit)(query) : status;
}

void query_free(Query *query) {
    ARRAY_FREE(query->nodes);
    ARRAY_FREE(query->triangles);
    ARRAY_FREE(query->dipoles);
    ARRAY_FREE(query->sides);
}
