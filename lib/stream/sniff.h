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
    bool complete; // the data has no use without one of them
} gp_hints;

typedef struct {
    gp_dialect dialect;
    gp_lines header; // past any comment sign
    gp_lines body;   // past any row of units
    bool numbered;   // each row begins with its number, for which the header has no cell
    size_t searched; // the line at which the search ended
} gp_layout;

// False if there is no header; the layout then holds only `searched`.
bool gp_sniff(gp_layout *layout, gp_splitter *splitter, gp_lines lines, const gp_hints *hints,
              gp_sniff_mode mode);

// A column's balance stops at this, or at its negative.
enum { GP_DECIDED_BALANCE = 8 };

// Counts numbers up and words down in the first cells of each of `width` columns, from 0.
gp_status gp_survey_columns(int *balances, size_t width, gp_lines lines, const gp_dialect *dialect,
                            gp_error *error);

#endif
