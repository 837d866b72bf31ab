#include "numeric/product.h"

#include "numeric/vector.h"

// A tile of the result fills the registers.
enum { TILE_ROWS = GP_LANES == 8 ? 8 : 4, TILE_VECTORS = 3 };
static const size_t TILE_COLUMNS = (size_t)TILE_VECTORS * GP_LANES;

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

INLINE void tile(const gp_product *p, size_t row, size_t column, size_t rows, size_t vectors) {
    double *result = p->result + row * p->result_stride + column;
    const double *left = p->left + row * p->left_row_stride, *right = p->right + column;
    const size_t stride = p->result_stride;
    gp_vec sums[TILE_ROWS][TILE_VECTORS] = {0};
    for (size_t k = p->terms; k > 0; k--, left += p->left_term_stride, right += p->right_stride) {
        UNROLLED for (size_t i = 0; i < rows; i++) {
            const gp_vec factor = gp_splat(left[i * p->left_row_stride]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[i][v] += factor * gp_load(right + v * GP_LANES);
            }
        }
    }
    const bool add = p->add;
    UNROLLED for (size_t i = 0; i < rows; i++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            double *to = result + i * stride + v * GP_LANES;
            if (add)
                sums[i][v] += gp_load(to);
            gp_store(to, sums[i][v]);
        }
    }
}

// Makes the tile's shape a constant, so that its sums stay in registers.
INLINE void strip(const gp_product *p, size_t column, size_t vectors) {
    size_t row = 0;
    for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
        tile(p, row, column, TILE_ROWS, vectors);
    UNROLLED for (size_t rows = 1; rows < TILE_ROWS; rows++) {
        if (p->rows - row == rows)
            tile(p, row, column, rows, vectors);
    }
}

void GP_KERNEL(gp_multiply)(const gp_product *product) {
    for (size_t column = 0; column < product->columns; column += TILE_COLUMNS) {
        const size_t rest = product->columns - column;
        if (rest <= GP_LANES)
            strip(product, column, 1);
        else if (rest <= (size_t)2 * GP_LANES)
            strip(product, column, 2);
        else
            strip(product, column, TILE_VECTORS);
    }
}

void GP_KERNEL(gp_add_row)(double *to, double factor, const double *from, size_t count) {
    size_t j = 0;
    for (; j + GP_LANES <= count; j += GP_LANES)
        gp_store(to + j, gp_load(to + j) + factor * gp_load(from + j));
    for (; j < count; j++)
        to[j] += factor * from[j];
}

void GP_KERNEL(gp_add_gram)(double *gram, const double *left, const double *right, size_t count,
                            size_t order) {
    // A band of the left matrix's columns stays in the cache while all strips pass it.
    enum { BAND = 384 };
    const size_t stride = gp_padded(order);
    for (size_t band = 0; band < order; band += BAND) {
        const size_t end = band + BAND < order ? band + BAND : order;
        for (size_t column = 0; column < end; column += TILE_COLUMNS) {
            const size_t row = column > band ? column : band;
            const gp_product product = {
                .result = gram + row * stride + column,
                .left = left + row,
                .right = right + column,
                .result_stride = stride,
                .right_stride = stride,
                .left_row_stride = 1,
                .left_term_stride = stride,
                .rows = end - row,
                .columns = end - column < TILE_COLUMNS ? end - column : TILE_COLUMNS,
                .terms = count,
                .add = true,
            };
            GP_KERNEL(gp_multiply)(&product);
        }
    }
}
