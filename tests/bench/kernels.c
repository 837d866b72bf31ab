// Prints each dense kernel's name, seconds and GFlop/s on one core.
#include "base/arena.h"
#include "base/clock.h"
#include "numeric/dense.h"
#include "numeric/product.h"
#include "numeric/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST = 3000, ROWS = 120 };
typedef struct {
    double *result, *rows;
} operands;

// Each returns the operations that the mathematics needs, without padding.
typedef double kernel(const operands *m, size_t n);

// Twelve independent chains of fused multiply-adds in registers.
#define CHAINS(name, lanes)                                                                        \
    static double name(const operands *m, size_t n) {                                              \
        typedef double vector __attribute__((vector_size(8 * (lanes))));                           \
        const vector factor = m->rows[0] * 1e-3 - (vector){0};                                     \
        vector sums[12];                                                                           \
        memcpy(sums, m->rows, sizeof sums);                                                        \
        for (size_t k = 0; k < n; k++)                                                             \
            _Pragma("GCC unroll 12") for (size_t i = 0; i < 12; i++) sums[i] += sums[i] * factor;  \
        memcpy(m->result, sums, sizeof sums);                                                      \
        return 2.0 * 12 * (lanes) * (double)n;                                                     \
    }

#ifdef __x86_64__
__attribute__((target("avx512f"))) CHAINS(peak_avx512, 8) __attribute__((target("avx2,fma")))
CHAINS(peak_avx2, 4)
#endif
    CHAINS(peak_base, 2)

        static double gram(const operands *m, size_t n) {
    GP_KERNEL_PICK(gp_add_gram)(m->result, m->rows, m->rows, ROWS, n);
    return (double)(ROWS * n * (n + 1));
}

// S <- A S for eight states.
static double recursion(const operands *m, size_t n) {
    const size_t stride = gp_padded(n);
    const gp_product product = {m->result, m->rows, m->rows, stride, stride, 8, 1, 8, n, 8, false};
    for (int repeat = 0; repeat < 100; repeat++)
        GP_KERNEL_PICK(gp_multiply)(&product);
    return 100.0 * 2 * 8 * 8 * (double)n;
}

static double cholesky(const operands *m, size_t n) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++)
            m->result[i * n + j] = i == j ? 2 : 1;
    return gp_cholesky(m->result, n) ? pow((double)n, 3) / 3 : NAN;
}

static void measure(const char *name, kernel *run, const operands *m, size_t n) {
    double best = INFINITY, operations = 0;
    for (const double end = gp_seconds() + 0.5; gp_seconds() < end;) {
        const double began = gp_seconds();
        operations = run(m, n);
        best = fmin(best, gp_seconds() - began);
    }
    printf("%s\t%.3g\t%.1f\n", name, best, 1e-9 * operations / best);
}

int main(void) {
    GP_SCRATCH(arena);
    const operands m = {gp_alloc(&arena, (size_t)LARGEST * LARGEST, sizeof(double)),
                        gp_alloc(&arena, (size_t)ROWS * LARGEST, sizeof(double))};
    if (arena.failed)
        return 1;
    gp_random random = gp_random_stream(1, 0);
    for (size_t i = 0; i < (size_t)ROWS * LARGEST; i++)
        m.rows[i] = gp_random_normal(&random);
    measure("peak of fused multiply-adds", GP_KERNEL_PICK(peak), &m, 50000);
    measure("J'J, 285 weights", gram, &m, 285);
    measure("J'J, 3,000 weights", gram, &m, LARGEST);
    measure("sensitivities' recursion, 8 x 285", recursion, &m, 285);
    measure("Cholesky, 285 weights", cholesky, &m, 285);
    measure("Cholesky, 3,000 weights", cholesky, &m, LARGEST);
    return 0;
}
