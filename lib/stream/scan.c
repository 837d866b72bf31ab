#include "stream/scan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Each block is parsed on the guess that it starts with a row and that the header still holds.
// It stops at anything but an ordinary row; the blocks after it are then dropped, and that row
// goes through gp_cells_next(). Batches start small again, so that little work is ever lost.
enum { BLOCK_BYTES = 1 << 16, MOST_BLOCKS = 16, MOST_BLOCK_VALUES = 1 << 18 };

typedef struct {
    gp_arena arena;
    gp_splitter splitter;
    gp_lines lines; // what is left, numbered from the block's start
    gp_scanned_row *rows;
    double *values;
    size_t count, room;
    char *text, *text_end; // labels and stamps
    const char *label;     // the latest
} __attribute__((aligned(64))) block;

struct gp_scan {
    block blocks[MOST_BLOCKS];
    gp_cells *file;
    gp_binding *binding;
    size_t batch, parsed, served; // counts of blocks
    bool stopped;                 // the last parsed block did not reach its end
    size_t ahead;                 // bytes to read while the batch is parsed
    gp_status ahead_status;
    gp_error ahead_error;
};

// The cell that kept a row from being taken.
typedef struct {
    size_t column;
    gp_value_kind kind;
} fault;

static const fault NO_FAULT = {.column = GP_NO_COLUMN};

static size_t value_count(const gp_scan *scan) {
    return scan->binding->count - GP_SLOT_VALUES;
}

// A row keeps two of its cells at most.
static bool clear_block(block *into, size_t bytes) {
    into->count = 0;
    into->label = NULL;
    const bool reserved = GP_RESERVE(&into->arena, into->text, 2 * bytes + GP_VALUE_ROOM);
    into->text_end = into->text;
    return reserved;
}

static bool make_room(block *into, size_t values) {
    if (into->count < into->room)
        return true;
    const size_t room = 2 * into->room + 16;
    if ((into->room && into->room * values > MOST_BLOCK_VALUES) ||
        !GP_RESERVE(&into->arena, into->rows, room) ||
        !GP_RESERVE(&into->arena, into->values, room * values))
        return false;
    into->room = room;
    return true;
}

static const char *keep(block *into, const char *text) {
    const char *copy = into->text_end;
    into->text_end = stpcpy(into->text_end, text) + 1;
    return copy;
}

// A time in seconds goes on in our own dialect.
static const char *keep_stamp(block *into, const gp_stamp *time, const char *cell, char mark) {
    char plain[GP_VALUE_ROOM];
    gp_number number;
    if (isnan(time->seconds.value))
        return "";
    const bool respelled = !gp_number_read(&number, cell) &&
                           gp_value_read(&number, cell, mark) == GP_VALUE_NUMBER &&
                           gp_value_respell(plain, cell, mark) == GP_VALUE_NUMBER;
    return keep(into, respelled ? plain : cell);
}

static void keep_texts(block *into, gp_scanned_row *out, const gp_scan *scan, const gp_row *row) {
    const size_t *columns = scan->binding->columns;
    const char *label =
        columns[GP_SLOT_RUN] == GP_NO_COLUMN ? "" : row->cells[columns[GP_SLOT_RUN]];
    if (label[0] && (!into->label || strcmp(label, into->label) != 0))
        out->label = into->label = keep(into, label);
    if (scan->binding->wanted->stamps && columns[GP_SLOT_TIME] != GP_NO_COLUMN)
        out->stamp = keep_stamp(into, &out->time, row->cells[columns[GP_SLOT_TIME]],
                                scan->file->dialect.mark);
}

// Adds a row that fits the header to a block that has room.
static fault convert(block *into, const gp_scan *scan, const gp_row *row) {
    const gp_binding *binding = scan->binding;
    const char mark = scan->file->dialect.mark;
    double *values = into->values + into->count * value_count(scan);
    bool measured = false;
    for (size_t slot = GP_SLOT_VALUES; slot < binding->count; slot++) {
        const size_t column = binding->columns[slot];
        gp_number number = {.value = NAN};
        const gp_value_kind kind = column == GP_NO_COLUMN
                                       ? GP_VALUE_MISSING
                                       : gp_value_read(&number, row->cells[column], mark);
        if (kind > GP_VALUE_MISSING || isinf(number.value))
            return (fault){column, kind};
        measured |= kind == GP_VALUE_NUMBER;
        *values++ = number.value;
    }
    gp_scanned_row *out = &into->rows[into->count];
    *out =
        (gp_scanned_row){.time.seconds.value = NAN, .line = row->line, .blank = row->filled == 0};
    const size_t column = binding->columns[GP_SLOT_TIME];
    if (column != GP_NO_COLUMN) {
        const gp_value_kind kind = gp_stamp_read(&out->time, row->cells[column], mark);
        if (kind == GP_VALUE_MISSING && !measured)
            return NO_FAULT;
        if (!isfinite(out->time.seconds.value) &&
            (kind != GP_VALUE_MISSING || gp_binding_ordered(binding)))
            return (fault){column, kind};
    }
    keep_texts(into, out, scan, row);
    into->count++;
    return NO_FAULT;
}

