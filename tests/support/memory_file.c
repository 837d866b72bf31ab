#include "memory_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

memory_file memory_file_create(const void *bytes, size_t size) {
    memory_file file = {.descriptor = memfd_create("test", 0)};
    if (file.descriptor < 0 || write(file.descriptor, bytes, size) != (ssize_t)size)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

void memory_file_close(memory_file *file) {
    close(file->descriptor);
}

char *memory_file_read(size_t *size, gp_arena *arena, const memory_file *file) {
    *size = (size_t)lseek(file->descriptor, 0, SEEK_END);
    char *bytes = GP_NEW(arena, char, *size + 1);
    if (!bytes || pread(file->descriptor, bytes, *size, 0) != (ssize_t)*size)
        abort();
    return bytes;
}
