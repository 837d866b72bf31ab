// Chooses, at run time, among the copies of a kernel compiled for each instruction set.
#ifndef GP_NUMERIC_ISA_H
#define GP_NUMERIC_ISA_H

#include <stddef.h>

typedef enum { GP_ISA_BASE, GP_ISA_AVX2, GP_ISA_AVX512 } gp_isa;

enum { GP_MOST_LANES = 8 };

// The widest set that the processor has. GREYPIPE_ISA=base or avx2 asks for a narrower one.
gp_isa gp_isa_chosen(void);

// Doubles in a vector of the chosen set.
static inline size_t gp_isa_lanes(void) {
    return (size_t)2 << gp_isa_chosen();
}

// `type` is a function type. A *.simd.c file defines the function as GP_KERNEL(name).
#ifdef __x86_64__
#define GP_KERNEL_DECLARE(type, name) type name##_base, name##_avx2, name##_avx512
#define GP_KERNEL_PICK(name)                                                                       \
    (gp_isa_chosen() == GP_ISA_AVX512 ? name##_avx512                                              \
     : gp_isa_chosen() == GP_ISA_AVX2 ? name##_avx2                                                \
                                      : name##_base)
#else
#define GP_KERNEL_DECLARE(type, name) type name##_base
#define GP_KERNEL_PICK(name) name##_base
#endif

#endif
