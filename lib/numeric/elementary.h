// Elementary functions of vectors, for *.simd.c files.
#ifndef GP_NUMERIC_ELEMENTARY_H
#define GP_NUMERIC_ELEMENTARY_H

#include "numeric/vector.h"

#include <sleef.h>

// These are SLEEF's deterministic variants. In the others, a lane's rounding depends on its
// neighbours, and so on how the work was split among threads.
#if defined(__AVX512F__)
#define GP_SLEEF(name, ulps) Sleef_finz_##name##d8_u##ulps##avx512f
#define gp_sqrt _mm512_sqrt_pd
#elif defined(__AVX2__)
#define GP_SLEEF(name, ulps) Sleef_finz_##name##d4_u##ulps##avx2
#define gp_sqrt _mm256_sqrt_pd
#elif defined(__x86_64__)
#define GP_SLEEF(name, ulps) Sleef_cinz_##name##d2_u##ulps##sse2
#define gp_sqrt _mm_sqrt_pd
#else
#define GP_SLEEF(name, ulps) Sleef_finz_##name##d2_u##ulps##advsimd
#define gp_sqrt vsqrtq_f64
#endif

#endif
