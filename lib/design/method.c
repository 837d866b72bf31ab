#include "design/method.h"

// Fewer variables than this are not worth another thread.
enum { VARIABLES_PER_TASK = 512, LEG_OVERHEAD = 8 };

typedef struct {
    const gp_move *move;
    gp_leg_task *task;
    size_t legs; // a task
} share;

static void run_share(void *context, size_t item, size_t worker) {
    (void)worker;
    const share *s = context;
    for (size_t i = item * s->legs; i < (item + 1) * s->legs && i < s->move->window->active; i++)
        s->task(s->move, i);
}

void gp_move_each(const gp_move *move, gp_leg_task *task) {
    const gp_window *window = move->window;
    const size_t legs = 1 + VARIABLES_PER_TASK / (window->legs[0].count + LEG_OVERHEAD);
    gp_parallel(window->sketch->problem->pool, (window->active + legs - 1) / legs, run_share,
                &(share){move, task, legs});
}
