#include "view/report.h"

#include "base/version.h"
#include "view/learned.h"
#include "view/page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COVERED = 8 };

static void put_contents(FILE *page, const gp_report *report) {
    fputs("<nav><a href=\"#equations\">Equations</a>", page);
    if (report->model->param_count > 0)
        fputs("<a href=\"#parameters\">Parameters</a>", page);
    for (size_t i = 0; i < report->set_count; i++)
        fprintf(page, "<a href=\"#fit%zu\">%s</a>", i,
                report->sets[i].held_out ? "Held-out fit" : "Training fit");
    if (report->model->net_count > 0)
        fputs("<a href=\"#functions\">Learned functions</a>", page);
    fputs("<a href=\"#coverage\">Coverage</a><a href=\"#reproduce\">Reproducing it</a></nav>\n",
          page);
}

static bool is_table(const gp_model *model, const char *path) {
    for (size_t i = 0; i < model->table_count; i++)
        if (strcmp(model->tables[i].path, path) == 0)
            return true;
    return false;
}

static gp_status put_source(FILE *page, const char *path, gp_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return GP_FAIL(error, errno == ENOMEM ? GP_FAILED : GP_BAD_INPUT, "cannot read %s: %s",
                       path, strerror(errno));
    gp_page_text(page, "<h3>", basename(path), "</h3>\n<pre>\n");
    char *line = NULL;
    size_t room = 0, lines = 0;
    for (; getline(&line, &room, file) > 0; lines++)
        gp_page_text(page, "", line, "");
    fputs("</pre>\n", page);
    free(line);
    const bool whole = feof(file);
    fclose(file);
    if (!whole && errno == ENOMEM)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    if (!whole || lines == 0)
        return GP_FAIL(error, GP_BAD_INPUT, "cannot read %s again, to show it in the page", path);
    return GP_OK;
}

static gp_status put_equations(FILE *page, const gp_model *model, gp_error *error) {
    fputs("<h2 id=\"equations\">Equations</h2>\n", page);
    for (size_t i = 0; i < model->file_count; i++)
        if (!is_table(model, model->files[i]))
            GP_TRY(put_source(page, model->files[i], error));
    for (size_t i = 0; i < model->table_count; i++) {
        gp_page_text(page, i == 0 ? "<p class=\"aside\">Tables, not shown: " : ", ",
                     basename(model->tables[i].path), i + 1 == model->table_count ? ".</p>\n" : "");
    }
    return GP_OK;
}

static void put_range(FILE *page, gp_range range) {
    if (isfinite(range.low) || isfinite(range.high))
        fprintf(page, "<td>%g to %g</td>", range.low, range.high);
    else
        gp_page_number(page, NAN, 0);
}

static void put_estimate(FILE *page, const gp_param *param, gp_estimate estimate) {
    gp_page_number(page, estimate.value, 6);
    gp_page_number(page, estimate.sd, 2);
    gp_page_number(page, param->guess, 6);
    put_range(page, param->range);
    gp_page_text(page, estimate.note ? "<td class=\"words\">" : "<td>", estimate.note,
                 "</td></tr>\n");
}

static void put_parameters(FILE *page, const gp_model *model, const gp_weights *weights) {
    static const char *const columns[] = {
        "name", "value", "standard error", "first guess", "bounds", "", NULL};
    if (model->param_count == 0)
        return;
    fputs("<h2 id=\"parameters\">Parameters</h2>\n", page);
    gp_page_table(page, columns);
    for (size_t i = 0; i < model->param_count; i++) {
        const gp_param *param = &model->params[i];
        gp_page_text(page, "<tr><td>", param->name, param->per_run ? ", mean</td>" : "</td>");
        put_estimate(page, param,
                     (gp_estimate){weights->values[i], weights->sd[i], weights->notes[i]});
    }
    gp_page_table_end(page);
    if (weights->run_param_count == 0)
        return;
    fputs("<details><summary>Each run's own values</summary>\n", page);
    gp_page_table(page, columns);
    for (size_t i = 0; i < weights->run_param_count; i++) {
        const gp_run_param *own = &weights->run_params[i];
        gp_page_text(page, "<tr><td>", model->params[own->param].name, ", run ");
        gp_page_text(page, "", own->run, "</td>");
        put_estimate(page, &model->params[own->param], own->estimate);
    }
    gp_page_table_end(page);
    fputs("</details>\n", page);
}

static gp_status put_network(FILE *page, const gp_report *report, size_t index, gp_error *error) {
    GP_SCRATCH(scratch);
    const gp_net *net = &report->model->nets[index];
    double *held = GP_NEW(&scratch, double, net->argument_count);
    GP_TRY(gp_arena_check(&scratch, error));
    gp_figure figure = {.arena = &scratch, .detail = GP_DETAIL_SMALL};
    GP_TRY(gp_chart_network(&figure, held, report->model, report->weights, index,
                            &report->sets[0].arguments[index], error));
    gp_page_text(page, "<h3>", net->name, "(");
    for (size_t i = 0; i < net->argument_count; i++)
        gp_page_text(page, i ? ", " : "", net->argument_names[i], "");
    fprintf(page, ")</h3>\n<p class=\"aside\">%zu weights", net->weight_count);
    for (size_t i = 0; i < net->argument_count && net->argument_count > 1; i++) {
        gp_page_text(page,
                     i ? ", " : ". Arguments that a picture does not vary are at their means: ",
                     net->argument_names[i], "");
        fprintf(page, "&nbsp;=&nbsp;%.4g", held[i]);
    }
    fputs(".</p>\n", page);
    return gp_page_figure(page, &figure, error);
}

static const char *data_name(const gp_report *report) {
    return report->sets[0].held_out ? "held-out" : "training";
}

