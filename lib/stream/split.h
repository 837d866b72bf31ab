// Splits lines into cells, with libcsv.
#ifndef GP_STREAM_SPLIT_H
#define GP_STREAM_SPLIT_H

#include "base/arena.h"
#include "stream/text.h"

#include <stdint.h>

enum { GP_MOST_COLUMNS = 16384 };

#define GP_NO_COLUMN SIZE_MAX

typedef struct {
    const char **cells; // without quotes and padding
    size_t count;
    size_t filled; // the count without the empty cells at the end
    size_t line;
    bool header; // the row is the header of a further, joined stream
} gp_row;

typedef struct {
    char separator; // a space stands for any run of blanks
    char mark;      // the decimal mark
    size_t width;   // the header's `filled`
    bool labelled;  // the first column is text, so a full row that starts with # is no comment
    bool commented; // the header is a comment, so a comment like it is a joined header
    bool counted;   // rows stand for time, so one with all its cells empty is not passed over
} gp_dialect;

typedef enum {
    GP_SPLIT_ROW,
    GP_SPLIT_END,
    GP_SPLIT_OPEN_QUOTE, // the lines end within the row
    GP_SPLIT_BAD_QUOTE,
    GP_SPLIT_TOO_WIDE,
    GP_SPLIT_NO_MEMORY,
} gp_split_result;

// Starts as {0}.
typedef struct {
    gp_row row; // valid until the next split
    gp_arena arena;
    struct csv_parser *parser;
    char *text;
    size_t size, room;
    bool ended, blanks;
} gp_splitter;

void gp_splitter_free(gp_splitter *splitter);

// Splits the next row, and if that succeeds moves `lines` past it.
gp_split_result gp_split(gp_splitter *splitter, gp_lines *lines, char separator);

// The same, after passing over comments and empty rows. `start` is where the row begins.
gp_split_result gp_split_content(gp_splitter *splitter, gp_lines *lines, gp_lines *start,
                                 const gp_dialect *dialect);

// If the next line is a comment, the length of its sign (# or %) with what stands before; else 0.
size_t gp_comment_sign(const gp_lines *lines);

void gp_lines_skip(gp_lines *lines);

// Whether any cell is a number or a date.
bool gp_row_has_number(const gp_row *row);

#endif
