// Pictures of what a network has learned.
#ifndef GP_VIEW_LEARNED_H
#define GP_VIEW_LEARNED_H

#include "view/charts.h"

// A curve along each argument, and a map over the two that move the value most, with the other
// arguments held at the data's means, which go in `held`. `data` has a column an argument.
gp_status gp_chart_network(gp_figure *figure, double *held, const gp_model *model,
                           const gp_weights *weights, size_t net, const gp_record *data,
                           gp_error *error);

#endif
