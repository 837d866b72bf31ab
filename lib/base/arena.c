#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

// Stands just before the memory handed out. Each block is its own allocation, so that the
// sanitizers see its end.
typedef struct gp_block {
    struct gp_block *next, *previous;
    void *allocation;
    size_t bytes;
} gp_block;

void *gp_alloc(gp_arena *arena, size_t count, size_t size) {
    const size_t overhead = sizeof(gp_block) + ALIGNMENT;
    size_t bytes = 0;
    const bool too_big = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2;
    char *allocation = too_big ? NULL : calloc(1, bytes + overhead);
    if (!allocation) {
        arena->failed = true;
        return NULL;
    }
    char *items = allocation + overhead - (uintptr_t)(allocation + overhead) % ALIGNMENT;
    gp_block *block = (gp_block *)items - 1;
    *block = (gp_block){.next = arena->blocks, .allocation = allocation, .bytes = bytes};
    if (arena->blocks)
        arena->blocks->previous = block;
    arena->blocks = block;
    return items;
}

static void release(gp_arena *arena, const gp_block *block) {
    if (block->next)
        block->next->previous = block->previous;
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    free(block->allocation);
}

void *gp_reserve(gp_arena *arena, void *items, size_t count, size_t size) {
    const gp_block *old = items ? (gp_block *)items - 1 : NULL;
    const size_t room = old && size ? old->bytes / size : 0;
    if (old && (count <= room || size == 0))
        return items;
    void *grown = gp_alloc(arena, count > 2 * room ? count : 2 * room, size);
    if (!grown)
        return items;
    if (old) {
        memcpy(grown, items, old->bytes);
        release(arena, old);
    }
    return grown;
}

void *gp_copy(gp_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = gp_alloc(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *gp_format(gp_arena *arena, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        arena->failed = true;
        return NULL;
    }
    char *copy = gp_copy(arena, text, (size_t)length + 1, 1);
    free(text);
    return copy;
}

void gp_arena_free(gp_arena *arena) {
    for (gp_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block->allocation);
    }
    *arena = (gp_arena){0};
}
