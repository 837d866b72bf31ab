#include "stream/writer.h"
#include "../support/memory_file.h"
#include "numeric/random.h"
#include "stream/record.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { COLUMNS = 3 };

typedef struct {
    size_t rows, rows_a_call, threads;
    bool plain, fail;
} job;

typedef struct {
    const char *bytes;
    size_t size;
} stream;

static double value_at(size_t index) {
    gp_random random = gp_random_stream(1, index);
    return index % 7 == 1 ? NAN : gp_random_normal(&random);
}

static stream write_stream(gp_arena *arena, job wish) {
    memory_file file = memory_file_create("", 0);
    gp_sink sink = {.path = file.path, .plain = wish.plain};
    gp_writer *writer = NULL;
    gp_error error;
    double *values = GP_NEW(arena, double, (wish.rows * COLUMNS));
    for (size_t i = 0; i < wish.rows * COLUMNS; i++)
        values[i] = value_at(i);
    assert_int_equal(gp_pool_create(&sink.pool, wish.threads, &error), GP_OK);
    assert_int_equal(gp_writer_open(&writer, &sink, &error), GP_OK);
    assert_int_equal(gp_writer_cells(writer, (const char *[]){"run", "a", "b", "c"}, 4, &error),
                     GP_OK);
    for (size_t row = 0; row < wish.rows; row += wish.rows_a_call)
        assert_int_equal(gp_writer_rows(writer, "r", NULL, values + row * COLUMNS, wish.rows_a_call,
                                        COLUMNS, &error),
                         GP_OK);
    if (!wish.fail)
        assert_int_equal(gp_writer_finish(writer, &error), GP_OK);
    gp_writer_close(writer);
    gp_pool_free(sink.pool);
    stream written;
    written.bytes = memory_file_read(&written.size, arena, &file);
    memory_file_close(&file);
    return written;
}

static stream join(gp_arena *arena, stream first, stream second) {
    char *bytes = GP_NEW(arena, char, first.size + second.size);
    memcpy(mempcpy(bytes, first.bytes, first.size), second.bytes, second.size);
    return (stream){bytes, first.size + second.size};
}

static gp_status read_stream(gp_record *record, gp_arena *arena, stream text) {
    memory_file file = memory_file_create(text.bytes, text.size);
    gp_error error;
    const gp_source source = {.paths = (const char *[]){file.path}, .path_count = 1};
    const gp_status status =
        gp_record_read(record, arena, &source, &(gp_columns){.untimed = true}, &error);
    memory_file_close(&file);
    return status;
}

static void bytes_depend_on_the_rows_alone(void **state) {
    (void)state;
    enum { ROWS = 60000 };
    GP_SCRATCH(arena);
    const stream first =
        write_stream(&arena, (job){.rows = ROWS, .rows_a_call = ROWS, .threads = 1});
    for (size_t threads = 2; threads <= 3; threads++) {
        const stream other =
            write_stream(&arena, (job){.rows = ROWS, .rows_a_call = threads, .threads = threads});
        assert_int_equal(other.size, first.size);
        assert_true(memcmp(other.bytes, first.bytes, first.size) == 0);
    }
    gp_record record;
    assert_int_equal(read_stream(&record, &arena, first), GP_OK);
    assert_int_equal(record.rows, ROWS);
    for (size_t i = 0; i < ROWS * COLUMNS; i++)
        assert_true(isnan(value_at(i)) ? isnan(record.values[i])
                                       : fabs(record.values[i] / value_at(i) - 1) < 6e-15);
}

