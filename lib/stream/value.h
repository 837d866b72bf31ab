// What a cell's text means, in the spellings that spreadsheets and loggers use.
#ifndef GP_STREAM_VALUE_H
#define GP_STREAM_VALUE_H

#include "stream/number.h"

typedef enum {
    GP_VALUE_NUMBER,
    GP_VALUE_MISSING,   // empty, NaN, NA and the like
    GP_VALUE_AMBIGUOUS, // such as 1,234 where the decimal mark is a point
    GP_VALUE_WORD,
} gp_value_kind;

// Room for a number in a spelling other than the plain one.
enum { GP_VALUE_ROOM = 128 };

// `mark` is the file's decimal mark. The other one is taken too, where it cannot be a separator of
// thousands. The value is NaN for anything but a number.
gp_value_kind gp_value_read(gp_number *number, const char *text, char mark);

// Spells a number plainly in `plain`, which has GP_VALUE_ROOM.
gp_value_kind gp_value_respell(char *plain, const char *text, char mark);

// Whether a spreadsheet would run the text as a formula, or would after any leading apostrophes.
// Such a cell is written with one apostrophe more, and read with one less.
bool gp_value_is_formula(const char *text);

#endif
