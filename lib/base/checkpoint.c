#include "base/checkpoint.h"

#include "base/arena.h"
#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const double SECONDS_BETWEEN_SAVES = 0.25;
static const char MAGIC[24] = "greypipe checkpoint 1\n";

// The parts follow it, as they lie in memory.
typedef struct {
    char magic[sizeof MAGIC];
    uint64_t fingerprint, checksum;
} file_header;

// FNV-1a.
uint64_t gp_fingerprint(uint64_t fingerprint, const void *data, size_t bytes) {
    const uint64_t basis = 0xcbf29ce484222325U, prime = 0x100000001b3U;
    uint64_t hash = fingerprint ^ basis;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * prime;
    return hash ^ basis;
}

static uint64_t checksum(const gp_checkpoint_part *parts, size_t count) {
    uLong sum = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].bytes)
            sum = crc32_z(sum, parts[i].data, parts[i].bytes);
    return sum;
}

// Returns what is wrong with the file, or NULL.
static const char *read_parts(FILE *file, uint64_t fingerprint, const gp_checkpoint_part *parts,
                              size_t count) {
    file_header header;
    if (fread(&header, sizeof header, 1, file) != 1 ||
        memcmp(header.magic, MAGIC, sizeof MAGIC) != 0)
        return ferror(file) ? strerror(errno) : "not a checkpoint; name another file";
    if (header.fingerprint != fingerprint)
        return "the checkpoint of a job with another model, data, options or release; "
               "remove it or name another file";
    bool whole = true;
    for (size_t i = 0; i < count && whole; i++)
        whole = !parts[i].bytes || fread(parts[i].data, parts[i].bytes, 1, file) == 1;
    if (!whole || fgetc(file) != EOF || header.checksum != checksum(parts, count))
        return "the checkpoint is damaged; remove it to start again";
    return NULL;
}

size_t gp_checkpoint_bytes(const gp_checkpoint *checkpoint) {
    struct stat file;
    const bool found = checkpoint->path && stat(checkpoint->path, &file) == 0 &&
                       (size_t)file.st_size > sizeof(file_header);
    return found ? (size_t)file.st_size - sizeof(file_header) : 0;
}

gp_status gp_checkpoint_load(bool *found, const gp_checkpoint *checkpoint,
                             const gp_checkpoint_part *parts, size_t count, gp_error *error) {
    *found = false;
    FILE *file = checkpoint->path ? fopen(checkpoint->path, "rbe") : NULL;
    if (!file && (!checkpoint->path || errno == ENOENT))
        return GP_OK;
    const char *fault =
        file ? read_parts(file, checkpoint->fingerprint, parts, count) : strerror(errno);
    if (file)
        fclose(file);
    *found = !fault;
    return fault ? GP_FAIL(error, GP_BAD_INPUT, "%s: %s", checkpoint->path, fault) : GP_OK;
}

static bool write_parts(const char *path, uint64_t fingerprint, const gp_checkpoint_part *parts,
                        size_t count) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    file_header header = {.fingerprint = fingerprint, .checksum = checksum(parts, count)};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    bool written = fwrite(&header, sizeof header, 1, file) == 1;
    for (size_t i = 0; i < count && written; i++)
        written = !parts[i].bytes || fwrite(parts[i].data, parts[i].bytes, 1, file) == 1;
    written = written && fflush(file) == 0 && fdatasync(fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

gp_status gp_checkpoint_save(gp_checkpoint *checkpoint, const gp_checkpoint_part *parts,
                             size_t count, gp_error *error) {
    if (!checkpoint->path ||
        (checkpoint->saved_at != 0 && gp_seconds() < checkpoint->saved_at + SECONDS_BETWEEN_SAVES))
        return GP_OK;
    // A fixed name, so that the resumed job reuses a draft that a kill left behind.
    GP_SCRATCH(scratch);
    const char *draft = gp_format(&scratch, "%s.gp-draft", checkpoint->path);
    GP_TRY(gp_arena_check(&scratch, error));
    if (!write_parts(draft, checkpoint->fingerprint, parts, count) ||
        rename(draft, checkpoint->path) != 0) {
        gp_error_set(error, "cannot write the checkpoint %s: %s", checkpoint->path,
                     strerror(errno));
        unlink(draft);
        return GP_FAILED;
    }
    checkpoint->saved_at = gp_seconds();
    return GP_OK;
}

void gp_checkpoint_remove(const gp_checkpoint *checkpoint) {
    const char *path = checkpoint->path;
    FILE *file = path ? fopen(path, "rbe") : NULL;
    if (!file)
        return;
    char magic[sizeof MAGIC];
    if (fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, MAGIC, sizeof magic) == 0)
        unlink(path);
    fclose(file);
}
