#include "random_model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_LEAVES = 32, DEPTH = 3, NET_WEIGHTS = 20 };

// Text, with the value that it should have at the model's start.
typedef struct {
    const char *text;
    double value;
} formula;

typedef struct {
    random_model *self;
    formula leaves[MOST_LEAVES];
    size_t leaf_count;
    double net[NET_WEIGHTS]; // f(a in [-2, 2], b in [0, 4]) hidden 3 2 scale 0.7
} generator;

double random_between(random_model *self, double low, double high) {
    return low + (high - low) * gp_random_uniform(&self->random);
}

static size_t pick(random_model *self, size_t count) {
    return gp_random_bits(&self->random) % count;
}

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

// Both have their kinks on the grid, so interpolation gives them back exactly.
static double curve(double a) {
    return fabs(clamp(a, -1.5, 2) - 0.25);
}

static double cube(double a, double b, double c) {
    return curve(a) * clamp(b, -1.5, 2) - 0.5 * clamp(c, -1.5, 2) * (1 + curve(b));
}

static double network(const double *w, double a, double b) {
    double first[3], second[2];
    for (size_t i = 0; i < 3; i++, w += 3)
        first[i] = tanh(w[0] * a / 2 + w[1] * (b - 2) / 2 + w[2]);
    for (size_t i = 0; i < 2; i++, w += 4)
        second[i] = tanh(w[0] * first[0] + w[1] * first[1] + w[2] * first[2] + w[3]);
    return 0.7 * (w[0] * second[0] + w[1] * second[1] + w[2]);
}

enum { JUMPING_FORMS = 6 };

// Every form is finite for all operands A, B and C. Those that jump come last.
static formula pick_form(const generator *source, bool jumps, double a, double b, double c) {
    const double s = sin(a);
    const formula forms[] = {
        {"A + B", a + b},
        {"A - B - C", a - b - c},
        {"-A + -B", -a - b},
        {"A*B", a * b},
        {"0.3*A*(B/7)*2 - A/4", 0.3 * a * (b / 7) * 2 - a / 4},
        {"3*A - A - 2*(B - B)", 2 * a},
        {"A/(2 + sin(B))", a / (2 + sin(b))},
        {"2/(-3*(1 + A^2))", 2 / (-3 * (1 + a * a))},
        {"-sin(A)^2 + sin(A)^5", -s * s + pow(s, 5)},
        {"(2 + sin(A))^-1.5", pow(2 + s, -1.5)},
        {"(2 + sin(A))^0.7", pow(2 + s, 0.7)},
        {"(2 + sin(A))^cos(B)", pow(2 + s, cos(b))},
        {"2^-sin(A)^2", pow(2, -s * s)},
        {"cos(pi*A)", cos(M_PI * a)},
        {"tan(sin(A))", tan(s)},
        {"asin(0.9*sin(A))", asin(0.9 * s)},
        {"acos(0.9*sin(A))", acos(0.9 * s)},
        {"atan(A)", atan(a)},
        {"atan2(A, 2 + sin(B))", atan2(a, 2 + sin(b))},
        {"sinh(sin(A))", sinh(s)},
        {"cosh(sin(A))", cosh(s)},
        {"tanh(A)", tanh(a)},
        {"exp(sin(A))", exp(s)},
        {"log(1 + A^2)", log(1 + a * a)},
        {"sqrt(2 + sin(A))", sqrt(2 + s)},
        {"hypot(A, 2 + sin(B))", hypot(a, 2 + sin(b))},
        {"abs(A)", fabs(a)},
        {"min(A, B, 0.4)", fmin(fmin(a, b), 0.4)},
        {"max(-0.2, A, B)", fmax(fmax(a, b), -0.2)},
        {"curve(A)", curve(a)},
        {"cube(A, B, C)", cube(a, b, c)},
        {"f(A, B)", network(source->net, a, b)},
        {"f(f(A, B), C)", network(source->net, network(source->net, a, b), c)},
        {"sign(A - 0.137)*B", (a > 0.137 ? 1 : -1) * b},
        {"if(A < B + 0.137, C, A)", a < b + 0.137 ? c : a},
        {"if(A > 0.137, log(A), B)", a > 0.137 ? log(a) : b},
        {"(A >= 0.137)*B + (C <= 0.137)", (a >= 0.137) * b + (c <= 0.137)},
        {"((A < 0.137) == (B < 0.137))*C", ((a < 0.137) == (b < 0.137)) * c},
        {"if((A < 0.137) != 1, B, 2*C)", a < 0.137 ? 2 * c : b},
    };
    return forms[pick(source->self, sizeof forms / sizeof *forms - (jumps ? 0 : JUMPING_FORMS))];
}

static formula random_formula(const generator *source, size_t depth, bool jumps) {
    gp_arena *arena = &source->self->arena;
    if (depth == 0 || (depth < DEPTH && pick(source->self, 4) == 0))
        return source->leaves[pick(source->self, source->leaf_count)];
    formula operands[3];
    for (size_t i = 0; i < 3; i++)
        operands[i] = random_formula(source, depth - 1, jumps);
    const formula form =
        pick_form(source, jumps, operands[0].value, operands[1].value, operands[2].value);
    const char *text = "";
    for (const char *c = form.text; *c; c++)
        text = strchr("ABC", *c) ? gp_format(arena, "%s%s", text, operands[*c - 'A'].text)
                                 : gp_format(arena, "%s%c", text, *c);
    return (formula){gp_format(arena, "(%s)", text), form.value};
}

// Lines go to either end, since statements may come in any order.
static void add_line(random_model *self, const char *line) {
    self->text = pick(self, 2) ? gp_format(&self->arena, "%s%s\n", self->text, line)
                               : gp_format(&self->arena, "%s\n%s", line, self->text);
}

