// A scratch folder that a fuzzer works in, and that goes when the fuzzer ends.
#ifndef GP_TESTS_FUZZ_FOLDER_H
#define GP_TESTS_FUZZ_FOLDER_H

#include "base/error.h"

#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/greypipe-fuzz-XXXXXX";

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// The path lasts until the next call.
static inline const char *in_folder(const char *name) {
    static char path[sizeof folder + 32];
    if (!path[0])
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static inline const char *save(const char *name, const void *bytes, size_t count) {
    const char *path = in_folder(name);
    remove(path); // truncating would make some file systems flush to the disk
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
    return path;
}

// Bad input is refused as such, with a message that names the file.
static inline void require_refusal(gp_status status, const gp_error *error) {
    REQUIRE(status == GP_BAD_INPUT && strstr(error->message, folder));
}

#endif
