#include "model/fields.h"

#include <stdarg.h>
#include <stdio.h>

// The format gives the name, after "net.NAME." if the field is a network's.
__attribute__((format(printf, 3, 4))) static void add(gp_fields *list, gp_field field,
                                                      const char *format, ...) {
    char name[2 * GP_MOST_NAME_LENGTH + 64];
    int length = field.net ? snprintf(name, sizeof name, GP_NET_PREFIX "%s.", field.net->name) : 0;
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(name + length, sizeof name - (size_t)length, format, arguments);
    va_end(arguments);
    const size_t number = gp_names_add(&list->names, name, (size_t)length);
    if (GP_RESERVE(list->names.arena, list->fields, list->names.count))
        list->fields[number] = field;
}

static void add_shape(gp_fields *list, const gp_net *net) {
    add(list, (gp_field){GP_FIELD_SHAPE, net->argument_count, net}, "arguments");
    for (size_t i = 0; i < net->argument_count; i++)
        add(list, (gp_field){GP_FIELD_SHAPE, i + 1, net}, "argument.%s", net->argument_names[i]);
    add(list, (gp_field){GP_FIELD_SHAPE, net->layer_count, net}, "layers");
    for (size_t i = 0; i < net->layer_count; i++)
        add(list, (gp_field){GP_FIELD_SHAPE, net->layer_sizes[i], net}, "hidden.%zu", i + 1);
}

static void add_scaling(gp_fields *list, const gp_net *net, size_t net_index) {
    add(list, (gp_field){GP_FIELD_SCALE, net_index, net}, "scale");
    for (size_t i = 0; i < net->argument_count; i++) {
        const size_t argument = net->first_argument + i;
        const char *name = net->argument_names[i];
        add(list, (gp_field){GP_FIELD_LOW, argument, net}, "low.%s", name);
        add(list, (gp_field){GP_FIELD_HIGH, argument, net}, "high.%s", name);
        add(list, (gp_field){GP_FIELD_SEEN_LOW, argument, net}, "seen_low.%s", name);
        add(list, (gp_field){GP_FIELD_SEEN_HIGH, argument, net}, "seen_high.%s", name);
    }
}

static void add_weights(gp_fields *list, const gp_net *net) {
    size_t weight = net->first_weight, inputs = net->argument_count;
    for (size_t layer = 1; layer <= net->layer_count + 1; layer++) {
        const size_t units = layer <= net->layer_count ? net->layer_sizes[layer - 1] : 1;
        for (size_t unit = 1; unit <= units; unit++) {
            for (size_t input = 1; input <= inputs; input++)
                add(list, (gp_field){GP_FIELD_WEIGHT, weight++, net}, "w.%zu.%zu.%zu", layer, unit,
                    input);
            add(list, (gp_field){GP_FIELD_WEIGHT, weight++, net}, "b.%zu.%zu", layer, unit);
        }
        inputs = units;
    }
}

gp_status gp_fields_list(gp_fields *list, gp_arena *arena, const gp_model *model, gp_error *error) {
    *list = (gp_fields){.names = {.arena = arena}};
    for (size_t i = 0; i < model->param_count; i++)
        add(list, (gp_field){GP_FIELD_WEIGHT, i, NULL}, "%s", model->params[i].name);
    for (size_t i = 0; i < model->net_count; i++) {
        add_shape(list, &model->nets[i]);
        add_scaling(list, &model->nets[i], i);
        add_weights(list, &model->nets[i]);
    }
    return gp_arena_check(arena, error);
}

double *gp_field_number(const gp_weights *weights, gp_field field) {
    switch (field.kind) {
    case GP_FIELD_WEIGHT:
        return &weights->values[field.index];
    case GP_FIELD_SCALE:
        return &weights->net_scales[field.index];
    case GP_FIELD_LOW:
        return &weights->scaling[field.index].low;
    case GP_FIELD_HIGH:
        return &weights->scaling[field.index].high;
    case GP_FIELD_SEEN_LOW:
        return &weights->seen[field.index].low;
    case GP_FIELD_SEEN_HIGH:
        return &weights->seen[field.index].high;
    default:
        return NULL;
    }
}
