#include "numeric/neighbours.h"

// Below so many leaves, threads cost more than they save.
enum { FEW_LEAVES = 12, TASKS_PER_THREAD = 64 };

typedef struct {
    const gp_search *search;
    gp_leaf_search *kernel;
    double *lists;       // by worker
    gp_neighbour *found; // by worker, and a cache line or more apart
    size_t leaves_per_task;
} job;

static void search_task(void *context, size_t item, size_t worker) {
    const job *work = context;
    const gp_search *search = work->search;
    const size_t size = gp_list_size(search->k);
    const size_t first = item * work->leaves_per_task, end = first + work->leaves_per_task;
    for (size_t leaf = first; leaf < end && leaf < search->queries->leaves; leaf++)
        work->kernel(search, leaf, work->lists + worker * GP_LEAF * size,
                     work->found + worker * size);
}

gp_status gp_neighbours_find(const gp_search *search, gp_pool *pool, gp_error *error) {
    GP_SCRATCH(scratch);
    const size_t leaves = search->queries->leaves;
    if (leaves + search->points->leaves < FEW_LEAVES)
        pool = NULL;
    const size_t room = gp_pool_size(pool) * gp_list_size(search->k);
    job work = {
        .search = search,
        .kernel = GP_KERNEL_PICK(gp_search_leaf),
        .lists = GP_NEW(&scratch, double, (room * GP_LEAF)),
        .found = GP_NEW(&scratch, gp_neighbour, room),
        .leaves_per_task = 1 + leaves / (TASKS_PER_THREAD * gp_pool_size(pool)),
    };
    GP_TRY(gp_arena_check(&scratch, error));
    gp_parallel(pool, (leaves + work.leaves_per_task - 1) / work.leaves_per_task, search_task,
                &work);
    return GP_OK;
}
