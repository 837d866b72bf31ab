#include "stream/record.h"

#include <string.h>

// The rows of all runs, which are dealt out to them at the end.
typedef struct {
    double *t;
    size_t *lines;
    char *stamp_text;
    size_t stamp_size;
} columns_so_far;

static gp_status add_part(gp_record *record, columns_so_far *all, gp_arena *arena,
                          const gp_run *part, gp_error *error) {
    const size_t rows = record->rows + part->rows, width = record->column_count;
    if (rows > GP_MOST_RECORD_ROWS || rows * width > GP_MOST_RECORD_VALUES)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: more than the limit of %d rows or %d values in memory: thin the "
                       "rows, or split the job",
                       part->file, part->lines[0], GP_MOST_RECORD_ROWS, GP_MOST_RECORD_VALUES);
    if (!GP_RESERVE(arena, record->runs, record->run_count + 1) ||
        !GP_RESERVE(arena, all->t, rows) || !GP_RESERVE(arena, all->lines, rows) ||
        !GP_RESERVE(arena, record->values, rows * width))
        return gp_arena_check(arena, error);
    if (part->first) {
        gp_run *run = &record->runs[record->run_count++];
        *run = (gp_run){.label = gp_copy(arena, part->label, strlen(part->label) + 1, 1),
                        .file = gp_copy(arena, part->file, strlen(part->file) + 1, 1),
                        .origin = part->origin,
                        .start = part->start,
                        .first = true,
                        .last = true};
    }
    record->runs[record->run_count - 1].rows += part->rows;
    memcpy(all->t + record->rows, part->t, part->rows * sizeof *part->t);
    memcpy(all->lines + record->rows, part->lines, part->rows * sizeof *part->lines);
    memcpy(record->values + record->rows * width, part->values,
           part->rows * width * sizeof *part->values);
    record->rows = rows;
    for (size_t row = 0; part->stamps && row < part->rows; row++) {
        const size_t size = strlen(part->stamps[row]) + 1;
        if (!GP_RESERVE(arena, all->stamp_text, all->stamp_size + size))
            break;
        memcpy(all->stamp_text + all->stamp_size, part->stamps[row], size);
        all->stamp_size += size;
    }
    return gp_arena_check(arena, error);
}

static gp_status deal_rows(gp_record *record, const columns_so_far *all, gp_arena *arena,
                           gp_error *error) {
    const char **stamps = all->stamp_text ? GP_NEW(arena, const char *, record->rows) : NULL;
    const char *stamp = all->stamp_text;
    for (size_t row = 0; stamps && row < record->rows; row++, stamp += strlen(stamp) + 1)
        stamps[row] = stamp;
    for (size_t i = 0, row = 0; i < record->run_count; row += record->runs[i++].rows) {
        gp_run *run = &record->runs[i];
        run->t = all->t + row;
        run->lines = all->lines + row;
        run->values = record->values + row * record->column_count;
        run->stamps = stamps ? stamps + row : NULL;
    }
    return gp_arena_check(arena, error);
}

static gp_status read_all(gp_record *record, gp_arena *arena, gp_reader *reader, gp_error *error) {
    record->column_count = gp_reader_column_count(reader);
    record->names = GP_NEW(arena, const char *, record->column_count);
    for (size_t i = 0; record->names && i < record->column_count; i++)
        record->names[i] = gp_format(arena, "%s", gp_reader_column_name(reader, i));
    columns_so_far all = {0};
    for (;;) {
        gp_run part;
        GP_TRY(gp_reader_next(&part, reader, error));
        if (part.rows == 0)
            return deal_rows(record, &all, arena, error);
        GP_TRY(add_part(record, &all, arena, &part, error));
    }
}

gp_status gp_record_read(gp_record *record, gp_arena *arena, const gp_source *source,
                         const gp_columns *columns, gp_error *error) {
    gp_reader *reader = NULL;
    GP_TRY(gp_reader_open(&reader, source, columns, error));
    *record = (gp_record){.timed = gp_reader_has(reader, "t") || source->dt > 0};
    const gp_status status = read_all(record, arena, reader, error);
    gp_reader_close(reader);
    return status;
}