static void add_leaf(generator *source, const char *text, double value) {
    assert_true(source->leaf_count < MOST_LEAVES);
    source->leaves[source->leaf_count++] = (formula){text, value};
}

static void declare(generator *source, const char *keyword, size_t number, const char *clauses) {
    random_model *self = source->self;
    const char *name = gp_format(&self->arena, "%c%zu", keyword[0], number);
    const double value = random_between(self, -1, 1);
    add_line(self, gp_format(&self->arena, "%s %s = %.17g %s", keyword, name, value, clauses));
    add_leaf(source, name, value);
}

static void add_functions(generator *source) {
    static const double grid[] = {2, -1.5, 0.25, -0.5};
    random_model *self = source->self;
    gp_arena *arena = &self->arena;
    const char *line = "a,value\n", *block = "a,b,c,value\n";
    for (size_t i = 0; i < 4; i++)
        line = gp_format(arena, "%s%g,%.17g\n", line, grid[i], curve(grid[i]));
    for (size_t i = 0; i < 32; i++) {
        const double a = grid[i % 4], b = grid[i / 4 % 4], c = grid[i / 16];
        block = gp_format(arena, "%s%g,%g,%g,%.17g\n", block, a, b, c, cube(a, b, c));
    }
    self->tables[0] = memory_file_create(line, strlen(line));
    self->tables[1] = memory_file_create(block, strlen(block));
    add_line(self, gp_format(arena, "table curve from \"%s\"", self->tables[0].path));
    add_line(self, gp_format(arena, "table cube from \"%s\"", self->tables[1].path));
    add_line(self, "net f(a in [-2, 2], b in [0, 4]) hidden 3 2 scale 0.7");
    for (size_t i = 0; i < NET_WEIGHTS; i++)
        source->net[i] = random_between(self, -1.5, 1.5);
}

static void write_text(generator *source, bool delays) {
    static const char *const courses[] = {"hold", "linear", "cubic"};
    random_model *self = source->self;
    gp_arena *arena = &self->arena;
    const size_t states = 1 + pick(self, 4), inputs = pick(self, 4);
    add_functions(source);
    add_leaf(source, "t", 0);
    declare(source, "const", 0, "");
    declare(source, "param", 0, "in [-1, 1]");
    declare(source, "param", 1, "per run");
    for (size_t i = 0; i < states; i++)
        declare(source, "state", i, "in [-2, 2]");
    for (size_t i = 0; i < inputs; i++) {
        add_line(self, gp_format(arena, "input u%zu %s", i, courses[pick(self, 3)]));
        add_leaf(source, gp_format(arena, "u%zu", i), self->level);
    }
    if (delays && inputs > 0)
        add_leaf(source, "delay(u0, 0.0731)", self->level);
    for (size_t i = 0; i < 2; i++) {
        const formula shared = random_formula(source, DEPTH - 1, false);
        add_line(self, gp_format(arena, "let l%zu = %s", i, shared.text));
        add_leaf(source, gp_format(arena, "l%zu", i), shared.value);
    }
    for (size_t i = 0; i < states; i++)
        add_line(self, gp_format(arena, "s%zu' = tanh(%s) - s%zu", i,
                                 random_formula(source, DEPTH, false).text, i));
    for (size_t i = 0; i < RANDOM_PROBES; i++) {
        const formula probe = random_formula(source, DEPTH, true);
        self->text = gp_format(arena, "%soutput y%zu = %s\n", self->text, i, probe.text);
        self->expected[i] = probe.value;
    }
}

void random_model_create(random_model *self, uint64_t seed, bool delays) {
    *self = (random_model){.random = gp_random_stream(seed, 0), .text = ""};
    self->level = random_between(self, -1, 1);
    generator source = {.self = self};
    write_text(&source, delays);
    gp_error error;
    if (gp_model_parse(&self->model, &self->arena, "random", self->text, strlen(self->text),
                       &error))
        fail_msg("%s\n%s", error.message, self->text);
    assert_int_equal(gp_weights_init(&self->weights, &self->arena, &self->model, &error), GP_OK);
    memcpy(self->weights.values + self->model.nets[0].first_weight, source.net, sizeof source.net);
    self->weights.nets_set = true;
    for (size_t i = 0; i < RANDOM_PROBES; i++)
        self->probes[i] = self->model.outputs[i].node;
}

void random_model_free(random_model *self) {
    memory_file_close(&self->tables[0]);
    memory_file_close(&self->tables[1]);
    gp_arena_free(&self->arena);
}

gp_track random_track(random_model *self, size_t rows, size_t observed) {
    const gp_model *model = &self->model;
    double *t = GP_NEW(&self->arena, double, rows), *cells = GP_NEW(&self->arena, double, rows);
    gp_course *inputs = GP_NEW(&self->arena, gp_course, model->input_count);
    const gp_track track = {.rows = rows,
                            .t = t,
                            .inputs = inputs,
                            .states = GP_NEW(&self->arena, double, rows * model->state_count),
                            .observed = GP_NEW(&self->arena, double, (rows * observed))};
    for (size_t row = 1; row < rows; row++)
        t[row] = t[row - 1] + random_between(self, 0.05, 0.15);
    for (size_t i = 0; i < model->state_count; i++)
        track.states[i] = random_between(self, -1, 1);
    for (size_t i = 0; i < model->input_count; i++) {
        for (size_t row = 0; row < rows; row++)
            cells[row] = random_between(self, -1, 1);
        gp_error error;
        assert_int_equal(gp_course_lay(&inputs[i], &self->arena, model->inputs[i].interpolation, t,
                                       cells, 1, rows, &error),
                         GP_OK);
    }
    return track;
}
