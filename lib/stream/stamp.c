#include "stream/stamp.h"

#include <string.h>

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MOST_DECIMALS = 9 };

static bool take(const char **at, const char *choices) {
    const bool found = **at && strchr(choices, **at);
    *at += found;
    return found;
}

static bool take_field(int *value, const char **at, int fewest, int most, int limit) {
    int count = 0;
    for (*value = 0; count < most && **at >= '0' && **at <= '9'; count++)
        *value = 10 * *value + *(*at)++ - '0';
    return count >= fewest && *value <= limit;
}

static bool is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int64_t days_before(int year) {
    const int64_t past = year - 1;
    return 365 * past + past / 4 - past / 100 + past / 400;
}

// The year must come first: 01/02/2024 means two different days.
static bool take_date(int64_t *seconds, const char **at) {
    static const int BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year, month, day;
    if (!take_field(&year, at, 4, 4, 9999))
        return false;
    const bool basic = !take(at, "-/");
    if (!take_field(&month, at, 1 + basic, 2, 12) || !(basic || take(at, "-/")) ||
        !take_field(&day, at, 1 + basic, 2, 31) || (basic && **at != 'T') || !year || !month ||
        !day)
        return false;
    const int start = BEFORE[month - 1] + (month > 2 && is_leap(year));
    const int end = BEFORE[month] + (month >= 2 && is_leap(year));
    *seconds = (days_before(year) - days_before(1970) + start + day - 1) * DAY;
    return start + day <= end;
}

// Adds the time to `units`, which then counts tens to the `exponent` of a second.
static bool take_time(__int128 *units, int *exponent, const char **at, bool dated) {
    int hours, minutes, seconds = 0;
    if (!take_field(&hours, at, 1, 2, dated ? 24 : 99))
        return false;
    const bool basic = !take(at, ":");
    if ((basic && !dated) || !take_field(&minutes, at, 2, 2, 59))
        return false;
    // Without a date, 12:30 might be minutes and seconds.
    const bool has_seconds = basic ? **at >= '0' && **at <= '9' : take(at, ":");
    if (has_seconds ? !take_field(&seconds, at, 2, 2, 60) : !dated)
        return false;
    *units += hours * HOUR + minutes * MINUTE + seconds;
    if (!has_seconds || !take(at, ".,"))
        return true;
    for (int digit; take_field(&digit, at, 1, 1, 9);)
        if (*exponent > -MOST_DECIMALS) {
            *units = 10 * *units + digit;
            --*exponent;
        }
    return true;
}

static bool take_zone(int *offset, const char *at) {
    take(&at, " ");
    if (strcmp(at, "Z") == 0 || strcmp(at, "z") == 0 || strcmp(at, "UTC") == 0)
        return true;
    const int sign = *at == '-' ? -1 : 1;
    int hours, minutes = 0;
    if (!take(&at, "+-") || !take_field(&hours, &at, 2, 2, 23))
        return false;
    if ((take(&at, ":") || *at) && !take_field(&minutes, &at, 2, 2, 59))
        return false;
    *offset = sign * (hours * HOUR + minutes * MINUTE);
    return !*at;
}

static bool read_iso(gp_stamp *stamp, const char *text) {
    const char *at = text;
    int64_t midnight = 0;
    const bool dated = take_date(&midnight, &at);
    __int128 units = dated ? midnight : 0;
    int exponent = 0, offset = 0;
    if (!dated)
        at = text;
    if ((!dated || take(&at, "Tt ")) ? !take_time(&units, &exponent, &at, dated) : *at != '\0')
        return false;
    if (*at && (!dated || !take_zone(&offset, at)))
        return false;
    stamp->clock = !dated ? GP_CLOCK_DAY : *at ? GP_CLOCK_UTC : GP_CLOCK_LOCAL;
    units -= (int64_t)gp_number_scale(1, -exponent) * offset;
    __int128 size = units < 0 ? -units : units;
    for (; size > UINT64_MAX; exponent++)
        size /= 10;
    const double value = gp_number_scale((uint64_t)size, exponent);
    stamp->seconds = (gp_number){units < 0 ? -value : value, (uint64_t)size, exponent};
    return true;
}

// MATLAB's timetables write 0.05 sec.
static bool read_duration(gp_stamp *stamp, const char *text) {
    char number[GP_VALUE_ROOM] = {0};
    const size_t length = strcspn(text, " ");
    return length < sizeof number && strcmp(text + length, " sec") == 0 &&
           gp_number_read(&stamp->seconds, memcpy(number, text, length));
}

gp_value_kind gp_stamp_read(gp_stamp *stamp, const char *text, char mark) {
    stamp->clock = GP_CLOCK_SECONDS;
    const gp_value_kind kind = gp_value_read(&stamp->seconds, text, mark);
    return kind == GP_VALUE_WORD && (read_iso(stamp, text) || read_duration(stamp, text))
               ? GP_VALUE_NUMBER
               : kind;
}

const char *gp_clock_name(gp_clock clock) {
    static const char *const NAMES[] = {
        [GP_CLOCK_SECONDS] = "a number of seconds",
        [GP_CLOCK_UTC] = "a date with a time zone",
        [GP_CLOCK_LOCAL] = "a date without a time zone",
        [GP_CLOCK_DAY] = "a time of day",
    };
    return NAMES[clock];
}
