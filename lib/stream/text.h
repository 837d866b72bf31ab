// A window on the lines of a file, gzip or plain, or several of either joined.
#ifndef GP_STREAM_TEXT_H
#define GP_STREAM_TEXT_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { GP_MOST_ROW_BYTES = 4 << 20 };

// Ends a plain stream whose writer failed. The open quote stops other CSV readers, and the
// control character (cancel) stops ours.
#define GP_UNFINISHED_LINE "\"\x18unfinished: the tool that wrote this stream failed\n"

// Whole lines, each ending in a line feed.
typedef struct {
    const char *at, *end;
    size_t line; // the number of the one at `at`
} gp_lines;

typedef struct {
    const char *name;
    gp_lines lines; // read and not yet used; the caller moves `at` and `line` on
    bool ended;     // no more will come
    char *buffer;
    size_t size, room;
    size_t checked; // the bytes of `buffer` that are known to be text
    struct gp_inflow *inflow;
} gp_text;

// "-" is standard input. Close the text even if this fails.
gp_status gp_text_open(gp_text *text, const char *path, gp_error *error);
void gp_text_close(gp_text *text);

// Reads until the lines hold `bytes`, or the file ends. They may move.
gp_status gp_text_want(gp_text *text, size_t bytes, gp_error *error);

// The two halves of reading on. The first may move the lines; the second only adds to them, so
// other threads can be at work on a copy.
gp_status gp_text_reserve(gp_text *text, size_t bytes, gp_error *error);
gp_status gp_text_extend(gp_text *text, size_t bytes, gp_error *error);

#endif