static void gzip_cut_at_any_byte_is_refused(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const stream whole = write_stream(&arena, (job){.rows = 12, .rows_a_call = 1, .threads = 1});
    const stream plain =
        write_stream(&arena, (job){.rows = 2, .rows_a_call = 1, .threads = 1, .plain = true});
    gp_record record;
    assert_int_equal(read_stream(&record, &arena, join(&arena, join(&arena, plain, whole), plain)),
                     GP_OK);
    assert_int_equal(record.rows, 16);
    for (stream cut = {whole.bytes, 1}; cut.size < whole.size; cut.size++) {
        assert_int_equal(read_stream(&record, &arena, cut), GP_BAD_INPUT);
        assert_int_equal(read_stream(&record, &arena, join(&arena, whole, cut)), GP_BAD_INPUT);
        assert_int_equal(read_stream(&record, &arena, join(&arena, plain, cut)), GP_BAD_INPUT);
        assert_int_equal(read_stream(&record, &arena, join(&arena, cut, whole)), GP_BAD_INPUT);
    }
}

static void a_failure_spoils_any_join(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    for (int kind = 0; kind < 4; kind++) {
        const bool plain = kind % 2;
        const stream good =
            write_stream(&arena, (job){.rows = 5, .rows_a_call = 5, .threads = 1, .plain = plain});
        const stream bad = write_stream(&arena, (job){.rows = kind < 2 ? 0 : 20000,
                                                      .rows_a_call = 100,
                                                      .threads = 1,
                                                      .plain = plain,
                                                      .fail = true});
        gp_record record;
        assert_int_equal(read_stream(&record, &arena, join(&arena, good, good)), GP_OK);
        assert_int_equal(read_stream(&record, &arena, bad), GP_BAD_INPUT);
        assert_int_equal(read_stream(&record, &arena, join(&arena, good, bad)), GP_BAD_INPUT);
        assert_int_equal(read_stream(&record, &arena, join(&arena, bad, good)), GP_BAD_INPUT);
    }
}

static void labels_stay_text_and_come_back(void **state) {
    (void)state;
    const char *const labels[] = {"=1+1", "-1", "-x",       "@a,b",     "'=x",
                                  "it's", "#3", " a\"b\nc", "+SUM(A1)", "\xef\xbb\xbfx"};
    const size_t count = sizeof labels / sizeof *labels;
    GP_SCRATCH(arena);
    memory_file file = memory_file_create("", 0);
    gp_writer *writer = NULL;
    gp_error error;
    assert_int_equal(gp_writer_open(&writer, &(gp_sink){.path = file.path, .plain = true}, &error),
                     GP_OK);
    gp_writer_cells(writer, (const char *[]){"run", "x"}, 2, &error);
    for (size_t i = 0; i < count; i++)
        gp_writer_rows(writer, labels[i], NULL, &(double){1}, 1, 1, &error);
    assert_int_equal(gp_writer_finish(writer, &error), GP_OK);
    gp_writer_close(writer);
    stream text;
    text.bytes = memory_file_read(&text.size, &arena, &file);
    memory_file_close(&file);
    assert_string_equal(text.bytes, "run,x\n'=1+1,1\n-1,1\n'-x,1\n\"'@a,b\",1\n''=x,1\nit's,1\n\"#"
                                    "3\",1\n\" a\"\"b\nc\",1\n'+SUM(A1),1\n\"\xef\xbb\xbfx\",1\n");
    gp_record record;
    assert_int_equal(read_stream(&record, &arena, text), GP_OK);
    assert_int_equal(record.run_count, count);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(record.runs[i].label, labels[i]);
}

static void a_closed_pipe_has_its_own_status(void **state) {
    (void)state;
    int ends[2];
    char path[32];
    signal(SIGPIPE, SIG_IGN);
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    gp_writer *writer = NULL;
    gp_error error;
    assert_int_equal(gp_writer_open(&writer, &(gp_sink){.path = path}, &error), GP_OK);
    close(ends[0]);
    close(ends[1]);
    assert_int_equal(gp_writer_finish(writer, &error), GP_CLOSED);
    gp_writer_close(writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_depend_on_the_rows_alone),
        cmocka_unit_test(gzip_cut_at_any_byte_is_refused),
        cmocka_unit_test(a_failure_spoils_any_join),
        cmocka_unit_test(labels_stay_text_and_come_back),
        cmocka_unit_test(a_closed_pipe_has_its_own_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
