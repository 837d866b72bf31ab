// Exact conversions between numbers and text, with a decimal point whatever the locale.
#ifndef GP_MODEL_DECIMAL_H
#define GP_MODEL_DECIMAL_H

typedef struct {
    char text[32];
} gp_decimal;

// As printf's %g with this many significant digits.
gp_decimal gp_decimal_write(double value, int digits);

// As strtod().
double gp_decimal_read(const char *text, char **end);

#endif
