// Finds a file's header among titles, comments and units, and with it the file's dialect.
#ifndef GP_STREAM_SNIFF_H
#define GP_STREAM_SNIFF_H

#include "stream/split.h"

// A header must lie within this many lines and bytes of the start.
enum { GP_MOST_TITLE_LINES = 2000, GP_SNIFFED_BYTES = 1 << 18 };

// What may stand above the header.
typedef enum {
    GP_SNIFF_FIRST,  // anything but rows of numbers
    GP_SNIFF_TITLED, // of a joined stream, so it must hold a known name: lines that are hardly data
    GP_SNIFF_BARE,   // the same, but nothing
} gp_sniff_mode;

typedef struct {
    const char *const *names; // that a header may hold
    size_t count;
} gp_hints;

typedef struct {
    gp_dialect dialect;
    gp_lines header; // past any comment sign
    gp_lines body;   // past any row of units
} gp_layout;

// False if there is no header.
bool gp_sniff(gp_layout *layout, gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
              gp_sniff_mode mode);

// Whether any cell is a number or a date.
bool gp_row_has_number(const gp_row *row);

#endif
