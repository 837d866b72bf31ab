// Any file is refused by name, or gives weights that can be written and read back.
#include "model/weights.h"
#include "folder.h"

static const char model_text[] = "param k = 1\n"
                                 "param bias = 0 per run\n"
                                 "net f(x) hidden 1\n";

static void check_round_trip(const gp_weights *set, const gp_model *model) {
    gp_error error;
    gp_writer *writer = NULL;
    const gp_sink sink = {.path = in_folder("again"), .plain = true};
    REQUIRE(gp_writer_open(&writer, &sink, &error) == GP_OK);
    REQUIRE(gp_weights_write(writer, set, model, &error) == GP_OK);
    REQUIRE(gp_writer_finish(writer, &error) == GP_OK);
    gp_writer_close(writer);

    gp_weights *again = NULL;
    size_t count = 0;
    REQUIRE(gp_weights_read(&again, &count, set->arena, model, sink.path, &error) == GP_OK);
    REQUIRE(count == 1 && again->nets_set == set->nets_set);
    REQUIRE(again->fact_count == set->fact_count && again->run_param_count == set->run_param_count);
    for (size_t i = 0; i < model->weight_count; i++)
        REQUIRE(again->values[i] == set->values[i]);
    for (size_t i = 0; i < set->run_param_count; i++) {
        double params[2];
        REQUIRE(gp_weights_for_run(params, again, model, set->run_params[i].run));
        REQUIRE(params[1] == set->run_params[i].estimate.value);
    }
    remove(sink.path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    GP_SCRATCH(arena);
    gp_model model;
    gp_error error;
    REQUIRE(gp_model_parse(&model, &arena, "m", model_text, strlen(model_text), &error) == GP_OK);
    gp_weights *sets = NULL;
    size_t count = 0;
    const gp_status status =
        gp_weights_read(&sets, &count, &arena, &model, save("weights", data, size), &error);
    if (status == GP_OK)
        check_round_trip(&sets[count - 1], &model);
    else
        require_refusal(status, &error);
    return 0;
}
