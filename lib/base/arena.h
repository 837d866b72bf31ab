// Memory that is released all at once, so that an early return leaks nothing.
#ifndef GP_BASE_ARENA_H
#define GP_BASE_ARENA_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

// Starts as {0}. Belongs to one thread at a time.
typedef struct {
    struct gp_block *blocks;
    bool failed; // stays set, so that several allocations need one check
} gp_arena;

// Zeroed memory on a 64-byte boundary, or NULL with `failed` set. A count of 0 is valid.
void *gp_alloc(gp_arena *arena, size_t count, size_t size);

// Makes room for `count` items in `items` (NULL at first), at least doubling, and zeroes the new
// ones. Returns the array, which may have moved; on failure the old one, with `failed` set.
void *gp_reserve(gp_arena *arena, void *items, size_t count, size_t size);

void *gp_copy(gp_arena *arena, const void *items, size_t count, size_t size);
char *gp_format(gp_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void gp_arena_free(gp_arena *arena);

static inline gp_status gp_arena_check(const gp_arena *arena, gp_error *error) {
    return arena->failed ? GP_FAIL(error, GP_FAILED, "out of memory") : GP_OK;
}

#define GP_NEW(arena, type, count) ((type *)gp_alloc(arena, count, sizeof(type)))

// True if `items` now has room for `count`.
#define GP_RESERVE(arena, items, count)                                                            \
    ((items) = gp_reserve(arena, items, count, sizeof(__typeof__(*(items)))), !(arena)->failed)

// Declares an arena that is freed when its scope ends.
#define GP_SCRATCH(name) __attribute__((cleanup(gp_arena_free))) gp_arena name = {0}

#endif
