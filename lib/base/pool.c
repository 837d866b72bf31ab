#include "base/pool.h"

#include "base/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024 };

// Waking a thread takes about this long, so a shorter wait is cheaper spent awake.
static const double AWAKE_SECONDS = 200e-6;

struct gp_pool {
    size_t size, started;
    pthread_t *threads;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t workers, sleepers;
    atomic_bool closing;
    // Items are numbered through all loops, so a thread that wakes late cannot take a stale one,
    // and a loop never waits for a thread that took nothing.
    atomic_size_t offered, taken, committed, finished;
    size_t first;
    gp_task *task, *commit;
    void *context;
};

static void announce(gp_pool *pool) {
    if (pool->sleepers == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void await(gp_pool *pool, const atomic_size_t *counter, size_t value) {
    if (*counter >= value)
        return;
    for (const double until = gp_seconds() + AWAKE_SECONDS; gp_seconds() < until; sched_yield())
        if (*counter >= value || pool->closing)
            return;
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (*counter < value && !pool->closing)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

// Returns the number of the first item not yet offered.
static size_t work(gp_pool *pool, size_t worker) {
    size_t number = pool->taken;
    while (number < pool->offered) {
        if (!atomic_compare_exchange_weak(&pool->taken, &number, number + 1))
            continue;
        pool->task(pool->context, number - pool->first, worker);
        if (pool->commit) {
            await(pool, &pool->committed, number);
            pool->commit(pool->context, number - pool->first, worker);
        }
        pool->committed++;
        pool->finished++;
        announce(pool);
        number = pool->taken;
    }
    return number;
}

static void *serve(void *argument) {
    gp_pool *pool = argument;
    const size_t worker = ++pool->workers;
    while (!pool->closing)
        await(pool, &pool->offered, work(pool, worker) + 1);
    return NULL;
}

static size_t usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

gp_status gp_pool_create(gp_pool **pool, size_t threads, gp_error *error) {
    if (threads > MOST_THREADS)
        return GP_FAIL(error, GP_BAD_INPUT, "%zu threads: the limit is %d", threads, MOST_THREADS);
    const size_t size = threads ? threads : usable_cores();
    gp_pool *made = calloc(1, sizeof *made + size * sizeof(pthread_t));
    if (!made)
        return GP_FAIL(error, GP_FAILED, "out of memory");
    made->size = size;
    made->threads = (pthread_t *)(made + 1);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->changed, NULL);
    *pool = made;
    return GP_OK;
}

void gp_pool_free(gp_pool *pool) {
    if (!pool)
        return;
    pool->closing = true;
    announce(pool);
    for (size_t i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

size_t gp_pool_size(const gp_pool *pool) {
    return pool ? pool->size : 1;
}

void gp_parallel_ordered(gp_pool *pool, size_t count, gp_task *task, gp_task *commit,
                         void *context) {
    if (gp_pool_size(pool) == 1 || count <= 1) {
        for (size_t item = 0; item < count; item++) {
            task(context, item, 0);
            if (commit)
                commit(context, item, 0);
        }
        return;
    }
    // If a thread cannot start, the others do its share.
    while (pool->started + 1 < pool->size && pool->started + 1 < count &&
           pthread_create(&pool->threads[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    pool->task = task;
    pool->commit = commit;
    pool->context = context;
    pool->first = pool->offered;
    pool->offered += count;
    announce(pool);
    work(pool, 0);
    await(pool, &pool->finished, pool->first + count);
}

void gp_parallel(gp_pool *pool, size_t count, gp_task *task, void *context) {
    gp_parallel_ordered(pool, count, task, NULL, context);
}
