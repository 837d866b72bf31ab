#include "base/checkpoint.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/greypipe-XXXXXX";
static double numbers[3];
static int step;
static const gp_checkpoint_part parts[] = {
    {numbers, sizeof numbers}, {NULL, 0}, {&step, sizeof step}};
enum { PARTS = sizeof parts / sizeof *parts };
static gp_error error;

static gp_checkpoint saved(void) {
    gp_checkpoint checkpoint = {.path = "state", .fingerprint = gp_fingerprint(0, "job", 3)};
    numbers[2] = 1.5;
    step = 7;
    assert_int_equal(gp_checkpoint_save(&checkpoint, parts, PARTS, &error), GP_OK);
    numbers[2] = step = 0;
    return checkpoint;
}

static void expect_refusal(const gp_checkpoint *checkpoint, const char *cause) {
    bool found = true;
    assert_int_equal(gp_checkpoint_load(&found, checkpoint, parts, PARTS, &error), GP_BAD_INPUT);
    assert_false(found);
    assert_non_null(strstr(error.message, cause));
}

static void restores_until_removed(void **state) {
    (void)state;
    const gp_checkpoint checkpoint = saved();
    bool found = false;
    assert_int_equal(gp_checkpoint_load(&found, &checkpoint, parts, PARTS, &error), GP_OK);
    assert_true(found && numbers[2] == 1.5 && step == 7);
    gp_checkpoint_remove(&checkpoint);
    assert_int_equal(gp_checkpoint_load(&found, &checkpoint, parts, PARTS, &error), GP_OK);
    assert_false(found);
}

static void refuses_another_job(void **state) {
    (void)state;
    gp_checkpoint checkpoint = saved();
    checkpoint.fingerprint = gp_fingerprint(0, "jog", 3);
    expect_refusal(&checkpoint, "another model");
}

static void refuses_every_cut_and_every_changed_byte(void **state) {
    (void)state;
    const gp_checkpoint checkpoint = saved();
    struct stat facts;
    assert_int_equal(stat("state", &facts), 0);
    for (off_t at = 0; at < facts.st_size; at++) {
        saved();
        FILE *file = fopen("state", "r+b");
        fseek(file, at, SEEK_SET);
        const int byte = fgetc(file);
        fseek(file, at, SEEK_SET);
        fputc(byte ^ 1, file);
        fclose(file);
        expect_refusal(&checkpoint, "checkpoint");
        saved();
        assert_int_equal(truncate("state", at), 0);
        expect_refusal(&checkpoint, "checkpoint");
    }
}

static void leaves_other_files_alone(void **state) {
    (void)state;
    FILE *file = fopen("state", "w");
    fputs("t,u\n0,1\n1,2\n2,3\n3,4\n4,5\n5,6\n6,7\n7,8\n8,9\n9,10\n", file);
    fclose(file);
    const gp_checkpoint checkpoint = {.path = "state"};
    expect_refusal(&checkpoint, "not a checkpoint");
    gp_checkpoint_remove(&checkpoint);
    assert_int_equal(access("state", F_OK), 0);
}

static void says_when_it_cannot_write(void **state) {
    (void)state;
    gp_checkpoint checkpoint = {.path = "missing/state"};
    assert_int_equal(gp_checkpoint_save(&checkpoint, parts, PARTS, &error), GP_FAILED);
    assert_non_null(strstr(error.message, "missing/state: No such file"));
}

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_folder(void **state) {
    (void)state;
    unlink("state");
    return rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restores_until_removed),
        cmocka_unit_test(refuses_another_job),
        cmocka_unit_test(refuses_every_cut_and_every_changed_byte),
        cmocka_unit_test(leaves_other_files_alone),
        cmocka_unit_test(says_when_it_cannot_write),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
