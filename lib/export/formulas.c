// Writes nodes as C expressions. A node gets a variable if the model names it, if it is used
// twice, or if its text grows long.
#include "export/unit.h"

#include <string.h>

enum { LONGEST_INLINE = 36 };

// The derivatives' guards against overflow, moved into the range of float.
#define FLOAT_STEEPEST_SLOPE 1e30
#define FLOAT_SMALLEST_DIVISOR 1e-30

typedef enum { CHOICE, COMPARISON, SUM, PRODUCT, SIGNED, ATOM } precedence;

typedef struct {
    const char *text;
    const char *family, *name; // of the variable that the model's own name gives it
    precedence binds;
    uint32_t uses;
    bool truth;  // the text is an int
    bool slopes; // of a call: its slopes are used
} formula;

typedef struct {
    gp_unit *unit;
    gp_arena *arena;
    formula *formulas; // by node
    size_t variable_count;
} function;

static const struct {
    const char *text;
    precedence binds; // ATOM for a function
} spellings[] = {
    [GP_OP_SIN] = {"sin@", ATOM},
    [GP_OP_COS] = {"cos@", ATOM},
    [GP_OP_TAN] = {"tan@", ATOM},
    [GP_OP_ASIN] = {"asin@", ATOM},
    [GP_OP_ACOS] = {"acos@", ATOM},
    [GP_OP_ATAN] = {"atan@", ATOM},
    [GP_OP_SINH] = {"sinh@", ATOM},
    [GP_OP_COSH] = {"cosh@", ATOM},
    [GP_OP_TANH] = {"tanh@", ATOM},
    [GP_OP_EXP] = {"exp@", ATOM},
    [GP_OP_LOG] = {"log@", ATOM},
    [GP_OP_SQRT] = {"root", ATOM},
    [GP_OP_ABS] = {"fabs@", ATOM},
    [GP_OP_SIGN] = {"sign", ATOM},
    [GP_OP_ADD] = {"+", SUM},
    [GP_OP_SUBTRACT] = {"-", SUM},
    [GP_OP_MULTIPLY] = {"*", PRODUCT},
    [GP_OP_DIVIDE] = {"/", PRODUCT},
    [GP_OP_POWER] = {"pow@", ATOM},
    [GP_OP_ATAN2] = {"atan2@", ATOM},
    [GP_OP_HYPOT] = {"hypot@", ATOM},
    [GP_OP_MIN] = {"lesser", ATOM},
    [GP_OP_MAX] = {"greater", ATOM},
    [GP_OP_LESS] = {"<", COMPARISON},
    [GP_OP_LESS_EQUAL] = {"<=", COMPARISON},
    [GP_OP_EQUAL] = {"==", COMPARISON},
    [GP_OP_NOT_EQUAL] = {"!=", COMPARISON},
};

static bool is_slope(gp_op op) {
    return op == GP_OP_TABLE_SLOPE || op == GP_OP_NET_SLOPE;
}

// The call that a slope was derived from.
static formula *call_of(const function *self, gp_node slope) {
    slope.op = slope.op == GP_OP_TABLE_SLOPE ? GP_OP_TABLE : GP_OP_NET;
    slope.axis = 0;
    return &self->formulas[gp_graph_intern(&self->unit->graph, slope)];
}

// The node as a real that binds at least so tightly.
static const char *operand(const function *self, gp_ref node, precedence weakest) {
    const formula *held = &self->formulas[node];
    if (held->truth)
        return gp_format(self->arena, held->binds == ATOM ? "(real)%s" : "(real)(%s)", held->text);
    return held->binds < weakest ? gp_format(self->arena, "(%s)", held->text) : held->text;
}

static const char *operands(const function *self, const gp_node *node) {
    const char *list = operand(self, node->arguments[0], CHOICE);
    for (uint32_t i = 1; i < node->count; i++)
        list = gp_format(self->arena, "%s, %s", list, operand(self, node->arguments[i], CHOICE));
    return list;
}

