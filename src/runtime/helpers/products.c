// products.c: adds the product of two matrices to a third, in tiles that stay in registers.
//
// Each cell gets its terms one at a time and in order, so it ends with the bits that a plain loop
// would give it. A tile that overhangs its matrix repeats the last row or column. It so raises no
// floating exception that the loop would not, unless a guarded zero meets an infinity.
#include "marks.h"

#define ADC_VECTOR_BYTES 32
double adc_strong_mul(double seed, double factor);
double adc_zero_mul(double x, double y);

// NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself.

// HELPER ADC_PRODUCT needs ADC_VECTOR_BYTES
/* How a product is added. A zero in a guarded factor gives zero, even against an infinity. */
enum { ADC_ADD = 0, ADC_SUBTRACT = 1, ADC_GUARD_LEFT = 2, ADC_GUARD_RIGHT = 4 };
/* A tile is two vectors wide, and as tall as the registers allow. */
#if ADC_VECTOR_BYTES == 64
enum { ADC_TILE_VECTOR_BYTES = 64, ADC_TILE_ROWS = 8 };
#elif ADC_VECTOR_BYTES == 32 && defined __AVX__
enum { ADC_TILE_VECTOR_BYTES = 32, ADC_TILE_ROWS = 6 };
#elif defined __aarch64__
enum { ADC_TILE_VECTOR_BYTES = 16, ADC_TILE_ROWS = 8 };
#else
enum { ADC_TILE_VECTOR_BYTES = 16, ADC_TILE_ROWS = 4 };
#endif
/* A panel of the right factor fits the first cache, and a slab of the left one the second. */
enum { ADC_PANEL_DEPTH = 256, ADC_SLAB_ROWS = 144 };

// HELPER adc_plain_product needs <stddef.h> ADC_PRODUCT adc_strong_mul adc_zero_mul
/* Each matrix has a stride from one row down to the next, and one across a row. */
struct TYPED(adc_product) {
    ptrdiff_t rows, columns, depth;
    Scalar *out;
    ptrdiff_t out_down, out_across;
    const Scalar *left;
    ptrdiff_t left_down, left_across;
    const Scalar *right;
    ptrdiff_t right_down, right_across;
    int mode;
};

static void TYPED(adc_plain_product)(const struct TYPED(adc_product) * p) {
    int guards = p->mode & (ADC_GUARD_LEFT | ADC_GUARD_RIGHT);
    for (ptrdiff_t i = 0; i < p->rows; i++) {
        for (ptrdiff_t j = 0; j < p->columns; j++) {
            Scalar *cell = p->out + i * p->out_down + j * p->out_across;
            for (ptrdiff_t k = 0; k < p->depth; k++) {
                Scalar x = p->left[i * p->left_down + k * p->left_across];
                Scalar y = p->right[k * p->right_down + j * p->right_across];
                y = p->mode & ADC_SUBTRACT ? -y : y;
                if (!guards)
                    *cell += x * y;
                else if (guards == ADC_GUARD_LEFT)
                    *cell += TYPED(adc_strong_mul)(x, y);
                else if (guards == ADC_GUARD_RIGHT)
                    *cell += TYPED(adc_strong_mul)(y, x);
                else
                    *cell += TYPED(adc_zero_mul)(x, y);
            }
        }
    }
}

// HELPER adc_tiled_product needs adc_plain_product
typedef Scalar TYPED(adc_tile_vector)
    __attribute__((vector_size(ADC_TILE_VECTOR_BYTES), aligned(sizeof(Scalar)), may_alias));
enum { TYPED(adc_tile_lanes) = ADC_TILE_VECTOR_BYTES / sizeof(Scalar) };

/* The part that starts at that row, column and depth, and has at most those sizes. */
static inline struct TYPED(adc_product)
    TYPED(adc_product_part)(struct TYPED(adc_product) p, ptrdiff_t i, ptrdiff_t j, ptrdiff_t k,
                            ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t depth) {
    p.rows = p.rows - i < rows ? p.rows - i : rows;
    p.columns = p.columns - j < columns ? p.columns - j : columns;
    p.depth = p.depth - k < depth ? p.depth - k : depth;
    p.out += i * p.out_down + j * p.out_across;
    p.left += i * p.left_down + k * p.left_across;
    p.right += k * p.right_down + j * p.right_across;
    return p;
}

