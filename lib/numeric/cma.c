// Follows Hansen's "The CMA Evolution Strategy: A Tutorial", with a Cholesky factor in place of the
// eigenvectors, and with learning rates that follow the covariance's degrees of freedom.
#include "numeric/cma.h"

#include "numeric/dense.h"

#include <math.h>
#include <string.h>

typedef struct {
    double selected;                // the effective number of members that make the mean
    double positive, negative;      // factors on the raw weights
    double sigma, damping;          // of the step size
    double path, rank_one, rank_mu; // of the covariance
} rates;

// Blocks are as equal as can be; the last may be smaller.
static size_t block_size(gp_cma_shape shape) {
    const size_t blocks = (shape.variables + shape.block - 1) / shape.block;
    return blocks ? (shape.variables + blocks - 1) / blocks : 1;
}

static size_t size_at(gp_cma_shape shape, size_t first) {
    const size_t size = block_size(shape);
    return shape.variables - first < size ? shape.variables - first : size;
}

size_t gp_cma_doubles(gp_cma_shape shape) {
    const size_t block = shape.variables < shape.block ? shape.variables : shape.block;
    return 2 + 2 * shape.population + shape.variables * (3 + 2 * shape.population + 2 * block);
}

gp_cma gp_cma_view(double *memory, gp_cma_shape shape) {
    const size_t n = shape.variables;
    gp_cma cma = {shape, .sigma = memory, .generations = memory + 1, .mean = memory + 2};
    cma.costs = cma.mean + n;
    cma.weights = cma.costs + shape.population;
    cma.sigma_path = cma.weights + shape.population;
    cma.covariance_path = cma.sigma_path + n;
    cma.normals = cma.covariance_path + n;
    cma.steps = cma.normals + shape.population * n;
    cma.covariances = cma.steps + shape.population * n;
    cma.factors = cma.covariances + n * block_size(shape);
    return cma;
}

void gp_cma_start(const gp_cma *cma, double sigma) {
    const size_t n = cma->shape.variables, stride = block_size(cma->shape);
    *cma->sigma = sigma;
    *cma->generations = 0;
    memset(cma->sigma_path, 0, 2 * n * sizeof(double));
    memset(cma->covariances, 0, 2 * n * stride * sizeof(double));
    for (size_t first = 0; first < n; first += stride)
        for (size_t i = 0, size = size_at(cma->shape, first); i < size; i++)
            cma->covariances[first * stride + i * (size + 1)] =
                cma->factors[first * stride + i * (size + 1)] = 1;
}

// Four sums at once, which the compiler may not make by itself.
static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

void gp_cma_sample(double *x, const gp_cma *cma, size_t member, gp_random *random) {
    const size_t n = cma->shape.variables, stride = block_size(cma->shape);
    double *normal = cma->normals + member * n, *step = cma->steps + member * n;
    for (size_t first = 0; first < n; first += stride)
        for (size_t i = 0, size = size_at(cma->shape, first); i < size; i++) {
            normal[first + i] = gp_random_normal(random);
            step[first + i] = dot(cma->factors + first * stride + i * size, normal + first, i + 1);
            x[first + i] = cma->mean[first + i] + *cma->sigma * step[first + i];
        }
}

static double raw_weight(size_t rank, size_t population) {
    return log(((double)population + 1) / (2 * ((double)rank + 1)));
}

static rates rates_for(gp_cma_shape shape) {
    const double n = (double)shape.variables, block = (double)block_size(shape);
    const double population = (double)shape.population;
    double sums[2] = {0}, squares[2] = {0}; // of the positive weights, and of the others
    for (size_t rank = 0; rank < shape.population; rank++) {
        const double weight = raw_weight(rank, shape.population);
        sums[weight < 0] += fabs(weight);
        squares[weight < 0] += weight * weight;
    }
    const double mu = sums[0] * sums[0] / squares[0], mu_worst = sums[1] * sums[1] / squares[1];
    rates r = {.selected = mu, .positive = 1 / sums[0], .sigma = (mu + 2) / (n + mu + 5)};
    r.damping = 1 + r.sigma + 2 * fmax(0, sqrt((mu - 1) / (n + 1)) - 1);
    r.rank_one = 1 / ((block + 3) * pow(n + 1, 0.75) + mu / 2);
    r.rank_mu =
        fmin((mu + 1 / mu - 2 + population / (2 * (population + 5))) * r.rank_one, 1 - r.rank_one);
    r.path = sqrt(mu * r.rank_one) / 2;
    // The last bound keeps the covariance positive definite.
    r.negative = fmin(fmin(1 + r.rank_one / r.rank_mu, 1 + 2 * mu_worst / (mu + 2)),
                      (1 - r.rank_one - r.rank_mu) / (block * r.rank_mu)) /
                 sums[1];
    return r;
}

