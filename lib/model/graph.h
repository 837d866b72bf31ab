// Expressions as a graph in which constants are folded and equal expressions are one node.
#ifndef GP_MODEL_GRAPH_H
#define GP_MODEL_GRAPH_H

#include "base/arena.h"

#include <stdint.h>

// A node's place in its graph. Arguments always come before the nodes that use them.
typedef uint32_t gp_ref;

// Every graph begins with these constants.
enum { GP_ZERO = 0, GP_ONE = 1 };

typedef enum {
    // Leaves. `index` numbers the model's states, inputs, delays or parameters.
    GP_OP_CONSTANT,
    GP_OP_TIME,
    GP_OP_STATE,
    GP_OP_INPUT,
    GP_OP_DELAY,
    GP_OP_PARAM,
    // One argument.
    GP_OP_NEGATE,
    GP_OP_SIN,
    GP_OP_COS,
    GP_OP_TAN,
    GP_OP_ASIN,
    GP_OP_ACOS,
    GP_OP_ATAN,
    GP_OP_SINH,
    GP_OP_COSH,
    GP_OP_TANH,
    GP_OP_EXP,
    GP_OP_LOG,
    GP_OP_SQRT, // 0 for arguments from -GP_SQRT_SLACK to 0
    GP_OP_ABS,
    GP_OP_SIGN,
    // Two arguments. Comparisons give 1 or 0; > and >= are written with the arguments swapped.
    GP_OP_ADD,
    GP_OP_SUBTRACT,
    GP_OP_MULTIPLY,
    GP_OP_DIVIDE,
    GP_OP_POWER, // small whole exponents become products, and 0.5 a square root
    GP_OP_ATAN2,
    GP_OP_HYPOT,
    GP_OP_MIN,
    GP_OP_MAX,
    GP_OP_LESS,
    GP_OP_LESS_EQUAL,
    GP_OP_EQUAL,
    GP_OP_NOT_EQUAL,
    // The second argument where the first is not 0, else the third.
    GP_OP_IF,
    // Calls. `index` numbers the model's tables or networks. A slope has its call's arguments,
    // and is the derivative by argument `axis`.
    GP_OP_TABLE,
    GP_OP_TABLE_SLOPE,
    GP_OP_NET,
    GP_OP_NET_SLOPE,
} gp_op;

// A state that decays to zero, such as the level of a draining tank, overshoots it by a hair.
#define GP_SQRT_SLACK 1e-9

// The slope of exp() stops here, so that a logistic curve is flat, not NaN, where exp() overflows.
#define GP_STEEPEST_SLOPE 1e290

// A slope whose divisor is below this would be infinite, and is 0 instead.
#define GP_SMALLEST_DIVISOR 1e-300

typedef struct {
    gp_op op;
    uint32_t index, axis;
    uint32_t count;
    const gp_ref *arguments;
    double value; // of a constant
} gp_node;

// If memory runs out, the arena says so and builders give GP_ZERO.
typedef struct {
    gp_arena *arena;
    gp_node *nodes;
    size_t count;
    gp_ref *buckets; // the hash table that finds equal nodes
    size_t bucket_count;
    gp_ref *spare; // room for the next nodes' arguments
    size_t spare_count;
} gp_graph;

void gp_graph_init(gp_graph *graph, gp_arena *arena);

// A copy that can grow while the original, which must outlive it, stays constant.
void gp_graph_copy(gp_graph *copy, gp_arena *arena, const gp_graph *graph);

// Finds or adds the node just as it is.
gp_ref gp_graph_intern(gp_graph *graph, gp_node node);

// Finds or adds the node, or a simpler equal of it. A constant factor is a product's first
// argument, and a constant is the second argument of a minimum or maximum.
gp_ref gp_graph_add(gp_graph *graph, gp_node node);
gp_ref gp_graph_constant(gp_graph *graph, double value);
gp_ref gp_graph_unary(gp_graph *graph, gp_op op, gp_ref a);
gp_ref gp_graph_binary(gp_graph *graph, gp_op op, gp_ref a, gp_ref b);
gp_ref gp_graph_if(gp_graph *graph, gp_ref condition, gp_ref yes, gp_ref no);

static inline bool gp_graph_is_constant(const gp_graph *graph, gp_ref node) {
    return graph->nodes[node].op == GP_OP_CONSTANT;
}

// Sets `used`, a flag a node, for the roots and all that they are computed from.
void gp_graph_mark(bool *used, const gp_graph *graph, const gp_ref *roots, size_t count);

// The derivatives of `count` expressions by the value of node `by`, a leaf or a network call.
// One that is zero everywhere is GP_ZERO. At a kink, or where the slope is infinite (the square
// root of 0), they are finite; a branch that is not taken never spoils them. They are
// first derivatives only: a table's or a network's slope counts as a constant.
void gp_graph_derive(gp_ref *slopes, gp_graph *graph, const gp_ref *of, size_t count, gp_ref by);

#endif