/* Copies the right factor of a strip, with its sign, into rows of `wide` vectors. */
static inline __attribute__((always_inline)) void
TYPED(adc_pack_panel)(const struct TYPED(adc_product) * p, int wide, Scalar *panel) {
    const ptrdiff_t width = (ptrdiff_t)wide * TYPED(adc_tile_lanes);
    const Scalar sign = p->mode & ADC_SUBTRACT ? -1 : 1;
    if (p->right_across == 1 && p->columns == width) {
        for (ptrdiff_t k = 0; k < p->depth; k++)
            for (int v = 0; v < wide; v++)
                ((TYPED(adc_tile_vector) *)(panel + k * width))[v] =
                    sign * ((const TYPED(adc_tile_vector) *)(p->right + k * p->right_down))[v];
        return;
    }
    for (ptrdiff_t j = 0; j < width; j += 2) {
        const Scalar *first = p->right + (j < p->columns ? j : p->columns - 1) * p->right_across;
        const Scalar *second = j + 1 < p->columns ? first + p->right_across : first;
        for (ptrdiff_t k = 0; k < p->depth; k++) {
            panel[k * width + j] = sign * first[k * p->right_down];
            panel[k * width + j + 1] = sign * second[k * p->right_down];
        }
    }
}

/* Sums one tile. If a guard might have kept a NaN away, it changes nothing and fails. */
static inline __attribute__((always_inline)) int
TYPED(adc_sum_tile)(const struct TYPED(adc_product) * p, int wide, const Scalar *panel, Scalar *out,
                    ptrdiff_t out_down) {
    TYPED(adc_tile_vector) sums[ADC_TILE_ROWS][2];
    const Scalar *left[ADC_TILE_ROWS];
#pragma GCC unroll 8
    for (int i = 0; i < ADC_TILE_ROWS; i++) {
        ptrdiff_t row = i < p->rows ? i : p->rows - 1;
        left[i] = p->left + row * p->left_down;
        sums[i][0] = ((TYPED(adc_tile_vector) *)(out + row * out_down))[0];
        sums[i][1] = ((TYPED(adc_tile_vector) *)(out + row * out_down))[wide - 1];
    }
    const TYPED(adc_tile_vector) *right = (const TYPED(adc_tile_vector) *)panel;
    for (ptrdiff_t k = 0, at = 0; k < p->depth; k++, at += p->left_across, right += wide) {
#pragma GCC unroll 8
        for (int i = 0; i < ADC_TILE_ROWS; i++) {
            sums[i][0] += left[i][at] * right[0];
            if (wide > 1)
                sums[i][1] += left[i][at] * right[1];
        }
    }
    if (p->mode & (ADC_GUARD_LEFT | ADC_GUARD_RIGHT)) {
        __typeof__(sums[0][0] != sums[0][0]) is_nan = sums[0][0] != sums[0][0];
#pragma GCC unroll 8
        for (int i = 0; i < ADC_TILE_ROWS; i++)
            is_nan |= (sums[i][0] != sums[i][0]) | (sums[i][wide - 1] != sums[i][wide - 1]);
        int has_nan = 0;
        for (int j = 0; j < TYPED(adc_tile_lanes); j++)
            has_nan |= is_nan[j] != 0;
        if (has_nan)
            return 0;
    }
#pragma GCC unroll 8
    for (int i = 0; i < ADC_TILE_ROWS; i++) {
        ptrdiff_t row = i < p->rows ? i : p->rows - 1;
        ((TYPED(adc_tile_vector) *)(out + row * out_down))[0] = sums[i][0];
        ((TYPED(adc_tile_vector) *)(out + row * out_down))[wide - 1] = sums[i][wide - 1];
    }
    return 1;
}

/* Sums a strip of at most `wide` vectors. Cells that do not fill vectors go through a copy. */
static inline __attribute__((always_inline)) void
TYPED(adc_sum_strip)(struct TYPED(adc_product) strip, int wide, Scalar *panel, Scalar *copy) {
    const ptrdiff_t width = (ptrdiff_t)wide * TYPED(adc_tile_lanes);
    const int is_copied = strip.out_across != 1 || strip.columns < width;
    TYPED(adc_pack_panel)(&strip, wide, panel);
    for (ptrdiff_t row = 0; row < strip.rows; row += ADC_TILE_ROWS) {
        struct TYPED(adc_product) p =
            TYPED(adc_product_part)(strip, row, 0, 0, ADC_TILE_ROWS, width, strip.depth);
        for (ptrdiff_t j = 0; is_copied && j < width; j++) {
            const Scalar *column = p.out + (j < p.columns ? j : p.columns - 1) * p.out_across;
            for (ptrdiff_t i = 0; i < p.rows; i++)
                copy[i * width + j] = column[i * p.out_down];
        }
        if (!TYPED(adc_sum_tile)(&p, wide, panel, is_copied ? copy : p.out,
                                 is_copied ? width : p.out_down)) {
            struct TYPED(adc_product) tile = p; /* So that p can stay in registers. */
            TYPED(adc_plain_product)(&tile);
            continue;
        }
        for (ptrdiff_t j = 0; is_copied && j < p.columns; j++)
            for (ptrdiff_t i = 0; i < p.rows; i++)
                p.out[i * p.out_down + j * p.out_across] = copy[i * width + j];
    }
}

