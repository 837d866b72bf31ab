#include "view/survey.h"

#include "model/fields.h"
#include "view/spelling.h"

#include <string.h>

typedef struct {
    gp_figure *figure;
    const gp_survey *survey;
    gp_source source; // the survey's, with a note of the renames that were met
    gp_layer layers[GP_MOST_LAYERS];
    size_t layer_count;
    gp_training *trainings;
    size_t training_count;
} findings;

static void close_cells(gp_cells **file) {
    gp_cells_close(*file);
}

// A file's name without its folder, unless another's is the same.
static const char *short_name(const gp_source *source, size_t index) {
    if (source->path_count == 0 || strcmp(source->paths[index], "-") == 0)
        return "standard input";
    const char *path = source->paths[index];
    for (size_t i = 0; i < source->path_count; i++)
        if (i != index && strcmp(basename(source->paths[i]), basename(path)) == 0)
            return path;
    return basename(path);
}

// The facts of each set of weights in the file. The weights themselves would need their model.
static gp_status read_trainings(findings *found, gp_cells *file, const char *label,
                                gp_error *error) {
    static const char prefix[] = GP_FACT_PREFIX;
    gp_arena *arena = found->figure->arena;
    gp_fact *facts = NULL;
    size_t count = 0, sets = 0, name = 0, value = 0;
    for (gp_row row;;) {
        GP_TRY(gp_cells_next(&row, file, error));
        if (row.count == 0 || row.header) {
            const bool alone = row.count == 0 && sets == 0;
            const char *title = alone ? label : gp_format(arena, "set %zu", ++sets);
            if (GP_RESERVE(arena, found->trainings, found->training_count + 1))
                found->trainings[found->training_count++] = (gp_training){title, facts, count};
            if (row.count == 0)
                return gp_arena_check(arena, error);
            facts = NULL;
            count = 0;
            continue;
        }
        GP_TRY(gp_cells_column(&name, file, "name", error));
        GP_TRY(gp_cells_column(&value, file, "value", error));
        if (name == GP_NO_COLUMN || value == GP_NO_COLUMN)
            return GP_FAIL(error, GP_BAD_INPUT, "%s:%zu: rows that are not weights follow weights",
                           gp_cells_name(file), row.line);
        if (strncmp(row.cells[name], prefix, sizeof prefix - 1) != 0)
            continue;
        gp_fact fact = {gp_format(arena, "%s", row.cells[name] + sizeof prefix - 1), 0};
        GP_TRY(gp_cells_number(&fact.value, file, value, error));
        if (!GP_RESERVE(arena, facts, count + 1))
            return gp_arena_check(arena, error);
        facts[count++] = fact;
    }
}

static gp_status read_file(findings *found, size_t index, gp_error *error) {
    gp_source source = found->source;
    const char *label = short_name(&source, index);
    if (source.path_count > 1 && !source.merge) {
        source.paths += index;
        source.path_count = 1;
    }
    __attribute__((cleanup(close_cells))) gp_cells *file = NULL;
    GP_TRY(gp_cells_open(&file, source.path_count ? source.paths[0] : "-", NULL, 0, error));
    size_t name = 0, value = 0, time = 0;
    GP_TRY(gp_cells_column(&name, file, "name", error));
    GP_TRY(gp_cells_column(&value, file, "value", error));
    GP_TRY(gp_cells_column(&time, file, "t", error));
    if (name != GP_NO_COLUMN && value != GP_NO_COLUMN && time == GP_NO_COLUMN)
        return read_trainings(found, file, label, error);

    if (found->layer_count == GP_MOST_LAYERS)
        return GP_FAIL(error, GP_BAD_INPUT,
                       "at most %d files are drawn over each other; to draw them one after "
                       "another, join them with cat",
                       GP_MOST_LAYERS);
    gp_layer *layer = &found->layers[found->layer_count++];
    layer->label = label;
    source.opened = file;
    const gp_chart chart = found->survey->chart;
    const gp_columns columns = {.untimed = true,
                                .ordered = chart == GP_CHART_AUTO || chart == GP_CHART_TRAJECTORY};
    return gp_record_read(&layer->record, found->figure->arena, &source, &columns, error);
}

