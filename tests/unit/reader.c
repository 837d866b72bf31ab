#include "../support/memory_file.h"
#include "stream/record.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *const *files;
    const char *const *names; // NULL: u, which is required, and y
    const char *const *others, *const *renames;
    double dt;
    bool merge, discover;
} request;

static size_t length_of(const char *const *list) {
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

static gp_status read_record(gp_record *record, gp_arena *arena, request wish, gp_pool *pool,
                             gp_error *error) {
    memory_file files[4];
    const char *paths[4];
    const size_t count = length_of(wish.files);
    for (size_t i = 0; i < count; i++) {
        files[i] = memory_file_create(wish.files[i], strlen(wish.files[i]));
        paths[i] = files[i].path;
    }
    const gp_source source = {.paths = paths,
                              .path_count = count,
                              .renames = wish.renames,
                              .rename_count = length_of(wish.renames),
                              .dt = wish.dt,
                              .merge = wish.merge,
                              .pool = pool};
    const char *const *usual = LIST("u", "y"), *const *names = wish.names ? wish.names : usual;
    const gp_columns named = {.names = names,
                              .count = length_of(names),
                              .required = wish.names ? NULL : (bool[]){true, false},
                              .others = wish.others,
                              .other_count = length_of(wish.others),
                              .stamps = true};
    const gp_status status = gp_record_read(
        record, arena, &source, wish.discover ? &(gp_columns){.untimed = true} : &named, error);
    for (size_t i = 0; i < count; i++)
        memory_file_close(&files[i]);
    return status;
}

// "label: t=values t=values; ...", or the error.
static const char *describe(gp_arena *arena, request wish) {
    gp_record record;
    gp_error error;
    const gp_status status = read_record(&record, arena, wish, NULL, &error);
    if (status != GP_OK)
        return gp_format(arena, "status %d: %s", status, error.message);
    const char *text = "";
    for (size_t i = 0; wish.discover && i < record.column_count; i++)
        text = gp_format(arena, "%s%s ", text, record.names[i]);
    for (const gp_run *run = record.runs; run < record.runs + record.run_count; run++) {
        text = gp_format(arena, "%s%s%s:", text, run > record.runs ? "; " : "", run->label);
        for (size_t row = 0; row < run->rows; row++) {
            text = gp_format(arena, "%s %.16g", text, run->t[row]);
            for (size_t i = 0; i < record.column_count; i++)
                text = gp_format(arena, "%s%c%.16g", text, i ? ',' : '=',
                                 run->values[row * record.column_count + i]);
        }
    }
    return text;
}

static void expect_rows(const char *expected, request wish) {
    GP_SCRATCH(arena);
    const char *found = describe(&arena, wish);
    if (strcmp(found, expected) != 0)
        fail_msg("%s\ngave %s\nnot %s", wish.files[0], found, expected);
}

static void expect_refusal(const char *cause, request wish) {
    GP_SCRATCH(arena);
    const char *found = describe(&arena, wish);
    if (strncmp(found, "status 2: ", 10) != 0 || !strstr(found, cause))
        fail_msg("%.200s\ngave %s\nnot %s", wish.files[0], found, cause);
}

static void saved_files_read_as_the_clean_one(void **state) {
    (void)state;
    const char *const *files =
        LIST("t,u,y\n0,1.5,-2\n0.1,1.125,\n", "t,u,y\n0,1.5,-2\n0.1,1.125,",
             "\xef\xbb\xbft,u,y\r\n0,1.5,-2\r\n0.1,1.125,NaN\r\n",
             "t,u,y\r0,1.5,-2\r0.1,1.125,NA\r", "t,u,y\n0 sec,1.5,-2\n0.1 sec,1.125,NaN\n",
             "# by Ann, rig 5\n2024-01-01,\nGain,Offset\n1,0\n2,0\nt,u,y\n0,1.5,-2\n0.1,1.125,\n",
             "sep=;\nt;u;y\n0;1,5;-2\n0,1;1,125;#N/A\n", "t\tu\ty\n0\t1,5\t-2\n0,1\t1,125\t\n",
             "t|u|y\n0|1.5|-2\n0.1|1.125|\n", "t,u,y\n0,\"1,5\",-2\n\"0,1\",\"1,125\",\n",
             "\"\",\"t\",\"u\",\"y\"\n\"1\",0,1.5,-2\n\"2\",0.1,1.125,NA\n",
             "\"t\" \"u\" \"y\"\n\"1\" 0 1.5 -2\n\"2\" 0.1 1.125 NA\n",
             "\"y\",\"t\",\"u\"\n\"7\",-2,0,1.5\n\"8\",,0.1,1.125\n",
             " T [s] , U (N m) , \"Y\n[deg]\" \n 0 , 1.5 , -2 \n 0.1 , 1.125 , \n",
             "Rig 5,,\nBy,\"Ann\n,,\nRange,-5,5\n\nt,u,y\n0,1.5,-2\n,,\n\n0.1,1.125,\n,,\n",
             "Date,Rig\n2024-01-01,A\nu,volts\nt,u,y\n0,1.5,-2\n0.1,1.125,\n",
             "2024-01-01\n12\nt,u,y\n0,1.5,-2\n0.1,1.125,\n",
             "# t,u,y follow\n% and \"so on\nt,u,y\n# 5,5,5\n0,1.5,-2\n#0.05,9,9\n0.1,1.125,\n",
             "# t,u,y\n0,1.5,-2\n0.1,1.125,nan\n", "# t u y\n0 1.5   -2\n  0.1 1.125 nan\n",
             "t,u,y\ns,V,m/s\n0,1.5,-2\n0.1,1.125,\n", "t,u,y,\n0,1.5,-2,\n0.1,1.125,,,,\n",
             "y,note,u,t\n-2,\"a, \"\"b\"\"\n0,0,0\",1.5,0\n#N/A,5\" pipe,1.125,0.1\n",
             "id,t,u,y\n#1,0,1.5,-2\n# no data\n#2,0.1,1.125,\n",
             "t,u,y,note\n0,1.5,-2,caf\xe9\n,,,valve opened\n0.1,1.125,,\n",
             "t,u,y\n1700000000.25,1.5,-2\n1700000000.35,1.125,\n",
             "t,u,y\n2024-12-31 23:59:59.95,1.5,-2\n2025-01-01 00:00:00.050,1.125,\n");
    for (; *files; files++)
        expect_rows("1: 0=1.5,-2 0.1=1.125,nan", (request){.files = LIST(*files)});
}

static void wrong_files_are_refused_with_line_and_cause(void **state) {
    (void)state;
    const char *const pairs[][2] = {
        {"", "is empty"},
        {"\n\n# nothing\n", "is empty"},
        {"t,u,y\n", "no rows"},
        {"0,1,2\n1,2,3\n", ":1: no header"},
        {"t,y\n0,1\n", ":1: no column u among t, y"},
        {"time,u\n0,1\n", "--column t=HEADER, or give the rows' spacing with --dt"},
        {"t,u,y\n0,1,2\n\n1,1,2\n0.5,1,2\n", ":5: time runs backwards"},
        {"t,u,y\n0,1,2\n0.0,1,2\n", ":3: t is the same"},
        {"t,u,y\n0,1,2\n1,high,2\n", ":3: 'high' in column u is not a number"},
        {"t,u,y\n0,high,2\n1,1,2\n", ":2: 'high' in column u"},
        {"t,u,y\n0,1,2\na,b,c\n1,1,2\nt,u,y\n0,1,2\n", ":3: 'b' in column u"},
        {"t,u,y\n0,1,2\n1,1e999,2\n", ":3: '1e999' in column u is not finite"},
        {"y,t,u\n1,0,2\n#DIV/0!,1,2\n", ":3: '#DIV/0!' in column y"},
        {"t,u,y\n0,1,2\n,1,2\n", ":3: '' in column t"},
        {"t,u,y\n01/02/2024 10:00,1,2\n", ":2: '01/02/2024 10:00' is not a time"},
        {"t,u,y\n2024-01-01T10:00Z,1,2\n2024-01-01T11:00,1,2\n",
         ":3: t is a date without a time zone"},
        {"t,u,y\n0,1\n1,1,2\n", ":2: the row is too short"},
        {"t,u,y\n0,1,2\n1,1", ":3: the row is too short"},
        {"t,u,y\n0,1,5,2\n", ":2: the row is too long"},
        {"\"t\",\"u\",\"y\"\n\"0\",\"1\",\"5\",\"2\"\n", ":2: the row is too long"},
        {"t,u,y,u\n0,1,2,3\n", ":1: columns 2 ('u') and 4 ('u') both match"},
        {"t,u [V],u [mV]\n0,1,2\n", "both match"},
        {"t\tu\n0\t1,234\n", ":2: '1,234' in column u may have"},
        {"t;u\n0,5;1.234\n", ":2: '1.234' in column u may have"},
        {"t;u\n0;1.234\n", ":2: '1.234' in column u may have"},
        {"t,u,note\n0,1,\"open\n1,2,\n", ":2: a quote is opened"},
        {"t,u,note\n0,1,\"open\n1,2,\n2,3,\"shut\"\n", ":2: a quote is opened"},
        {"run,t,u\n1,0,1\n2,0,1\n1,1,1\n", ":4: run 1 comes back"},
        {"t,u [V]\n0,1\nt,u [mV]\n0,1\n", ":3: column 'u [mV]' was 'u [V]' before"},
        {"t,u\n0,1\nt,y\n0,1\n", ":3: no column u"},
    };
    expect_refusal("no rows", (request){.files = LIST("t,u\n0,1\n", "t,u\n")});
    expect_refusal(":3: the stream is unfinished",
                   (request){.files = LIST("t,u\n0,1\n" GP_UNFINISHED_LINE)});
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        expect_refusal(pairs[i][1], (request){.files = LIST(pairs[i][0])});
}

static void names_match_exactly_first(void **state) {
    (void)state;
    const char *const *both = LIST("p", "P");
    expect_rows("1: 0=2,1", (request){.files = LIST("t,P,p\n0,1,2\n"), .names = both});
    expect_rows("1: 0=nan,1", (request){.files = LIST("t,P [W]\n0,1\n"), .names = both});
    expect_rows("1: 0=2", (request){.files = LIST("t,P,p\n0,1,2\n"), .names = LIST("p")});
    expect_rows("1: 0=1",
                (request){.files = LIST("t,P\n0,1\n"), .names = LIST("p"), .others = LIST("p")});
    expect_rows("1: 0=nan",
                (request){.files = LIST("t,P\n0,1\n"), .names = LIST("p"), .others = both});
    expect_refusal(
        "could be Cl or CL",
        (request){.files = LIST("t,cl\n0,1\n"), .names = LIST("Cl"), .others = LIST("CL")});
    expect_rows("1: 0=5,5", (request){.files = LIST("t,T\n0,5\n"), .names = LIST("T", "T")});
    expect_rows("1: 0=nan", (request){.files = LIST("t,x[0]\n0,5\n"), .names = LIST("x")});
}

static void columns_can_be_renamed(void **state) {
    (void)state;
    const char *const *file = LIST("Time [s],u,y,in\n0,1,2,3\n");
    expect_rows("1: 0=3,2", (request){.files = file, .renames = LIST("t=time", "u=in")});
    expect_rows("1: 0=2,1", (request){.files = file, .renames = LIST("t=Time [s]", "u=y", "y=u")});
    expect_refusal("--column y=out", (request){.files = file, .renames = LIST("t=Time", "y=out")});
    expect_refusal("the model has no Y",
                   (request){.files = file, .renames = LIST("Y=in"), .others = LIST("x")});
    expect_refusal("NAME=HEADER", (request){.files = file, .renames = LIST("t")});
}

static void a_spacing_stands_in_for_times(void **state) {
    (void)state;
    expect_rows("1: 0=1,nan 0.1=nan,nan 0.2=3,nan 0.3=4,nan",
                (request){.files = LIST("u,T\n1,20\nNaN,21\n3,22\n\n4,23\n"), .dt = 0.1});
    expect_rows("1: 0=1,2; 2: 0=3,4",
                (request){.files = LIST("u,y\n,\n1,2\n,\nu,y\n3,4\n,\n"), .dt = 1});
    expect_refusal(":3: an empty row", (request){.files = LIST("u,y\n1,2\n,\n3,4\n"), .dt = 1});
    expect_refusal(":3: an empty row", (request){.files = LIST("u\n1\n\n3\n"), .dt = 1});
    expect_rows("a: 0=1,nan 2=2,nan; b: 0=3,nan",
                (request){.files = LIST("run,u\na,1\na,2\nb,3\n"), .dt = 2});
    expect_rows("1: 0=1,nan 5=2,nan", (request){.files = LIST("T,U\n0,1\n5,2\n"), .dt = 2});
    expect_rows("1: 0=nan; 2: 0=nan",
                (request){.files = LIST("a\n1\na\n2\n"), .names = LIST("u"), .dt = 2});
}

static void joined_streams_start_new_runs(void **state) {
    (void)state;
    expect_rows("1: 0=1,nan; 2: 0=2,nan; 3: 0=3,4; 4: 0=5,nan; 7: 0=6,nan",
                (request){.files = LIST("run,t,u\n1,0,1\n2,0,2\n\xef\xbb\xbfy,run,u,t\n4,1,3,0\n",
                                        "run,t,u\n2,0,5\n7,0,6\n")});
    expect_rows("up: 0=1,nan; up-2: 0=2,nan 1=3,nan; 1: 0=4.5,nan",
                (request){.files = LIST("run,t,u\nup,0,1\nrun,t,u\nup,0,2\n,1,3\nSecond "
                                        "day\nRate;100\nt;u\ns;V\n0;4,5\n")});
    expect_rows("1: 0=1,2; 2: 0=4,3", (request){.files = LIST("# t u y\n0 1 2\n# t y u\n0 3 4\n")});
    expect_rows("#1: 0=1,nan; =2: 0=2,nan", (request){.files = LIST("run,t,u\n#1,0,1\n'=2,0,2\n")});
}

static void loggers_merge_by_run_and_time(void **state) {
    (void)state;
    const char *inputs = "t,u\n100.0,1\n100.2,2\n";
    expect_rows(
        "1: 0=nan,7 0.1=1,nan 0.3=2,8 0.4=nan,9",
        (request){.files = LIST("t;y\n99,9;7\n100,20;8\n100,3;9\n", inputs), .merge = true});
    expect_rows(
        "1: 0=1,4; 2: 0=nan,5; 10: 0=3,6",
        (request){.files = LIST("run,t,u\n1,0,1\n10,0,3\n", "run,t,y\n1,0,4\n2,0,5\n10,0,6\n"),
                  .merge = true});
    expect_rows(
        "u y 1: 0=1,7 0.2=2,nan",
        (request){.files = LIST(inputs, "t,y,u\n100,7,1\n"), .merge = true, .discover = true});
    expect_refusal(":2: u is 5, but 1",
                   (request){.files = LIST(inputs, "t,u\n100,5\n"), .merge = true});
    expect_refusal("t is a time of day",
                   (request){.files = LIST(inputs, "t,y\n10:00:00,5\n"), .merge = true});
    expect_refusal("labels its runs",
                   (request){.files = LIST(inputs, "run,t,y\n1,100,5\n"), .merge = true});
    expect_refusal("no column u",
                   (request){.files = LIST("t,y\n0,1\n", "t,y\n1,1\n"), .merge = true});
}

static void a_padded_title_hides_no_column(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const char *rows = "";
    for (int i = 0; i < 20; i++)
        rows = gp_format(&arena, "%s%d,%d\n", rows, i, i * i);
    const char *clean = describe(
        &arena, (request){.files = LIST(gp_format(&arena, "x,y\n%s", rows)), .discover = true});
    assert_non_null(strstr(clean, " 19=19,361"));
    expect_rows(clean, (request){.files = LIST(gp_format(&arena, "Data,\n# x,y\n%s", rows)),
                                 .discover = true});
    expect_refusal(
        ":1: column 2 holds numbers but has no name",
        (request){.files = LIST(gp_format(&arena, "Data,\n%s", rows)), .discover = true});
    expect_rows("x 1: 0=1 1=3", (request){.files = LIST("x,,\n1,,2\n3,,\n"), .discover = true});
}

static void numeric_columns_are_discovered(void **state) {
    (void)state;
    expect_rows("x T z 1: 0=1,2,nan 1=3,4,5",
                (request){.files = LIST("Points\n,x [m],T,kind,z\n0,1,2,a,\n1,3,4,b,5\n"),
                          .discover = true});
    expect_rows("x 1: 0=2",
                (request){.files = LIST("x,z\n1,2\n"), .renames = LIST("x=z"), .discover = true});
    expect_rows("x y 1: 0=1,2 1=3,4; 2: 0=5,6",
                (request){.files = LIST("k,x,y\na,1,2\nb,3,4\nx,y\n5,6\n"), .discover = true});
    expect_rows("X 1: 0=1", (request){.files = LIST("RUN,T,X\n1,5,1\n"), .discover = true});
    expect_rows("x 1: 0=1; 2: 0=2", (request){.files = LIST("x\n1\nx\n2\n"), .discover = true});
    expect_rows("x a: 0=1; 1: 0=2",
                (request){.files = LIST("run,x\na,1\nrun,x\n1,2\n"), .discover = true});
    expect_refusal(":2: 'l' in column x",
                   (request){.files = LIST("x,y\nl,2\n3,4\n"), .discover = true});
}

// Quoted line breaks and joins fall on and across the edges of the blocks that threads parse.
static void long_files_read_alike_on_any_threads(void **state) {
    (void)state;
    enum { ROWS = 120000, RUN = 7001, SECTION = 6 * RUN };
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    for (int row = 0; row < ROWS; row++) {
        const bool swapped = row / SECTION % 2;
        if (row % SECTION == 0)
            fputs(swapped ? "run,t,y,u,note\r\n" : "run,t,u,y,note\r\n", file);
        fprintf(file, "%d,%d.5,%d,%d,%s\r\n", row % SECTION / RUN + 1, row, swapped ? -row : row,
                swapped ? row : -row, row < SECTION ? "\"a\n1,2,3,4,\"" : "");
    }
    fclose(file);
    for (size_t threads = 1; threads <= 3; threads++) {
        GP_SCRATCH(arena);
        gp_pool *pool = NULL;
        gp_record record;
        gp_error error;
        assert_int_equal(gp_pool_create(&pool, threads, &error), GP_OK);
        assert_int_equal(read_record(&record, &arena, (request){.files = LIST(text)}, pool, &error),
                         GP_OK);
        assert_int_equal(record.rows, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            const gp_run *run = &record.runs[row / RUN];
            const size_t at = row % RUN;
            assert_int_equal(strtol(run->label, NULL, 10), row / RUN + 1);
            assert_true(run->t[at] == (double)at &&
                        strtod(run->stamps[at], NULL) == (double)row + 0.5);
            assert_true(run->values[2 * at] == (double)row &&
                        run->values[2 * at + 1] == -(double)row);
            assert_int_equal(run->lines[at],
                             2 + row + row / SECTION + (row < SECTION ? row : SECTION));
        }
        gp_pool_free(pool);
    }
    free(text);
}

static void limits_are_kept(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    char *filler = GP_NEW(&arena, char, GP_MOST_ROW_BYTES + 2);
    memset(filler, 'x', GP_MOST_ROW_BYTES + 1);
    expect_refusal(":2: the line is longer",
                   (request){.files = LIST(gp_format(&arena, "t,u,a\n0,1,%s\n", filler))});
    expect_rows("1: 0=1,nan",
                (request){.files = LIST(gp_format(&arena, "t,u,a\n0,1,%s\n", filler + 10))});
    memset(filler, ',', GP_MOST_COLUMNS);
    const char *widest = gp_format(&arena, "t,u%.*s\n0,1\n", GP_MOST_COLUMNS - 2, filler);
    expect_rows("1: 0=1,nan", (request){.files = LIST(widest)});
    expect_refusal(":1: more columns than the limit",
                   (request){.files = LIST(gp_format(&arena, "a,%s", widest))});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_files_read_as_the_clean_one),
        cmocka_unit_test(wrong_files_are_refused_with_line_and_cause),
        cmocka_unit_test(names_match_exactly_first),
        cmocka_unit_test(columns_can_be_renamed),
        cmocka_unit_test(a_spacing_stands_in_for_times),
        cmocka_unit_test(joined_streams_start_new_runs),
        cmocka_unit_test(loggers_merge_by_run_and_time),
        cmocka_unit_test(a_padded_title_hides_no_column),
        cmocka_unit_test(numeric_columns_are_discovered),
        cmocka_unit_test(long_files_read_alike_on_any_threads),
        cmocka_unit_test(limits_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