// Returns the weights' sum.
static double weigh_members(const gp_cma *cma, const rates *r) {
    double total = 0;
    for (size_t m = 0; m < cma->shape.population; m++)
        cma->costs[m] = isnan(cma->costs[m]) ? INFINITY : cma->costs[m];
    for (size_t m = 0; m < cma->shape.population; m++) {
        size_t rank = 0;
        for (size_t other = 0; other < cma->shape.population; other++)
            rank += cma->costs[other] < cma->costs[m] ||
                    (cma->costs[other] == cma->costs[m] && other < m);
        const double weight = raw_weight(rank, cma->shape.population);
        total += cma->weights[m] = weight * (weight > 0 ? r->positive : r->negative);
    }
    return total;
}

static double weighted(const gp_cma *cma, const double *members, size_t variable) {
    double sum = 0;
    for (size_t m = 0; m < cma->shape.population; m++)
        if (cma->weights[m] > 0)
            sum += cma->weights[m] * members[m * cma->shape.variables + variable];
    return sum;
}

// Returns false if the step size is growing too fast for the covariance's path to be trusted.
static bool move_mean(const gp_cma *cma, const rates *r) {
    const size_t n = cma->shape.variables;
    const double size = (double)n,
                 expected = sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size * size));
    const double sigma_gain = sqrt(r->sigma * (2 - r->sigma) * r->selected);
    for (size_t i = 0; i < n; i++)
        cma->sigma_path[i] =
            (1 - r->sigma) * cma->sigma_path[i] + sigma_gain * weighted(cma, cma->normals, i);
    const double length = sqrt(dot(cma->sigma_path, cma->sigma_path, n));
    const bool steady = length / sqrt(1 - pow(1 - r->sigma, 2 * ++*cma->generations)) <
                        (1.4 + 2 / (size + 1)) * expected;
    const double path_gain = steady ? sqrt(r->path * (2 - r->path) * r->selected) : 0;
    for (size_t i = 0; i < n; i++) {
        const double step = weighted(cma, cma->steps, i);
        cma->mean[i] += *cma->sigma * step;
        cma->covariance_path[i] = (1 - r->path) * cma->covariance_path[i] + path_gain * step;
    }
    *cma->sigma *= exp(r->sigma / r->damping * (length / expected - 1));
    return steady;
}

static void add_outer(double *restrict block, const double *restrict vector, size_t size,
                      double weight) {
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            block[i * size + j] += weight * vector[i] * vector[j];
}

static void adapt_block(const gp_cma *cma, const rates *r, size_t first, double kept) {
    const size_t n = cma->shape.variables, size = size_at(cma->shape, first);
    double *block = cma->covariances + first * block_size(cma->shape);
    double *factor = cma->factors + first * block_size(cma->shape);
    for (size_t i = 0; i < size * size; i++)
        block[i] *= kept;
    add_outer(block, cma->covariance_path + first, size, r->rank_one);
    for (size_t m = 0; m < cma->shape.population; m++) {
        const double *normal = cma->normals + m * n + first;
        const double length = cma->weights[m] < 0 ? (double)size / dot(normal, normal, size) : 1;
        add_outer(block, cma->steps + m * n + first, size, r->rank_mu * cma->weights[m] * length);
    }
    // Rounding can spoil a very ill-conditioned block; a larger diagonal mends it.
    for (int attempt = 0; attempt < 20; attempt++) {
        memcpy(factor, block, size * size * sizeof *block);
        if (gp_cholesky(factor, size))
            return;
        for (size_t i = 0; i < size; i++)
            block[i * (size + 1)] *= 1 + pow(10, attempt - 14);
    }
}

void gp_cma_update(const gp_cma *cma) {
    if (cma->shape.variables == 0)
        return;
    const rates r = rates_for(cma->shape);
    const double total = weigh_members(cma, &r);
    const double lost = move_mean(cma, &r) ? 0 : r.path * (2 - r.path);
    for (size_t first = 0; first < cma->shape.variables; first += block_size(cma->shape))
        adapt_block(cma, &r, first, 1 - r.rank_one * (1 - lost) - r.rank_mu * total);
}
