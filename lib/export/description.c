// Writes an FMU's modelDescription.xml. All names in it are C identifiers, so none needs escaping.
#include "base/version.h"
#include "export/unit.h"

#include <string.h>

// Value references run through the inputs, parameters, states, derivatives and outputs. Variables
// stand in the same order and are counted from 1.
typedef struct {
    size_t params, states, derivatives, outputs;
} references;

static references references_of(const gp_model *model) {
    const size_t states = model->input_count + model->param_count;
    return (references){model->input_count, states, states + model->state_count,
                        states + 2 * model->state_count};
}

// An output that is an input, parameter or state under its own name is a variable already.
static bool is_new_variable(const gp_unit *unit, size_t output) {
    const gp_model *model = unit->model;
    const gp_node *node = &unit->graph.nodes[unit->outputs.value.nodes[output]];
    const char *own = node->op == GP_OP_STATE   ? model->states[node->index].name
                      : node->op == GP_OP_INPUT ? model->inputs[node->index].name
                      : node->op == GP_OP_PARAM ? model->params[node->index].name
                                                : "";
    return strcmp(own, unit->output_names[output]) != 0;
}

static void open_variable(const gp_unit *unit, const char *name, size_t reference,
                          const char *attributes) {
    gp_unit_print(unit, "    <ScalarVariable name=\"%s\" valueReference=\"%zu\"%s>\n      <Real",
                  name, reference, attributes);
}

static void close_variable(const gp_unit *unit) {
    gp_unit_print(unit, "/>\n    </ScalarVariable>\n");
}

static void write_number(gp_unit *unit, const char *attribute, double value) {
    gp_unit_print(unit, " %s=\"%s\"", attribute, gp_unit_literal(unit, value).text);
}

static void write_variables(gp_unit *unit) {
    const gp_model *model = unit->model;
    const references first = references_of(model);
    for (size_t i = 0; i < model->input_count; i++) {
        open_variable(unit, model->inputs[i].name, i, " causality=\"input\"");
        write_number(unit, "start", 0);
        close_variable(unit);
    }
    for (size_t i = 0; i < model->param_count; i++) {
        open_variable(unit, model->params[i].name, first.params + i,
                      " causality=\"parameter\" variability=\"tunable\"");
        write_number(unit, "start", unit->weights->values[i]);
        close_variable(unit);
    }
    for (size_t i = 0; i < model->state_count; i++) {
        open_variable(unit, model->states[i].name, first.states + i,
                      " causality=\"output\" initial=\"exact\"");
        write_number(unit, "start", model->states[i].start);
        write_number(unit, "nominal", gp_state_nominal(&model->states[i]));
        close_variable(unit);
    }
    for (size_t i = 0; i < model->state_count; i++) {
        open_variable(unit, gp_format(unit->arena, "der(%s)", model->states[i].name),
                      first.derivatives + i, "");
        gp_unit_print(unit, " derivative=\"%zu\"", first.states + i + 1);
        close_variable(unit);
    }
    for (size_t i = 0; i < unit->outputs.value.count; i++) {
        if (!is_new_variable(unit, i))
            continue;
        open_variable(unit, unit->output_names[i], first.outputs + i, " causality=\"output\"");
        close_variable(unit);
    }
}

// Knowing what an unknown depends on spares the importer false algebraic loops.
static void write_unknown(const gp_unit *unit, size_t variable, gp_ref node, bool *used) {
    const gp_model *model = unit->model;
    memset(used, 0, model->graph.count);
    gp_graph_mark(used, &model->graph, &node, 1);
    gp_unit_print(unit, "      <Unknown index=\"%zu\" dependencies=\"", variable + 1);
    size_t written = 0;
    for (size_t i = 0; i < model->input_count; i++)
        if (used[model->inputs[i].node])
            gp_unit_print(unit, "%s%zu", written++ ? " " : "", i + 1);
    for (size_t i = 0; i < model->state_count; i++)
        if (used[model->states[i].node])
            gp_unit_print(unit, "%s%zu", written++ ? " " : "", references_of(model).states + i + 1);
    gp_unit_print(unit, "\"/>\n");
}

// The schema allows no empty list.
static void write_tag(const gp_unit *unit, const char *tag, size_t entries) {
    if (entries > 0)
        gp_unit_print(unit, "    <%s>\n", tag);
}

static void write_structure(const gp_unit *unit, bool *used) {
    const gp_model *model = unit->model;
    const references first = references_of(model);
    size_t end = first.outputs;
    for (size_t i = 0; i < unit->outputs.value.count; i++)
        end += is_new_variable(unit, i);
    const size_t results = end - first.derivatives;

    write_tag(unit, "Outputs", results);
    for (size_t i = 0; i < model->state_count; i++)
        write_unknown(unit, first.states + i, model->states[i].node, used);
    for (size_t i = 0, variable = first.outputs; i < unit->outputs.value.count; i++)
        if (is_new_variable(unit, i))
            write_unknown(unit, variable++, unit->outputs.value.nodes[i], used);
    write_tag(unit, "/Outputs", results);

    write_tag(unit, "Derivatives", model->state_count);
    for (size_t i = 0; i < model->state_count; i++)
        write_unknown(unit, first.derivatives + i, model->states[i].derivative, used);
    write_tag(unit, "/Derivatives", model->state_count);

    write_tag(unit, "InitialUnknowns", results);
    for (size_t variable = first.derivatives; variable < end; variable++)
        gp_unit_print(unit, "      <Unknown index=\"%zu\"/>\n", variable + 1);
    write_tag(unit, "/InitialUnknowns", results);
}

static void write_interface(const gp_unit *unit, const char *kind, const char *abilities) {
    gp_unit_print(unit,
                  "  <%s modelIdentifier=\"$\" %s\n"
                  "      canGetAndSetFMUstate=\"true\" canSerializeFMUstate=\"true\"\n"
                  "      providesDirectionalDerivative=\"true\">\n"
                  "    <SourceFiles>\n      <File name=\"$.c\"/>\n    </SourceFiles>\n  </%s>\n",
                  kind, abilities, kind);
}

void gp_write_description(gp_unit *unit) {
    bool *used = GP_NEW(unit->arena, bool, unit->model->graph.count);
    if (!used)
        return;
    gp_unit_print(unit,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<fmiModelDescription fmiVersion=\"2.0\" modelName=\"$\" guid=\"%s\"\n"
                  "    generationTool=\"greypipe " GP_VERSION "\" variableNamingConvention="
                  "\"structured\"\n    numberOfEventIndicators=\"%zu\">\n",
                  unit->guid, unit->switches.count);
    write_interface(unit, "ModelExchange", "completedIntegratorStepNotNeeded=\"true\"");
    write_interface(unit, "CoSimulation",
                    "canInterpolateInputs=\"true\"\n"
                    "      canHandleVariableCommunicationStepSize=\"true\"");
    gp_unit_print(unit,
                  "  <LogCategories>\n    <Category name=\"logStatusError\"/>\n  </LogCategories>\n"
                  "  <DefaultExperiment startTime=\"0\" tolerance=\"%s\"/>\n  <ModelVariables>\n",
                  gp_unit_literal(unit, GP_FMU_TOLERANCE).text);
    write_variables(unit);
    gp_unit_print(unit, "  </ModelVariables>\n  <ModelStructure>\n");
    write_structure(unit, used);
    gp_unit_print(unit, "  </ModelStructure>\n</fmiModelDescription>\n");
}
