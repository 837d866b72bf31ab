#include "model/decimal.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

// glibc keeps the "C" locale in static memory, so asking for it neither allocates nor fails.
static locale_t plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

gp_decimal gp_decimal_write(double value, int digits) {
    gp_decimal decimal;
    locale_t previous = uselocale(plain_locale());
    snprintf(decimal.text, sizeof decimal.text, "%.*g", digits, value);
    freelocale(uselocale(previous));
    return decimal;
}

double gp_decimal_read(const char *text, char **end) {
    locale_t plain = plain_locale();
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}
