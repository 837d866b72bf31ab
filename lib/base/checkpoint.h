// A long job's state on disk, so that the same command can go on where it was stopped.
#ifndef GP_BASE_CHECKPOINT_H
#define GP_BASE_CHECKPOINT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *data;
    size_t bytes;
} gp_checkpoint_part;

typedef struct {
    const char *path;     // NULL: keep no checkpoint
    uint64_t fingerprint; // of everything that decides the result
    double saved_at;      // by gp_seconds(); starts as 0
} gp_checkpoint;

// Folds bytes into a fingerprint, which starts as 0.
uint64_t gp_fingerprint(uint64_t fingerprint, const void *data, size_t bytes);

// The bytes of all parts in the file, for a job whose state grows; 0 if there is no file.
size_t gp_checkpoint_bytes(const gp_checkpoint *checkpoint);

// Fills the parts if the file exists. A file from another job, or one that is no checkpoint, is
// an error and is left as it is.
gp_status gp_checkpoint_load(bool *found, const gp_checkpoint *checkpoint,
                             const gp_checkpoint_part *parts, size_t count, gp_error *error);

// Replaces the file atomically. Call it wherever the job could resume: it writes at the first
// call and then a few times a second at most.
gp_status gp_checkpoint_save(gp_checkpoint *checkpoint, const gp_checkpoint_part *parts,
                             size_t count, gp_error *error);

// For a job whose result is written. Leaves a file that is no checkpoint.
void gp_checkpoint_remove(const gp_checkpoint *checkpoint);

#endif
