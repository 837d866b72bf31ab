// Reading weights: typed lists, joined sets, and what does not belong to the model.
#include "../support/memory_file.h"
#include "../support/models.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define PARAMS "param stiffness = 1\nparam bias = 5 per run\n"
#define NET "net f(x) hidden 1\n"
#define HEADER "name,value\n"
#define SHAPE "net.f.arguments,1\nnet.f.argument.x,1\nnet.f.layers,1\nnet.f.hidden.1,1\n"
#define SCALING "net.f.scale,2\nnet.f.low.x,-1\nnet.f.high.x,3\n"
#define WEIGHTS "net.f.w.1.1.1,0.1\nnet.f.b.1.1,0.2\nnet.f.w.2.1.1,0.3\nnet.f.b.2.1,0.4\n"

typedef struct {
    gp_model model;
    gp_weights *sets;
    size_t count;
    gp_status status;
    gp_error error;
} reading;

static reading read_sets(gp_arena *arena, const char *model, const char *csv) {
    reading result = {.model = model_of(arena, model), .error = {"accepted"}};
    memory_file file = memory_file_create(csv, strlen(csv));
    result.status = gp_weights_read(&result.sets, &result.count, arena, &result.model, file.path,
                                    &result.error);
    memory_file_close(&file);
    return result;
}

static reading read_valid(gp_arena *arena, const char *model, const char *csv) {
    const reading result = read_sets(arena, model, csv);
    if (result.status != GP_OK || !result.sets) {
        fail_msg("%s", result.error.message);
        abort();
    }
    return result;
}

static void a_typed_list_leaves_the_other_guesses(void **state) {
    (void)state;
    static const char *const lists[] = {
        HEADER "stiffness,2.5\n",
        "\xef\xbb\xbfValue;unit;Name\r\n2,5;N/m;stiffness\r\n",
        "# from the data sheet\n\n\"name\",\"value\"\n  stiffness , 2.5",
        ",name,value,sd,note\n0,stiffness,2.5,NA,\n",
    };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        GP_SCRATCH(arena);
        const reading read = read_valid(&arena, PARAMS NET, lists[i]);
        assert_true(read.count == 1 && !read.sets->nets_set);
        assert_true(read.sets->values[0] == 2.5 && read.sets->values[1] == 5);
    }
}

static void rows_come_in_any_order(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const reading read = read_valid(&arena, PARAMS NET,
                                    HEADER WEIGHTS "bias[b],7\nfit.tau,0.5\n" SCALING SHAPE
                                                   "bias[a],6\nformat.version,1\n");
    const gp_weights *set = read.sets;
    assert_memory_equal(set->values, ((double[]){1, 5, 0.1, 0.2, 0.3, 0.4}), 6 * sizeof(double));
    assert_true(set->nets_set && set->net_scales[0] == 2 && set->scaling[0].high == 3);
    assert_true(gp_weights_fact(set, "tau", 1) == 0.5 && gp_weights_fact(set, "cost", 9) == 9);
    double params[2];
    assert_true(gp_weights_for_run(params, set, &read.model, "a") && params[1] == 6);
    assert_true(gp_weights_for_run(params, set, &read.model, "b") && params[1] == 7);
    assert_true(!gp_weights_for_run(params, set, &read.model, "ab") && params[1] == 5);
}

static void joined_sets_part_at_headers_and_versions(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const reading read =
        read_valid(&arena, PARAMS,
                   HEADER "stiffness,2\nvalue,name\n1,format.version\n3,stiffness\n"
                          "1,format.version\n4,stiffness\n");
    assert_int_equal(read.count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_true(read.sets[i].values[0] == 2 + (double)i);
}

static void foreign_and_faulty_weights_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {PARAMS, HEADER "format.version,2\nnew.thing,1\n",
         ":2: these weights have format version 2"},
        {PARAMS, HEADER "stifness,2\n",
         ":2: m has no parameter 'stifness'; did you mean stiffness?"},
        {PARAMS, HEADER "bias,1\nbias,2\n", ":3: 'bias' is given twice"},
        {PARAMS, HEADER "bias,\n", "'bias' needs a finite number"},
        {PARAMS, HEADER "bias,NaN\nstiffness,2\n", ":2: 'bias' needs a finite number"},
        {PARAMS, HEADER "bias,1\n" HEADER "bias,about 2\nstiffness,2\n", ":4: 'about 2'"},
        {PARAMS, HEADER "bias,inf\n", "'bias' needs a finite number"},
        {PARAMS, HEADER "bias,1\nstiffness,soft\n", "soft"},
        {PARAMS, HEADER "stiffness[1],2\n", "'stiffness' is not declared 'per run'"},
        {PARAMS, HEADER, "no weights follow this header"},
        {PARAMS, "t,angle\n0,1\n", "there is no column 'name'"},
        {PARAMS, HEADER SHAPE, "m has no network 'f'"},
        {"net f(x) hidden 2", HEADER SHAPE,
         "another shape: 'net.f.hidden.1' is 1 here, but 2 in m"},
        {"net f(x) hidden 1 1", HEADER SHAPE, "another shape: 'net.f.layers'"},
        {"net f(x, y) hidden 1", HEADER SHAPE, "another shape: 'net.f.arguments'"},
        {"net f(y) hidden 1", HEADER SHAPE, "another shape or other arguments"},
        {"net f(y, x) hidden 1", HEADER "net.f.argument.x,1\n", "is 1 here, but 2 in m"},
        {NET, HEADER SHAPE SCALING "net.f.w.1.1.1,1\n", "there is no row 'net.f.b.1.1'"},
        {NET "net g(x) hidden 1", HEADER SHAPE SCALING WEIGHTS, "the network 'g' lacks weights"},
        {NET, HEADER SHAPE WEIGHTS "net.f.scale,1\nnet.f.low.x,1\nnet.f.high.x,1\n",
         "cannot scale"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        GP_SCRATCH(arena);
        const reading read = read_sets(&arena, cases[i][0], cases[i][1]);
        assert_contains(read.error.message, cases[i][2]);
        assert_int_equal(read.status, GP_BAD_INPUT);
    }
}

static void running_needs_one_whole_set(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER "bias,1\n", "the network 'f' of m has no weights"},
        {HEADER "bias,1\n" HEADER "bias,2\n", "holds 2 sets of weights"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        GP_SCRATCH(arena);
        const gp_model model = model_of(&arena, PARAMS NET);
        memory_file file = memory_file_create(cases[i][0], strlen(cases[i][0]));
        gp_weights weights;
        gp_error error;
        assert_int_equal(gp_weights_load(&weights, &arena, &model, file.path, &error),
                         GP_BAD_INPUT);
        assert_contains(error.message, cases[i][1]);
        memory_file_close(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_typed_list_leaves_the_other_guesses),
        cmocka_unit_test(rows_come_in_any_order),
        cmocka_unit_test(joined_sets_part_at_headers_and_versions),
        cmocka_unit_test(foreign_and_faulty_weights_are_refused),
        cmocka_unit_test(running_needs_one_whole_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
