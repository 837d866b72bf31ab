#include "stream/value.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

static bool is_missing(const char *text) {
    static const char *const SPELLINGS[] = {"nan", "-nan", "na",   "n/a",  "#n/a", "#na",
                                            "#nv", "<na>", "null", "none", "nat",  "-nan(ind)"};
    if (!text[0])
        return true;
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++)
        if (strcasecmp(text, SPELLINGS[i]) == 0)
            return true;
    return false;
}

static size_t length_of_prefix(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (strncmp(text, *choices, strlen(*choices)) == 0)
            return strlen(*choices);
    return 0;
}

// Copies a whole part that is written in thousands, and returns the number of separators.
static int copy_thousands(char **to, const char **from) {
    static const char *const SEPARATORS[] = {",",      ".",      " ",      "'",
                                             "\u00a0", "\u202f", "\u2019", NULL};
    const size_t lead = strspn(*from, DIGITS);
    const char *separator = *from + lead;
    const size_t width = length_of_prefix(separator, SEPARATORS);
    if (lead == 0 || lead > 3 || **from == '0' || width == 0)
        return 0;
    *to = mempcpy(*to, *from, lead);
    int groups = 0;
    for (*from = separator;
         strncmp(*from, separator, width) == 0 && strspn(*from + width, DIGITS) == 3;
         *from += width + 3, groups++)
        *to = mempcpy(*to, *from + width, 3);
    return groups;
}

gp_value_kind gp_value_respell(char *plain, const char *text, char mark) {
    static const char *const MINUSES[] = {"-", "\u2212", NULL};
    if (strlen(text) >= GP_VALUE_ROOM)
        return GP_VALUE_WORD;
    const size_t minus = length_of_prefix(text, MINUSES);
    const size_t sign = minus ? minus : text[0] == '+';
    if (sign)
        *plain++ = minus ? '-' : '+';
    text += sign;
    if (text[0] == '-' || text[0] == '+')
        return GP_VALUE_WORD;
    const char *rest = text, separator = text[strspn(text, DIGITS)];
    char *end = plain;
    const int groups = copy_thousands(&end, &rest);
    const bool lone_mark =
        groups == 1 && (separator == '.' || separator == ',') && *rest != '.' && *rest != ',';
    if (lone_mark && separator != mark && !*rest)
        return GP_VALUE_AMBIGUOUS;
    if (groups == 0 || lone_mark) {
        end = plain;
        rest = text;
    } else if (*rest == separator) {
        return GP_VALUE_WORD;
    }
    for (; *rest; rest++)
        *end++ = (char)(*rest == ',' ? '.' : *rest);
    *end = '\0';
    return GP_VALUE_NUMBER;
}

static gp_value_kind read_unusual(gp_number *number, const char *text, char mark) {
    const char *unsigned_text = text + (*text == '-' || *text == '+');
    if (*unsigned_text > '9' || *unsigned_text < '+') {
        if (is_missing(text))
            return GP_VALUE_MISSING;
        if (strcasecmp(unsigned_text, "inf") == 0 || strcasecmp(unsigned_text, "infinity") == 0) {
            *number = (gp_number){.value = *text == '-' ? -INFINITY : INFINITY};
            return GP_VALUE_NUMBER;
        }
    }
    char plain[GP_VALUE_ROOM];
    const gp_value_kind kind = gp_value_respell(plain, text, mark);
    return kind != GP_VALUE_NUMBER || gp_number_read(number, plain) ? kind : GP_VALUE_WORD;
}

gp_value_kind gp_value_read(gp_number *number, const char *text, char mark) {
    if (gp_number_read_marked(number, text, mark))
        return GP_VALUE_NUMBER;
    const gp_value_kind kind = read_unusual(number, text, mark);
    if (kind != GP_VALUE_NUMBER)
        number->value = NAN;
    return kind;
}

bool gp_value_is_formula(const char *text) {
    text += strspn(text, "' \t\r\n");
    gp_number number;
    return *text && strchr("=+-@", *text) && gp_value_read(&number, text, '.') != GP_VALUE_NUMBER;
}
