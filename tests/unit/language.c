// The model language: what it means, what it refuses, and its limits.
#include "../support/memory_file.h"
#include "../support/models.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_refused(const char *text, const char *message) {
    GP_SCRATCH(arena);
    gp_model model;
    gp_error error = {"accepted"};
    const gp_status status = gp_model_parse(&model, &arena, "m", text, strlen(text), &error);
    assert_contains(error.message, message);
    assert_int_equal(status, GP_BAD_INPUT);
}

static double constant(const char *formula) {
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, gp_format(&arena, "const c = %s", formula));
    return model.graph.nodes[node_of(&model, "c")].value;
}

static void operators_bind_as_in_mathematics(void **state) {
    (void)state;
    static const struct {
        const char *formula;
        double value;
    } cases[] = {
        {"-2^2", -4},
        {"2^3^2", 512},
        {"2^-1*4", 2},
        {"1 - 2 - 3", -4},
        {"8/4/2", 1},
        {"1 + 2*3", 7},
        {"2*-3", -6},
        {"+.5e1 - -1.", 6},
        {"1 + 1 < 3", 1},
        {"2 > 2", 0},
        {"2 >= 2", 1},
        {"3 <= 2", 0},
        {"1 == 1", 1},
        {"1 != 1", 0},
        {"if(0, 1, 2)", 2},
        {"if(0, 1/0, 3)", 3},
        {"max(1, 5, 3)", 5},
        {"min(4, 2, 3)", 2},
        {"sign(-3)", -1},
        {"hypot(3, 4)", 5},
        {"atan2(0, -1)", M_PI},
        {"cos(pi)", -1},
        {"(1\n + 2 # and\n)", 3},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_close(constant(cases[i].formula), cases[i].value, 0);
}

static void declarations_keep_their_clauses(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, "x' = k*delay(u, lag) + delay(u, lag) + delay(v, 0)\n"
                                            "param k = 2*half log in [0, inf] prior half\n"
                                            "param lag = 0.1 per run\n"
                                            "const half = 0.5\n"
                                            "input u in [-5, 5] rate 2 cubic\n"
                                            "input v\n"
                                            "state x = -1 in [-3, 3] known\n"
                                            "let load = x^2 in [-inf, 9]\n"
                                            "net f(x, w in [0, 1], z) hidden 3 2 scale half\n"
                                            "net g(u) hidden 4\n"
                                            "output x noise 2%\n"
                                            "output load noise 5% log\n"
                                            "output y = x + 1\n");
    const gp_param *k = &model.params[0];
    assert_true(k->guess == 1 && k->log && !k->per_run && k->prior == 0.5);
    assert_true(k->range.low == 0 && k->range.high == INFINITY && model.params[1].per_run);
    assert_true(model.inputs[0].rate == 2 && model.inputs[0].interpolation == GP_CUBIC);
    assert_true(model.inputs[1].rate == INFINITY && model.inputs[1].interpolation == GP_HOLD);
    assert_true(model.delay_count == 1 && model.delays[0].seconds == model.params[1].node);
    assert_true(model.states[0].start == -1 && model.states[0].known);
    assert_true(model.lets[0].range.low == -INFINITY && model.lets[0].range.high == 9);

    const gp_net *f = &model.nets[0], *g = &model.nets[1];
    assert_true(f->argument_ranges[0].high == 3 && f->argument_ranges[1].high == 1);
    assert_true(!gp_range_finite(f->argument_ranges[2]) && f->scale == 0.5 && g->scale == 1);
    assert_true(f->first_weight == 2 && f->weight_count == 3 * 4 + 2 * 4 + 3);
    assert_true(g->first_weight == 25 && g->first_argument == 3 && model.weight_count == 38);

    const gp_output *outputs = model.outputs;
    assert_true(outputs[0].node == model.states[0].node && outputs[1].node == model.lets[0].node);
    assert_true(outputs[0].noise == 0.02 && outputs[0].relative && outputs[2].noise == 0);
    assert_true(outputs[1].noise == 0.05 && outputs[1].log && !outputs[1].relative);
}

