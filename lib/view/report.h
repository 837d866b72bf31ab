// One self-contained page about a trained model.
#ifndef GP_VIEW_REPORT_H
#define GP_VIEW_REPORT_H

#include "view/assessment.h"

#include <stdio.h>

typedef struct {
    const char *title;
    const gp_model *model;
    const gp_weights *weights;
    const gp_assessment *sets; // at least one; the training records, if any, come first
    size_t set_count;
    size_t pictured_runs;       // in each set, the worst first
    const char *const *command; // that asked for the page
    size_t command_words;
    const gp_source *records; // those for training
} gp_report;

gp_status gp_report_write(FILE *page, const gp_report *report, gp_error *error);

// The parts of the page that are about the fit: a table over all sets, and one set in detail.
void gp_report_summary(FILE *page, const gp_report *report);
gp_status gp_report_fit(FILE *page, const gp_report *report, const gp_assessment *set,
                        gp_error *error);

#endif
