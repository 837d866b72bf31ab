#include "numeric/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static gp_isa chosen = GP_ISA_BASE;

static void choose(void) {
#ifdef __x86_64__
    const char *wish = getenv("GREYPIPE_ISA");
    if ((wish && strcmp(wish, "base") == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma"))
        return;
    chosen = GP_ISA_AVX2;
    if ((wish && strcmp(wish, "avx2") == 0) || !__builtin_cpu_supports("avx512f") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw"))
        return;
    chosen = GP_ISA_AVX512;
#endif
}

gp_isa gp_isa_chosen(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}
