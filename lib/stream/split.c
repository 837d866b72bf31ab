#include "stream/split.h"

#include "stream/stamp.h"

#include <csv.h>
#include <string.h>

// Joined files have byte-order marks in their midst.
static const char *after_byte_order_mark(const char *line) {
    while (line[0] == '\xef' && line[1] == '\xbb' && line[2] == '\xbf')
        line += 3;
    return line;
}

static const char *next_line(const char *at, const char *end) {
    return (const char *)memchr(at, '\n', (size_t)(end - at)) + 1;
}

void gp_lines_skip(gp_lines *lines) {
    lines->at = next_line(lines->at, lines->end);
    lines->line++;
}

void gp_splitter_free(gp_splitter *splitter) {
    if (splitter->parser)
        csv_free(splitter->parser);
    gp_arena_free(&splitter->arena);
}

static void take_cell(void *cell, size_t length, void *context) {
    gp_splitter *splitter = context;
    gp_row *row = &splitter->row;
    if ((length == 0 && splitter->blanks) || ++row->count > GP_MOST_COLUMNS)
        return;
    char *copy = splitter->text + splitter->size;
    memcpy(copy, cell, length);
    copy[length] = '\0';
    splitter->size += length + 1;
    row->cells[row->count - 1] = copy;
    if (length)
        row->filled = row->count;
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    ((gp_splitter *)context)->ended = true;
}

// Makes room for a row of this many bytes, which has at most as many cells.
static bool make_room(gp_splitter *splitter, size_t bytes) {
    enum { PARSER_GROWTH = 1 << 14 };
    if (bytes <= splitter->room)
        return true;
    if (!splitter->parser) {
        splitter->parser = GP_NEW(&splitter->arena, struct csv_parser, 1);
        if (!splitter->parser)
            return false;
        csv_init(splitter->parser, 0);
        csv_set_blk_size(splitter->parser, PARSER_GROWTH);
    }
    const size_t room = 2 * bytes;
    gp_row *row = &splitter->row;
    if (!GP_RESERVE(&splitter->arena, splitter->text, room) ||
        !GP_RESERVE(&splitter->arena, row->cells, room < GP_MOST_COLUMNS ? room : GP_MOST_COLUMNS))
        return false;
    splitter->room = room;
    const char *cell = splitter->text;
    for (size_t i = 0; i < row->count && i < GP_MOST_COLUMNS; i++, cell += strlen(cell) + 1)
        row->cells[i] = cell;
    return true;
}

// Stray quotes, as in 5" pipe, are harmless within a line. Beyond it they would swallow rows, so
// the rules turn strict.
static gp_split_result feed(gp_splitter *splitter, gp_lines *lines, char separator) {
    const char *start = after_byte_order_mark(lines->at);
    for (const char *at = start; !splitter->ended; at = lines->at) {
        if (at == lines->end || at - start > GP_MOST_ROW_BYTES)
            return at == lines->end ? GP_SPLIT_OPEN_QUOTE : GP_SPLIT_BAD_QUOTE;
        gp_lines_skip(lines);
        if (!make_room(splitter, (size_t)(lines->at - start)))
            return GP_SPLIT_NO_MEMORY;
        struct csv_parser *parser = splitter->parser;
        parser->delim_char = (unsigned char)separator;
        parser->options = CSV_REPALL_NL | (at > start ? CSV_STRICT : 0);
        const size_t length = (size_t)(lines->at - at);
        if (csv_parse(parser, at, length, take_cell, take_row, splitter) != length)
            return csv_error(parser) == CSV_EPARSE ? GP_SPLIT_BAD_QUOTE : GP_SPLIT_NO_MEMORY;
    }
    return splitter->row.count > GP_MOST_COLUMNS ? GP_SPLIT_TOO_WIDE : GP_SPLIT_ROW;
}

gp_split_result gp_split(gp_splitter *splitter, gp_lines *lines, char separator) {
    gp_row *row = &splitter->row;
    *row = (gp_row){.cells = row->cells, .line = lines->line};
    if (lines->at == lines->end)
        return GP_SPLIT_END;
    splitter->size = 0;
    splitter->ended = false;
    splitter->blanks = separator == ' ';
    gp_lines rest = *lines;
    const gp_split_result result = feed(splitter, &rest, separator);
    if (result != GP_SPLIT_ROW) {
        row->count = row->filled = 0;
        if (splitter->parser) {
            csv_set_opts(splitter->parser, 0);
            csv_fini(splitter->parser, NULL, NULL, NULL);
        }
        return result;
    }
    for (size_t i = 0; i < row->filled; i++)
        row->cells[i] += row->cells[i][0] == '\'' && gp_value_is_formula(row->cells[i]);
    *lines = rest;
    return GP_SPLIT_ROW;
}

size_t gp_comment_sign(const gp_lines *lines) {
    const char *at = after_byte_order_mark(lines->at);
    while (*at == ' ')
        at++;
    if (*at != '#' && *at != '%')
        return 0;
    // A spreadsheet's error values, such as #N/A and #DIV/0!, are cells.
    static const char *const ERRORS[] = {"#N/A",  "#NV",   "#DIV/0!", "#VALUE!",
                                         "#NUM!", "#REF!", "#NAME?"};
    for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++) {
        const size_t length = strlen(ERRORS[i]);
        if ((size_t)(lines->end - at) > length && memcmp(at, ERRORS[i], length) == 0 &&
            strchr(",;| \t\r\n", at[length]))
            return 0;
    }
    return (size_t)(at + 1 - lines->at);
}

bool gp_row_has_number(const gp_row *row) {
    for (size_t i = 0; i < row->filled; i++) {
        gp_stamp stamp;
        const gp_value_kind kind = gp_stamp_read(&stamp, row->cells[i], '.');
        if (kind == GP_VALUE_NUMBER || kind == GP_VALUE_AMBIGUOUS)
            return true;
    }
    return false;
}

static bool is_comment(gp_splitter *splitter, gp_lines lines, const gp_dialect *dialect) {
    const size_t sign = lines.at < lines.end ? gp_comment_sign(&lines) : 0;
    if (sign == 0 || !(dialect->labelled || dialect->commented))
        return sign > 0;
    lines = (gp_lines){lines.at + sign, next_line(lines.at, lines.end), lines.line};
    const gp_row *row = &splitter->row;
    if (gp_split(splitter, &lines, dialect->separator) != GP_SPLIT_ROW ||
        row->count < dialect->width)
        return true;
    if (gp_row_has_number(row))
        return !dialect->labelled || dialect->width == 1;
    return !dialect->commented || row->filled != dialect->width;
}

gp_split_result gp_split_content(gp_splitter *splitter, gp_lines *lines, gp_lines *start,
                                 const gp_dialect *dialect) {
    for (;;) {
        *start = *lines;
        if (is_comment(splitter, *lines, dialect)) {
            gp_lines_skip(lines);
            continue;
        }
        const gp_split_result result = gp_split(splitter, lines, dialect->separator);
        gp_row *row = &splitter->row;
        if (result != GP_SPLIT_ROW || row->filled)
            return result;
        if (row->count == 0 && dialect->width == 1)
            row->cells[row->count++] = "";
        if (dialect->counted && row->count >= dialect->width)
            return result;
    }
}
