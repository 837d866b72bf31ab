// Lays out the exported C file: interface, data, helpers, equations and the step.
#include "base/version.h"
#include "export/unit.h"
#include "model/decimal.h"
#include "ode/tableau.h"

#include <float.h>

#define ARGUMENTS "real t, const real *x, const real *u, const real *p"

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static void write_index(const gp_unit *unit, char family, const char *name, size_t index) {
    gp_unit_print(unit, "%s    $_%c_%s = %zu,\n", index ? "" : "\n", family, name, index);
}

void gp_write_header(gp_unit *unit) {
    const gp_model *model = unit->model;
    gp_unit_print(unit,
                  "/* The model $, written by greypipe " GP_VERSION ".\n"
                  " * It is C99, needs only libm, uses no heap and keeps no state of its own. */\n"
                  "#ifndef $_INTERFACE\n#define $_INTERFACE\n\ntypedef %s $_real;\n\n"
                  "/* Places in the states x, inputs u, parameters p and outputs y, and their "
                  "numbers. */\nenum {",
                  unit->single ? "float" : "double");
    for (size_t i = 0; i < model->state_count; i++)
        write_index(unit, 'x', model->states[i].name, i);
    for (size_t i = 0; i < model->input_count; i++)
        write_index(unit, 'u', model->inputs[i].name, i);
    for (size_t i = 0; i < model->param_count; i++)
        write_index(unit, 'p', model->params[i].name, i);
    for (size_t i = 0; i < unit->outputs.value.count; i++)
        write_index(unit, 'y', unit->output_names[i], i);
    gp_unit_print(unit,
                  "\n    $_STATES = %zu,\n    $_INPUTS = %zu,\n    $_PARAMS = %zu,\n"
                  "    $_OUTPUTS = %zu\n};\n\n",
                  model->state_count, model->input_count, model->param_count,
                  unit->outputs.value.count);
    gp_unit_expand(unit, gp_template_interface);
    gp_unit_print(unit, "\n#endif\n");
}

// Prints "DECLARATION NAME[] = {...};".
static void write_array(gp_unit *unit, const char *declaration, const char *name,
                        const double *values, size_t count) {
    gp_unit_print(unit, "%s%s[] = ", declaration, name);
    gp_unit_numbers(unit, values, count);
    gp_unit_print(unit, ";\n");
}

// For numbers that are added up, where one too small for float is lost in the rounding anyway.
static void write_summands(gp_unit *unit, const char *declaration, const char *name,
                           const double *values, size_t count) {
    double *kept = gp_copy(unit->arena, values, count, sizeof *values), largest = 0;
    if (!kept)
        return;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    for (size_t i = 0; unit->single && i < count; i++)
        if (fabs(kept[i]) < fmin(FLT_MIN, largest * FLT_EPSILON))
            kept[i] = 0;
    write_array(unit, declaration, name, kept, count);
}

static void write_defaults(gp_unit *unit) {
    const gp_model *model = unit->model;
    double start[GP_MOST_VARIABLES];
    for (size_t i = 0; i < model->state_count; i++)
        start[i] = model->states[i].start;
    write_array(unit, "const real $_", "start", start, model->state_count);
    write_array(unit, "const real $_", "params", unit->weights->values, model->param_count);
}

// Whether the operation is used; for a call, on the table or network of that index.
static bool is_used(const gp_unit *unit, gp_op op, size_t index) {
    for (size_t i = 0; i < unit->graph.count; i++)
        if (unit->used[i] && unit->graph.nodes[i].op == op && unit->graph.nodes[i].index == index)
            return true;
    return false;
}

static void write_table(gp_unit *unit, const gp_table *table) {
    gp_unit_print(unit, "\n");
    for (size_t axis = 0; axis < table->axis_count; axis++) {
        gp_unit_print(unit, "static const real axis%zu_", axis + 1);
        write_array(unit, "", table->name, table->axes[axis], table->sizes[axis]);
    }
    write_summands(unit, "static const real values_", table->name, table->values,
                   gp_table_points(table));
    gp_unit_print(unit, "static const struct table table_%s = {\n    %zu, {", table->name,
                  table->axis_count);
    for (size_t axis = 0; axis < table->axis_count; axis++)
        gp_unit_print(unit, "%s{%zu, axis%zu_%s}", axis ? ", " : "", table->sizes[axis], axis + 1,
                      table->name);
    gp_unit_print(unit, "}, values_%s};\n", table->name);
}

static void write_tables(gp_unit *unit) {
    const gp_model *model = unit->model;
    size_t most_axes = 0;
    for (size_t i = 0; i < model->table_count; i++)
        if (is_used(unit, GP_OP_TABLE, i))
            most_axes = larger(most_axes, model->tables[i].axis_count);
    if (most_axes == 0)
        return;
    gp_unit_print(unit, "\nenum { MOST_AXES = %zu };\n\n%s", most_axes, gp_template_table);
    for (size_t i = 0; i < model->table_count; i++)
        if (is_used(unit, GP_OP_TABLE, i))
            write_table(unit, &model->tables[i]);
}

