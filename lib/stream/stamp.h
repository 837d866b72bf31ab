// Time stamps: seconds, or ISO 8601 dates and times of day.
#ifndef GP_STREAM_STAMP_H
#define GP_STREAM_STAMP_H

#include "stream/value.h"

// Stamps on different clocks cannot be compared.
typedef enum {
    GP_CLOCK_SECONDS,
    GP_CLOCK_UTC,   // a date with a zone, counted from 1970
    GP_CLOCK_LOCAL, // a date without one, counted as if it were UTC
    GP_CLOCK_DAY,   // a time of day
} gp_clock;

typedef struct {
    gp_number seconds;
    gp_clock clock;
} gp_stamp;

// `mark` is as for gp_value_read(). Dates keep nanoseconds.
gp_value_kind gp_stamp_read(gp_stamp *stamp, const char *text, char mark);

// The error's words for a clock, such as "a time of day".
const char *gp_clock_name(gp_clock clock);

#endif
