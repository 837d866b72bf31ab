// Properties that hold for every model, tried on seeded random ones.
#include "../support/models.h"
#include "../support/random_model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { MODELS = 200, FEW_MODELS = 30, ROWS = 6, TRACKS = 21 };

static const char *program;

static gp_system *probing_system(const random_model *made, gp_derivatives derivatives,
                                 gp_pool *pool) {
    return system_of(&made->model, &made->weights,
                     (gp_system_options){.observed = made->probes,
                                         .observed_count = RANDOM_PROBES,
                                         .derivatives = derivatives,
                                         .pool = pool});
}

static void set_knot(random_model *made, const gp_track *track, size_t input, size_t knot,
                     double value) {
    gp_course *course = (gp_course *)&track->inputs[input];
    double cells[ROWS];
    memcpy(cells, course->values, track->rows * sizeof *cells);
    cells[knot] = value;
    gp_error error;
    assert_int_equal(gp_course_lay(course, &made->arena, course->interpolation, track->t, cells, 1,
                                   track->rows, &error),
                     GP_OK);
}

static void values_are_those_of_the_written_formulas(void **state) {
    (void)state;
    bool seen[GP_OP_NET + 1] = {[GP_OP_TABLE_SLOPE] = true};
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, true);
        gp_track track = random_track(&made, 1, RANDOM_PROBES);
        for (size_t i = 0; i < made.model.state_count; i++)
            track.states[i] = made.model.states[i].start;
        for (size_t i = 0; i < made.model.input_count; i++)
            set_knot(&made, &track, i, 0, made.level);
        gp_system *system = probing_system(&made, GP_BY_NOTHING, NULL);
        assert_true(gp_integrate(system, &track, 1, &(gp_accuracy){.tolerance = 1e-6}));
        gp_observe(system, &track, 1);
        for (size_t i = 0; i < RANDOM_PROBES; i++)
            assert_close(track.observed[i], made.expected[i], 1e-12);
        for (size_t i = 0; i < made.model.graph.count; i++)
            seen[made.model.graph.nodes[i].op] = true;
        gp_system_free(system);
        random_model_free(&made);
    }
    for (size_t op = 0; op <= GP_OP_NET; op++)
        assert_true(seen[op]);
}

// One number of a run to vary: a start, a parameter, or an input's knot.
typedef struct {
    random_model *made;
    gp_system *system;
    gp_track track;
    const double *by_observed; // the cost is the observed values' sum with these weights
    size_t observed_count;
    double *number; // or NULL for a knot
    size_t input, knot;
} experiment;

static double cost_of(experiment *trial) {
    assert_true(gp_integrate(trial->system, &trial->track, 1,
                             &(gp_accuracy){.tolerance = 1e-6, .equal_steps = 2}));
    gp_observe(trial->system, &trial->track, 1);
    double cost = 0;
    for (size_t i = 0; i < trial->observed_count; i++)
        cost += trial->by_observed[i] * trial->track.observed[i];
    return cost;
}

typedef struct {
    size_t compared, steep, kinked;
} tally;

static void compare_slope(tally *count, experiment *trial, double slope) {
    const double step = 1e-6, shifts[] = {-step, step, 0};
    const double centre =
        trial->number ? *trial->number : trial->track.inputs[trial->input].values[trial->knot];
    double costs[3];
    for (size_t i = 0; i < 3; i++) {
        if (trial->number)
            *trial->number = centre + shifts[i];
        else
            set_knot(trial->made, &trial->track, trial->input, trial->knot, centre + shifts[i]);
        costs[i] = cost_of(trial);
    }
    assert_true(isfinite(slope));
    const double difference = (costs[1] - costs[0]) / (2 * step);
    if (fabs(costs[1] - 2 * costs[2] + costs[0]) > 1e-4 * step * fmax(1, fabs(difference))) {
        count->kinked++;
        return;
    }
    assert_close(slope, difference, 1e-6);
    count->compared++;
    count->steep += fabs(slope) > 1e-2;
}

static void assert_telling(const tally *count) {
    assert_true(count->kinked < count->compared / 50);
    assert_true(count->steep > count->compared / 8);
}

static void compare_symbolic(tally *count, experiment trial, gp_ref by) {
    random_model *made = trial.made;
    gp_ref nodes[2 * RANDOM_PROBES];
    memcpy(nodes, made->probes, sizeof made->probes);
    gp_graph_derive(nodes + RANDOM_PROBES, &made->model.graph, nodes, RANDOM_PROBES, by);
    trial.system =
        system_of(&made->model, &made->weights,
                  (gp_system_options){.observed = nodes, .observed_count = 2 * RANDOM_PROBES});
    for (size_t i = 0; i < RANDOM_PROBES; i++) {
        double selected[RANDOM_PROBES] = {0};
        selected[i] = 1;
        trial.by_observed = selected;
        cost_of(&trial);
        compare_slope(count, &trial, trial.track.observed[RANDOM_PROBES + i]);
    }
    gp_system_free(trial.system);
}