static void keywords_are_free_to_be_names(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    const gp_model model = model_of(&arena, "const in = 2\nconst scale = 3\nconst log = 4\n"
                                            "input rate rate in hold\n"
                                            "state state = log in [in, log] known\n"
                                            "state' = log(log) - noise\n"
                                            "net noise(rate) hidden in scale scale\n"
                                            "let noise = noise(rate)\n"
                                            "output noise noise log log\n");
    assert_true(model.inputs[0].rate == 2 && model.states[0].start == 4);
    assert_true(model.nets[0].layer_sizes[0] == 2 && model.nets[0].scale == 3);
    assert_true(model.outputs[0].noise == 4 && model.outputs[0].log);
}

static void editors_habits_change_nothing(void **state) {
    (void)state;
    static const char *const texts[] = {
        "\xef\xbb\xbfstate x = 2\r\nx' = (-x\r\n  + 1) # \xb0 in Latin-1\r\n",
        "\tstate\tx\t=\t2\t\n\n\n x ' = -x + 1",
        "state x = 2\rx' = -x + 1 # old Mac\r",
        "state\u00a0x = 2 # \u03b1\n\xef\xbb\xbfx' = -x + 1\n",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        GP_SCRATCH(arena);
        const gp_model model = model_of(&arena, texts[i]);
        double slope = 0;
        values_at_start(&slope, &model, &model.states[0].derivative, 1);
        assert_close(slope, -1, 0);
    }
}

static void faults_are_named_with_their_place(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"# nothing\n", "m: the model is empty"},
        {"state angle\r\nangle' =\tangel", "m:2:10: unknown name 'angel'; did you mean angle?"},
        {"let a = sine(1)", "m:1:9: unknown function 'sine'; did you mean sin?"},
        {"parm k = 1", "m:1:1: no statement begins with 'parm'; did you mean param?"},
        {"k = 1", "m:1:1: 'k =' needs 'let', 'const' or 'param'"},
        {"state x", "m:1:7: state 'x' has no derivative"},
        {"state rate\nrate' = 1\nRate' = 2", "m:3:1: 'Rate' has a derivative, but is not declared"},
        {"state x\nx' = 1\nx' = 2", "m:3:1: the derivative of 'x' is already declared at m:2"},
        {"state x\nx' = 1\nlet a = x'", "m:3:9: a derivative cannot stand in an expression"},
        {"const a = 1\ninput a", "m:2:7: 'a' is already declared at m:1"},
        {"let a = b\nlet b = c\nlet c = 2*b", "m:3:11: 'b' is defined by itself: b -> c -> b"},
        {"input u in [1, 1]", "m:1:13: the range [1, 1] of 'u' is empty"},
        {"input u in [2, -inf]", "is empty"},
        {"input u in [-1e308, 1e308]", "too wide or too narrow"},
        {"input u rate 0", "m:1:14: a rate must be above zero"},
        {"input u hold cubic", "m:1:14: 'hold' was already given"},
        {"input u known", "m:1:9: expected the end of the statement (input NAME"},
        {"param k = 3 in [0, 2]", "m:1:11: the guess 3 of 'k' is outside its range [0, 2]"},
        {"param k = 0 log", "'log' needs a guess above zero"},
        {"param k = 1 in [-1, 2] log", "no negative end"},
        {"param k = 1 per day", "m:1:17: expected 'run', found 'day'"},
        {"param k = 1\nconst c = 2*k", "m:2:13: a 'const', unlike a 'let', must be a constant"},
        {"param k = 1\nstate x = k\nx' = 1", "m:2:11: a state's start must be a constant"},
        {"const c = 0\ninput u\nlet a = u/c", "m:3:10: division by zero"},
        {"let a = 1 + log(-1)", "m:1:13: the result is not a finite number"},
        {"let a = inf", "'inf' can only be an end of a range"},
        {"let a = 1e999", "too large"},
        {"let a = 2x", "m:1:9: '2x' is not a number; a product needs its '*'"},
        {"let a = 0x10", "'0x10' is not a number"},
        {"let a = 1,5", "m:1:10: expected the end of the statement"},
        {"let a = 2**3", "write a power with '^'"},
        {"let a = 1 < t < 3", "m:1:15: comparisons do not chain"},
        {"let a = \u22121", "m:1:9: unexpected '\u2212'"},
        {"let \u03b1 = 1", "m:1:5: unexpected byte 0xce"},
        {"let a = (1 + 2\nlet b = 3", "m:2:1: expected ')', found 'let'; the bracket at line 1"},
        {"let a = 1\n + 2", "a line goes on only while a parenthesis is open"},
        {"let a = atan2(1)", "m:1:9: 'atan2' takes 2 arguments, not 1"},
        {"let a = sin", "'sin' is a function"},
        {"const k = 1\nlet a = k(2)", "'k' is not a function"},
        {"state t", "'t' is built in"},
        {"input run", "'run' is the column that labels runs"},
        {"net sin(x) hidden 1", "'sin' is a built-in function"},
        {"net f(x, x) hidden 1", "m:1:10: 'x' is already an argument"},
        {"net f(x) hidden 2.5", "a layer's size must be a whole number"},
        {"net f(x) hidden 1\nlet a = f(1, 2)", "'f' takes 1 argument, not 2"},
        {"let speed = 1\noutput sped", "has its name; did you mean speed?"},
        {"state x\nx' = 1\noutput x = x + 1", "m:3:8: 'x' is already declared at m:1"},
        {"output y = 1 noise -1", "noise must be above zero"},
        {"state x\nx' = delay(x, 1)", "m:2:6: only an input can be delayed"},
        {"input u\nlet a = delay(u, u)", "made of constants and parameters"},
        {"input u\nlet a = delay(u, -1)", "a delay cannot be negative"},
        {"include \"absent.inc\"", "m:1:9: cannot read absent.inc"},
        {"include \"open", "m:1:9: this '\"' is not closed"},
        {"include part.inc", "a file's name in double quotes"},
        {"\xff\xfel", "save it as UTF-8"},
        {"\x1f\x8b\x08", "gzip"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], cases[i][1]);
}

