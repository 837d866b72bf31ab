// The graph's builders: they fold constants and choose the form with the fewest operations.
// Constant factors may be regrouped, which moves a result by rounding alone. Sums never are.
#include "model/graph.h"

#include <math.h>

enum { LARGEST_EXPANDED_POWER = 16 };

// Factors are regrouped only within this size and its reciprocal, so that regrouping cannot
// overflow what the written order would not, even in exported single precision.
#define LARGEST_MOVED_FACTOR 1e12

static double fold(gp_op op, double a, double b) {
    switch (op) {
    case GP_OP_NEGATE:
        return -a;
    case GP_OP_SIN:
        return sin(a);
    case GP_OP_COS:
        return cos(a);
    case GP_OP_TAN:
        return tan(a);
    case GP_OP_ASIN:
        return asin(a);
    case GP_OP_ACOS:
        return acos(a);
    case GP_OP_ATAN:
        return atan(a);
    case GP_OP_SINH:
        return sinh(a);
    case GP_OP_COSH:
        return cosh(a);
    case GP_OP_TANH:
        return tanh(a);
    case GP_OP_EXP:
        return exp(a);
    case GP_OP_LOG:
        return log(a);
    case GP_OP_SQRT:
        return a < 0 && a >= -GP_SQRT_SLACK ? 0 : sqrt(a);
    case GP_OP_ABS:
        return fabs(a);
    case GP_OP_SIGN:
        return (a > 0) - (a < 0);
    case GP_OP_ADD:
        return a + b;
    case GP_OP_SUBTRACT:
        return a - b;
    case GP_OP_MULTIPLY:
        return a * b;
    case GP_OP_DIVIDE:
        return a / b;
    case GP_OP_POWER:
        return pow(a, b);
    case GP_OP_ATAN2:
        return atan2(a, b);
    case GP_OP_HYPOT:
        return hypot(a, b);
    case GP_OP_MIN:
        return b < a ? b : a;
    case GP_OP_MAX:
        return b > a ? b : a;
    case GP_OP_LESS:
        return a < b;
    case GP_OP_LESS_EQUAL:
        return a <= b;
    case GP_OP_EQUAL:
        return a == b;
    case GP_OP_NOT_EQUAL:
        return a != b;
    default:
        return NAN;
    }
}

static gp_ref plain_unary(gp_graph *graph, gp_op op, gp_ref a) {
    return gp_graph_intern(graph, (gp_node){.op = op, .count = 1, .arguments = &a});
}

static gp_ref plain_binary(gp_graph *graph, gp_op op, gp_ref a, gp_ref b) {
    return gp_graph_intern(graph, (gp_node){.op = op, .count = 2, .arguments = (gp_ref[]){a, b}});
}

// One order for a + b and b + a.
static gp_ref commutative(gp_graph *graph, gp_op op, gp_ref a, gp_ref b) {
    return plain_binary(graph, op, a < b ? a : b, a < b ? b : a);
}

static bool movable(double factor) {
    return fabs(factor) <= LARGEST_MOVED_FACTOR && fabs(factor) >= 1 / LARGEST_MOVED_FACTOR;
}

// An expression as a constant times the rest, which for a constant is GP_ONE.
typedef struct {
    double factor;
    gp_ref rest;
} scaled;

static scaled split(const gp_graph *graph, gp_ref ref) {
    const gp_node *node = &graph->nodes[ref];
    if (node->op == GP_OP_CONSTANT)
        return (scaled){node->value, GP_ONE};
    if (node->op == GP_OP_NEGATE)
        return (scaled){-1, node->arguments[0]};
    if (node->op == GP_OP_MULTIPLY && gp_graph_is_constant(graph, node->arguments[0]))
        return (scaled){graph->nodes[node->arguments[0]].value, node->arguments[1]};
    return (scaled){1, ref};
}

static gp_ref scale(gp_graph *graph, double factor, gp_ref ref) {
    const scaled inner = split(graph, ref);
    if (inner.rest == GP_ONE || factor == 0)
        return gp_graph_constant(graph, factor == 0 ? 0 : factor * inner.factor);
    if (fabs(factor) == 1 || fabs(inner.factor) == 1 || movable(factor * inner.factor)) {
        factor *= inner.factor;
        ref = inner.rest;
    }
    if (factor == 1)
        return ref;
    if (factor != -1)
        return plain_binary(graph, GP_OP_MULTIPLY, gp_graph_constant(graph, factor), ref);
    const gp_node node = graph->nodes[ref];
    if (node.op == GP_OP_SUBTRACT)
        return plain_binary(graph, GP_OP_SUBTRACT, node.arguments[1], node.arguments[0]);
    return plain_unary(graph, GP_OP_NEGATE, ref);
}

// a + sign * b
static gp_ref sum(gp_graph *graph, gp_ref a, double sign, gp_ref b) {
    if (b == GP_ZERO)
        return a;
    if (a == GP_ZERO)
        return scale(graph, sign, b);
    const scaled x = split(graph, a), y = split(graph, b);
    if (x.rest == y.rest)
        return scale(graph, x.factor + sign * y.factor, x.rest);
    if (graph->nodes[b].op == GP_OP_NEGATE)
        return sum(graph, a, -sign, y.rest);
    if (graph->nodes[a].op == GP_OP_NEGATE)
        return scale(graph, -1, sum(graph, x.rest, -sign, b));
    return sign > 0 ? commutative(graph, GP_OP_ADD, a, b)
                    : plain_binary(graph, GP_OP_SUBTRACT, a, b);
}

