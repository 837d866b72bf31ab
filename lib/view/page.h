// Writing an HTML page. Markup and users' text come through different arguments.
#ifndef GP_VIEW_PAGE_H
#define GP_VIEW_PAGE_H

#include "view/figure.h"

#include <stdio.h>

void gp_page_begin(FILE *page, const char *title);
void gp_page_end(FILE *page);

// Writes `text`, escaped, between two pieces of markup.
void gp_page_text(FILE *page, const char *before, const char *text, const char *after);

// A table cell with `digits` significant digits, or a dash for NaN.
void gp_page_number(FILE *page, double value, int digits);

// Opens a table with a heading for each of the `columns`, which end with NULL.
void gp_page_table(FILE *page, const char *const *columns);
void gp_page_table_end(FILE *page);

// Draws the figure into the page: a matrix as one picture, and other panels each as their own,
// so that they flow to fit the screen.
gp_status gp_page_figure(FILE *page, const gp_figure *figure, gp_error *error);

#endif
