// Turns the attempt that won into weights and a verdict.
#ifndef GP_FIT_RESULT_H
#define GP_FIT_RESULT_H

#include "fit/train.h"

// `first` is where training started; its stages come before the attempt's.
gp_status gp_conclude(gp_trained *trained, gp_arena *arena, const gp_attempt *attempt,
                      const gp_weights *first, const gp_train_options *training, gp_error *error);

// verdict.c: why training stopped, how well it fits, and what the data leave open.
gp_status gp_give_verdict(const gp_trained *trained, const gp_attempt *attempt, gp_error *error);

#endif
