#include "base/options.h"
#include "base/suggest.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    gp_arena arena;
    size_t runs, start;
    uint64_t seed, fingerprint;
    double margin, hold;
    unsigned method;
    bool plain, has_margin;
    const char *output;
    gp_texts over, columns, operands;
    gp_reals durations;
    gp_settings end;
    char help[2048];
    gp_error error;
} outcome;

static gp_status parse(outcome *result, const char *line) {
    gp_arena_free(&result->arena);
    *result = (outcome){.seed = 7, .margin = 0.25, .hold = NAN};
    const gp_option rows[] = {
        {"runs", "P", "runs", .count = &result->runs, .positive = true, .required = true},
        {"start", "N", "start", .count = &result->start, .positive = true, .unlimited = "all"},
        {"seed", "N", "seed", .seed = &result->seed},
        {"margin", "F", "margin", .real = &result->margin, .not_negative = true, .most = 1,
         .given = &result->has_margin},
        {"hold", "S", "hold", .real = &result->hold},
        {"method", NULL, "method", .choice = &result->method,
         .choices = (const char *const[]){"gradient", "cma", NULL}},
        {"plain", NULL, "plain", .letter = 'p', .flag = &result->plain},
        {NULL, "FILE", "output", .letter = 'o', .text = &result->output},
        {"over", "NAMES", "over", .names = &result->over},
        {"column", "A=B", "column", .texts = &result->columns},
        {"duration", "T", "duration", .reals = &result->durations, .positive = true},
        {"end", "A=1", "end", .settings = &result->end},
    };
    FILE *help = fmemopen(result->help, sizeof result->help, "w");
    gp_options_describe(help, GP_OPTIONS(rows));
    fclose(help);

    char *words[32] = {"tool"}, *rest = gp_format(&result->arena, "%s", line);
    int count = 1;
    while (rest)
        words[count++] = strsep(&rest, " ");
    const gp_status status = gp_options_parse(&result->operands, &result->arena, GP_OPTIONS(rows),
                                              count, words, &result->error);
    result->fingerprint = gp_options_fingerprint(0, GP_OPTIONS(rows));
    return status;
}

static outcome got;

static void reads_each_type(void **state) {
    (void)state;
    assert_int_equal(parse(&got, "a --runs 3 --start=all --seed 18446744073709551615 --hold -2 - "
                                 "--method cma -po out --over x,y --over z --column u=a,b "
                                 "--duration 1,2.5 --end x=1,y=-3 -- --runs"),
                     GP_OK);
    assert_true(got.runs == 3 && got.start == SIZE_MAX && got.seed == UINT64_MAX);
    assert_true(got.hold == -2 && got.method == 1 && got.plain);
    assert_true(got.margin == 0.25 && !got.has_margin);
    assert_string_equal(got.output, "out");
    assert_int_equal(got.over.count, 3);
    assert_string_equal(got.over.items[2], "z");
    assert_string_equal(got.columns.items[0], "u=a,b");
    assert_true(got.durations.count == 2 && got.durations.items[1] == 2.5);
    assert_string_equal(got.end.names.items[1], "y");
    assert_true(got.end.values.items[1] == -3);
    assert_int_equal(got.operands.count, 3);
    assert_string_equal(got.operands.items[1], "-");
    assert_string_equal(got.operands.items[2], "--runs");
}

static void names_each_fault(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"file", "--runs: must be given"},
        {"--runs 0", "--runs: must be above 0"},
        {"--runs -1", "'-1' is not a whole number"},
        {"--runs 2.5", "'2.5' is not a whole number"},
        {"--runs 99999999999999999999", "too large"},
        {"--runs", "--runs: needs a value"},
        {"-o --plain", "-o: needs a value"},
        {"--margin 1.5", "must be at most 1"},
        {"--margin -1", "must be 0 or more"},
        {"--hold nan", "'nan' is not a number"},
        {"--hold 1e999", "not a number"},
        {"--hold 0,5", "decimal point"},
        {"--method adam", "not one of gradient, cma"},
        {"--plain=yes", "--plain: takes no value"},
        {"--over a,,b", "empty item"},
        {"--over a,a", "a is named twice"},
        {"--end x", "not NAME=VALUE"},
        {"--duration 1,-1", "must be above 0"},
        {"--magrin=1", "unknown option --magrin; did you mean --margin?"},
        {"-runs 3", "unknown option -runs; did you mean --runs?"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(parse(&got, cases[i][0]), GP_BAD_INPUT);
        if (!strstr(got.error.message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], got.error.message);
    }
}

static void reads_on_after_a_fault(void **state) {
    (void)state;
    assert_int_equal(parse(&got, "--bogus --runs x -o out"), GP_BAD_INPUT);
    assert_string_equal(got.error.message, "unknown option --bogus");
    assert_string_equal(got.output, "out");
}

static void help_shows_real_defaults_only(void **state) {
    (void)state;
    parse(&got, "--runs 1");
    static const char *const parts[] = {
        "runs (required)\n", "seed (default: 7)\n", "margin (default: 0.25)\n", " hold\n",
        " start\n",          "gradient|cma",        "(default: gradient)\n",    "-p, --plain"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_non_null(strstr(got.help, parts[i]));
}

static void fingerprint_follows_values(void **state) {
    (void)state;
    parse(&got, "--runs 1");
    const uint64_t usual = got.fingerprint;
    parse(&got, "--margin 0.25 --runs=1");
    assert_int_equal(got.fingerprint, usual);
    static const char *const others[] = {
        "--runs 2",          "--runs 1 --seed 8",     "--runs 1 -p",          "--runs 1 -o x",
        "--runs 1 --over a", "--runs 1 --duration 1", "--runs 1 --method cma"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        assert_int_equal(parse(&got, others[i]), GP_OK);
        assert_int_not_equal(got.fingerprint, usual);
    }
}

static const char *nearest(const char *typed) {
    static const char *const known[] = {"x", "alpha", "alpha_dot", "torque", "Cm"};
    gp_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        gp_suggest(&suggestion, known[i]);
    return suggestion.best;
}

static void suggests_near_names_only(void **state) {
    (void)state;
    assert_string_equal(nearest("alhpa"), "alpha");
    assert_string_equal(nearest("alphadot"), "alpha_dot");
    assert_string_equal(nearest("CM"), "Cm");
    assert_string_equal(nearest("X"), "x");
    assert_null(nearest("y"));
    assert_null(nearest("friction"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_type),
        cmocka_unit_test(names_each_fault),
        cmocka_unit_test(reads_on_after_a_fault),
        cmocka_unit_test(help_shows_real_defaults_only),
        cmocka_unit_test(fingerprint_follows_values),
        cmocka_unit_test(suggests_near_names_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
