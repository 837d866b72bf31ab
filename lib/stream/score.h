// Compares a prediction with a reference, in bounded memory.
#ifndef GP_STREAM_SCORE_H
#define GP_STREAM_SCORE_H

#include "stream/reader.h"

// The errors of one column: the prediction less the reference. All are NaN if `count` is 0.
typedef struct {
    const char *name;
    size_t count;
    double rmse;
    double nrmse; // over the reference's standard deviation; NaN if that is 0
    double bias, largest;
} gp_column_score;

typedef struct {
    gp_column_score *columns; // those that both streams have, in the prediction's order
    size_t count;
} gp_scores;

// Runs pair in order and rows by time, leaving out the reference's first `skip` rows of each run.
// A measurement with no partner is an error. Both sources have the same renames.
gp_status gp_score_streams(gp_scores *scores, gp_arena *arena, gp_source reference,
                           gp_source prediction, size_t skip, gp_error *error);

#endif