// Keeps the runs at the places in `kept`, moving their rows to the front.
static void keep_runs(gp_record *record, const bool *kept, size_t places) {
    size_t count = 0, rows = 0;
    for (size_t i = 0; i < record->run_count && i < places; i++) {
        if (!kept[i])
            continue;
        gp_run run = record->runs[i];
        run.values = memmove(record->values + rows * record->column_count, run.values,
                             run.rows * record->column_count * sizeof *run.values);
        record->runs[count++] = run;
        rows += run.rows;
    }
    record->run_count = count;
    record->rows = rows;
}

static gp_status select_runs(findings *found, gp_error *error) {
    const gp_survey *survey = found->survey;
    const gp_record first = found->layers[0].record;
    if (survey->run_count == 0)
        return GP_OK;
    bool *kept = GP_NEW(found->figure->arena, bool, first.run_count);
    GP_TRY(gp_arena_check(found->figure->arena, error));
    for (size_t i = 0; i < survey->run_count; i++) {
        size_t place = 0;
        while (place < first.run_count && strcmp(first.runs[place].label, survey->runs[i]) != 0)
            place++;
        if (place == first.run_count)
            return GP_FAIL(error, GP_BAD_INPUT, "%s: no run '%s'; the first is '%s'",
                           found->layers[0].label, survey->runs[i], first.runs[0].label);
        kept[place] = true;
    }
    for (size_t i = 0; i < found->layer_count; i++)
        keep_runs(&found->layers[i].record, kept, first.run_count);
    return GP_OK;
}

static gp_status chart_trainings(const findings *found, gp_error *error) {
    const gp_chart asked = found->survey->chart;
    if (found->training_count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no columns name and value, so it is not weights",
                       found->layers[0].label);
    if (found->layer_count > 0 || (asked != GP_CHART_AUTO && asked != GP_CHART_PATH))
        return GP_FAIL(error, GP_BAD_INPUT,
                       "%s: weights give only the path, and only with other weights; for a learned "
                       "function, draw what evaluate --grid writes",
                       found->trainings[0].label);
    gp_chart_path(found->figure, found->trainings, found->training_count);
    GP_TRY(gp_arena_check(found->figure->arena, error));
    if (found->figure->count == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "%s: no stages to draw; train did not write these",
                       found->trainings[0].label);
    return GP_OK;
}

static gp_status chart_layers(findings *found, gp_error *error) {
    GP_TRY(gp_source_check_renames(&found->source, error));
    GP_TRY(select_runs(found, error));
    gp_subject subject = found->survey->subject;
    GP_TRY(
        gp_spell_alike(&subject, found->layers, found->layer_count, found->figure->arena, error));
    subject.layers = found->layers;
    subject.layer_count = found->layer_count;
    const gp_record *first = &found->layers[0].record;
    gp_chart chart = found->survey->chart;
    if (chart == GP_CHART_AUTO)
        chart = first->timed        ? GP_CHART_TRAJECTORY
                : gp_is_grid(first) ? GP_CHART_FUNCTION
                                    : GP_CHART_COVERAGE;
    if (chart == GP_CHART_TRAJECTORY)
        return gp_chart_trajectory(found->figure, &subject, error);
    if (isfinite(subject.times.low) || isfinite(subject.times.high))
        return GP_FAIL(error, GP_BAD_INPUT, "--from and --to are for trajectories only");
    return chart == GP_CHART_FUNCTION ? gp_chart_function(found->figure, &subject, error)
                                      : gp_chart_coverage(found->figure, &subject, error);
}

gp_status gp_survey_chart(gp_figure *figure, const gp_survey *survey, gp_error *error) {
    const gp_source *source = &survey->source;
    findings found = {.figure = figure, .survey = survey, .source = *source};
    found.source.renamed = GP_NEW(figure->arena, bool, source->rename_count);
    GP_TRY(gp_arena_check(figure->arena, error));
    const size_t files = source->merge || source->path_count == 0 ? 1 : source->path_count;
    for (size_t i = 0; i < files; i++)
        GP_TRY(read_file(&found, i, error));
    if (found.training_count > 0 || survey->chart == GP_CHART_PATH)
        return chart_trainings(&found, error);
    return chart_layers(&found, error);
}
