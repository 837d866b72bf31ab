// What a fit learned besides the weights, which travels with them: the noise levels, the
// networks' decays and the tolerance.
#ifndef GP_FIT_FACTS_H
#define GP_FIT_FACTS_H

#include "fit/problem.h"

void gp_store_facts(gp_weights *weights, const gp_fit *problem);
void gp_recall_facts(gp_fit *problem, const gp_weights *weights);

#endif