static void symbolic_slopes_equal_finite_differences(void **state) {
    (void)state;
    tally count = {0};
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, false);
        const gp_model *model = &made.model;
        experiment trial = {.made = &made,
                            .track = random_track(&made, 1, 2 * RANDOM_PROBES),
                            .observed_count = RANDOM_PROBES};
        for (trial.input = 0; trial.input < model->input_count; trial.input++)
            compare_symbolic(&count, trial, model->inputs[trial.input].node);
        for (size_t i = 0; i < model->state_count; i++) {
            trial.number = &trial.track.states[i];
            compare_symbolic(&count, trial, model->states[i].node);
        }
        for (size_t i = 0; i < model->param_count; i++) {
            trial.number = &made.weights.values[i];
            compare_symbolic(&count, trial, model->params[i].node);
        }
        random_model_free(&made);
    }
    assert_telling(&count);
}

static gp_gradient random_gradient(random_model *made) {
    double *by_observed = GP_NEW(&made->arena, double, (ROWS * RANDOM_PROBES));
    double **by_inputs = GP_NEW(&made->arena, double *, made->model.input_count);
    for (size_t i = 0; i < ROWS * RANDOM_PROBES; i++)
        by_observed[i] = random_between(made, -1, 1);
    for (size_t i = 0; i < made->model.input_count; i++)
        by_inputs[i] = GP_NEW(&made->arena, double, 2 * ROWS);
    return (gp_gradient){.by_observed = by_observed,
                         .by_start = GP_NEW(&made->arena, double, made->model.state_count),
                         .by_inputs = by_inputs};
}

static void adjoint_equals_finite_differences(void **state) {
    (void)state;
    tally count = {0};
    for (uint64_t seed = 0; seed < MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, true);
        const gp_gradient gradient = random_gradient(&made);
        experiment trial = {.made = &made,
                            .system = probing_system(&made, GP_BY_INPUTS, NULL),
                            .track = random_track(&made, ROWS, RANDOM_PROBES),
                            .by_observed = gradient.by_observed,
                            .observed_count = ROWS * RANDOM_PROBES};
        gp_path path = {0};
        trial.track.path = &path;
        trial.track.stiff = seed % 4 == 0;
        cost_of(&trial);
        gp_adjoint(trial.system, &trial.track, &gradient, 1);
        for (trial.input = 0; trial.input < made.model.input_count; trial.input++)
            for (trial.knot = 0; trial.knot < ROWS; trial.knot++)
                compare_slope(&count, &trial, gradient.by_inputs[trial.input][trial.knot]);
        for (size_t i = 0; i < made.model.state_count; i++) {
            trial.number = &trial.track.states[i];
            compare_slope(&count, &trial, gradient.by_start[i]);
        }
        gp_arena_free(&path.arena);
        gp_system_free(trial.system);
        random_model_free(&made);
    }
    assert_telling(&count);
}

// Writes the states, outputs and gradients of many runs of a few models.
static void write_results(FILE *file, gp_pool *pool, gp_accuracy accuracy) {
    for (uint64_t seed = 0; seed < FEW_MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, true);
        gp_system *system = probing_system(&made, GP_BY_INPUTS, pool);
        gp_track tracks[TRACKS];
        gp_gradient gradients[TRACKS];
        gp_path paths[TRACKS] = {0};
        for (size_t i = 0; i < TRACKS; i++) {
            tracks[i] = random_track(&made, 2 + i % (ROWS - 1), RANDOM_PROBES);
            tracks[i].path = &paths[i];
            gradients[i] = random_gradient(&made);
        }
        assert_true(gp_integrate(system, tracks, TRACKS, &accuracy));
        gp_observe(system, tracks, TRACKS);
        gp_adjoint(system, tracks, gradients, TRACKS);
        for (size_t i = 0; i < TRACKS; i++) {
            const size_t rows = tracks[i].rows;
            fwrite(tracks[i].states, sizeof(double), rows * made.model.state_count, file);
            fwrite(tracks[i].observed, sizeof(double), rows * RANDOM_PROBES, file);
            fwrite(gradients[i].by_start, sizeof(double), made.model.state_count, file);
            for (size_t input = 0; input < made.model.input_count; input++)
                fwrite(gradients[i].by_inputs[input], sizeof(double), rows, file);
            gp_arena_free(&paths[i].arena);
        }
        gp_system_free(system);
        random_model_free(&made);
    }
}

static void threads_change_no_byte(void **state) {
    (void)state;
    char *bytes[3] = {0};
    size_t sizes[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        gp_pool *pool = NULL;
        gp_error error;
        assert_int_equal(gp_pool_create(&pool, i + 1, &error), GP_OK);
        FILE *file = open_memstream(&bytes[i], &sizes[i]);
        write_results(file, pool, (gp_accuracy){.tolerance = 1e-7});
        fclose(file);
        gp_pool_free(pool);
        assert_true(sizes[i] > 0 && sizes[i] == sizes[0]);
        assert_memory_equal(bytes[i], bytes[0], sizes[0]);
    }
    for (size_t i = 0; i < 3; i++)
        free(bytes[i]);
}