// `head`, then `count` copies of `line` with each '@' as its number and '&' as the next one's.
static char *repeated(gp_arena *arena, const char *head, const char *line, size_t count,
                      const char *tail) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    fputs(head, file);
    for (size_t i = 0; i < count; i++)
        for (const char *c = line; *c; c++)
            if (strchr("@&", *c))
                fprintf(file, "%zu", i + (*c == '&'));
            else
                fputc(*c, file);
    fputs(tail, file);
    fclose(file);
    char *copy = gp_copy(arena, text, size + 1, 1);
    free(text);
    return copy;
}

static void limits_are_refused_by_name(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    static const char *const nestings[] = {"(", "-", "2^", "sin("};
    for (size_t i = 0; i < sizeof nestings / sizeof *nestings; i++)
        assert_refused(repeated(&arena, "let a = ", nestings[i], 100000, "1"), "200 levels");
    assert_refused(repeated(&arena, "let ", "a", 129, " = 1"), "128 characters");
    assert_refused(repeated(&arena, "", "state x@\n", 1001, ""), "m:1001:7: the model is past");
    assert_refused(repeated(&arena, "input u\n", "let a@ = delay(u, &)\n", 257, ""), "256 delays");
    assert_refused(repeated(&arena, "net f(x) hidden", " 1", 17, ""), "16 layers");
    assert_refused(repeated(&arena, "net f(x", ", x@", 256, ") hidden 1"), "256 arguments");
    assert_refused("net f(x) hidden 1e300", "50000 weights");
    assert_refused("net f(x) hidden 250 250", "50000 weights");
    assert_refused(repeated(&arena, "let a = t", "+t^@.3", 170000, ""), "500000 operations");
    assert_refused("include \"/dev/zero\"", "past the limit of 4 MiB");
}

static void long_chains_need_no_stack_and_no_expansion(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    gp_model model = model_of(&arena, repeated(&arena, "state x\nx' = a0\nlet a50000 = x\n",
                                               "let a@ = a&*a& + a&\n", 50000, ""));
    gp_ref slope = GP_ZERO;
    gp_graph_derive(&slope, &model.graph, &model.states[0].derivative, 1, model.states[0].node);
    assert_true(slope != GP_ZERO && model.graph.count < 7 * 50000);
    assert_close(constant(repeated(&arena, "0", " + 1", 100000, "")), 100000, 0);
}

