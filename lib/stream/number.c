#include "stream/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

enum {
    WRITTEN_DIGITS = 15,
    KEPT_DIGITS = 19,    // that 64 bits always hold
    MOST_FIVES = 27,     // in a power that 64 bits hold
    MOST_EXACT_TEN = 22, // in a power that a double holds
    HUGE_EXPONENT = 100000000,
};

static const uint64_t FIVES[MOST_FIVES + 1] = {
    1,
    5,
    25,
    125,
    625,
    3125,
    15625,
    78125,
    390625,
    1953125,
    9765625,
    48828125,
    244140625,
    1220703125,
    6103515625,
    30517578125,
    152587890625,
    762939453125,
    3814697265625,
    19073486328125,
    95367431640625,
    476837158203125,
    2384185791015625,
    11920928955078125,
    59604644775390625,
    298023223876953125,
    1490116119384765625,
    7450580596923828125,
};

static const uint64_t EIGHT_ZEROS = 0x3030303030303030;

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static uint64_t power_of_ten(int exponent) {
    return FIVES[exponent] << exponent;
}

double gp_number_scale(uint64_t digits, int exponent) {
    const int tens = abs(exponent);
    if (digits == 0)
        return 0;
    // Both operands are exact, so there is one rounding (Clinger, 1990).
    if (digits >> 53 == 0 && tens <= MOST_EXACT_TEN) {
        const double power = (double)(int64_t)FIVES[tens] * power_of_two(tens);
        return exponent < 0 ? (double)(int64_t)digits / power : (double)(int64_t)digits * power;
    }
    if (exponent <= 0 && tens <= MOST_FIVES) {
        // A quotient of 62 or 63 bits, the last for the remainder, rounds as the exact one.
        const int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(FIVES[tens]);
        if (shift >= 0) {
            const wide dividend = (wide)digits << shift;
            const uint64_t quotient = (uint64_t)(dividend / FIVES[tens]);
            const bool inexact = (wide)quotient * FIVES[tens] != dividend;
            return (double)(int64_t)(quotient | inexact) * power_of_two(-shift - tens);
        }
    }
    // Without a decimal mark, the locale has no say.
    char text[GP_NUMBER_ROOM];
    snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits, exponent);
    return strtod(text, NULL);
}

static bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static const char *read_digits(uint64_t *digits, const char *at) {
    uint64_t sum = *digits;
    for (; is_digit(*at); at++)
        sum = 10 * sum + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

// Reads again a significand that may not have fitted into `number`.
static void read_long(gp_number *number, const char *at, const char *end) {
    enum { DECISIVE_DIGITS = 770 }; // a tie between two doubles has fewer
    char text[DECISIVE_DIGITS + GP_NUMBER_ROOM];
    int count = 0, exponent = number->exponent;
    for (; at < end; at++) {
        if (!is_digit(*at) || (*at == '0' && count == 0))
            continue;
        if (count < DECISIVE_DIGITS) {
            text[count++] = *at;
            continue;
        }
        exponent++;
        if (*at != '0')
            text[count - 1] = '1';
    }
    const int kept = count < KEPT_DIGITS ? count : KEPT_DIGITS;
    number->digits = 0;
    for (int i = 0; i < kept; i++)
        number->digits = 10 * number->digits + (uint64_t)(text[i] - '0');
    number->exponent = exponent + count - kept;
    if (count == kept) {
        number->value = gp_number_scale(number->digits, exponent);
        return;
    }
    snprintf(text + count, GP_NUMBER_ROOM, "e%d", exponent);
    number->value = strtod(text, NULL);
}

// Returns the end of the exponent, or `at` if there is none.
static const char *read_exponent(int *exponent, const char *at) {
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
    if (!is_digit(*digit))
        return at;
    int size = 0;
    for (; is_digit(*digit); digit++)
        size = size < HUGE_EXPONENT ? 10 * size + (*digit - '0') : size;
    *exponent += at[1] == '-' ? -size : size;
    return digit;
}

bool gp_number_read_marked(gp_number *number, const char *text, char mark) {
    const bool negative = *text == '-';
    const char *start = text + (negative | (*text == '+'));
    number->digits = 0;
    const char *point = read_digits(&number->digits, start);
    const char *end = *point == mark ? read_digits(&number->digits, point + 1) : point;
    const ptrdiff_t decimals = end > point ? end - point - 1 : 0;
    const ptrdiff_t count = point - start + decimals;
    number->exponent = (int)-decimals;
    if (count == 0 || *read_exponent(&number->exponent, end) != '\0')
        return false;
    if (count <= KEPT_DIGITS)
        number->value = gp_number_scale(number->digits, number->exponent);
    else
        read_long(number, start, end);
    number->value *= 1 - 2 * negative;
    return true;
}

bool gp_number_read(gp_number *number, const char *text) {
    return gp_number_read_marked(number, text, '.');
}

static __int128 in_units(const gp_number *number, int exponent) {
    const __int128 size =
        (__int128)((wide)number->digits * power_of_ten(number->exponent - exponent));
    return number->value < 0 ? -size : size;
}

double gp_number_difference(const gp_number *a, const gp_number *b) {
    if (a->digits == 0 || b->digits == 0 || abs(a->exponent - b->exponent) >= KEPT_DIGITS)
        return a->value - b->value;
    int exponent = a->exponent < b->exponent ? a->exponent : b->exponent;
    const __int128 difference = in_units(a, exponent) - in_units(b, exponent);
    wide size = (wide)(difference < 0 ? -difference : difference);
    for (; size > UINT64_MAX; exponent++)
        size /= 10;
    const double value = gp_number_scale((uint64_t)size, exponent);
    return difference < 0 ? -value : value;
}

// The 15 leading digits of a positive number, and the power of ten of the first.
typedef struct {
    uint64_t digits;
    int place;
} rounded;

static rounded round_by_library(double value) {
    char text[GP_NUMBER_ROOM];
    strfromd(text, sizeof text, "%.14e", value);
    rounded result = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (is_digit(*at))
            result.digits = 10 * result.digits + (uint64_t)(*at - '0');
    read_exponent(&result.place, at);
    return result;
}

static rounded round_digits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int twos = (int)(bits >> 52) - 1023;
    const uint64_t significand = (bits & (((uint64_t)1 << 52) - 1)) | (uint64_t)1 << 52;
    // log10(2) is near 78913 / 2^18, which gives the place or one less.
    for (int place = (twos * 78913) >> 18;; place++) {
        const int tens = WRITTEN_DIGITS - 1 - place;
        if (tens < 0 || tens > MOST_FIVES)
            return round_by_library(value);
        const wide scaled = (wide)significand * FIVES[tens];
        const int shift = 52 - twos - tens;
        const wide tie_to_even = ((wide)1 << (shift - 1)) - 1 + ((scaled >> shift) & 1);
        const uint64_t digits = (uint64_t)((scaled + tie_to_even) >> shift);
        if (digits < power_of_ten(WRITTEN_DIGITS))
            return (rounded){digits, place};
    }
}

// Splits a number below 10^8 into its digits, one a byte, the first in the lowest.
static inline uint64_t spread_digits(uint64_t number) {
    const uint64_t fours = number / 10000 | (number % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static void put_digits(char *text, wide digits) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first digit is the lowest byte");
    digits |= (wide)EIGHT_ZEROS << 64 | EIGHT_ZEROS;
    memcpy(text, &digits, sizeof digits);
}

static char *put_exponent(char *at, int place) {
    const int size = abs(place);
    *at++ = 'e';
    *at++ = place < 0 ? '-' : '+';
    if (size >= 100)
        *at++ = (char)('0' + size / 100);
    *at++ = (char)('0' + size / 10 % 10);
    *at++ = (char)('0' + size % 10);
    return at;
}

static char *put_positive(char *at, double value) {
    const rounded number = round_digits(value);
    const uint64_t head = spread_digits(number.digits / 10000000);
    const uint64_t tail = spread_digits(number.digits % 10000000 * 10);
    const wide digits = (wide)tail << 64 | head;
    const int count = tail ? 16 - __builtin_clzll(tail) / 8 : 8 - __builtin_clzll(head) / 8;
    const bool scientific = number.place < -4 || number.place >= WRITTEN_DIGITS;
    if (!scientific && number.place < 0) {
        memcpy(at, "0.00000", 8);
        at += 1 - number.place;
        put_digits(at, digits);
        return at + count;
    }
    const int whole = scientific ? 1 : number.place + 1;
    put_digits(at, digits);
    at[whole] = '.';
    put_digits(at + whole + 1, digits >> 8 * whole);
    at += count > whole ? count + 1 : whole;
    return scientific ? put_exponent(at, number.place) : at;
}

size_t gp_number_write(char *text, double value) {
    *text = '-';
    char *at = text + (value < 0);
    if (value == 0)
        *at++ = '0';
    else if (isfinite(value))
        at = put_positive(at, fabs(value));
    else if (isinf(value))
        at = stpcpy(at, "inf");
    *at = '\0';
    return (size_t)(at - text);
}
