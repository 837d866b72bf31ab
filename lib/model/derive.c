// Forward differentiation of the graph. A node's partial derivatives do not depend on the
// direction, so all columns of a Jacobian share them.
#include "model/graph.h"

static gp_ref plus(gp_graph *graph, gp_ref a, gp_ref b) {
    return gp_graph_binary(graph, GP_OP_ADD, a, b);
}

static gp_ref times(gp_graph *graph, gp_ref a, gp_ref b) {
    return gp_graph_binary(graph, GP_OP_MULTIPLY, a, b);
}

static gp_ref negative(gp_graph *graph, gp_ref a) {
    return gp_graph_unary(graph, GP_OP_NEGATE, a);
}

static gp_ref square(gp_graph *graph, gp_ref a) {
    return times(graph, a, a);
}

static gp_ref one_minus_square(gp_graph *graph, gp_ref a) {
    return gp_graph_binary(graph, GP_OP_SUBTRACT, GP_ONE, square(graph, a));
}

static gp_ref reciprocal(gp_graph *graph, gp_ref a) {
    return gp_graph_binary(graph, GP_OP_DIVIDE, GP_ONE, a);
}

// `value` where `size` is above zero, else 0.
static gp_ref where_positive(gp_graph *graph, gp_ref size, gp_ref value) {
    const gp_ref smallest = gp_graph_constant(graph, GP_SMALLEST_DIVISOR);
    return gp_graph_if(graph, gp_graph_binary(graph, GP_OP_LESS, smallest, size), value, GP_ZERO);
}

static gp_ref finite_reciprocal(gp_graph *graph, gp_ref size) {
    return where_positive(graph, size, reciprocal(graph, size));
}

static gp_ref unary_partial(gp_graph *graph, gp_op op, gp_ref value, gp_ref a) {
    switch (op) {
    case GP_OP_NEGATE:
        return negative(graph, GP_ONE);
    case GP_OP_SIN:
        return gp_graph_unary(graph, GP_OP_COS, a);
    case GP_OP_COS:
        return negative(graph, gp_graph_unary(graph, GP_OP_SIN, a));
    case GP_OP_TAN:
        return plus(graph, GP_ONE, square(graph, value));
    case GP_OP_ASIN:
        return finite_reciprocal(graph,
                                 gp_graph_unary(graph, GP_OP_SQRT, one_minus_square(graph, a)));
    case GP_OP_ACOS:
        return negative(graph, unary_partial(graph, GP_OP_ASIN, value, a));
    case GP_OP_ATAN:
        return reciprocal(graph, plus(graph, GP_ONE, square(graph, a)));
    case GP_OP_SINH:
        return gp_graph_unary(graph, GP_OP_COSH, a);
    case GP_OP_COSH:
        return gp_graph_unary(graph, GP_OP_SINH, a);
    case GP_OP_TANH:
        return one_minus_square(graph, value);
    case GP_OP_EXP:
        return gp_graph_binary(graph, GP_OP_MIN, value,
                               gp_graph_constant(graph, GP_STEEPEST_SLOPE));
    case GP_OP_LOG:
        return reciprocal(graph, a);
    case GP_OP_SQRT: {
        const gp_ref half = gp_graph_constant(graph, 0.5);
        return where_positive(graph, value, gp_graph_binary(graph, GP_OP_DIVIDE, half, value));
    }
    case GP_OP_ABS:
        return gp_graph_unary(graph, GP_OP_SIGN, a);
    default:
        return GP_ZERO;
    }
}

// Taken from the power's own value, which spares a second pow().
static gp_ref power_by_base(gp_graph *graph, gp_ref value, gp_ref base, gp_ref exponent) {
    const gp_ref at_zero = gp_graph_binary(graph, GP_OP_EQUAL, exponent, GP_ONE);
    const gp_ref elsewhere =
        times(graph, exponent, gp_graph_binary(graph, GP_OP_DIVIDE, value, base));
    return gp_graph_if(graph, base, elsewhere, at_zero);
}

