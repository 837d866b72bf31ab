#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void gp_error_set(gp_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void gp_error_prefix(gp_error *error, const char *format, ...) {
    const gp_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    gp_error place;
    vsnprintf(place.message, sizeof place.message, format, arguments);
    va_end(arguments);
    gp_error_set(error, "%s%s", place.message, cause.message);
}
