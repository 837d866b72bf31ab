// A sink for bytes. A file appears whole, and only on success.
#ifndef GP_STREAM_OUTPUT_H
#define GP_STREAM_OUTPUT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct gp_output_file gp_output_file;

// NULL or "-" is standard output. Devices and pipes are written in place, and a symbolic link is
// followed. An existing file stays as it is until gp_output_finish(), so it may be an input too.
gp_status gp_output_open(gp_output_file **output, const char *path, gp_error *error);

// Not buffered. A closed pipe gives GP_CLOSED if SIGPIPE is ignored.
gp_status gp_output_write(gp_output_file *output, const void *bytes, size_t count, gp_error *error);

bool gp_output_is_terminal(const gp_output_file *output);

// Puts the file in its place.
gp_status gp_output_finish(gp_output_file *output, gp_error *error);

// Frees the sink, which may be NULL, and discards a file that was not finished.
void gp_output_close(gp_output_file *output);

// All of the above, for bytes that are already in memory.
gp_status gp_output_save(const char *path, const void *bytes, size_t count, gp_error *error);

#endif
