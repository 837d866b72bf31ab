#include "view/learned.h"

#include "ode/system.h"

#include <string.h>

enum { CURVE_POINTS = 160, MAP_POINTS = 80 };

// A model of one network alone, whose states are the network's arguments.
typedef struct {
    gp_figure *figure;
    const gp_net *net;
    gp_model model;
    gp_ref value;
    gp_system *system;
    const gp_record *data;
    const double *held;
    gp_range *ranges;
} probe;

static void free_probe(probe *self) {
    gp_system_free(self->system);
}

static gp_status build(probe *self, const gp_model *model, size_t net, gp_error *error) {
    gp_arena *arena = self->figure->arena;
    const size_t count = self->net->argument_count;
    gp_model *alone = &self->model;
    *alone = *model;
    alone->input_count = alone->delay_count = alone->let_count = alone->output_count = 0;
    alone->state_count = count;
    alone->states = GP_NEW(arena, gp_state, count);
    gp_ref *arguments = GP_NEW(arena, gp_ref, count);
    gp_graph_init(&alone->graph, arena);
    GP_TRY(gp_arena_check(arena, error));
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = gp_graph_add(&alone->graph, (gp_node){.op = GP_OP_STATE, .index = i});
        alone->states[i] = (gp_state){.name = self->net->argument_names[i],
                                      .node = arguments[i],
                                      .derivative = GP_ZERO,
                                      .range = {-INFINITY, INFINITY}};
    }
    const gp_node call = {
        .op = GP_OP_NET, .index = (uint32_t)net, .count = (uint32_t)count, .arguments = arguments};
    self->value = gp_graph_add(&alone->graph, call);
    GP_TRY(gp_arena_check(arena, error));
    const gp_system_options options = {.observed = &self->value, .observed_count = 1};
    return gp_system_create(&self->system, alone, &options, error);
}

// Tabulates the network over one or two of its arguments, as `evaluate --grid` would.
static gp_status tabulate(gp_record *table, const probe *self, const size_t *axes, size_t count,
                          gp_error *error) {
    gp_arena *arena = self->figure->arena;
    const size_t side = count == 1 ? CURVE_POINTS : MAP_POINTS;
    const size_t rows = count == 1 ? side : side * side, width = self->net->argument_count;
    *table = (gp_record){.names = GP_NEW(arena, const char *, count + 1),
                         .column_count = count + 1,
                         .values = GP_NEW(arena, double, (count + 1) * rows),
                         .rows = rows};
    const gp_track track = {.rows = rows,
                            .reached = rows,
                            .t = GP_NEW(arena, double, rows),
                            .states = GP_NEW(arena, double, (rows * width)),
                            .observed = GP_NEW(arena, double, rows)};
    GP_TRY(gp_arena_check(arena, error));
    for (size_t row = 0; row < rows; row++) {
        memcpy(track.states + row * width, self->held, width * sizeof *self->held);
        for (size_t i = 0; i < count; i++)
            table->values[row * (count + 1) + i] = track.states[row * width + axes[i]] =
                gp_range_step(self->ranges[axes[i]], i == 0 ? row % side : row / side, side);
    }
    gp_observe(self->system, &track, 1);
    for (size_t row = 0; row < rows; row++)
        table->values[row * (count + 1) + count] = track.observed[row];
    for (size_t i = 0; i < count; i++)
        table->names[i] = self->net->argument_names[axes[i]];
    table->names[count] = gp_format(arena, "%s()", self->net->name);
    return gp_arena_check(arena, error);
}

// `values` gets the least and greatest value in the picture.
static gp_status chart(gp_range *values, const probe *self, const size_t *axes, size_t count,
                       gp_error *error) {
    gp_layer layers[2] = {{.label = self->net->name}, {.record = *self->data}};
    const gp_record *table = &layers[0].record;
    GP_TRY(tabulate(&layers[0].record, self, axes, count, error));
    *values = gp_samples_extent(gp_column_samples(table, table->names[count]));
    return gp_chart_function(self->figure, &(gp_subject){.layers = layers, .layer_count = 2},
                             error);
}

static double finite_mean(gp_samples samples) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < samples.count; i++)
        if (isfinite(gp_sample(samples, i))) {
            sum += gp_sample(samples, i);
            count++;
        }
    return sum / count;
}

// Each argument goes over the data, and a little further where the network's own range does.
static void find_ranges(probe *self, double *held, const gp_weights *weights) {
    for (size_t i = 0; i < self->net->argument_count; i++) {
        const gp_samples samples = gp_column_samples(self->data, self->net->argument_names[i]);
        const gp_range met = gp_samples_extent(samples);
        const gp_range scaled = weights->scaling[self->net->first_argument + i];
        self->ranges[i] = scaled;
        const double reach = (met.high - met.low) / 5;
        if (reach > 0)
            self->ranges[i] = (gp_range){fmax(fmin(met.low, scaled.low), met.low - reach),
                                         fmin(fmax(met.high, scaled.high), met.high + reach)};
        held[i] = met.low <= met.high ? finite_mean(samples) : (scaled.low + scaled.high) / 2;
    }
    self->held = held;
}

gp_status gp_chart_network(gp_figure *figure, double *held, const gp_model *model,
                           const gp_weights *weights, size_t net, const gp_record *data,
                           gp_error *error) {
    __attribute__((cleanup(free_probe)))
    probe self = {.figure = figure, .net = &model->nets[net], .data = data};
    self.ranges = GP_NEW(figure->arena, gp_range, self.net->argument_count);
    GP_TRY(build(&self, model, net, error));
    gp_system_bind(self.system, weights);
    find_ranges(&self, held, weights);

    gp_range values, all = {INFINITY, -INFINITY};
    size_t strongest[2] = {0, 1};
    double swings[2] = {-1, -1};
    for (size_t i = 0; i < self.net->argument_count; i++) {
        GP_TRY(chart(&values, &self, &i, 1, error));
        all = (gp_range){fmin(all.low, values.low), fmax(all.high, values.high)};
        const double swing = values.high - values.low;
        const size_t weaker = swings[1] < swings[0];
        if (swing > swings[weaker]) {
            swings[weaker] = swing;
            strongest[weaker] = i;
        }
    }
    // On one scale, a weak argument looks weak.
    const double room = (all.high - all.low) / 20;
    for (size_t i = 0; i < figure->count && room > 1e-12 * fabs(all.high); i++)
        figure->panels[i].y = (gp_range){all.low - room, all.high + room};
    return self.net->argument_count < 2 ? GP_OK : chart(&values, &self, strongest, 2, error);
}
