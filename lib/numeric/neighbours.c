#include "numeric/neighbours.h"

// Below so many leaves, threads cost more than they save.
enum { FEW_LEAVES = 16, TASKS_PER_THREAD = 64 };

typedef struct {
    const gp_search *search;
    gp_leaf_search *kernel;
    gp_neighbour *heaps; // by worker
    size_t leaves_per_task;
} job;

static void search_task(void *context, size_t item, size_t worker) {
    const job *work = context;
    const gp_search *search = work->search;
    const size_t first = item * work->leaves_per_task, end = first + work->leaves_per_task;
    for (size_t leaf = first; leaf < end && leaf < search->queries->leaves; leaf++)
        work->kernel(search, leaf, work->heaps + worker * GP_LEAF * search->k);
}

gp_status gp_neighbours_find(const gp_search *search, gp_pool *pool, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t leaves = search->queries->leaves;
    if (leaves + search->points->leaves < FEW_LEAVES)
        pool = NULL;
    job work = {
        .search = search,
        .kernel = GP_KERNEL_PICK(gp_search_leaf),
        .heaps = GP_NEW(&scratch, gp_neighbour, gp_pool_size(pool) * GP_LEAF * search->k),
        .leaves_per_task = 1 + leaves / (TASKS_PER_THREAD * gp_pool_size(pool)),
    };
    GP_TRY(gp_arena_check(&scratch, error));
    gp_parallel(pool, (leaves + work.leaves_per_task - 1) / work.leaves_per_task, search_task,
                &work);
    return GP_OK;
}
