// Prints an export's text and numbers.
#include "export/unit.h"
#include "model/decimal.h"

#include <float.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 96, INDENT = 4 };

gp_status gp_unit_capture(gp_bytes *text, gp_unit *unit, void (*write)(gp_unit *unit),
                          gp_error *error) {
    unit->file = gp_bytes_open(text, unit->arena);
    if (unit->file) {
        write(unit);
        fclose(unit->file);
    }
    if (unit->misfit != 0)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s cannot be exported: it needs the number %g, which is beyond the range "
                       "of %s",
                       unit->model->path, unit->misfit, unit->single ? "float" : "double");
    return gp_arena_check(unit->arena, error);
}

void gp_unit_expand(const gp_unit *unit, const char *text) {
    for (;;) {
        const size_t length = strcspn(text, "$@");
        fwrite(text, 1, length, unit->file);
        if (!text[length])
            return;
        fputs(text[length] == '$' ? unit->name : unit->single ? "f" : "", unit->file);
        text += length + 1;
    }
}

void gp_unit_print(const gp_unit *unit, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        unit->arena->failed = true;
        return;
    }
    gp_unit_expand(unit, text);
    free(text);
}

static bool gives_back(const gp_unit *unit, const gp_decimal *decimal, double value) {
    const double read = gp_decimal_read(decimal->text, NULL);
    return unit->single ? (float)read == (float)value : read == value;
}

gp_literal gp_unit_literal(gp_unit *unit, double value) {
    if (!isfinite(value) || (unit->single && value != 0 && !isnormal((float)value)))
        unit->misfit = value;
    int digits = unit->single ? FLT_DIG : DBL_DIG;
    gp_decimal decimal = gp_decimal_write(value, digits);
    while (digits < DBL_DECIMAL_DIG && !gives_back(unit, &decimal, value))
        decimal = gp_decimal_write(value, ++digits);
    gp_literal literal;
    snprintf(literal.text, sizeof literal.text, "%s%s%s", decimal.text,
             strpbrk(decimal.text, ".e") ? "" : ".0", unit->single ? "f" : "");
    return literal;
}

void gp_unit_numbers(gp_unit *unit, const double *values, size_t count) {
    fputc('{', unit->file);
    size_t column = LINE_WIDTH;
    for (size_t i = 0; i < count; i++) {
        const gp_literal literal = gp_unit_literal(unit, values[i]);
        const size_t width = strlen(literal.text) + 2;
        const bool fits = column + width <= LINE_WIDTH;
        column = (fits ? column : INDENT) + width;
        fprintf(unit->file, "%s%s%s", fits ? " " : "\n    ", literal.text,
                i + 1 < count ? "," : "");
    }
    fputs(count ? "}" : "0}", unit->file); // C has no empty arrays
}
