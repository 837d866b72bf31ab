#include "model/table.h"

#include "model/hash.h"
#include "stream/cells.h"
#include "stream/heading.h"

#include <stdlib.h>

enum { RECENT_VALUES = 256 };

// The file's rows, before they are laid on the grid.
typedef struct {
    gp_arena *arena;
    const char *path;
    const char *headings[GP_MOST_TABLE_AXES + 1];
    size_t first_column, width;
    double *numbers; // count x width
    size_t *lines;
    size_t count;
} table_rows;

static gp_status read_header(table_rows *rows, const gp_row *header, gp_error *error) {
    while (rows->first_column < header->filled &&
           gp_heading_is_unnamed(header->cells[rows->first_column]))
        rows->first_column++;
    rows->width = header->filled - rows->first_column;
    if (rows->width < 2 || rows->width > GP_MOST_TABLE_AXES + 1)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: a table has a column for each of 1 to %d axes, then the value, "
                       "but this has %zu",
                       rows->path, header->line, GP_MOST_TABLE_AXES, rows->width);
    for (size_t i = 0; i < rows->width; i++)
        rows->headings[i] = gp_format(rows->arena, "%s", header->cells[rows->first_column + i]);
    return gp_arena_check(rows->arena, error);
}

static gp_status check_repeated_header(const table_rows *rows, const gp_row *header,
                                       gp_error *error) {
    bool same = header->filled == rows->first_column + rows->width;
    for (size_t i = 0; same && i < rows->width; i++)
        same = strcmp(header->cells[rows->first_column + i], rows->headings[i]) == 0;
    return same ? GP_OK
                : GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: this header differs from the first",
                          rows->path, header->line);
}

static gp_status add_row(table_rows *rows, const gp_cells *file, size_t line, gp_error *error) {
    if (!GP_RESERVE(rows->arena, rows->numbers, (rows->count + 1) * rows->width) ||
        !GP_RESERVE(rows->arena, rows->lines, rows->count + 1))
        return gp_arena_check(rows->arena, error);
    double *numbers = rows->numbers + rows->count * rows->width;
    for (size_t i = 0; i < rows->width; i++) {
        GP_TRY(gp_cells_number(&numbers[i], file, rows->first_column + i, error));
        if (!isfinite(numbers[i]))
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: '%s' needs a finite number in every row",
                           rows->path, line, rows->headings[i]);
        numbers[i] += 0; // -0 is 0, also to the fingerprint
    }
    rows->lines[rows->count++] = line;
    return GP_OK;
}

static gp_status read_rows(table_rows *rows, gp_cells *file, size_t room, gp_error *error) {
    GP_TRY(read_header(rows, gp_cells_header(file), error));
    for (;;) {
        gp_row row;
        GP_TRY(gp_cells_next(&row, file, error));
        if (row.count == 0)
            return GP_OK;
        if (rows->count == room)
            return GP_FAIL(error, GP_BAD_INPUT,
                           "%s:%zu: the model's tables are past the limit of %d points", rows->path,
                           row.line, GP_MOST_TABLE_POINTS);
        GP_TRY(row.header ? check_repeated_header(rows, &row, error)
                          : add_row(rows, file, row.line, error));
    }
}

static int compare_numbers(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

// A column's distinct values, rising. A small cache drops most repeats before the sort.
static size_t distinct_values(double *values, const table_rows *rows, size_t axis) {
    double recent[RECENT_VALUES];
    for (size_t i = 0; i < RECENT_VALUES; i++)
        recent[i] = NAN;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        const double value = rows->numbers[row * rows->width + axis];
        double *slot = &recent[gp_hash_bytes(0, &value, sizeof value) % RECENT_VALUES];
        if (*slot != value)
            values[count++] = *slot = value;
    }
    qsort(values, count, sizeof *values, compare_numbers);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    return distinct;
}

