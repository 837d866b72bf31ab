#include "view/charts.h"
#include "view/page.h"
#include "view/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED_RUNS = 1000, OPEN_TABLE_RUNS = 16 };

static void put_rmse(FILE *page, const gp_misfit *misfit) {
    if (misfit->lost > 0)
        fputs("<td>diverged</td>", page);
    else
        gp_page_number(page, sqrt(misfit->squares / (double)misfit->count), 3);
}

static void put_scores(FILE *page, const gp_misfit *misfit, const char *name) {
    gp_page_text(page, "<tr><td>", name, "</td>");
    fprintf(page, "<td>%zu</td>", misfit->count);
    put_rmse(page, misfit);
    const bool whole = misfit->count > 0 && misfit->lost == 0;
    gp_page_number(page, whole ? sqrt(misfit->over_noise / (double)misfit->count) : NAN, 3);
    gp_page_number(page, whole ? misfit->worst : NAN, 3);
    if (whole && misfit->spread > 0)
        fprintf(page, "<td>%.2f%%</td>", 100 * (1 - sqrt(misfit->squares / misfit->spread)));
    else
        gp_page_number(page, NAN, 0);
    fputs("</tr>\n", page);
}

static void put_set_name(FILE *page, const gp_assessment *set) {
    gp_page_text(page, set->held_out ? "Held out: " : "Training: ", set->name, "");
}

static void put_doubts(FILE *page, const gp_report *report) {
    const gp_assessment *first = &report->sets[0];
    const double trained_rows = gp_weights_fact(report->weights, "rows", NAN);
    if (!first->held_out && trained_rows > 0 && trained_rows != (double)first->measured.rows)
        fprintf(page,
                "<p class=\"warning\">The weights were trained on %.0f rows, but the records given "
                "here as training have %zu, so they are not the same. Held-out records belong "
                "after <code>--test</code>.</p>\n",
                trained_rows, first->measured.rows);
    const double tau = gp_weights_fact(report->weights, "tau", 1);
    if (tau < 1)
        fprintf(
            page,
            "<p class=\"warning\">Training stopped early, at %.3g%% of each run's length.</p>\n",
            100 * tau);
    if (!report->sets[report->set_count - 1].held_out)
        fputs("<p class=\"warning\">No record was held out. These errors are on the training data, "
              "and may flatter the model.</p>\n",
              page);
}

void gp_report_summary(FILE *page, const gp_report *report) {
    put_doubts(page, report);
    for (const gp_assessment *set = report->sets; set < report->sets + report->set_count; set++) {
        fputs("<h3>", page);
        put_set_name(page, set);
        fputs("</h3>\n", page);
        gp_page_table(page, (const char *[]){"output", "values", "RMS error", "over noise",
                                             "largest error", "fit", NULL});
        for (size_t output = 0; output < report->model->output_count; output++)
            put_scores(page, &set->overall[output], report->model->outputs[output].name);
        gp_page_table_end(page);
    }
    const double window = gp_weights_fact(report->weights, "window", 0);
    fputs("<p class=\"aside\">The model runs freely under the recorded inputs, ", page);
    if (window > 0)
        fprintf(page, "for <b>%g s at a time</b>, as in training, each window", window);
    else
        fputs("each run", page);
    fputs(" from a start that is estimated from all its measurements. <i>Over noise</i> is the "
          "error in units of the output's noise level: near 1, only noise is left. <i>Fit</i> is "
          "100% less the error as a share of the measurements' standard deviation.</p>\n",
          page);
}

typedef struct {
    size_t index;
    double badness;
} ranked_run;

static int worst_first(const void *first, const void *second) {
    const ranked_run *a = first, *b = second;
    if (a->badness != b->badness)
        return a->badness < b->badness ? 1 : -1;
    return a->index < b->index ? -1 : a->index > b->index;
}

// A run's mean squares count against those of the whole set, so that units do not matter.
static void rank_runs(ranked_run *ranks, const gp_assessment *set) {
    const size_t outputs = set->measured.column_count;
    for (size_t i = 0; i < set->measured.run_count; i++) {
        ranks[i] = (ranked_run){.index = i};
        for (size_t output = 0; output < outputs; output++) {
            const gp_misfit *own = &set->by_run[i * outputs + output], *all = &set->overall[output];
            if (own->lost > 0 || isinf(own->squares))
                ranks[i].badness = INFINITY;
            else if (own->squares > 0)
                ranks[i].badness +=
                    own->squares / all->squares * (double)all->count / (double)own->count;
        }
    }
    qsort(ranks, set->measured.run_count, sizeof *ranks, worst_first);
}

static void put_run_name(FILE *page, const gp_record *record, const gp_run *run) {
    gp_page_text(page, "", run->label, "");
    if (strcmp(record->runs[0].file, record->runs[record->run_count - 1].file) != 0)
        gp_page_text(page, " (", basename(run->file), ")");
}

