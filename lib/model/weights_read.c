// Reads sets of weights, and checks each against the model.
#include "base/suggest.h"
#include "model/fields.h"
#include "stream/cells.h"

#include <stdlib.h>
#include <string.h>

// The limits that greypipe-weights(5) states. Every set counts at least the model's rows.
enum { MOST_SETS = 10000, MOST_ROWS = 4000000 };

enum { NAME, VALUE, SD, NOTE, COLUMNS };
static const char *const headings[COLUMNS] = {"name", "value", "sd", "note"};

typedef struct {
    gp_arena *arena; // receives the sets
    const gp_model *model;
    gp_fields list;
    gp_cells *file;
    size_t columns[COLUMNS];
    size_t line; // 0 when a fault is the whole set's
    gp_weights *sets;
    size_t set_count, row_count;
    gp_names given; // the rows of the open set; none between sets
    gp_error *error;
} weights_reader;

static void place_error(const weights_reader *reader) {
    const char *file = gp_cells_name(reader->file);
    if (reader->line)
        gp_error_prefix(reader->error, "%s:%zu: ", file, reader->line);
    else if (reader->set_count > 1)
        gp_error_prefix(reader->error, "%s, set %zu: ", file, reader->set_count);
    else
        gp_error_prefix(reader->error, "%s: ", file);
}

#define REFUSE(reader, ...)                                                                        \
    (gp_error_set((reader)->error, __VA_ARGS__), place_error(reader), GP_BAD_INPUT)

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_given(const weights_reader *reader, const char *name) {
    return gp_names_find(&reader->given, name, strlen(name)) != GP_NO_NAME;
}

static gp_status find_columns(weights_reader *reader) {
    gp_cells_expect_no_units(reader->file);
    reader->line = gp_cells_header(reader->file)->line;
    for (size_t i = 0; i < COLUMNS; i++) {
        GP_TRY(gp_cells_column(&reader->columns[i], reader->file, headings[i], reader->error));
        if (i <= VALUE && reader->columns[i] == GP_NO_COLUMN)
            return REFUSE(reader, "there is no column '%s'; weights have 'name' and 'value'",
                          headings[i]);
    }
    return GP_OK;
}

static gp_status open_set(weights_reader *reader) {
    if (reader->set_count == MOST_SETS)
        return REFUSE(reader, "the stream is past the limit of %d sets", MOST_SETS);
    reader->row_count += reader->list.names.count;
    if (!GP_RESERVE(reader->arena, reader->sets, reader->set_count + 1))
        return gp_arena_check(reader->arena, reader->error);
    return gp_weights_init(&reader->sets[reader->set_count++], reader->arena, reader->model,
                           reader->error);
}

static gp_status check_nets(const weights_reader *reader, const gp_weights *set) {
    for (size_t i = reader->model->param_count; i < reader->list.names.count; i++) {
        const gp_field field = reader->list.fields[i];
        const char *name = reader->list.names.texts[i];
        if (!gp_field_is_optional(field) && !is_given(reader, name))
            return REFUSE(reader, "the network '%s' lacks weights: there is no row '%s'",
                          field.net->name, name);
        const gp_range *scaling = field.kind == GP_FIELD_HIGH ? &set->scaling[field.index] : NULL;
        if (scaling && (scaling->low > scaling->high || !isnormal(scaling->high - scaling->low)))
            return REFUSE(reader, "the range [%g, %g] that '%s' ends cannot scale an argument",
                          scaling->low, scaling->high, name);
    }
    return GP_OK;
}

static int compare_runs(const void *a, const void *b) {
    const gp_run_param *x = a, *y = b;
    const int order = strcmp(x->run, y->run);
    return order ? order : (x->param > y->param) - (x->param < y->param);
}

static gp_status close_set(weights_reader *reader) {
    if (reader->given.count == 0)
        return GP_OK;
    gp_weights *set = &reader->sets[reader->set_count - 1];
    const size_t line = reader->line;
    reader->line = 0;
    if (set->nets_set)
        GP_TRY(check_nets(reader, set));
    reader->line = line;
    if (set->run_param_count > 0)
        qsort(set->run_params, set->run_param_count, sizeof *set->run_params, compare_runs);
    set->sorted_run_params = set->run_params;
    gp_arena_free(reader->given.arena);
    reader->given = (gp_names){.arena = reader->given.arena};
    return GP_OK;
}

static gp_status check_version(const weights_reader *reader, double version) {
    if (version > GP_WEIGHTS_VERSION)
        return REFUSE(reader,
                      "these weights have format version %g, but this greypipe reads up to "
                      "version %d; use a newer release",
                      version, GP_WEIGHTS_VERSION);
    if (version < 1)
        return REFUSE(reader, "%g is not a format version", version);
    return GP_OK;
}

static gp_status refuse_name(const weights_reader *reader, const char *name) {
    const gp_model *model = reader->model;
    if (starts_with(name, GP_NET_PREFIX)) {
        const char *net = name + strlen(GP_NET_PREFIX);
        const size_t length = strcspn(net, ".");
        for (size_t i = 0; i < model->net_count; i++)
            if (strlen(model->nets[i].name) == length && starts_with(net, model->nets[i].name))
                return REFUSE(reader,
                              "the network '%s' of %s has no '%.200s': these weights are for "
                              "another shape or other arguments",
                              model->nets[i].name, model->path, name);
        return REFUSE(reader, "%s has no network '%.*s'", model->path, (int)length, net);
    }
    gp_suggestion hint = {.typed = name};
    for (size_t i = 0; i < model->param_count; i++)
        gp_suggest(&hint, model->params[i].name);
    gp_error_set(reader->error, "%s has no parameter '%.200s'", model->path, name);
    gp_suggest_append(reader->error, &hint, "");
    place_error(reader);
    return GP_BAD_INPUT;
}