static void add_header(block *into, size_t line) {
    into->rows[into->count++] = (gp_scanned_row){.line = line, .header = true};
    into->label = NULL;
}

// A row of nothing but words may be a title or a header, even if none of them is asked for.
static bool is_ordinary(const block *into, const gp_scan *scan, const gp_row *row) {
    const size_t count = value_count(scan);
    for (size_t i = 0; i < count; i++)
        if (!isnan(into->values[(into->count - 1) * count + i]))
            return true;
    return gp_row_has_number(row);
}

static void parse_block(block *into, const gp_scan *scan) {
    const gp_cells *file = scan->file;
    const gp_row *row = &into->splitter.row;
    if (!clear_block(into, (size_t)(into->lines.end - into->lines.at)))
        return;
    for (gp_lines rest = into->lines;
         gp_split_content(&into->splitter, &rest, &into->lines, &file->dialect) == GP_SPLIT_ROW &&
         make_room(into, value_count(scan));) {
        const size_t before = into->count;
        if (gp_cells_misfit(file, row) || convert(into, scan, row).column != GP_NO_COLUMN)
            return;
        if (into->count > before ? !is_ordinary(into, scan, row) : !gp_row_has_number(row)) {
            into->count = before;
            return;
        }
    }
}

static void work(void *context, size_t item, size_t worker) {
    (void)worker;
    gp_scan *scan = context;
    if (scan->ahead && item == 0)
        scan->ahead_status = gp_text_extend(&scan->file->text, scan->ahead, &scan->ahead_error);
    else
        parse_block(&scan->blocks[item - (scan->ahead > 0)], scan);
}

static size_t deal_blocks(gp_scan *scan) {
    const gp_lines *lines = &scan->file->text.lines;
    size_t count = 0;
    for (const char *at = lines->at; at < lines->end && count < scan->batch; count++) {
        const char *cut = lines->end - at > BLOCK_BYTES ? at + BLOCK_BYTES : lines->end - 1;
        const char *end = (const char *)memchr(cut, '\n', (size_t)(lines->end - cut)) + 1;
        scan->blocks[count].lines = (gp_lines){at, end, 0};
        at = end;
    }
    return count;
}

// Inflating cannot be shared out, so one thread reads on while the others parse.
static gp_status parse_batch(gp_scan *scan, gp_error *error) {
    gp_text *text = &scan->file->text;
    GP_TRY(gp_text_want(text, BLOCK_BYTES, error));
    const size_t next_batch = 2 * scan->batch < MOST_BLOCKS ? 2 * scan->batch : MOST_BLOCKS;
    const size_t held = (size_t)(text->lines.end - text->lines.at),
                 goal = (scan->batch + next_batch) * BLOCK_BYTES;
    scan->ahead = !text->ended && held < goal ? goal - held : 0;
    if (scan->ahead > next_batch * BLOCK_BYTES)
        scan->ahead = next_batch * BLOCK_BYTES;
    GP_TRY(gp_text_reserve(text, scan->ahead, error));
    const size_t count = deal_blocks(scan);
    gp_parallel(scan->binding->source->pool, count + (scan->ahead > 0), work, scan);
    if (scan->ahead_status != GP_OK) {
        *error = scan->ahead_error;
        return scan->ahead_status;
    }
    scan->stopped = count == 0;
    for (scan->parsed = scan->served = 0; scan->parsed < count && !scan->stopped;) {
        block *done = &scan->blocks[scan->parsed++];
        for (size_t i = 0; i < done->count; i++)
            done->rows[i].line += text->lines.line;
        text->lines.line += done->lines.line;
        text->lines.at = done->lines.at;
        scan->stopped = done->lines.at < done->lines.end;
    }
    scan->batch = scan->stopped ? 1 : next_batch;
    return GP_OK;
}

