// Files that live in memory, for tests of readers and writers.
#ifndef GP_TESTS_MEMORY_FILE_H
#define GP_TESTS_MEMORY_FILE_H

#include "base/arena.h"

typedef struct {
    int descriptor;
    char path[32];
} memory_file;

memory_file memory_file_create(const void *bytes, size_t size);
void memory_file_close(memory_file *file);

// All of its bytes, and a NUL after them.
char *memory_file_read(size_t *size, gp_arena *arena, const memory_file *file);

#endif
