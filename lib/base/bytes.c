#include "base/bytes.h"

#include <string.h>

typedef struct {
    gp_bytes *bytes;
    gp_arena *arena;
} destination;

static ssize_t append(void *cookie, const char *data, size_t count) {
    const destination *to = cookie;
    gp_bytes *bytes = to->bytes;
    if (!GP_RESERVE(to->arena, bytes->bytes, bytes->count + count + 1))
        return 0;
    memcpy(bytes->bytes + bytes->count, data, count);
    bytes->count += count;
    return (ssize_t)count;
}

FILE *gp_bytes_open(gp_bytes *bytes, gp_arena *arena) {
    *bytes = (gp_bytes){.bytes = GP_NEW(arena, char, 1)};
    destination *to = gp_copy(arena, &(destination){bytes, arena}, 1, sizeof *to);
    FILE *file =
        arena->failed ? NULL : fopencookie(to, "w", (cookie_io_functions_t){.write = append});
    arena->failed = !file;
    return file;
}