static void includes_come_once_and_never_in_a_circle(void **state) {
    (void)state;
    GP_SCRATCH(arena);
    // Each file includes the one before it twice, which would double the work at every level.
    memory_file files[GP_MOST_INCLUDE_DEPTH + 1];
    const char *text = "const c = 1\n";
    for (size_t i = 0; i <= GP_MOST_INCLUDE_DEPTH; i++) {
        assert_int_equal(model_of(&arena, text).file_count, i + 1);
        files[i] = memory_file_create(text, strlen(text));
        text = gp_format(&arena, "include \"%s\"\ninclude \"%s\"\n", files[i].path, files[i].path);
    }
    assert_refused(text, "includes are nested past the limit of 32");
    dprintf(files[0].descriptor, "include \"%s\"\n", files[2].path);
    assert_refused(gp_format(&arena, "include \"%s\"", files[2].path),
                   gp_format(&arena, "%s:2:9: the includes go in a circle", files[0].path));
    for (size_t i = 0; i <= GP_MOST_INCLUDE_DEPTH; i++)
        memory_file_close(&files[i]);
}

static const char *with_table(gp_arena *arena, memory_file *file, const char *csv) {
    *file = memory_file_create(csv, strlen(csv));
    return gp_format(arena, "table f from \"%s\"\n", file->path);
}

static void tables_are_read_as_people_save_them(void **state) {
    (void)state;
    static const char *const tables[] = {
        "a,b,v\n0,1,10\n0,2,20\n0.5,1,30\n0.5,2,40\n",
        "a,b,v\n0.5,2,40\n-0,2,20\n0,1,10\n5e-1,1,30",
        "\ufeffa [deg];b;v;\r\n0;1;10;\r\n0;2;20;\r\n\r\n0,5;1;30;\r\n0,5;2;40;\r\n",
        "Wind tunnel, run 7\n# raw\na\tb\tv\n0\t1\t10\n0\t2\t20\n0.5\t1\t30\n0.5\t2\t40\n",
        "\"\",\"a\",\"b\",\"v\"\n\"1\",0,1,10\n\"2\",0,2,20\n\"3\",0.5,1,30\n\"4\",0.5,2,40\n",
        "a,b,v\n0,1,10\n0,2,20\na,b,v\n0.5,1,30\n0.5,2,40\n",
    };
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        GP_SCRATCH(arena);
        memory_file file;
        const gp_model model = model_of(&arena, with_table(&arena, &file, tables[i]));
        memory_file_close(&file);
        const gp_table *table = &model.tables[0];
        assert_true(table->axis_count == 2 && table->sizes[0] == 2 && table->sizes[1] == 2);
        assert_true(table->axes[0][1] == 0.5 && table->axes[1][0] == 1);
        assert_memory_equal(table->values, ((double[]){10, 20, 30, 40}), 4 * sizeof(double));
        assert_true(i == 0 || model.fingerprint == fingerprint);
        fingerprint = model.fingerprint;
    }
}

static void faulty_tables_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a,b,v\n0,1,1\n0,2,1\n5,1,1\n", "incomplete: no row has a = 5, b = 2 (3 rows for 4"},
        {"a,v\n0,1\n1,2\n0,3\n", ":4: this point of the grid is on line 2 too"},
        {"a,b,v\n0,1,1\n0,2,1\n", "the axis 'a' needs at least two values"},
        {"a,v\n0,1\n1,\n2,3\n", ":3: 'v' needs a finite number"},
        {"a,v\n0,1\ninf,2\n", ":3: 'a' needs a finite number"},
        {"a,v\n0,1\n1,high\n", "high"},
        {"a,v\n-1e308,1\n1e308,2\n", "a step too large or too small"},
        {"v\n1\n2\n", "a column for each of 1 to 8 axes"},
        {"0,1\n1,2\n2,3\n", "header"},
        {"alpha,-5,5\n0,1,2\n1,3,4\n", "header"},
        {"a,v\n", "at least two values"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        GP_SCRATCH(arena);
        memory_file file;
        assert_refused(with_table(&arena, &file, cases[i][0]), cases[i][1]);
        memory_file_close(&file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mathematics),
        cmocka_unit_test(declarations_keep_their_clauses),
        cmocka_unit_test(keywords_are_free_to_be_names),
        cmocka_unit_test(editors_habits_change_nothing),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(limits_are_refused_by_name),
        cmocka_unit_test(long_chains_need_no_stack_and_no_expansion),
        cmocka_unit_test(includes_come_once_and_never_in_a_circle),
        cmocka_unit_test(tables_are_read_as_people_save_them),
        cmocka_unit_test(faulty_tables_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
