// Printing into memory. glibc's open_memstream() drops text in silence when memory runs out.
#ifndef GP_BASE_BYTES_H
#define GP_BASE_BYTES_H

#include "base/arena.h"

#include <stdio.h>

typedef struct {
    char *bytes;
    size_t count;
} gp_bytes;

// Once the file is closed, `bytes` holds what was printed, followed by a NUL. If anything was lost,
// or the file is NULL, the arena says so.
FILE *gp_bytes_open(gp_bytes *bytes, gp_arena *arena);

#endif
