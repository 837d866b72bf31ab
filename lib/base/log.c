#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

void gp_say(const gp_log *log, gp_log_kind kind, const char *format, ...) {
    if (!log || !log->write)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log->write(log->context, kind, line);
}