static gp_status put_run_table(FILE *page, gp_arena *arena, const gp_assessment *set,
                               const ranked_run *ranks, gp_error *error) {
    const gp_record *measured = &set->measured;
    const size_t outputs = measured->column_count, runs = measured->run_count;
    const char **columns = GP_NEW(arena, const char *, outputs + 3);
    GP_TRY(gp_arena_check(arena, error));
    columns[0] = "run";
    columns[1] = "rows";
    memcpy(columns + 2, measured->names, outputs * sizeof *columns);
    const bool all = runs <= MOST_LISTED_RUNS;
    fprintf(page, "<details%s><summary>RMS error of ", runs <= OPEN_TABLE_RUNS ? " open" : "");
    if (!all)
        fprintf(page, "the worst %d of ", MOST_LISTED_RUNS);
    fprintf(page, "the %zu runs</summary>\n", runs);
    gp_page_table(page, columns);
    for (size_t place = 0; place < runs && place < MOST_LISTED_RUNS; place++) {
        const size_t i = all ? place : ranks[place].index;
        fputs("<tr><td>", page);
        put_run_name(page, measured, &measured->runs[i]);
        fprintf(page, "</td><td>%zu</td>", measured->runs[i].rows);
        for (size_t output = 0; output < outputs; output++)
            put_rmse(page, &set->by_run[i * outputs + output]);
        fputs("</tr>\n", page);
    }
    gp_page_table_end(page);
    fputs("</details>\n", page);
    return GP_OK;
}

static gp_record some_runs(gp_record record, size_t first, size_t count) {
    record.runs += first;
    record.run_count = count;
    record.values = record.runs->values;
    record.rows = 0;
    for (size_t i = 0; i < count; i++)
        record.rows += record.runs[i].rows;
    return record;
}

static gp_status put_runs(FILE *page, const gp_report *report, const gp_assessment *set,
                          size_t first, size_t count, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t outputs = set->measured.column_count;
    const char **names = GP_NEW(&scratch, const char *, outputs);
    GP_TRY(gp_arena_check(&scratch, error));
    const gp_layer layers[] = {{"measured", some_runs(set->measured, first, count)},
                               {"model", some_runs(set->predicted, first, count)}};
    gp_subject subject = {.layers = layers,
                          .layer_count = 2,
                          .names = names,
                          .model = report->model,
                          .times = {NAN, NAN}};
    const gp_misfit *misfits = count == 1 ? &set->by_run[first * outputs] : set->overall;
    for (size_t output = 0; output < outputs; output++)
        if (misfits[output].count > 0)
            names[subject.name_count++] = set->measured.names[output];
    if (subject.name_count == 0)
        return GP_OK;
    gp_figure figure = {.arena = &scratch, .detail = GP_DETAIL_SMALL};
    GP_TRY(gp_chart_trajectory(&figure, &subject, error));
    return gp_page_figure(page, &figure, error);
}

static gp_status put_each_run(FILE *page, const gp_report *report, const gp_assessment *set,
                              gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t runs = set->measured.run_count;
    ranked_run *ranks = GP_NEW(&scratch, ranked_run, runs);
    GP_TRY(gp_arena_check(&scratch, error));
    rank_runs(ranks, set);
    fputs("<h3>Run by run</h3>\n", page);
    GP_TRY(put_run_table(page, &scratch, set, ranks, error));
    for (size_t place = 0; place < runs && place < report->pictured_runs; place++) {
        const size_t i = ranks[place].index;
        fprintf(page, "<details%s><summary>Run ", place == 0 ? " open" : "");
        put_run_name(page, &set->measured, &set->measured.runs[i]);
        fprintf(page, "%s</summary>\n", place == 0 ? ", the worst" : "");
        GP_TRY(put_runs(page, report, set, i, 1, error));
        fputs("</details>\n", page);
    }
    if (report->pictured_runs > 0 && report->pictured_runs < runs)
        fprintf(page, "<p class=\"aside\">These are the worst %zu of the %zu runs.</p>\n",
                report->pictured_runs, runs);
    return GP_OK;
}

gp_status gp_report_fit(FILE *page, const gp_report *report, const gp_assessment *set,
                        gp_error *error) {
    const size_t runs = set->measured.run_count;
    fprintf(page, "<h2 id=\"fit%td\">", set - report->sets);
    put_set_name(page, set);
    fprintf(
        page,
        "</h2>\n<p class=\"aside\">%zu rows in %zu run%s. Measurements are grey or black and the "
        "model is blue. A residual is the measurement less the model. Dashed lines mark twice "
        "the declared noise (black) and the declared ranges (red).</p>\n",
        set->measured.rows, runs, runs == 1 ? "" : "s");
    GP_TRY(put_runs(page, report, set, 0, runs, error));

    fputs("<h3>Residual autocorrelation</h3>\n<p class=\"aside\">If only white noise is left, 19 "
          "bars in 20 stay between the dashed lines. A slow decay means coloured noise, or "
          "something that the model lacks; a record without noise always shows one.</p>\n",
          page);
    GP_SCRATCH(scratch);
    gp_figure figure = {.arena = &scratch};
    gp_chart_autocorrelation(&figure, set);
    GP_TRY(gp_page_figure(page, &figure, error));
    return runs > 1 ? put_each_run(page, report, set, error) : GP_OK;
}