static void spell_constant(formula *out, const function *self, double value) {
    if (self->unit->single && value == GP_STEEPEST_SLOPE)
        value = FLOAT_STEEPEST_SLOPE;
    if (self->unit->single && value == GP_SMALLEST_DIVISOR)
        value = FLOAT_SMALLEST_DIVISOR;
    out->text = gp_format(self->arena, "%s", gp_unit_literal(self->unit, value).text);
    out->binds = value < 0 ? SIGNED : ATOM;
}

static void spell_call(formula *out, function *self, const gp_node *node) {
    const gp_model *model = self->unit->model;
    const bool net = node->op == GP_OP_NET;
    const char *slopes = "NULL";
    if (out->slopes) {
        slopes = gp_format(self->arena, "slopes%td", out - self->formulas);
        gp_unit_print(self->unit, "    real %s[%u];\n", slopes, node->count);
    }
    out->text = gp_format(self->arena, "%s_%s, (const real[]){%s}, %s)",
                          net ? "propagate(&net" : "look_up(&table",
                          net ? model->nets[node->index].name : model->tables[node->index].name,
                          operands(self, node), slopes);
}

static void spell_choice(formula *out, const function *self, const gp_ref *arguments) {
    const formula *condition = &self->formulas[arguments[0]];
    out->text = gp_format(self->arena, "%s%s ? %s : %s",
                          condition->truth ? condition->text : operand(self, arguments[0], SUM),
                          condition->truth ? "" : " != 0", operand(self, arguments[1], SUM),
                          operand(self, arguments[2], SUM));
    out->binds = CHOICE;
}

static void spell_operation(formula *out, const function *self, const gp_node *node) {
    const char *spelling = spellings[node->op].text;
    out->binds = spellings[node->op].binds;
    out->truth = out->binds == COMPARISON;
    if (out->binds == ATOM)
        out->text = gp_format(self->arena, "%s(%s)", spelling, operands(self, node));
    else // brackets keep the graph's order of operations
        out->text =
            gp_format(self->arena, "%s %s %s", operand(self, node->arguments[0], out->binds),
                      spelling, operand(self, node->arguments[1], out->binds + 1));
}

static void spell(formula *out, function *self, const gp_node *node) {
    out->binds = ATOM;
    switch (node->op) {
    case GP_OP_CONSTANT:
        spell_constant(out, self, node->value);
        break;
    case GP_OP_TIME:
        out->text = "t";
        break;
    case GP_OP_STATE:
    case GP_OP_INPUT:
    case GP_OP_PARAM:
        out->text = gp_format(self->arena, "%s[$_%s_%s]", out->family, out->family, out->name);
        break;
    case GP_OP_NEGATE:
        out->text = gp_format(self->arena, "-%s", operand(self, node->arguments[0], ATOM));
        out->binds = SIGNED;
        break;
    case GP_OP_IF:
        spell_choice(out, self, node->arguments);
        break;
    case GP_OP_TABLE:
    case GP_OP_NET:
        spell_call(out, self, node);
        break;
    case GP_OP_TABLE_SLOPE:
    case GP_OP_NET_SLOPE:
        out->text = gp_format(self->arena, "slopes%td[%u]", call_of(self, *node) - self->formulas,
                              node->axis);
        break;
    default:
        spell_operation(out, self, node);
    }
}

static void write_node(function *self, gp_ref ref) {
    const gp_node node = self->unit->graph.nodes[ref];
    formula *out = &self->formulas[ref];
    spell(out, self, &node);
    if (self->arena->failed || node.op <= GP_OP_TIME || is_slope(node.op))
        return;
    if (out->uses == 0) {
        gp_unit_print(self->unit, "    (void)%s;\n", out->text);
        return;
    }
    if (!out->name && out->uses == 1 && !out->slopes && strlen(out->text) <= LONGEST_INLINE)
        return;
    const char *variable = out->name ? gp_format(self->arena, "%s_%s", out->family, out->name)
                                     : gp_format(self->arena, "v%zu", ++self->variable_count);
    gp_unit_print(self->unit, "    const %s %s = %s;\n", out->truth ? "int" : "real", variable,
                  out->text);
    out->text = variable;
    out->binds = ATOM;
}

