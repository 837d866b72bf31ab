// The C library is the reference for numbers and dates.
#include "numeric/random.h"
#include "stream/stamp.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

enum { TRIALS = 60000 };

static void check_written(double value) {
    char ours[GP_NUMBER_ROOM], theirs[GP_NUMBER_ROOM];
    snprintf(theirs, sizeof theirs, "%.15g", value);
    assert_int_equal(gp_number_write(ours, value), strlen(theirs));
    assert_string_equal(ours, theirs);
}

static void check_read(const char *text) {
    gp_number number;
    assert_true(gp_number_read(&number, text));
    const double expected = strtod(text, NULL);
    if (number.value != expected || signbit(number.value) != signbit(expected))
        fail_msg("%s read as %.17g", text, number.value);
}

static double any_double(gp_random *random) {
    const int span = gp_random_bits(random) % 8 ? 60 : 1020;
    const int exponent = (int)(gp_random_bits(random) % (uint64_t)(2 * span)) - span;
    return ldexp(gp_random_normal(random), exponent);
}

static void writes_as_printf_does(void **state) {
    (void)state;
    gp_random random = gp_random_stream(1, 0);
    for (int i = 0; i < TRIALS; i++) {
        check_written(any_double(&random));
        check_written((double)(gp_random_bits(&random) % 2000000 + 1) / 1000);
        // Exact ties in the sixteenth digit.
        check_written((double)(gp_random_bits(&random) >> 14) / (double)(1 << i % 8) + 0.5);
    }
    for (int place = -320; place <= 308; place++) {
        const double power = pow(10, place);
        const double near[] = {power, nextafter(power, 0), nextafter(power, INFINITY),
                               power * (1 - 5e-16), power * (1 - 1e-15)};
        for (size_t i = 0; i < sizeof near / sizeof *near; i++)
            check_written(near[i]);
    }
    const double edges[] = {0, DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        check_written(edges[i]);
    char text[GP_NUMBER_ROOM];
    assert_int_equal(gp_number_write(text, NAN), 0);
    gp_number_write(text, -0.0);
    assert_string_equal(text, "0");
}

static void reads_as_strtod_does(void **state) {
    (void)state;
    gp_random random = gp_random_stream(2, 0);
    char text[1200];
    for (int i = 0; i < TRIALS; i++) {
        const double value = any_double(&random);
        snprintf(text, sizeof text,
                 i % 3 == 0   ? "%.*e"
                 : i % 3 == 1 ? "%.*g"
                              : "%.*f",
                 i % 25, value);
        check_read(text);
        // At or beside the tie between two doubles.
        const long double tie = ((long double)value + nextafter(value, INFINITY)) / 2;
        snprintf(text, sizeof text, "%.*Le", i % 500 ? 15 + i % 6 : 900, tie);
        check_read(text);
    }
    const char *const edges[] = {"-0",
                                 "+1",
                                 ".5",
                                 "5.",
                                 "1E5",
                                 "9007199254740993",
                                 "9007199254740993.0",
                                 "18446744073709551616",
                                 "1e400",
                                 "1e-400",
                                 "0e99999999999",
                                 "1e-99999999999",
                                 "0.000000000000000000000000000000001",
                                 "00000000000000000000000012"};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        check_read(edges[i]);
    const char *const wrong[] = {"",      "-",    ".",   "e5",  "1e", "1e+",
                                 "1.2.3", "0x10", "1 2", "--1", "nan"};
    gp_number number;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_false(gp_number_read(&number, wrong[i]));
}

static void reads_the_spellings_of_spreadsheets(void **state) {
    (void)state;
    const struct {
        const char *text;
        char mark;
        gp_value_kind kind;
        double value;
    } cases[] = {
        {"1,5", ',', GP_VALUE_NUMBER, 1.5},
        {"1,5", '.', GP_VALUE_NUMBER, 1.5},
        {"0.125", ',', GP_VALUE_NUMBER, 0.125},
        {"1,125", ',', GP_VALUE_NUMBER, 1.125},
        {"-1,125E3", '.', GP_VALUE_NUMBER, -1125},
        {"1,234.5", '.', GP_VALUE_NUMBER, 1234.5},
        {"1.234,5", ',', GP_VALUE_NUMBER, 1234.5},
        {"1 234 567", ',', GP_VALUE_NUMBER, 1234567},
        {"\u22122", '.', GP_VALUE_NUMBER, -2},
        {"1,125", '.', GP_VALUE_AMBIGUOUS, 0},
        {"-12.500", ',', GP_VALUE_AMBIGUOUS, 0},
        {"", '.', GP_VALUE_MISSING, 0},
        {"NaN", '.', GP_VALUE_MISSING, 0},
        {"-nan", ',', GP_VALUE_MISSING, 0},
        {"#N/A", '.', GP_VALUE_MISSING, 0},
        {"1,23,4", '.', GP_VALUE_WORD, 0},
        {"1.234.5", ',', GP_VALUE_WORD, 0},
        {"01.02.2024", ',', GP_VALUE_WORD, 0},
        {"-", '.', GP_VALUE_WORD, 0},
        {"5%", '.', GP_VALUE_WORD, 0},
        {"+-1", '.', GP_VALUE_WORD, 0},
        {"12 34", '.', GP_VALUE_WORD, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gp_number number;
        const gp_value_kind kind = gp_value_read(&number, cases[i].text, cases[i].mark);
        if (kind != cases[i].kind ||
            (kind == GP_VALUE_NUMBER ? number.value != cases[i].value : !isnan(number.value)))
            fail_msg("'%s' is of kind %d, and %g", cases[i].text, kind, number.value);
    }
}

static double between(const char *from, const char *to) {
    gp_stamp start, end;
    assert_int_equal(gp_stamp_read(&start, from, '.'), GP_VALUE_NUMBER);
    assert_int_equal(gp_stamp_read(&end, to, '.'), GP_VALUE_NUMBER);
    assert_int_equal(start.clock, end.clock);
    return gp_number_difference(&end.seconds, &start.seconds);
}

static void a_large_origin_costs_no_precision(void **state) {
    (void)state;
    assert_true(between("1700000000", "1700000000.05") == 0.05);
    assert_true(between("1700000000.123456789", "1700000000.12345679") == 1e-9);
    assert_true(between("1.7e9", "1699999999.9") == -0.1);
    assert_true(between("-0.1", "0.2") == 0.3);
    assert_true(between("1e-30", "1e30") == 1e30);
    assert_true(between("2024-02-28T23:59:59.95", "2024-03-01 00:00:00") == 86400.05);
    assert_true(between("2024-03-31T01:59:59,5+01:00", "2024-03-31T03:00:00.000000001+0200") ==
                0.500000001);
    assert_true(between("20240331T000000Z", "2024-03-30T19:00-05") == 0);
    assert_true(between("1969-12-31T23:59:59.75", "1970-01-01") == 0.25);
    assert_true(between("9:59:59.99", "10:00:00") == 0.01);
}

static void dates_agree_with_the_calendar(void **state) {
    (void)state;
    gp_random random = gp_random_stream(3, 0);
    gp_stamp stamp;
    for (int i = 0; i < 5000; i++) {
        const time_t seconds = (time_t)(gp_random_bits(&random) % 40000000000) - 20000000000;
        struct tm parts;
        char text[40];
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &parts));
        assert_int_equal(gp_stamp_read(&stamp, text, '.'), GP_VALUE_NUMBER);
        assert_true(stamp.seconds.value == (double)seconds);
    }
    const char *const wrong[] = {"2023-02-29", "1900-02-29", "2024-04-31",
                                 "2024-13-01", "01/02/2024", "2024-01-01T25:00",
                                 "12:30",      "1:60:00",    "2024-01-01T10:00 PM"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(gp_stamp_read(&stamp, wrong[i], '.'), GP_VALUE_WORD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_as_printf_does),
        cmocka_unit_test(reads_as_strtod_does),
        cmocka_unit_test(reads_the_spellings_of_spreadsheets),
        cmocka_unit_test(a_large_origin_costs_no_precision),
        cmocka_unit_test(dates_agree_with_the_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
