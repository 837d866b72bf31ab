// A log may head a column "Speed" where the model and its prediction say "speed".
#ifndef GP_VIEW_SPELLING_H
#define GP_VIEW_SPELLING_H

#include "view/charts.h"

// Gives the layers' columns and the subject's names one spelling each, by the rules that match
// columns to a model. It is that of the subject's model, or else of the first layer that has it.
gp_status gp_spell_alike(gp_subject *subject, gp_layer *layers, size_t layer_count, gp_arena *arena,
                         gp_error *error);

#endif