// Where the first column is text that nobody asks for, a # there need not start a comment.
static bool starts_with_word(gp_scan *scan) {
    gp_splitter *splitter = &scan->blocks[0].splitter;
    gp_dialect dialect = scan->file->dialect;
    gp_lines lines = scan->file->text.lines, start;
    gp_stamp first;
    for (size_t slot = GP_SLOT_TIME; slot < scan->binding->count; slot++)
        if (scan->binding->columns[slot] == 0)
            return false;
    dialect.labelled = true;
    dialect.counted = false;
    return gp_split_content(splitter, &lines, &start, &dialect) == GP_SPLIT_ROW &&
           gp_stamp_read(&first, splitter->row.cells[0], dialect.mark) >= GP_VALUE_MISSING;
}

static gp_status bind_header(gp_scan *scan, gp_error *error) {
    GP_TRY(gp_bind(scan->binding, scan->file, error));
    scan->file->hints = scan->binding->hints;
    scan->file->titled = true;
    scan->file->dialect.labelled =
        scan->binding->columns[GP_SLOT_RUN] == 0 || starts_with_word(scan);
    scan->file->dialect.counted =
        scan->binding->columns[GP_SLOT_TIME] == GP_NO_COLUMN && scan->binding->source->dt > 0;
    return GP_OK;
}

static gp_status refuse(const gp_scan *scan, const gp_row *row, fault cause, gp_error *error) {
    if (cause.column == scan->binding->columns[GP_SLOT_TIME] && cause.kind == GP_VALUE_WORD)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s:%zu: '%.80s' is not a time: write seconds, or ISO 8601 such as "
                       "2024-12-31T23:59:58.5",
                       gp_cells_name(scan->file), row->line, row->cells[cause.column]);
    return gp_cells_refuse(scan->file, row, cause.column, cause.kind, error);
}

// Takes the row at which a block stopped, as a batch of its own. `more` is false at the end.
static gp_status parse_row(bool *more, gp_scan *scan, gp_error *error) {
    block *into = &scan->blocks[0];
    gp_row row;
    GP_TRY(gp_cells_next(&row, scan->file, error));
    *more = row.count > 0;
    if (!*more)
        return GP_OK;
    scan->stopped = false;
    scan->served = 0;
    scan->parsed = 1;
    if (!clear_block(into, scan->file->body.size) || !make_room(into, value_count(scan)))
        return GP_FAIL(error, GP_FAILED, "out of memory");
    if (row.header) {
        add_header(into, row.line);
        return bind_header(scan, error);
    }
    const fault cause = convert(into, scan, &row);
    return cause.column == GP_NO_COLUMN ? GP_OK : refuse(scan, &row, cause, error);
}

gp_status gp_scan_next(gp_scanned *scanned, gp_scan *scan, gp_error *error) {
    *scanned = (gp_scanned){0};
    for (bool more = true; more && scanned->count == 0;) {
        if (scan->served < scan->parsed) {
            const block *next = &scan->blocks[scan->served++];
            *scanned = (gp_scanned){next->rows, next->values, next->count};
        } else {
            GP_TRY(scan->stopped ? parse_row(&more, scan, error) : parse_batch(scan, error));
        }
    }
    return GP_OK;
}

gp_status gp_scan_open(gp_scan **scan, const char *path, gp_cells *opened, gp_binding *binding,
                       gp_error *error) {
    gp_scan *made = aligned_alloc(_Alignof(gp_scan), sizeof *made);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *made = (gp_scan){.file = opened, .binding = binding, .batch = 1};
    gp_status status =
        opened ? GP_OK : gp_cells_open_hinted(&made->file, path, binding->hints, error);
    if (status == GP_OK)
        status = bind_header(made, error);
    if (status == GP_OK)
        *scan = made;
    else
        gp_scan_close(made);
    return status;
}

void gp_scan_close(gp_scan *scan) {
    if (!scan)
        return;
    for (size_t i = 0; i < MOST_BLOCKS; i++) {
        gp_splitter_free(&scan->blocks[i].splitter);
        gp_arena_free(&scan->blocks[i].arena);
    }
    if (scan->file != scan->binding->source->opened)
        gp_cells_close(scan->file);
    free(scan);
}

const gp_cells *gp_scan_file(const gp_scan *scan) {
    return scan->file;
}
