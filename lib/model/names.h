// A set of names that numbers them.
#ifndef GP_MODEL_NAMES_H
#define GP_MODEL_NAMES_H

#include "base/arena.h"

#include <stdint.h>

#define GP_NO_NAME SIZE_MAX

// Starts as {.arena = arena}.
typedef struct {
    gp_arena *arena;
    const char **texts; // in the order of their first coming
    size_t count;
    uint32_t *buckets;
    size_t bucket_count;
} gp_names;

// The name's number, or GP_NO_NAME.
size_t gp_names_find(const gp_names *names, const char *text, size_t length);

// The same, but a new name is copied and added. GP_NO_NAME means that memory ran out.
size_t gp_names_add(gp_names *names, const char *text, size_t length);

#endif
