#include "design/budget.h"

// Work is counted in vector operations, each about a nanosecond. A job of so much work a step
// gets all of a method's steps, and a large one stops at the most work or the fewest steps.
static const double SMALL_JOB = 2e5, MOST_WORK = 1e10, FEWEST_STEPS = 48;

// Lanes are counted as on the widest processor, so that the budget is the same on all. Few runs
// leave lanes and threads idle.
static double integration_work(const gp_window *window) {
    const gp_model *model = window->sketch->problem->model;
    double total = 0, longest = 0;
    for (size_t i = 0; i < window->count; i++) {
        const double steps = (double)(window->legs[i].path.count + window->tracks[i].rows) / 2;
        total += steps;
        longest = fmax(longest, steps);
    }
    const double operations = (double)(model->graph.count + model->weight_count);
    return fmax(total / GP_MOST_LANES, 1.5 * longest) * (500 + 18 * operations);
}

// In many dimensions a search meets most of the points.
static double search_work(const gp_window *window, size_t windows, size_t k) {
    const double d = (double)window->sketch->problem->coordinates->count;
    double points = 0;
    for (size_t i = 0; i < window->count; i++)
        points += (double)window->legs[i].point_count;
    return points *
           (70 + 30 * (double)k + fmin(points * (double)windows * d / 32, 20 * pow(1.7, d)));
}

size_t gp_budget_steps(const gp_window *window, size_t windows, size_t k, const gp_method *method) {
    const double work =
        (double)windows * (integration_work(window) + search_work(window, windows, k));
    const double steps = fmin((double)method->steps * fmin(cbrt(SMALL_JOB / work), 1),
                              MOST_WORK / (work * method->effort));
    // Rounded to a few sizes, so that one integration step more or less seldom matters.
    return (size_t)exp2(round(4 * log2(fmax(steps, FEWEST_STEPS))) / 4);
}
