#include "stream/cells.h"

#include "stream/heading.h"

#include <stdlib.h>
#include <string.h>

// Looks for a header from the text's next line on, and moves past it if there is one.
static gp_status take_header(bool *found, gp_cells *file, gp_sniff_mode mode, gp_error *error) {
    GP_TRY(gp_text_want(&file->text, GP_SNIFFED_BYTES, error));
    gp_layout layout;
    gp_splitter splitter = {0};
    *found = gp_sniff(&layout, &splitter, file->text.lines, &file->hints, mode);
    const gp_status status = gp_arena_check(&splitter.arena, error);
    gp_splitter_free(&splitter);
    file->searched = *found ? 0 : layout.searched;
    if (status != GP_OK || !*found)
        return status;
    if (gp_split(&file->header, &layout.header, layout.dialect.separator) != GP_SPLIT_ROW)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    gp_row *header = &file->header.row;
    header->header = true;
    if (layout.numbered) {
        memmove(header->cells + 1, header->cells, header->count++ * sizeof *header->cells);
        header->cells[0] = "";
        header->filled++;
    }
    file->dialect = layout.dialect;
    file->text.lines = layout.body;
    file->below_header = layout.header;
    return GP_OK;
}

static gp_status refuse_split(const gp_cells *file, gp_split_result result, gp_error *error) {
    const size_t line = file->body.row.line;
    if (result == GP_SPLIT_NO_MEMORY)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    if (result == GP_SPLIT_TOO_WIDE)
        return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: more columns than the limit of %d",
                       file->text.name, line, GP_MOST_COLUMNS);
    return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: a quote is opened and not closed", file->text.name,
                   line);
}

// Splits the next row that is neither empty nor a comment, and leaves the text at its start.
static gp_status peek(gp_lines *after, gp_cells *file, gp_error *error) {
    gp_text *text = &file->text;
    for (;;) {
        *after = text->lines;
        const gp_split_result result =
            gp_split_content(&file->body, after, &text->lines, &file->dialect);
        if (result == GP_SPLIT_ROW || (result == GP_SPLIT_END && text->ended))
            return GP_OK;
        if (text->ended || (result != GP_SPLIT_END && result != GP_SPLIT_OPEN_QUOTE))
            return refuse_split(file, result, error);
        GP_TRY(gp_text_want(text, (size_t)(text->lines.end - text->lines.at) + GP_SNIFFED_BYTES,
                            error));
    }
}

static gp_status start(gp_cells *file, const char *path, gp_error *error) {
    bool found = false;
    GP_TRY(gp_text_open(&file->text, path, error));
    GP_TRY(take_header(&found, file, GP_SNIFF_FIRST, error));
    if (found)
        return GP_OK;
    gp_lines after;
    GP_TRY(peek(&after, file, error));
    if (file->body.row.count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s is empty", file->text.name);
    if (file->body.row.line > GP_MOST_TITLE_LINES)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no header within the limit of %d lines",
                       file->text.name, GP_MOST_TITLE_LINES);
    return GP_FAIL(error, GP_BAD_INPUT,
                   "%s:%zu: no header: a row of column names must come before the numbers",
                   file->text.name, file->body.row.line);
}

gp_status gp_cells_open_hinted(gp_cells **file, const char *path, gp_hints hints, gp_error *error) {
    gp_cells *made = malloc(sizeof *made);
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    *made = (gp_cells){.hints = hints, .dialect = {.separator = ',', .mark = '.'}};
    const gp_status status = start(made, path, error);
    if (status == GP_OK)
        *file = made;
    else
        gp_cells_close(made);
    return status;
}

gp_status gp_cells_open(gp_cells **file, const char *path, const char *const *names, size_t count,
                        gp_error *error) {
    static const char *const USUAL[] = {"run", "t"};
    const gp_hints hints = {.names = count ? names : USUAL, .count = count ? count : 2};
    return gp_cells_open_hinted(file, path, hints, error);
}

void gp_cells_close(gp_cells *file) {
    if (!file)
        return;
    gp_text_close(&file->text);
    gp_splitter_free(&file->header);
    gp_splitter_free(&file->body);
    free(file);
}

const char *gp_cells_name(const gp_cells *file) {
    return file->text.name;
}

const gp_row *gp_cells_header(const gp_cells *file) {
    return &file->header.row;
}

gp_status gp_cells_column(size_t *column, const gp_cells *file, const char *name, gp_error *error) {
    const gp_status status = gp_heading_find(column, &file->header.row, name, error);
    if (status != GP_OK)
        gp_error_prefix(error, "%s:%zu: ", file->text.name, file->header.row.line);
    return status;
}

static bool repeats_header(const gp_cells *file, const gp_row *row) {
    const gp_row *header = &file->header.row;
    for (size_t i = 0; i < row->filled && row->filled == header->filled; i++)
        if (row->cells[i][0] != header->cells[i][0] || strcmp(row->cells[i], header->cells[i]) != 0)
            return false;
    return row->filled == header->filled;
}

static gp_status refuse_misfit(const gp_cells *file, const gp_row *row, gp_error *error) {
    const size_t width = file->header.row.filled;
    const bool is_short = row->count < width;
    return GP_FAIL(
        error, GP_BAD_INPUT,
        "%s:%zu: the row is too %s: it has %zu cell%s, and the header on line %zu has %zu",
        file->text.name, row->line, is_short ? "short" : "long",
        is_short ? row->count : row->filled, row->count == 1 ? "" : "s", file->header.row.line,
        width);
}

gp_status gp_cells_next(gp_row *row, gp_cells *file, gp_error *error) {
    gp_lines after;
    GP_TRY(peek(&after, file, error));
    *row = file->body.row;
    if (row->count == 0)
        return GP_OK;
    const bool repeated = repeats_header(file, row);
    if (repeated || (row->line >= file->searched && !gp_row_has_number(row))) {
        const size_t length = (size_t)(after.at - file->text.lines.at);
        bool found = false;
        GP_TRY(take_header(&found, file,
                           file->titled && !repeated ? GP_SNIFF_TITLED : GP_SNIFF_BARE, error));
        if (found) {
            *row = file->header.row;
            return GP_OK;
        }
        after = (gp_lines){file->text.lines.at + length, file->text.lines.end, after.line};
    }
    file->below_header = file->text.lines = after;
    row->header = repeated;
    return gp_cells_misfit(file, row) ? refuse_misfit(file, row, error) : GP_OK;
}

gp_status gp_cells_refuse(const gp_cells *file, const gp_row *row, size_t column,
                          gp_value_kind kind, gp_error *error) {
    static const char *const CAUSES[] = {
        [GP_VALUE_NUMBER] = "is not finite: leave the cell empty if it was not measured",
        [GP_VALUE_MISSING] = "gives no time, but the row has measurements",
        [GP_VALUE_AMBIGUOUS] = "may have a decimal or a thousands separator: remove the latter",
        [GP_VALUE_WORD] = "is not a number",
    };
    return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: '%.80s' in column %.80s %s", file->text.name,
                   row->line, row->cells[column], file->header.row.cells[column], CAUSES[kind]);
}

gp_status gp_cells_number(double *value, const gp_cells *file, size_t column, gp_error *error) {
    gp_number number;
    const gp_value_kind kind =
        gp_value_read(&number, file->body.row.cells[column], file->dialect.mark);
    *value = number.value;
    return kind <= GP_VALUE_MISSING ? GP_OK
                                    : gp_cells_refuse(file, &file->body.row, column, kind, error);
}
