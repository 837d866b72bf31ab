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
// All ones where true.
typedef int64_t gp_mask __attribute__((vector_size(8 * GP_LANES), may_alias));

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

#if GP_LANES == 8
#define GP_ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define GP_ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#elif GP_LANES == 4
#define GP_ZIP_LOW 0, 4, 1, 5
#define GP_ZIP_HIGH 2, 6, 3, 7
#else
#define GP_ZIP_LOW 0, 2
#define GP_ZIP_HIGH 1, 3
#endif

// Writes lane i of GP_LANES vectors to row i.
static inline void gp_transpose(double *rows, size_t stride, const gp_vec *vectors) {
    gp_vec now[GP_LANES], zipped[GP_LANES];
#pragma GCC unroll 8
    for (size_t i = 0; i < GP_LANES; i++)
        now[i] = vectors[i];
#pragma GCC unroll 3
    for (size_t span = 1; span < GP_LANES; span *= 2) {
#pragma GCC unroll 4
        for (size_t i = 0; i < GP_LANES / 2; i++) {
            zipped[2 * i] = __builtin_shufflevector(now[i], now[i + GP_LANES / 2], GP_ZIP_LOW);
            zipped[2 * i + 1] = __builtin_shufflevector(now[i], now[i + GP_LANES / 2], GP_ZIP_HIGH);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < GP_LANES; i++)
            now[i] = zipped[i];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < GP_LANES; i++)
        gp_store(rows + i * stride, now[i]);
}

// Numbers that have decayed below the normal range are slow on x86, so a kernel may treat them
// as 0. Returns the mode to restore.
static inline unsigned gp_flush_denormals(void) {
#ifdef __x86_64__
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static inline void gp_restore_float_mode(unsigned mode) {
#ifdef __x86_64__
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

#endif
