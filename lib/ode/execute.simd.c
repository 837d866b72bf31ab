#include "ode/execute.h"

#include "numeric/elementary.h"

static inline gp_vec truth(gp_mask condition) {
    return (gp_vec)(condition & (gp_mask)gp_splat(1));
}

// Where `operand` is NaN, so is the result: min and max must not hide a failure.
static inline gp_vec keep_nan(gp_vec result, gp_vec operand) {
    return gp_select(gp_abs(operand) >= 0, result, operand);
}

// The rarer operations, apart so that the loop below stays small.
static __attribute__((noinline)) gp_vec function(uint32_t code, gp_vec a, gp_vec b) {
    switch (code) {
    case GP_OP_TAN:
        return GP_SLEEF(tan, 35)(a);
    case GP_OP_ASIN:
        return GP_SLEEF(asin, 35)(a);
    case GP_OP_ACOS:
        return GP_SLEEF(acos, 35)(a);
    case GP_OP_ATAN:
        return GP_SLEEF(atan, 35)(a);
    case GP_OP_SINH:
        return GP_SLEEF(sinh, 35)(a);
    case GP_OP_COSH:
        return GP_SLEEF(cosh, 35)(a);
    case GP_OP_LOG:
        return GP_SLEEF(log, 35)(a);
    case GP_OP_POWER:
        return GP_SLEEF(pow, 10)(a, b);
    case GP_OP_ATAN2:
        return GP_SLEEF(atan2, 35)(a, b);
    case GP_OP_HYPOT:
        return GP_SLEEF(hypot, 35)(a, b);
    case GP_OP_LESS_EQUAL:
        return truth(a <= b);
    case GP_OP_EQUAL:
        return truth(a == b);
    default:
        return truth(a != b);
    }
}

static inline void call(gp_vec *frame, const gp_instruction *i, const gp_tape *tape,
                        const gp_weights *weights) {
    const gp_site *site = &tape->sites[i->c];
    const gp_model *model = tape->model;
    if (i->code == GP_OP_TABLE)
        frame[i->out] = gp_table_look_up(frame, site, &model->tables[site->index], site->count);
    else if (i->code == GP_OP_TABLE_SLOPE)
        frame[i->out] = gp_table_look_up(frame, site, &model->tables[site->index], i->a);
    else if (i->code == GP_DO_LOCATE)
        gp_table_locate(frame, site, &model->tables[site->index]);
    else if (i->code == GP_OP_NET)
        gp_net_forward(frame, site, &model->nets[site->index], weights);
    else
        gp_net_backward(frame, site, &model->nets[site->index], weights);
}

void gp_execute(gp_vec *frame, const gp_routine *routine, const gp_tape *tape,
                const gp_weights *weights) {
    const gp_instruction *i = routine->instructions;
    for (size_t left = routine->count; left > 0; left--, i++) {
        const gp_vec a = frame[i->a];
        gp_vec *out = &frame[i->out];
        switch (i->code) {
        case GP_OP_ADD:
            *out = a + frame[i->b];
            break;
        case GP_OP_SUBTRACT:
            *out = a - frame[i->b];
            break;
        case GP_OP_MULTIPLY:
            *out = a * frame[i->b];
            break;
        case GP_OP_DIVIDE:
            *out = a / frame[i->b];
            break;
        case GP_DO_MULTIPLY_ADD:
            *out = a * frame[i->b] + frame[i->c];
            break;
        case GP_DO_MULTIPLY_SUBTRACT:
            *out = a * frame[i->b] - frame[i->c];
            break;
        case GP_DO_SUBTRACT_PRODUCT:
            *out = frame[i->c] - a * frame[i->b];
            break;
        case GP_OP_NEGATE:
            *out = -a;
            break;
        case GP_OP_ABS:
            *out = gp_abs(a);
            break;
        case GP_OP_SIGN:
            *out = keep_nan(truth(a > 0) - truth(a < 0), a);
            break;
        case GP_OP_MIN:
            *out = keep_nan(gp_min(a, frame[i->b]), frame[i->b]);
            break;
        case GP_OP_MAX:
            *out = keep_nan(gp_max(a, frame[i->b]), frame[i->b]);
            break;
        case GP_OP_LESS:
            *out = truth(a < frame[i->b]);
            break;
        case GP_OP_IF:
            *out = gp_select(a != 0, frame[i->b], frame[i->c]);
            break;
        case GP_OP_SQRT:
            *out = gp_sqrt(gp_select((a < 0) & (a >= -GP_SQRT_SLACK), gp_splat(0), a));
            break;
        case GP_OP_SIN:
            *out = GP_SLEEF(sin, 35)(a);
            break;
        case GP_OP_COS:
            *out = GP_SLEEF(cos, 35)(a);
            break;
        case GP_DO_SIN_COS: {
            const __auto_type both = GP_SLEEF(sincos, 35)(a);
            *out = both.x;
            frame[i->b] = both.y;
            break;
        }
        case GP_OP_TANH:
            *out = GP_SLEEF(tanh, 35)(a);
            break;
        case GP_OP_EXP:
            *out = GP_SLEEF(exp, 10)(a);
            break;
        case GP_DO_LOCATE:
        case GP_OP_TABLE:
        case GP_OP_TABLE_SLOPE:
        case GP_OP_NET:
        case GP_OP_NET_SLOPE:
            call(frame, i, tape, weights);
            break;
        default:
            *out = function(i->code, a, frame[i->b]);
        }
    }
}
