// Runs a tape's routines on a frame of vectors. For *.simd.c files.
#ifndef GP_ODE_EXECUTE_H
#define GP_ODE_EXECUTE_H

#include "numeric/vector.h"
#include "ode/tape.h"

#define gp_execute GP_KERNEL(gp_execute)
#define gp_table_locate GP_KERNEL(gp_table_locate)
#define gp_table_look_up GP_KERNEL(gp_table_look_up)
#define gp_net_forward GP_KERNEL(gp_net_forward)
#define gp_net_backward GP_KERNEL(gp_net_backward)
#define gp_net_gradient GP_KERNEL(gp_net_gradient)

void gp_execute(gp_vec *frame, const gp_routine *routine, const gp_tape *tape,
                const gp_weights *weights);

void gp_table_locate(gp_vec *frame, const gp_site *site, const gp_table *table);

// The slope along `slope_axis`, or the value if the table has no such axis.
gp_vec gp_table_look_up(gp_vec *frame, const gp_site *site, const gp_table *table,
                        size_t slope_axis);

void gp_net_forward(gp_vec *frame, const gp_site *site, const gp_net *net,
                    const gp_weights *weights);
void gp_net_backward(gp_vec *frame, const gp_site *site, const gp_net *net,
                     const gp_weights *weights);

// After both passes: the output's derivative by each of the network's weights.
void gp_net_gradient(gp_vec *gradient, const gp_vec *frame, const gp_site *site, const gp_net *net);

#endif
