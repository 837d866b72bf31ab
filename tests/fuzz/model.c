// Any text is refused with its place, or compiles to a well-formed graph that can be derived.
#include "model/model.h"
#include "folder.h"

// Without a slash, a quoted name cannot lead out of the scratch folder. Strings end with their
// line, so a slash before the line's first quote is in none.
static bool may_leave_folder(const uint8_t *data, size_t size) {
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        quoted = data[i] == '"' || (quoted && data[i] != '\n');
        if (quoted && (data[i] == '/' || (data[i] == '.' && data[i - 1] == '.')))
            return true;
    }
    return false;
}

static void save_neighbours(void) {
    static const char *const files[][2] = {
        {"part", "const g = 9.81\ninput push in [-1, 1]\n"},
        {"loop", "include \"self\"\n"},
        {"curve", "a,v\n0,1\n2,5\n"},
        {"map", "a,b,v\n0,0,1\n0,1,2\n1,0,3\n1,1,5\n"},
    };
    static bool saved;
    for (size_t i = 0; !saved && i < sizeof files / sizeof *files; i++)
        save(files[i][0], files[i][1], strlen(files[i][1]));
    saved = true;
}

static void check_graph(const gp_graph *graph, const gp_model *model) {
    for (size_t i = 0; i < graph->count; i++) {
        const gp_node *node = &graph->nodes[i];
        for (uint32_t j = 0; j < node->count; j++)
            REQUIRE(node->arguments[j] < i);
        if (node->op == GP_OP_NET || node->op == GP_OP_NET_SLOPE)
            REQUIRE(node->count == model->nets[node->index].argument_count);
        if (node->op == GP_OP_TABLE || node->op == GP_OP_TABLE_SLOPE)
            REQUIRE(node->count == model->tables[node->index].axis_count);
        if (node->op == GP_OP_DELAY)
            REQUIRE(model->delays[node->index].input < model->input_count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (may_leave_folder(data, size))
        return -1;
    save_neighbours();
    GP_SCRATCH(arena);
    gp_model model;
    gp_error error;
    const gp_status status = gp_model_load(&model, &arena, save("self", data, size), &error);
    if (status != GP_OK) {
        require_refusal(status, &error);
        return 0;
    }
    gp_graph graph;
    gp_graph_copy(&graph, &arena, &model.graph);
    for (size_t i = 0; i < model.state_count; i++) {
        gp_ref slope = GP_ZERO;
        REQUIRE(isfinite(model.states[i].start));
        for (size_t j = 0; j < model.state_count; j++)
            gp_graph_derive(&slope, &graph, &model.states[i].derivative, 1, model.states[j].node);
        for (size_t j = 0; j < model.param_count; j++)
            gp_graph_derive(&slope, &graph, &model.states[i].derivative, 1, model.params[j].node);
    }
    check_graph(&graph, &model);
    return 0;
}
