// Tests the C that a sparse matrix carries: the order of its entries, the colours of each shape,
// that the sweeps give back every value, and that no failure leaks.
#include "unit.h"

#include <stdlib.h>

typedef struct {
    jmp_buf on_failure;
    const char *message;
    int blocks, allocations_left;
} Heap;

static Heap heap; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): the hooks need it.

static void *counted_malloc(size_t size) {
    if (heap.allocations_left-- == 0)
        return NULL;
    heap.blocks++;
    return malloc(size);
}

#define ADC_MALLOC counted_malloc
#define ADC_FREE(block) (heap.blocks--, free(block))
#define ADC_FAIL(text) (heap.message = (text), longjmp(heap.on_failure, 1))
#pragma GCC diagnostic ignored "-Wunused-function"
#include "runtime/helpers/colouring.c" // NOLINT(bugprone-suspicious-include)

typedef enum { FORWARD, REVERSE, EITHER, BOTH } Ways;

typedef struct {
    size_t rows, columns;
    bool (*has)(size_t row, size_t column, size_t size);
    bool is_symmetric;
} Shape;

static bool is_band(size_t row, size_t column, size_t size) {
    return (void)size, row <= column + 1 && column <= row + 1;
}

static bool has_last_row(size_t row, size_t column, size_t size) {
    return row == column || row == size - 1;
}

static bool has_last_column(size_t row, size_t column, size_t size) {
    return row == column || column == size - 1;
}

static bool is_arrow(size_t row, size_t column, size_t size) {
    return has_last_row(row, column, size) || column == size - 1;
}

static bool is_full(size_t row, size_t column, size_t size) {
    return (void)row, (void)column, (void)size, true;
}

// About one entry in twelve, and a few lines that are nearly full.
static bool is_scattered(size_t row, size_t column, size_t size) {
    uint64_t hash = (row * 7919 + column + size * 104729 + 1) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 29) * UINT64_C(0xBF58476D1CE4E5B9) >> 40;
    return hash % 12 == 0 || (size % 2 && row == 3) || (size % 3 == 0 && column % 40 == 5);
}

static adc_plan *make_plan(Shape shape, bool is_by_columns, size_t width, Ways ways) {
    adc_plan *plan =
        adc_plan_new(shape.rows, shape.columns, INT32_MAX, shape.is_symmetric, is_by_columns);
    for (size_t k = 2 * shape.rows * shape.columns; k-- > 0;) {
        size_t row = k % shape.rows, column = k / shape.rows % shape.columns;
        if (shape.has(row, column, shape.rows))
            adc_add_entry(plan, row, column);
    }
    adc_sort_entries(plan, INT32_MAX);
    adc_colour(plan, width, sizeof(double), ways != REVERSE, ways != FORWARD, ways == BOTH);
    adc_plan_finish(plan);
    return plan;
}

static double entry_value(size_t slot) { return 1.0 + (double)slot * (double)slot; }

// Does what a derivative would: multiplies the matrix by the seeds.
static void run_sweep(const adc_plan *plan, const adc_sweeps *sweeps, int side, size_t width) {
    const double *seeds = sweeps->shadows[0];
    double *results = sweeps->shadows[1];
    for (size_t k = 0; k < plan->count; k++) {
        size_t from = plan->index[side][k], to = plan->index[!side][k];
        for (size_t lane = 0; lane < width; lane++) {
            results[to * width + lane] += entry_value(k) * seeds[from * width + lane];
            if (plan->is_symmetric && from != to)
                results[from * width + lane] += entry_value(k) * seeds[to * width + lane];
        }
    }
}

static void check_values(const adc_plan *plan, size_t width) {
    double *values = calloc(plan->count + 1, sizeof *values);
    for (int call = 0; call < 2; call++)
        for (int side = 0; side < 2; side++) {
            adc_sweeps *sweeps = adc_sweeps_of(plan, side);
            for (size_t sweep = 0; sweeps && sweep < adc_sweep_count(sweeps); sweep++) {
                adc_seed_sweep(sweeps, sweep, side, true);
                run_sweep(plan, sweeps, side, width);
                adc_recover(sweeps, sweep, values);
            }
        }
    for (size_t k = 0; k < plan->count; k++)
        assert_true(values[k] == entry_value(k));
    free(values);
}

