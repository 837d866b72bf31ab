#include "console.h"

#include "base/clock.h"
#include "base/error.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LINE_BYTES = sizeof(gp_error) + 64, USUAL_COLUMNS = 80 };
static const double SECONDS_BETWEEN_UPDATES = 0.1;

// Messages quote users' files, whose control characters must not reach the terminal.
static void compose(char line[LINE_BYTES], const console *self, const char *text) {
    snprintf(line, LINE_BYTES, "%s: %s", self->name, text);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t')
            *c = '?';
}

void console_clear(console *self) {
    if (self->live)
        fputs("\r\033[K", stderr);
    self->live = false;
}

void console_print(console *self, const char *line) {
    char composed[LINE_BYTES];
    compose(composed, self, line);
    console_clear(self);
    fprintf(stderr, "%s\n", composed);
}

static void show_progress(console *self, const char *line) {
    const double now = gp_seconds();
    if (now < self->shown_at + SECONDS_BETWEEN_UPDATES)
        return;
    self->shown_at = now;
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;
    char composed[LINE_BYTES];
    compose(composed, self, line);
    // A line that wraps cannot be replaced.
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1, composed);
    self->live = true;
}

static void write_line(void *context, gp_log_kind kind, const char *line) {
    console *self = context;
    if (self->quiet)
        return;
    flockfile(stderr);
    if (kind == GP_LOG_NOTE)
        console_print(self, line);
    else
        show_progress(self, line);
    funlockfile(stderr);
}

gp_log console_log(console *self) {
    return (gp_log){write_line, self};
}