static gp_status find_axes(gp_table *table, gp_arena *arena, const table_rows *rows,
                           gp_error *error) {
    double *values = GP_NEW(rows->arena, double, rows->count);
    GP_TRY(gp_arena_check(rows->arena, error));
    double points = 1;
    for (size_t axis = 0; axis < table->axis_count; axis++) {
        const size_t size = distinct_values(values, rows, axis);
        if (size < 2)
            return GP_FAIL(error, GP_BAD_INPUT, "%s: the axis '%s' needs at least two values",
                           rows->path, rows->headings[axis]);
        for (size_t i = 1; i < size; i++)
            if (!isnormal(values[i] - values[i - 1]))
                return GP_FAIL(error, GP_BAD_INPUT,
                               "%s: the axis '%s' has a step too large or too small to compute "
                               "with, from %g",
                               rows->path, rows->headings[axis], values[i - 1]);
        table->sizes[axis] = size;
        table->axes[axis] = gp_copy(arena, values, size, sizeof *values);
        points *= (double)size;
    }
    if (points > GP_MOST_TABLE_POINTS)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s: the grid is incomplete: its axes' values make %.0f points, but it has "
                       "%zu rows",
                       rows->path, points, rows->count);
    return gp_arena_check(arena, error);
}

static size_t point_of(const gp_table *table, const double *coordinates) {
    size_t point = 0;
    for (size_t axis = 0; axis < table->axis_count; axis++) {
        const double *found = bsearch(&coordinates[axis], table->axes[axis], table->sizes[axis],
                                      sizeof(double), compare_numbers);
        point = point * table->sizes[axis] + (size_t)(found - table->axes[axis]);
    }
    return point;
}

static gp_status refuse_gap(const gp_table *table, const table_rows *rows, size_t point,
                            gp_error *error) {
    gp_error_set(error, " (%zu rows for %zu points)", rows->count, gp_table_points(table));
    for (size_t axis = table->axis_count; axis-- > 0; point /= table->sizes[axis])
        gp_error_prefix(error, "%s%.60s = %.15g", axis ? ", " : "", rows->headings[axis],
                        table->axes[axis][point % table->sizes[axis]]);
    gp_error_prefix(error, "%s: the grid is incomplete: no row has ", rows->path);
    return GP_BAD_INPUT;
}

static gp_status lay_values(gp_table *table, gp_arena *arena, const table_rows *rows,
                            gp_error *error) {
    const size_t points = gp_table_points(table);
    double *values = GP_NEW(arena, double, points);
    size_t *line_of = GP_NEW(rows->arena, size_t, points);
    GP_TRY(gp_arena_check(arena, error));
    GP_TRY(gp_arena_check(rows->arena, error));
    for (size_t row = 0; row < rows->count; row++) {
        const double *numbers = rows->numbers + row * rows->width;
        const size_t point = point_of(table, numbers);
        if (line_of[point])
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: this point of the grid is on line %zu too",
                           rows->path, rows->lines[row], line_of[point]);
        line_of[point] = rows->lines[row];
        values[point] = numbers[table->axis_count];
    }
    for (size_t point = 0; point < points; point++)
        if (!line_of[point])
            return refuse_gap(table, rows, point, error);
    table->values = values;
    return GP_OK;
}

gp_status gp_table_read(gp_table *table, gp_arena *arena, const char *path, size_t room,
                        gp_error *error) {
    GP_SCRATCH(scratch);
    table_rows rows = {.arena = &scratch, .path = path};
    gp_cells *file = NULL;
    GP_TRY(gp_cells_open(&file, path, NULL, 0, error));
    const gp_status status = read_rows(&rows, file, room, error);
    gp_cells_close(file);
    GP_TRY(status);
    *table = (gp_table){.path = path, .axis_count = rows.width - 1};
    GP_TRY(find_axes(table, arena, &rows, error));
    return lay_values(table, arena, &rows, error);
}