// A process chooses its instruction set once, so this program runs itself for each.
static FILE *results_with(const char *isa) {
    GP_SCRATCH(arena);
    FILE *results = popen(gp_format(&arena, "GREYPIPE_ISA=%s '%s' results", isa, program), "r");
    assert_non_null(results);
    return results;
}

static void instruction_sets_agree(void **state) {
    (void)state;
    FILE *base = results_with("base"), *wider[] = {results_with("avx2"), results_with("avx512")};
    size_t count = 0;
    for (double expected, value; fread(&expected, sizeof expected, 1, base) == 1; count++)
        for (size_t i = 0; i < 2; i++) {
            assert_int_equal(fread(&value, sizeof value, 1, wider[i]), 1);
            assert_close(value, expected, 1e-11);
        }
    assert_true(count > FEW_MODELS * TRACKS);
    assert_int_equal(pclose(base) | pclose(wider[0]) | pclose(wider[1]), 0);
}

// Any finite double, subnormal ones included.
static double any_number(random_model *made) {
    return ldexp(random_between(made, -1, 1), (int)random_between(made, -1070, 1020));
}

static void weights_survive_a_round_trip(void **state) {
    (void)state;
    static const char *const texts[] = {"1",   "a,b", "say \"no\"", "=1+1",  " padded ", "x[2]",
                                        "#3;", "",    "two\nlines", "value", "\u00e9"};
    enum { TEXTS = sizeof texts / sizeof *texts };
    for (uint64_t seed = 0; seed < FEW_MODELS; seed++) {
        random_model made;
        random_model_create(&made, seed, true);
        const gp_model *model = &made.model;
        gp_weights *weights = &made.weights, read;
        for (size_t i = 0; i < model->weight_count; i++) {
            weights->values[i] = any_number(&made);
            weights->sd[i] = i % 3 ? fabs(any_number(&made)) : NAN;
            weights->notes[i] = i < 4 ? texts[i] : NULL;
        }
        weights->net_scales[0] = any_number(&made);
        weights->scaling[0] = (gp_range){-random_between(&made, 1, 9), random_between(&made, 0, 1)};
        weights->seen[1] = (gp_range){any_number(&made), any_number(&made)};
        const size_t per_run = model->params[1].per_run;
        gp_run_param own[TEXTS];
        for (size_t i = 0; i < TEXTS; i++)
            own[i] = (gp_run_param){per_run, texts[i], {any_number(&made), NAN, NULL}};
        weights->run_params = own;
        weights->run_param_count = TEXTS;
        gp_weights_set_fact(weights, "cost", any_number(&made));

        gp_writer *writer = NULL;
        gp_error error;
        const gp_sink sink = {gp_format(&made.arena, "%s/greypipe-weights-%d", P_tmpdir, getpid()),
                              .plain = seed % 2};
        assert_int_equal(gp_writer_open(&writer, &sink, &error), GP_OK);
        assert_int_equal(gp_weights_write(writer, weights, model, &error), GP_OK);
        assert_int_equal(gp_writer_finish(writer, &error), GP_OK);
        gp_writer_close(writer);
        const gp_status status = gp_weights_load(&read, &made.arena, model, sink.path, &error);
        remove(sink.path);
        if (status != GP_OK)
            fail_msg("%s", error.message);

        assert_memory_equal(read.values, weights->values, model->weight_count * sizeof(double));
        for (size_t i = 0; i < model->weight_count; i++) {
            assert_true(read.sd[i] == weights->sd[i] || (isnan(read.sd[i]) && i % 3 == 0));
            assert_string_equal(read.notes[i] ? read.notes[i] : "", i < 4 ? texts[i] : "");
        }
        assert_memory_equal(read.net_scales, weights->net_scales, sizeof(double));
        assert_memory_equal(read.scaling, weights->scaling, 2 * sizeof(gp_range));
        assert_memory_equal(read.seen, weights->seen, 2 * sizeof(gp_range));
        assert_true(gp_weights_fact(&read, "cost", NAN) == weights->facts[0].value);
        for (size_t i = 0; i < TEXTS; i++) {
            double params[2];
            assert_true(gp_weights_for_run(params, &read, model, texts[i]));
            assert_true(params[per_run] == own[i].estimate.value);
        }
        random_model_free(&made);
    }
}

int main(int argc, char **argv) {
    program = argv[0];
    if (argc > 1) {
        write_results(stdout, NULL, (gp_accuracy){.tolerance = 1e-7, .equal_steps = 2});
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_those_of_the_written_formulas),
        cmocka_unit_test(symbolic_slopes_equal_finite_differences),
        cmocka_unit_test(adjoint_equals_finite_differences),
        cmocka_unit_test(threads_change_no_byte),
        cmocka_unit_test(instruction_sets_agree),
        cmocka_unit_test(weights_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