static void write_net(gp_unit *unit, const gp_net *net, double scale) {
    const gp_weights *weights = unit->weights;
    double lows[GP_MOST_NET_ARGUMENTS], gains[GP_MOST_NET_ARGUMENTS];
    gp_unit_print(unit, "\n/* The network %s takes:", net->name);
    for (size_t i = 0; i < net->argument_count; i++) {
        const gp_range scaling = weights->scaling[net->first_argument + i];
        const gp_range seen = weights->seen[net->first_argument + i];
        lows[i] = scaling.low;
        gains[i] = 2 / (scaling.high - scaling.low);
        gp_unit_print(unit, "\n *   %s", net->argument_names[i]);
        if (gp_range_finite(seen))
            gp_unit_print(unit, ", trained from %s to %s", gp_decimal_write(seen.low, 4).text,
                          gp_decimal_write(seen.high, 4).text);
    }
    gp_unit_print(unit, " */\nstatic const int sizes_%s[] = {%zu", net->name, net->argument_count);
    for (size_t i = 0; i < net->layer_count; i++)
        gp_unit_print(unit, ", %zu", net->layer_sizes[i]);
    gp_unit_print(unit, ", 1};\n");
    write_array(unit, "static const real lows_", net->name, lows, net->argument_count);
    write_array(unit, "static const real gains_", net->name, gains, net->argument_count);
    write_summands(unit, "static const real weights_", net->name,
                   weights->values + net->first_weight, net->weight_count);
    gp_unit_print(unit,
                  "static const struct network net_%s = {\n"
                  "    %zu, sizes_%s, lows_%s, gains_%s, weights_%s, %s};\n",
                  net->name, net->layer_count + 1, net->name, net->name, net->name, net->name,
                  gp_unit_literal(unit, scale).text);
}

static void write_nets(gp_unit *unit) {
    const gp_model *model = unit->model;
    size_t most_units = 0;
    for (size_t i = 0; i < model->net_count; i++)
        if (is_used(unit, GP_OP_NET, i))
            most_units = larger(most_units, gp_net_units(&model->nets[i]));
    if (most_units == 0)
        return;
    gp_unit_print(unit, "\nenum { MOST_UNITS = %zu };\n\n%s", most_units, gp_template_network);
    for (size_t i = 0; i < model->net_count; i++)
        if (is_used(unit, GP_OP_NET, i))
            write_net(unit, &model->nets[i], unit->weights->net_scales[i]);
}

static void write_helpers(gp_unit *unit) {
    if (is_used(unit, GP_OP_SQRT, 0))
        gp_unit_print(
            unit,
            "\n/* A state that decays to zero may overshoot it by a hair. */\n"
            "static real root(real a) {\n    return a < 0 && a >= %s ? 0 : sqrt@(a);\n}\n",
            gp_unit_literal(unit, -GP_SQRT_SLACK).text);
    if (is_used(unit, GP_OP_SIGN, 0))
        gp_unit_print(unit, "\nstatic real sign(real a) {\n"
                            "    return a > 0 ? 1 : a < 0 ? -1 : a;\n}\n");
    if (is_used(unit, GP_OP_MIN, 0))
        gp_unit_print(unit, "\nstatic real lesser(real a, real b) {\n"
                            "    return b < a || isnan(b) ? b : a;\n}\n");
    if (is_used(unit, GP_OP_MAX, 0))
        gp_unit_print(unit, "\nstatic real greater(real a, real b) {\n"
                            "    return b > a || isnan(b) ? b : a;\n}\n");
}

static void write_mapping(gp_unit *unit, const gp_mapping *mapping, const char *noun,
                          const char *array) {
    gp_unit_print(unit, "\nvoid $_%ss(real *%s, " ARGUMENTS ") {\n", noun, array);
    gp_write_formulas(unit, &mapping->value, &array, 1);
    gp_unit_print(
        unit, "}\n\nvoid $_%s_jacobians(real *by_x, real *by_u,\n        " ARGUMENTS ") {\n", noun);
    gp_write_formulas(unit, (gp_result[]){mapping->by_states, mapping->by_inputs},
                      (const char *[]){"by_x", "by_u"}, 2);
    gp_unit_print(unit, "}\n");
}

static void write_step(gp_unit *unit) {
    const gp_tableau *method = &gp_explicit_method;
    gp_unit_print(unit,
                  "\n/* The Runge-Kutta method of Cash and Karp. C has no empty arrays, hence the "
                  "rooms. */\nenum { STAGES = %zu, STATE_ROOM = %zu, INPUT_ROOM = %zu };\n",
                  method->stages, larger(unit->model->state_count, 1),
                  larger(unit->model->input_count, 1));
    write_array(unit, "static const real stage_", "times", method->c, method->stages);
    write_array(unit, "static const real stage_", "weights", method->b, method->stages);
    gp_unit_print(unit, "static const real stage_couplings[][STAGES] = {");
    for (size_t stage = 0; stage < method->stages; stage++) {
        gp_unit_print(unit, "%s", stage ? ", " : "");
        gp_unit_numbers(unit, method->a[stage], stage);
    }
    gp_unit_print(unit, "};\n\n%s", gp_template_step);
}

void gp_write_source(gp_unit *unit) {
    gp_write_header(unit);
    gp_unit_print(unit, "\n#include <math.h>\n#include <stddef.h>\n\ntypedef $_real real;\n\n");
    write_defaults(unit);
    write_tables(unit);
    write_nets(unit);
    write_helpers(unit);
    write_mapping(unit, &unit->derivatives, "derivative", "dx");
    write_mapping(unit, &unit->outputs, "output", "y");
    write_step(unit);
}
