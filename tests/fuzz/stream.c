// Reads any bytes as a stream. What the reader accepts must keep its promises, and must come back
// the same from the writer. The first byte picks the options, and a form feed splits two files.
#include "stream/record.h"
#include "stream/writer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { DISCOVER = 1, UNTIMED = 2, SPACED = 4, MERGE = 8, RENAME = 16 };

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static const char *const NAMES[] = {"u", "y", "Y"};

static const char *store(size_t slot, const uint8_t *data, size_t size) {
    static int descriptors[3];
    static char paths[3][32];
    if (!paths[slot][0]) {
        descriptors[slot] = memfd_create("stream", 0);
        snprintf(paths[slot], sizeof paths[slot], "/proc/self/fd/%d", descriptors[slot]);
    }
    REQUIRE(ftruncate(descriptors[slot], 0) == 0 &&
            pwrite(descriptors[slot], data, size, 0) == (ssize_t)size);
    return paths[slot];
}

static void check_promises(const gp_record *record, const gp_columns *columns) {
    for (const gp_run *run = record->runs; run < record->runs + record->run_count; run++) {
        REQUIRE(run->rows > 0 && run->label[0] && (columns->untimed || run->t[0] == 0));
        REQUIRE(run == record->runs || strcmp(run->label, run[-1].label) != 0);
        for (size_t row = 1; row < run->rows && !columns->untimed; row++)
            REQUIRE(run->t[row] > run->t[row - 1]);
    }
    for (size_t i = 0; i < record->rows * record->column_count; i++)
        REQUIRE(!isinf(record->values[i]));
}

static void check_round_trip(const gp_record *record, gp_arena *arena, const gp_columns *columns) {
    // Fifteen digits of the very largest doubles round up past them.
    for (size_t i = 0; i < record->rows * record->column_count; i++)
        if (fabs(record->values[i]) > 1.79e308)
            return;
    const char *path = store(2, (const uint8_t *)"", 0);
    gp_writer *writer = NULL;
    gp_error error;
    REQUIRE(gp_writer_open(&writer, &(gp_sink){.path = path, .plain = record->rows % 8}, &error) ==
            GP_OK);
    gp_writer_cells(writer, (const char *[]){"run", "t", NAMES[0], NAMES[1], NAMES[2]}, 5, &error);
    for (const gp_run *run = record->runs; run < record->runs + record->run_count; run++)
        gp_writer_rows(writer, run->label, run->stamps, run->values, run->rows,
                       record->column_count, &error);
    REQUIRE(gp_writer_finish(writer, &error) == GP_OK);
    gp_writer_close(writer);
    gp_record again;
    REQUIRE(gp_record_read(&again, arena, &(gp_source){.paths = &path, .path_count = 1}, columns,
                           &error) == GP_OK);
    REQUIRE(again.run_count == record->run_count && again.rows == record->rows);
    for (size_t i = 0; i < record->run_count; i++)
        REQUIRE(strcmp(again.runs[i].label, record->runs[i].label) == 0 &&
                memcmp(again.runs[i].t, record->runs[i].t, again.runs[i].rows * sizeof(double)) ==
                    0);
    for (size_t i = 0; i < record->rows * record->column_count; i++) {
        const double value = record->values[i];
        REQUIRE(isnan(value) ? isnan(again.values[i])
                             : fabs(again.values[i] - value) <= 1e-14 * fabs(value));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size-- == 0)
        return 0;
    const unsigned mode = *data++;
    const uint8_t *split = memchr(data, '\f', size);
    const size_t first = split ? (size_t)(split - data) : size;
    const char *paths[] = {store(0, data, first),
                           split ? store(1, split + 1, size - first - 1) : NULL};
    const gp_source source = {.paths = paths,
                              .path_count = split ? 2 : 1,
                              .renames = (const char *[]){"t=time", "u=y"},
                              .rename_count = mode & RENAME ? 2 : 0,
                              .dt = mode & SPACED ? 0.1 : 0,
                              .merge = mode & MERGE};
    const gp_columns columns = {.names = mode & DISCOVER ? NULL : NAMES,
                                .count = 3,
                                .untimed = mode & UNTIMED,
                                .stamps = true};
    GP_SCRATCH(arena);
    gp_record record;
    gp_error error = {0};
    const gp_status status = gp_record_read(&record, &arena, &source, &columns, &error);
    REQUIRE(status == GP_OK || (status == GP_BAD_INPUT && error.message[0]));
    if (status == GP_OK)
        check_promises(&record, &columns);
    if (status == GP_OK && columns.names && !columns.untimed)
        check_round_trip(&record, &arena, &columns);
    return 0;
}
