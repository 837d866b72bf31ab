#include "numeric/dense.h"

#include "base/arena.h"

#include <lapack.h>
#include <pthread.h>
#include <sys/mman.h>

// The serial OpenBLAS is not thread-safe. To LAPACK our lower triangles are upper ones.
static pthread_mutex_t lapack = PTHREAD_MUTEX_INITIALIZER;

gp_status gp_dense_prepare(gp_error *error) {
    static _Atomic bool prepared = false;
    if (prepared)
        return GP_OK;
    const size_t bytes = (size_t)132 << 20;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    munmap(room, bytes);
    // The first factorisation takes the buffer and keeps it.
    prepared = gp_cholesky(&(double){1}, 1);
    return GP_OK;
}

bool gp_cholesky(double *matrix, size_t n) {
    const lapack_int order = (lapack_int)n;
    lapack_int info = 0;
    pthread_mutex_lock(&lapack);
    if (n > 0)
        LAPACK_dpotrf("U", &order, matrix, &order, &info);
    pthread_mutex_unlock(&lapack);
    // OpenBLAS lets NaN through, and any NaN reaches the last pivot.
    return info == 0 && (n == 0 || matrix[n * n - 1] > 0);
}

void gp_cholesky_solve(double *vector, const double *factor, size_t n) {
    const lapack_int order = (lapack_int)n, one = 1;
    lapack_int info = 0;
    pthread_mutex_lock(&lapack);
    if (n > 0)
        LAPACK_dpotrs("U", &order, &one, factor, &order, vector, &order, &info);
    pthread_mutex_unlock(&lapack);
}

void gp_cholesky_invert(double *factor, size_t n) {
    const lapack_int order = (lapack_int)n;
    lapack_int info = 0;
    pthread_mutex_lock(&lapack);
    if (n > 0)
        LAPACK_dpotri("U", &order, factor, &order, &info);
    pthread_mutex_unlock(&lapack);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            factor[j * n + i] = factor[i * n + j];
}

gp_status gp_eigen(double *values, double *matrix, size_t n, gp_error *error) {
    if (n == 0)
        return GP_OK;
    GP_SCRATCH(scratch);
    const lapack_int order = (lapack_int)n;
    const lapack_int reals = 1 + 70 * order + 2 * order * order, integers = 3 + 5 * order;
    double *work = GP_NEW(&scratch, double, (size_t)reals);
    lapack_int *indices = GP_NEW(&scratch, lapack_int, (size_t)integers);
    GP_TRY(gp_arena_check(&scratch, error));
    lapack_int info = 0;
    pthread_mutex_lock(&lapack);
    LAPACK_dsyevd("V", "U", &order, matrix, &order, values, work, &reals, indices, &integers,
                  &info);
    pthread_mutex_unlock(&lapack);
    return info == 0 ? GP_OK : GP_FAIL(error, GP_FAILED, "the eigenvalues did not converge");
}