static void check_entries(const adc_plan *plan, Shape shape) {
    size_t slot = 0, lines = plan->is_by_columns ? shape.columns : shape.rows;
    for (size_t line = 0; line < lines; line++) {
        assert_int_equal(plan->start[line], slot);
        for (size_t k = 0; k < (plan->is_by_columns ? shape.rows : shape.columns); k++) {
            size_t row = plan->is_by_columns ? k : line, column = plan->is_by_columns ? line : k;
            if (shape.is_symmetric && column > row)
                continue;
            bool is_present = shape.has(row, column, shape.rows) ||
                              (shape.is_symmetric && shape.has(column, row, shape.rows));
            assert_int_equal(adc_slot(plan, row, column), is_present ? slot++ : (size_t)-1);
        }
    }
    assert_int_equal(plan->start[lines], slot);
    assert_int_equal(plan->count, slot);
}

static size_t sweeps_on(const adc_plan *plan, int side) {
    return plan->sweeps[side] ? adc_sweep_count(plan->sweeps[side]) : 0;
}

static void check_colours(Shape shape, Ways ways, size_t forward, size_t reverse) {
    adc_plan *plan = make_plan(shape, false, 1, ways);
    assert_int_equal(sweeps_on(plan, 0), forward);
    assert_int_equal(sweeps_on(plan, 1), reverse);
    check_values(plan, 1);
    adc_plan_free(plan);
}

static void each_shape_gets_few_colours(void **state) {
    (void)state;
    heap.allocations_left = -1;
    check_colours((Shape){200, 200, is_band, false}, BOTH, 3, 0);
    check_colours((Shape){200, 200, is_band, false}, REVERSE, 0, 3);
    check_colours((Shape){200, 200, has_last_row, false}, BOTH, 0, 2);
    check_colours((Shape){200, 200, has_last_column, false}, BOTH, 2, 0);
    check_colours((Shape){200, 200, is_arrow, false}, BOTH, 2, 1);
    check_colours((Shape){200, 200, is_arrow, false}, EITHER, 200, 0);
    check_colours((Shape){200, 200, is_arrow, true}, FORWARD, 2, 0);
    check_colours((Shape){200, 200, is_band, true}, FORWARD, 3, 0);
    check_colours((Shape){70, 70, is_full, true}, FORWARD, 70, 0);
    check_colours((Shape){3, 90, is_full, false}, BOTH, 0, 3);
}

static void every_value_comes_back(void **state) {
    (void)state;
    heap.allocations_left = -1;
    const Ways ways[] = {FORWARD, REVERSE, BOTH, BOTH};
    for (size_t size = 0; size < 160; size++) {
        bool is_symmetric = size % 5 < 2;
        Shape shape = {size, is_symmetric ? size : size * 37 % 101, is_scattered, is_symmetric};
        size_t width = 1 + size % 7;
        adc_plan *plan =
            make_plan(shape, size / 4 % 2, width, is_symmetric ? FORWARD : ways[size % 4]);
        check_entries(plan, shape);
        check_values(plan, width);
        adc_plan_free(plan);
    }
}

// Anything quadratic would take minutes.
static void a_large_arrow_is_coloured_quickly(void **state) {
    (void)state;
    enum { SIZE = 200000 };
    heap.allocations_left = -1;
    for (int is_symmetric = 0; is_symmetric < 2; is_symmetric++) {
        adc_plan *plan = adc_plan_new(SIZE, SIZE, INT32_MAX, is_symmetric, false);
        for (size_t k = 0; k < SIZE; k++) {
            adc_add_entry(plan, k, k);
            adc_add_entry(plan, k, SIZE - 1);
            adc_add_entry(plan, SIZE - 1, k);
        }
        adc_sort_entries(plan, INT32_MAX);
        adc_colour(plan, 2, sizeof(double), true, !is_symmetric, !is_symmetric);
        assert_int_equal(sweeps_on(plan, 0), 1);
        assert_int_equal(sweeps_on(plan, 1), !is_symmetric);
        adc_plan_free(plan);
    }
}

static bool runs_out_after(int allocations) {
    heap.allocations_left = allocations;
    if (setjmp(heap.on_failure))
        return true;
    adc_plan_free(make_plan((Shape){400, 400, is_arrow, false}, false, 4, BOTH));
    return false;
}

static void a_failed_allocation_leaks_nothing(void **state) {
    (void)state;
    heap.blocks = 0;
    int allocations = 0;
    for (; runs_out_after(allocations); allocations++) {
        assert_non_null(strstr(heap.message, "out of memory"));
        assert_int_equal(heap.blocks, 0);
    }
    assert_true(allocations > 20);
    assert_int_equal(heap.blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_gets_few_colours),
        cmocka_unit_test(every_value_comes_back),
        cmocka_unit_test(a_large_arrow_is_coloured_quickly),
        cmocka_unit_test(a_failed_allocation_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
