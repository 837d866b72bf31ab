// A pool of threads that sleep when idle, because the tools share their cores with each other.
#ifndef GP_BASE_POOL_H
#define GP_BASE_POOL_H

#include "base/error.h"

#include <stddef.h>

// Wherever a pool is taken, NULL means the calling thread alone.
typedef struct gp_pool gp_pool;

// `worker` is below gp_pool_size(); no two tasks run on one worker at once.
typedef void gp_task(void *context, size_t item, size_t worker);

// 0 threads means one for each core that we may use. They start at the first parallel loop.
gp_status gp_pool_create(gp_pool **pool, size_t threads, gp_error *error);
void gp_pool_free(gp_pool *pool);
size_t gp_pool_size(const gp_pool *pool);

// Runs `task` for each item below `count` and waits. A task must not use the same pool.
void gp_parallel(gp_pool *pool, size_t count, gp_task *task, void *context);

// As gp_parallel(), and after each task runs `commit` on the same worker, one at a time in the
// order of the items. Sums made there do not depend on the number of threads.
void gp_parallel_ordered(gp_pool *pool, size_t count, gp_task *task, gp_task *commit,
                         void *context);

#endif
