// A network as one operation, with its derivatives.
#include "numeric/elementary.h"
#include "ode/execute.h"

// Level 0 is the arguments, and the last level is the output.
static inline size_t level_size(const gp_net *net, size_t level) {
    return level == 0                  ? net->argument_count
           : level <= net->layer_count ? net->layer_sizes[level - 1]
                                       : 1;
}

// tanh to an absolute, not a relative, rounding error: all that a unit needs, in half the time.
// The divisions come apart so that they do not wait for each call.
static inline void squash(gp_vec *sums, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] = GP_SLEEF(exp, 10)(2 * sums[i]);
    for (size_t i = 0; i < count; i++)
        sums[i] = 1 - 2 / (1 + sums[i]);
}

void gp_net_forward(gp_vec *frame, const gp_site *site, const gp_net *net,
                    const gp_weights *weights) {
    gp_vec *in = frame + site->first;
    const gp_range *scaling = weights->scaling + net->first_argument;
    for (size_t i = 0; i < net->argument_count; i++)
        in[i] = (frame[site->arguments[i]] - scaling[i].low) *
                    (2 / (scaling[i].high - scaling[i].low)) -
                1;
    const double *w = weights->values + net->first_weight;
    for (size_t level = 1; level <= net->layer_count + 1; level++) {
        const size_t inputs = level_size(net, level - 1), units = level_size(net, level);
        gp_vec *out = in + inputs;
        for (size_t unit = 0; unit < units; unit++, w += inputs + 1) {
            gp_vec sum = gp_splat(w[inputs]);
            for (size_t i = 0; i < inputs; i++)
                sum += w[i] * in[i];
            out[unit] = sum;
        }
        if (level <= net->layer_count)
            squash(out, units);
        in = out;
    }
    *in *= weights->net_scales[site->index];
}

void gp_net_backward(gp_vec *frame, const gp_site *site, const gp_net *net,
                     const gp_weights *weights) {
    const gp_range *scaling = weights->scaling + net->first_argument;
    const double *w = weights->values + net->first_weight + net->weight_count;
    gp_vec *above = frame + site->first + 2 * site->units - 1;
    *above = gp_splat(weights->net_scales[site->index]);
    for (size_t level = net->layer_count + 1; level > 0; level--) {
        const size_t inputs = level_size(net, level - 1), units = level_size(net, level);
        gp_vec *below = above - inputs;
        const gp_vec *activations = below - site->units;
        w -= units * (inputs + 1);
        for (size_t i = 0; i < inputs; i++) {
            gp_vec sum = w[i] * above[0];
            for (size_t unit = 1; unit < units; unit++)
                sum += w[unit * (inputs + 1) + i] * above[unit];
            below[i] = level > 1 ? sum * (1 - activations[i] * activations[i])
                                 : sum * (2 / (scaling[i].high - scaling[i].low));
        }
        above = below;
    }
}

void gp_net_gradient(gp_vec *gradient, const gp_vec *frame, const gp_site *site,
                     const gp_net *net) {
    const gp_vec *in = frame + site->first;
    for (size_t level = 1; level <= net->layer_count + 1; level++) {
        const size_t inputs = level_size(net, level - 1), units = level_size(net, level);
        for (size_t unit = 0; unit < units; unit++) {
            const gp_vec by_sum = in[site->units + inputs + unit];
            for (size_t i = 0; i < inputs; i++)
                *gradient++ = by_sum * in[i];
            *gradient++ = by_sum;
        }
        in += inputs;
    }
}
