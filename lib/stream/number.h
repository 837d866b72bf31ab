// Numbers to text and back, correctly rounded and free of the locale. Streams are mostly numbers,
// so the usual ones take a few integer operations, and only the rest go to the C library.
#ifndef GP_STREAM_NUMBER_H
#define GP_STREAM_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Room for gp_number_write(), which may overwrite all of it.
enum { GP_NUMBER_ROOM = 40 };

// A number as it was written: `digits` times ten to the `exponent`, cut to 19 digits.
typedef struct {
    double value;
    uint64_t digits;
    int exponent;
} gp_number;

// True if all of `text` is a number such as -1.5e3. One that is too large is an infinity.
bool gp_number_read(gp_number *number, const char *text);

// The same with another decimal mark.
bool gp_number_read_marked(gp_number *number, const char *text, char mark);

// The double nearest to `digits` times ten to the `exponent`.
double gp_number_scale(uint64_t digits, int exponent);

// `a` less `b` as they were written, so that a large origin costs no precision.
double gp_number_difference(const gp_number *a, const gp_number *b);

// Writes what "%.15g" would, but nothing for NaN and 0 for -0. Returns the length.
size_t gp_number_write(char *text, double value);

#endif