static gp_ref binary_partial(gp_graph *graph, gp_op op, gp_ref value, gp_ref a, gp_ref b,
                             bool by_a) {
    switch (op) {
    case GP_OP_ADD:
        return GP_ONE;
    case GP_OP_SUBTRACT:
        return by_a ? GP_ONE : negative(graph, GP_ONE);
    case GP_OP_MULTIPLY:
        return by_a ? b : a;
    case GP_OP_DIVIDE:
        return by_a ? reciprocal(graph, b)
                    : negative(graph, gp_graph_binary(graph, GP_OP_DIVIDE, value, b));
    case GP_OP_POWER:
        return by_a ? power_by_base(graph, value, a, b)
                    : where_positive(graph, a,
                                     times(graph, value, gp_graph_unary(graph, GP_OP_LOG, a)));
    case GP_OP_ATAN2: {
        const gp_ref a_squared = square(graph, a);
        const gp_ref inverse = finite_reciprocal(graph, plus(graph, a_squared, square(graph, b)));
        return times(graph, by_a ? b : negative(graph, a), inverse);
    }
    case GP_OP_HYPOT:
        return times(graph, by_a ? a : b, finite_reciprocal(graph, value));
    default:
        return GP_ZERO;
    }
}

static gp_ref partial(gp_graph *graph, gp_ref value, uint32_t argument) {
    gp_node node = graph->nodes[value];
    if (node.op == GP_OP_TABLE || node.op == GP_OP_NET) {
        node.op = node.op == GP_OP_TABLE ? GP_OP_TABLE_SLOPE : GP_OP_NET_SLOPE;
        node.axis = argument;
        return gp_graph_intern(graph, node);
    }
    if (node.count == 1)
        return unary_partial(graph, node.op, value, node.arguments[0]);
    return binary_partial(graph, node.op, value, node.arguments[0], node.arguments[1],
                          argument == 0);
}

static gp_ref chain(gp_graph *graph, gp_ref value, const gp_ref *slopes) {
    const gp_node node = graph->nodes[value];
    const gp_ref *arguments = node.arguments;

    // A choice picks a slope. Weighting both by 1 and 0 would let the other's NaN through.
    if (node.op == GP_OP_IF)
        return gp_graph_if(graph, arguments[0], slopes[arguments[1]], slopes[arguments[2]]);
    if (node.op == GP_OP_MIN || node.op == GP_OP_MAX) {
        const gp_ref a = arguments[0], b = arguments[1];
        const gp_ref takes_b = node.op == GP_OP_MIN ? gp_graph_binary(graph, GP_OP_LESS, b, a)
                                                    : gp_graph_binary(graph, GP_OP_LESS, a, b);
        return gp_graph_if(graph, takes_b, slopes[b], slopes[a]);
    }

    gp_ref slope = GP_ZERO;
    for (uint32_t i = 0; i < node.count; i++)
        if (slopes[arguments[i]] != GP_ZERO)
            slope =
                plus(graph, slope, times(graph, partial(graph, value, i), slopes[arguments[i]]));
    return slope;
}

void gp_graph_derive(gp_ref *slopes, gp_graph *graph, const gp_ref *of, size_t count, gp_ref by) {
    size_t end = (size_t)by + 1;
    for (size_t i = 0; i < count; i++)
        end = of[i] < end ? end : (size_t)of[i] + 1;

    GP_SCRATCH(scratch);
    bool *used = GP_NEW(&scratch, bool, end);
    gp_ref *slope_of = GP_NEW(&scratch, gp_ref, end);
    graph->arena->failed |= scratch.failed;
    if (!scratch.failed) {
        gp_graph_mark(used, graph, of, count);
        slope_of[by] = GP_ONE;
        for (gp_ref i = by + 1; i < end; i++)
            if (used[i])
                slope_of[i] = chain(graph, i, slope_of);
    }
    for (size_t i = 0; i < count; i++)
        slopes[i] = scratch.failed ? GP_ZERO : slope_of[of[i]];
}
