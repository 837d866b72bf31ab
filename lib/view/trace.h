// A signal of any length thinned to what a picture can show, with its peaks kept.
#ifndef GP_VIEW_TRACE_H
#define GP_VIEW_TRACE_H

#include "view/figure.h"

// The series gets the lowest and highest point in each of the window's bins, in their order.
typedef struct {
    gp_arena *arena;
    gp_series series;
    gp_range window;
    double bin_width;
    size_t seen;    // values within the window
    double squares; // their sum of squares
    bool gaps;      // some cells there were empty
    // The bin being filled, and the piece of line being drawn.
    double bin_end;
    gp_point low, high;
    bool filling, lifted;
    size_t piece_start;
    double last_x;
} gp_trace;

gp_trace gp_trace_start(gp_arena *arena, gp_range window, size_t bins);

// `x` must not fall. A NaN in `y` is an empty cell: the line breaks if the hole would show.
void gp_trace_add(gp_trace *trace, double x, double y);

// Ends the piece of line. Call it after the last point too.
void gp_trace_break(gp_trace *trace);

#endif
