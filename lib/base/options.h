// A typed table of command-line options, from which both parsing and help come.
#ifndef GP_BASE_OPTIONS_H
#define GP_BASE_OPTIONS_H

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char **items;
    size_t count;
} gp_texts;

typedef struct {
    double *items;
    size_t count;
} gp_reals;

// Each NAME=VALUE of a list.
typedef struct {
    gp_texts names;
    gp_reals values;
} gp_settings;

// A row reads {"runs", "P", "number of runs", .count = &runs, .positive = true}.
typedef struct {
    const char *name;        // without the dashes; NULL if there is only a letter
    const char *placeholder; // NULL for a flag or a choice
    const char *help;
    char letter;
    bool positive, not_negative, required;
    bool reads, writes; // the text names a file, which is an input or a further output

    // Exactly one destination. What it holds beforehand is the default.
    bool *flag;
    size_t *count;
    uint64_t *seed;
    double *real; // finite; a default of NaN means "not given"
    const char **text;
    unsigned *choice;      // a position in `choices`; an enum fits
    gp_texts *names;       // A,B,C; the lists grow when the option is repeated
    gp_reals *reals;       // 1,2,3
    gp_settings *settings; // A=1,B=2
    gp_texts *texts;       // each value whole, commas and all

    const char *const *choices; // ends with NULL
    const char *unlimited;      // a word, such as "all", that sets a count to SIZE_MAX
    const char *otherwise;      // the default in words, where no value says it
    bool *given;                // set if the option appears
    double most;                // 0: no upper limit
} gp_option;

typedef struct {
    const gp_option *rows;
    size_t count;
} gp_options;

#define GP_OPTIONS(array) ((gp_options){array, sizeof(array) / sizeof *(array)})

// Options and operands may mix. After a fault it still reads the options that follow, so that the
// caller knows where its output goes. Uses getopt_long(), so one thread at a time.
gp_status gp_options_parse(gp_texts *operands, gp_arena *arena, gp_options options, int argc,
                           char *const *argv, gp_error *error);

// Lists the options with the values that their destinations hold as the defaults.
void gp_options_describe(FILE *file, gp_options options);

// Folds the values of all options into a checkpoint's fingerprint.
uint64_t gp_options_fingerprint(uint64_t fingerprint, gp_options options);

// One finite number and nothing else, for values with a syntax of their own.
gp_status gp_parse_real(double *value, const char *text, gp_error *error);

#endif