// Factors move outwards, where they meet and merge.
static gp_ref product(gp_graph *graph, gp_ref a, gp_ref b) {
    const scaled x = split(graph, a), y = split(graph, b);
    if (x.rest == GP_ONE)
        return scale(graph, x.factor, b);
    if (y.rest == GP_ONE)
        return scale(graph, y.factor, a);
    if (!movable(x.factor) || !movable(y.factor) || !movable(x.factor * y.factor))
        return commutative(graph, GP_OP_MULTIPLY, a, b);
    return scale(graph, x.factor * y.factor, commutative(graph, GP_OP_MULTIPLY, x.rest, y.rest));
}

static gp_ref quotient(gp_graph *graph, gp_ref a, gp_ref b) {
    if (a == GP_ZERO)
        return GP_ZERO;
    const scaled x = split(graph, a), y = split(graph, b);
    if (y.rest == GP_ONE && isnormal(1 / y.factor))
        return scale(graph, 1 / y.factor, a);
    if (!movable(x.factor) || !movable(y.factor) || !movable(x.factor / y.factor))
        return plain_binary(graph, GP_OP_DIVIDE, a, b);
    if (x.rest == GP_ONE)
        return plain_binary(graph, GP_OP_DIVIDE, gp_graph_constant(graph, x.factor / y.factor),
                            y.rest);
    return scale(graph, x.factor / y.factor, plain_binary(graph, GP_OP_DIVIDE, x.rest, y.rest));
}

// For an exponent that is a multiple of a half.
static gp_ref expand_power(gp_graph *graph, gp_ref base, double exponent) {
    if (exponent < 0)
        return quotient(graph, GP_ONE, expand_power(graph, base, -exponent));
    if (exponent == 0)
        return GP_ONE;
    if (exponent != floor(exponent))
        return product(graph, expand_power(graph, base, floor(exponent)),
                       plain_unary(graph, GP_OP_SQRT, base));
    const gp_ref root = expand_power(graph, base, floor(exponent / 2));
    const gp_ref square = product(graph, root, root);
    return fmod(exponent, 2) == 0 ? square : product(graph, square, base);
}

static gp_ref power(gp_graph *graph, gp_ref base, gp_ref exponent) {
    const double value = graph->nodes[exponent].value;
    if (gp_graph_is_constant(graph, exponent) && fabs(value) <= LARGEST_EXPANDED_POWER &&
        2 * value == floor(2 * value))
        return expand_power(graph, base, value);
    return plain_binary(graph, GP_OP_POWER, base, exponent);
}

gp_ref gp_graph_unary(gp_graph *graph, gp_op op, gp_ref a) {
    if (gp_graph_is_constant(graph, a))
        return gp_graph_constant(graph, fold(op, graph->nodes[a].value, 0));
    return op == GP_OP_NEGATE ? scale(graph, -1, a) : plain_unary(graph, op, a);
}

gp_ref gp_graph_binary(gp_graph *graph, gp_op op, gp_ref a, gp_ref b) {
    if (gp_graph_is_constant(graph, a) && gp_graph_is_constant(graph, b))
        return gp_graph_constant(graph, fold(op, graph->nodes[a].value, graph->nodes[b].value));
    switch (op) {
    case GP_OP_ADD:
        return sum(graph, a, 1, b);
    case GP_OP_SUBTRACT:
        return sum(graph, a, -1, b);
    case GP_OP_MULTIPLY:
        return product(graph, a, b);
    case GP_OP_DIVIDE:
        return quotient(graph, a, b);
    case GP_OP_POWER:
        return power(graph, a, b);
    case GP_OP_MIN:
    case GP_OP_MAX:
        // A tie, or a NaN, goes to the first argument: let that be the one that varies.
        return gp_graph_is_constant(graph, a) ? plain_binary(graph, op, b, a)
                                              : plain_binary(graph, op, a, b);
    case GP_OP_HYPOT:
    case GP_OP_EQUAL:
    case GP_OP_NOT_EQUAL:
        return commutative(graph, op, a, b);
    default:
        return plain_binary(graph, op, a, b);
    }
}

gp_ref gp_graph_if(gp_graph *graph, gp_ref condition, gp_ref yes, gp_ref no) {
    if (gp_graph_is_constant(graph, condition) || yes == no)
        return condition == GP_ZERO ? no : yes;
    const gp_op op = graph->nodes[condition].op;
    if (yes == GP_ONE && no == GP_ZERO && op >= GP_OP_LESS && op <= GP_OP_NOT_EQUAL)
        return condition;
    const gp_ref arguments[] = {condition, yes, no};
    return gp_graph_intern(graph, (gp_node){.op = GP_OP_IF, .count = 3, .arguments = arguments});
}

gp_ref gp_graph_add(gp_graph *graph, gp_node node) {
    if (node.op == GP_OP_CONSTANT)
        return gp_graph_constant(graph, node.value);
    if (node.op >= GP_OP_NEGATE && node.op <= GP_OP_SIGN)
        return gp_graph_unary(graph, node.op, node.arguments[0]);
    if (node.op >= GP_OP_ADD && node.op <= GP_OP_NOT_EQUAL)
        return gp_graph_binary(graph, node.op, node.arguments[0], node.arguments[1]);
    if (node.op == GP_OP_IF)
        return gp_graph_if(graph, node.arguments[0], node.arguments[1], node.arguments[2]);
    return gp_graph_intern(graph, node);
}
