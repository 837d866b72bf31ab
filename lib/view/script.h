// A figure as gnuplot's commands.
#ifndef GP_VIEW_SCRIPT_H
#define GP_VIEW_SCRIPT_H

#include "view/gnuplot.h"

#include <stdio.h>

void gp_script_write(FILE *out, const gp_figure *figure, gp_canvas canvas);

#endif
