#include "fit/secant.h"

#include "fit/normal.h"
#include "numeric/product.h"

#include <string.h>

// At each iteration; and the share of a shortfall that the curvature must explain.
static const double FADE = 0.9, LEAST_EXPLAINED = 0.3;

void gp_secant_expect(gp_secant *secant, const gp_fit *p, double shortfall) {
    if (!p->normal->sketch_kept)
        return;
    secant->shortfall = shortfall;
    gp_normal_project(secant->expected, p);
    for (size_t j = 0; j < p->layout->shared; j++) {
        secant->expected[j] += p->normal->gradient[j];
        secant->step[j] = p->trial->unknowns[j] - p->now->unknowns[j];
    }
}

void gp_secants_apply(gp_secant *secant, const gp_fit *p) {
    const gp_normal *normal = p->normal;
    const size_t shared = p->layout->shared, stride = normal->stride;
    double *rows = normal->secants, curvature = 0;
    for (size_t i = 0; i < GP_SECANTS * stride; i++)
        rows[i] *= FADE;
    for (size_t j = 0; secant->shortfall > 0 && j < shared; j++)
        curvature += (normal->gradient[j] - secant->expected[j]) * secant->step[j];
    if (curvature > LEAST_EXPLAINED * secant->shortfall) {
        memmove(rows + stride, rows, (GP_SECANTS - 1) * stride * sizeof *rows);
        for (size_t j = 0; j < shared; j++)
            rows[j] = (normal->gradient[j] - secant->expected[j]) / sqrt(curvature);
    }
    secant->shortfall = 0;
    GP_KERNEL_PICK(gp_add_gram)(normal->gram, rows, rows, GP_SECANTS, p->layout->count);
}

void gp_secants_forget(const gp_fit *p) {
    memset(p->normal->secants, 0, GP_SECANTS * p->normal->stride * sizeof(double));
}