static gp_status put_networks(FILE *page, const gp_report *report, gp_error *error) {
    if (report->model->net_count > 0)
        fprintf(page,
                "<h2 id=\"functions\">Learned functions</h2>\n<p class=\"aside\">Grey bars and "
                "black dots show where the %s data lay. Away from the training data, a network is "
                "only guessing.</p>\n",
                data_name(report));
    for (size_t i = 0; i < report->model->net_count; i++)
        GP_TRY(put_network(page, report, i, error));
    return GP_OK;
}

// Networks' arguments matter most, then whatever has a range.
static unsigned interest(const gp_model *model, const char *name) {
    for (const gp_net *net = model->nets; net < model->nets + model->net_count; net++)
        for (size_t i = 0; i < net->argument_count; i++)
            if (strcmp(net->argument_names[i], name) == 0)
                return 0;
    return gp_range_finite(gp_declared_range(model, name)) ? 1 : 2;
}

static void put_extents(FILE *page, const gp_report *report) {
    const gp_record *variables = &report->sets[0].variables;
    gp_page_table(page, (const char *[]){"variable", "least", "greatest", "declared range", NULL});
    for (size_t i = 0; i < variables->column_count; i++) {
        const char *name = variables->names[i];
        const gp_range met = gp_samples_extent(gp_column_samples(variables, name));
        gp_page_text(page, "<tr><td>", name, "</td>");
        gp_page_number(page, met.low <= met.high ? met.low : NAN, 4);
        gp_page_number(page, met.low <= met.high ? met.high : NAN, 4);
        put_range(page, gp_declared_range(report->model, name));
        fputs("</tr>\n", page);
    }
    gp_page_table_end(page);
}

static gp_status put_coverage(FILE *page, const gp_report *report, gp_error *error) {
    const gp_layer layer = {report->sets[0].name, report->sets[0].variables};
    const char *names[MOST_COVERED];
    gp_subject subject = {
        .layers = &layer, .layer_count = 1, .names = names, .model = report->model};
    for (unsigned rank = 0; rank < 3; rank++)
        for (size_t i = 0; i < layer.record.column_count && subject.name_count < MOST_COVERED; i++)
            if (interest(report->model, layer.record.names[i]) == rank)
                names[subject.name_count++] = layer.record.names[i];
    fprintf(
        page,
        "<h2 id=\"coverage\">Coverage</h2>\n<p class=\"aside\">Where the inputs and the model's "
        "states went in the %s records. Dashed red lines are the declared ranges.</p>\n",
        data_name(report));
    if (subject.name_count == 0)
        return GP_OK;
    GP_SCRATCH(scratch);
    gp_figure figure = {.arena = &scratch, .detail = GP_DETAIL_SMALL};
    GP_TRY(gp_chart_coverage(&figure, &subject, error));
    GP_TRY(gp_page_figure(page, &figure, error));
    put_extents(page, report);
    return GP_OK;
}

// A word as a shell reads it back.
static void put_word(FILE *page, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    fprintf(page, " %s", quote);
    for (const char *c = word; *c; c++)
        gp_page_text(page, "", *c == '\'' ? "'\\''" : (const char[]){*c, '\0'}, "");
    fputs(quote, page);
}

// The files, and the options that they were read with.
static void put_records(FILE *page, const gp_source *records) {
    for (size_t i = 0; i < records->path_count; i++)
        put_word(page, records->paths[i]);
    for (size_t i = 0; i < records->rename_count; i++) {
        fputs(" --column", page);
        put_word(page, records->renames[i]);
    }
    if (records->dt > 0)
        fprintf(page, " --dt %.15g", records->dt);
    if (records->merge)
        fputs(" --merge", page);
}

static gp_status put_recipe(FILE *page, const gp_report *report, gp_error *error) {
    const gp_weights *weights = report->weights;
    fprintf(page, "<h2 id=\"reproduce\">Reproducing it</h2>\n<p>greypipe %s made this page:</p>\n",
            GP_VERSION);
    gp_page_text(page, "<pre class=\"command\">", basename(report->command[0]), "");
    for (size_t i = 1; i < report->command_words; i++)
        put_word(page, report->command[i]);
    fputs("</pre>\n", page);

    const double seed = gp_weights_fact(weights, "seed", NAN);
    if (isfinite(seed) && report->records->path_count > 0) {
        fputs(
            "<p>This trains the weights again, once you add any other options that were used:</p>\n"
            "<pre class=\"command\">train",
            page);
        put_word(page, report->model->path);
        put_records(page, report->records);
        fprintf(page, " --seed %.0f -o retrained.csv.gz</pre>\n", seed);
    }
    GP_SCRATCH(scratch);
    gp_figure figure = {.arena = &scratch};
    gp_chart_path(&figure, &(gp_training){NULL, weights->facts, weights->fact_count}, 1);
    if (figure.count > 0)
        fprintf(page,
                "<h3>The path of training</h3>\n<p class=\"aside\">Each stage fits the first tau "
                "of every run. It ended at a weighted mean square of %.4g.</p>\n",
                gp_weights_fact(weights, "cost", NAN));
    return gp_page_figure(page, &figure, error);
}

gp_status gp_report_write(FILE *page, const gp_report *report, gp_error *error) {
    gp_page_begin(page, report->title);
    put_contents(page, report);
    gp_report_summary(page, report);
    GP_TRY(put_equations(page, report->model, error));
    put_parameters(page, report->model, report->weights);
    for (size_t i = 0; i < report->set_count; i++)
        GP_TRY(gp_report_fit(page, report, &report->sets[i], error));
    GP_TRY(put_networks(page, report, error));
    GP_TRY(put_coverage(page, report, error));
    GP_TRY(put_recipe(page, report, error));
    gp_page_end(page);
    return GP_OK;
}
