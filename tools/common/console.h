// A tool's messages on standard error.
#ifndef GP_TOOLS_CONSOLE_H
#define GP_TOOLS_CONSOLE_H

#include "base/log.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    bool quiet;
    bool live; // a progress line is showing
    double shown_at;
} console;

// Notes stay; progress shows on a terminal only. Any thread may write to it.
gp_log console_log(console *self);

// Prints a line, even when quiet.
void console_print(console *self, const char *line);

// Takes the progress line away.
void console_clear(console *self);

#endif