/* About how many cycles the tiles take, with their copies. */
static double TYPED(adc_tiling_cycles)(const struct TYPED(adc_product) * p) {
    ptrdiff_t vectors = (p->columns - 1) / TYPED(adc_tile_lanes) + 1;
    ptrdiff_t rows = ((p->rows - 1) / ADC_TILE_ROWS + 1) * ADC_TILE_ROWS;
    double packing = (double)(p->right_across == 1 ? vectors : p->columns);
    double copies = p->out_across == 1 ? 0 : 3 * (double)rows * (double)p->columns;
    return (double)p->depth * ((double)rows * (double)vectors / 2 + packing) + copies;
}

/* Works on the transposes if that is faster. No two cells of the output are at one address. */
static __attribute__((noinline)) void TYPED(adc_tiled_product)(struct TYPED(adc_product) p) {
    enum { LANES = TYPED(adc_tile_lanes), WIDTH = 2 * LANES };
    Scalar panel[ADC_PANEL_DEPTH * WIDTH] __attribute__((aligned(ADC_TILE_VECTOR_BYTES)));
    Scalar copy[ADC_TILE_ROWS * WIDTH] __attribute__((aligned(ADC_TILE_VECTOR_BYTES)));
    int mode = (p.mode & ADC_SUBTRACT) | (p.mode & ADC_GUARD_LEFT ? ADC_GUARD_RIGHT : 0) |
               (p.mode & ADC_GUARD_RIGHT ? ADC_GUARD_LEFT : 0);
    struct TYPED(adc_product) turned = {
        p.columns,      p.rows,       p.depth, p.out,         p.out_across, p.out_down, p.right,
        p.right_across, p.right_down, p.left,  p.left_across, p.left_down,  mode};
    if (TYPED(adc_tiling_cycles)(&turned) < TYPED(adc_tiling_cycles)(&p))
        p = turned;
    for (ptrdiff_t k = 0; k < p.depth; k += ADC_PANEL_DEPTH) {
        for (ptrdiff_t i = 0; i < p.rows; i += ADC_SLAB_ROWS) {
            for (ptrdiff_t j = 0; j < p.columns; j += WIDTH) {
                struct TYPED(adc_product) strip =
                    TYPED(adc_product_part)(p, i, j, k, ADC_SLAB_ROWS, WIDTH, ADC_PANEL_DEPTH);
                if (strip.columns > LANES)
                    TYPED(adc_sum_strip)(strip, 2, panel, copy);
                else
                    TYPED(adc_sum_strip)(strip, 1, panel, copy);
            }
        }
    }
}

// HELPER adc_add_product needs adc_tiled_product
/* out[i][j] += left[i][k] * right[k][j], for each k in turn. No size is zero. */
static void TYPED(adc_add_product)(ptrdiff_t rows, ptrdiff_t columns, ptrdiff_t depth, Scalar *out,
                                   ptrdiff_t out_down, ptrdiff_t out_across, const Scalar *left,
                                   ptrdiff_t left_down, ptrdiff_t left_across, const Scalar *right,
                                   ptrdiff_t right_down, ptrdiff_t right_across, int mode) {
    struct TYPED(adc_product)
        p = {rows,      columns,     depth, out,        out_down,     out_across, left,
             left_down, left_across, right, right_down, right_across, mode};
    ptrdiff_t down = out_down < 0 ? -out_down : out_down;
    ptrdiff_t across = out_across < 0 ? -out_across : out_across;
    if (down > 0 && across > 0 && (down >= columns * across || across >= rows * down))
        TYPED(adc_tiled_product)(p);
    else
        TYPED(adc_plain_product)(&p);
}

// NOLINTEND(misc-redundant-expression)
