#include "fit/facts.h"

#include <stdio.h>

enum { NAME_ROOM = 512 };

static const char *fact_name(char name[static NAME_ROOM], const char *kind, const char *of) {
    snprintf(name, NAME_ROOM, "%s.%s", kind, of);
    return name;
}

void gp_store_facts(gp_weights *weights, const gp_fit *p) {
    char name[NAME_ROOM];
    gp_weights_set_fact(weights, "tolerance", p->accuracy.tolerance);
    for (size_t o = 0; o < p->model->output_count; o++)
        gp_weights_set_fact(weights, fact_name(name, "noise", p->model->outputs[o].name),
                            p->sensors[o].level);
    for (size_t k = 0; k < p->model->net_count; k++)
        gp_weights_set_fact(weights, fact_name(name, "decay", p->model->nets[k].name),
                            p->decays[k]);
}

void gp_recall_facts(gp_fit *p, const gp_weights *weights) {
    char name[NAME_ROOM];
    const double tolerance = gp_weights_fact(weights, "tolerance", 1);
    p->accuracy.tolerance = fmin(p->accuracy.tolerance, fmax(tolerance, 1e-12));
    for (size_t o = 0; o < p->model->output_count; o++) {
        const gp_output *output = &p->model->outputs[o];
        const double level = gp_weights_fact(weights, fact_name(name, "noise", output->name), 0);
        if (output->noise == 0 && level > 0)
            p->sensors[o].level = level;
    }
    for (size_t k = 0; k < p->model->net_count; k++)
        p->decays[k] =
            fmax(gp_weights_fact(weights, fact_name(name, "decay", p->model->nets[k].name), 0), 0);
}
