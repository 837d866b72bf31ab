#include "numeric/random.h"

#include <math.h>

// SplitMix64 (Steele, Lea and Flood, 2014): a counter passed through a mixing function.
uint64_t gp_random_bits(gp_random *random) {
    random->counter += 0x9e3779b97f4a7c15;
    uint64_t bits = random->counter;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

gp_random gp_random_stream(uint64_t seed, uint64_t stream) {
    gp_random by_seed = {seed};
    gp_random by_stream = {gp_random_bits(&by_seed) ^ stream};
    return (gp_random){gp_random_bits(&by_stream)};
}

double gp_random_uniform(gp_random *random) {
    return ((double)(gp_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

double gp_random_normal(gp_random *random) {
    const double radius = sqrt(-2 * log(gp_random_uniform(random)));
    return radius * cos(2 * M_PI * gp_random_uniform(random));
}
