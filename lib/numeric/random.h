// Seeded random numbers. Streams are independent, so work can be split among threads freely.
#ifndef GP_NUMERIC_RANDOM_H
#define GP_NUMERIC_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t counter;
} gp_random;

gp_random gp_random_stream(uint64_t seed, uint64_t stream);
uint64_t gp_random_bits(gp_random *random);
double gp_random_uniform(gp_random *random); // in (0, 1)
double gp_random_normal(gp_random *random);

#endif
