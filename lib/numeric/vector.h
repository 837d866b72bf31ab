// The vector type of a *.simd.c file: as wide as the instruction set that it is compiled for.
#ifndef GP_NUMERIC_VECTOR_H
#define GP_NUMERIC_VECTOR_H

#include "numeric/isa.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifndef GP_ISA
#define GP_ISA base
#endif
#define GP_PASTE(a, b) a##_##b
#define GP_JOIN(a, b) GP_PASTE(a, b)
#define GP_KERNEL(name) GP_JOIN(name, GP_ISA)

#if defined(__AVX512F__)
#define GP_LANES 8
#define GP_X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define GP_LANES 4
#define GP_X86(operation) _mm256_##operation
#else
#define GP_LANES 2
#ifdef __x86_64__
#define GP_X86(operation) _mm_##operation
#endif
#endif

typedef double gp_vec __attribute__((vector_size(8 * GP_LANES), may_alias));
typedef double gp_unaligned_vec __attribute__((vector_size(8 * GP_LANES), may_alias, aligned(8)));
typedef __typeof__((gp_vec){0} < (gp_vec){0}) gp_mask; // all ones where true

static inline gp_vec gp_splat(double value) {
    return value - (gp_vec){0};
}

static inline gp_vec gp_load(const double *from) {
    return *(const gp_unaligned_vec *)from;
}

static inline void gp_store(double *to, gp_vec value) {
    *(gp_unaligned_vec *)to = value;
}

static inline gp_vec gp_select(gp_mask condition, gp_vec yes, gp_vec no) {
    return (gp_vec)((condition & (gp_mask)yes) | (~condition & (gp_mask)no));
}

static inline gp_vec gp_abs(gp_vec value) {
    return (gp_vec)((gp_mask)value & INT64_MAX);
}

// These two give `a` where either is NaN.
static inline gp_vec gp_min(gp_vec a, gp_vec b) {
#ifdef GP_X86
    return GP_X86(min_pd)(b, a);
#else
    return gp_select(b < a, b, a);
#endif
}

static inline gp_vec gp_max(gp_vec a, gp_vec b) {
#ifdef GP_X86
    return GP_X86(max_pd)(b, a);
#else
    return gp_select(b > a, b, a);
#endif
}

// A bit for each lane in which a < b.
static inline unsigned gp_lanes_below(gp_vec a, gp_vec b) {
#if defined(__AVX512F__)
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(GP_X86)
    return (unsigned)GP_X86(movemask_pd)((gp_vec)(a < b));
#else
    return (unsigned)(a[0] < b[0]) | (unsigned)(a[1] < b[1]) << 1;
#endif
}

static inline bool gp_any(gp_mask mask) {
#if defined(__AVX512F__)
    return _mm512_movepi64_mask((__m512i)mask) != 0;
#elif defined(__AVX2__)
    return _mm256_movemask_pd((__m256d)mask) != 0;
#else
    return (mask[0] | mask[1]) != 0;
#endif
}

#endif