static gp_status take_field(const weights_reader *reader, gp_weights *set, size_t number,
                            gp_estimate estimate) {
    const gp_field field = reader->list.fields[number];
    set->nets_set |= field.net != NULL;
    if (field.kind == GP_FIELD_SHAPE) {
        if (estimate.value == (double)field.index)
            return GP_OK;
        return REFUSE(reader, "these weights are for another shape: '%s' is %g here, but %zu in %s",
                      reader->list.names.texts[number], estimate.value, field.index,
                      reader->model->path);
    }
    *gp_field_number(set, field) = estimate.value;
    if (field.kind == GP_FIELD_WEIGHT) {
        set->sd[field.index] = estimate.sd;
        set->notes[field.index] = estimate.note;
    }
    return GP_OK;
}

// The row PARAM[RUN].
static gp_status take_run_param(const weights_reader *reader, gp_weights *set, const char *name,
                                gp_estimate estimate) {
    const size_t length = strlen(name), bracket = strcspn(name, "[");
    const size_t param = gp_names_find(&reader->list.names, name, bracket);
    if (param >= reader->model->param_count || name[length - 1] != ']')
        return refuse_name(reader, name);
    if (!reader->model->params[param].per_run)
        return REFUSE(reader, "'%s' is not declared 'per run' in %s",
                      reader->model->params[param].name, reader->model->path);
    const char *run =
        gp_format(set->arena, "%.*s", (int)(length - bracket - 2), name + bracket + 1);
    if (GP_RESERVE(set->arena, set->run_params, set->run_param_count + 1))
        set->run_params[set->run_param_count++] = (gp_run_param){param, run, estimate};
    return GP_OK;
}

static gp_status take(const weights_reader *reader, const char *name, gp_estimate estimate) {
    gp_weights *set = &reader->sets[reader->set_count - 1];
    if (starts_with(name, GP_FACT_PREFIX)) {
        const char *fact = gp_format(set->arena, "%s", name + strlen(GP_FACT_PREFIX));
        if (GP_RESERVE(set->arena, set->facts, set->fact_count + 1))
            set->facts[set->fact_count++] = (gp_fact){fact, estimate.value};
        return GP_OK;
    }
    if (!isfinite(estimate.value))
        return REFUSE(reader, "'%.200s' needs a finite number as its value", name);
    if (strcmp(name, GP_VERSION_ROW) == 0)
        return check_version(reader, estimate.value);
    const size_t number = gp_names_find(&reader->list.names, name, strlen(name));
    return number != GP_NO_NAME ? take_field(reader, set, number, estimate)
                                : take_run_param(reader, set, name, estimate);
}

static gp_status read_row(weights_reader *reader, const gp_row *row) {
    const size_t *columns = reader->columns;
    const char *name = row->cells[columns[NAME]];
    if (!name[0])
        return REFUSE(reader, "this row has no name");
    // Sets that were joined under one header part at their versions.
    if (strcmp(name, GP_VERSION_ROW) == 0 && is_given(reader, name))
        GP_TRY(close_set(reader));
    if (is_given(reader, name))
        return REFUSE(reader, "'%.200s' is given twice", name);
    if (reader->given.count == 0)
        GP_TRY(open_set(reader));
    reader->row_count += reader->given.count >= reader->list.names.count;
    if (reader->row_count > MOST_ROWS)
        return REFUSE(reader, "the stream is past the limit of %d numbers", MOST_ROWS);
    gp_names_add(&reader->given, name, strlen(name));
    GP_TRY(gp_arena_check(reader->given.arena, reader->error));

    gp_estimate estimate = {.sd = NAN};
    GP_TRY(gp_cells_number(&estimate.value, reader->file, columns[VALUE], reader->error));
    if (columns[SD] != GP_NO_COLUMN)
        GP_TRY(gp_cells_number(&estimate.sd, reader->file, columns[SD], reader->error));
    if (columns[NOTE] != GP_NO_COLUMN && row->cells[columns[NOTE]][0])
        estimate.note = gp_format(reader->arena, "%s", row->cells[columns[NOTE]]);
    GP_TRY(take(reader, name, estimate));
    return gp_arena_check(reader->arena, reader->error);
}

static gp_status read_sets(weights_reader *reader) {
    GP_TRY(find_columns(reader));
    for (;;) {
        gp_row row;
        GP_TRY(gp_cells_next(&row, reader->file, reader->error));
        if (row.count == 0)
            break;
        reader->line = row.line;
        if (row.header)
            GP_TRY(close_set(reader));
        GP_TRY(row.header ? find_columns(reader) : read_row(reader, &row));
    }
    if (reader->given.count == 0)
        return REFUSE(reader, "no weights follow this header");
    return close_set(reader);
}

gp_status gp_weights_read(gp_weights **sets, size_t *count, gp_arena *arena, const gp_model *model,
                          const char *path, gp_error *error) {
    GP_SCRATCH(scratch);
    GP_SCRATCH(per_set);
    weights_reader reader = {
        .arena = arena, .model = model, .given = {.arena = &per_set}, .error = error};
    GP_TRY(gp_fields_list(&reader.list, &scratch, model, error));
    GP_TRY(gp_cells_open(&reader.file, path, headings, COLUMNS, error));
    const gp_status status = read_sets(&reader);
    gp_cells_close(reader.file);
    *sets = reader.sets;
    *count = reader.set_count;
    return status;
}