static void name_node(const function *self, gp_ref node, const char *family, const char *name) {
    if (self->formulas[node].name)
        return;
    self->formulas[node].family = family;
    self->formulas[node].name = name;
}

static void name_nodes(const function *self) {
    const gp_model *model = self->unit->model;
    for (size_t i = 0; i < model->state_count; i++)
        name_node(self, model->states[i].node, "x", model->states[i].name);
    for (size_t i = 0; i < model->input_count; i++)
        name_node(self, model->inputs[i].node, "u", model->inputs[i].name);
    for (size_t i = 0; i < model->param_count; i++)
        name_node(self, model->params[i].node, "p", model->params[i].name);
    for (size_t i = 0; i < model->let_count; i++)
        name_node(self, model->lets[i].node, "let", model->lets[i].name);
}

static bool needed(const formula *held) {
    return held->uses > 0 || held->slopes;
}

// Passes the results' uses down to all that they are computed from, and tells the compiler which
// of the function's arguments have none.
static void count_uses(const function *self) {
    static const char *const arguments[] = {
        [GP_OP_TIME] = "t", [GP_OP_STATE] = "x", [GP_OP_INPUT] = "u", [GP_OP_PARAM] = "p"};
    bool present[GP_OP_NET_SLOPE + 1] = {0};
    for (size_t i = self->unit->graph.count; i-- > 0;) {
        const gp_node node = self->unit->graph.nodes[i];
        if (!needed(&self->formulas[i]))
            continue;
        present[node.op] = true;
        if (is_slope(node.op))
            call_of(self, node)->slopes = true;
        for (uint32_t j = 0; !is_slope(node.op) && j < node.count; j++)
            self->formulas[node.arguments[j]].uses++;
    }
    for (size_t op = 0; op < sizeof arguments / sizeof *arguments; op++)
        if (arguments[op] && !present[op])
            gp_unit_print(self->unit, "    (void)%s;\n", arguments[op]);
}

static void write_result(const function *self, const gp_result *result, const char *array) {
    const gp_unit *unit = self->unit;
    if (result->count == 0)
        gp_unit_print(unit, "    (void)%s;\n", array);
    else if (result->columns)
        gp_unit_print(unit, "    for (int i = 0; i < %zu; i++)\n        %s[i] = 0;\n",
                      result->count, array);
    for (size_t i = 0; i < result->count; i++) {
        if (result->columns && result->nodes[i] == GP_ZERO)
            continue;
        const char *value = operand(self, result->nodes[i], CHOICE);
        if (result->columns)
            gp_unit_print(unit, "    %s[%s * %zu + %s] = %s;\n", array,
                          result->rows[i / result->column_count], result->column_count,
                          result->columns[i % result->column_count], value);
        else if (result->rows)
            gp_unit_print(unit, "    %s[%s] = %s;\n", array, result->rows[i], value);
        else
            gp_unit_print(unit, "    %s[%zu] = %s;\n", array, i, value);
    }
}

void gp_write_formulas(gp_unit *unit, const gp_result *results, const char *const *arrays,
                       size_t count) {
    GP_SCRATCH(scratch);
    function self = {unit, &scratch, GP_NEW(&scratch, formula, unit->graph.count), 0};
    if (!self.formulas) {
        unit->arena->failed = true;
        return;
    }
    name_nodes(&self);
    for (size_t r = 0; r < count; r++)
        for (size_t i = 0; i < results[r].count; i++)
            self.formulas[results[r].nodes[i]].uses++;
    count_uses(&self);
    for (gp_ref i = 0; i < unit->graph.count && !scratch.failed; i++)
        if (needed(&self.formulas[i]))
            write_node(&self, i);
    for (size_t r = 0; r < count && !scratch.failed; r++)
        write_result(&self, &results[r], arrays[r]);
    unit->arena->failed |= scratch.failed;
}
