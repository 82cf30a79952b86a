// band.h: solves a system directly, by Gaussian elimination within a band. A dense matrix is a band
// as wide as it is.
//
// Columns more than twice the width apart share no row, so one product gives all of them. Pivoting
// may double the width above the diagonal.
#include "roots.h"

// HELPER adc_try_band needs adc_system adc_is_short_step
enum { ADC_MOST_DENSE = 100 };

/* Subscript it with a column, from `width` before the diagonal to twice that after it. */
static double *adc_row(const struct adc_band *band, size_t i) {
    return band->entries + 3 * band->width * i + band->width;
}

static size_t adc_band_start(size_t i, size_t width) { return i > width ? i - width : 0; }

static size_t adc_band_end(size_t n, size_t i, size_t width) {
    return i + width < n ? i + width + 1 : n;
}

static void adc_drop_band(struct adc_band *band) {
    free(band->entries);
    free(band->pivots);
    *band = (struct adc_band){0};
}

static bool adc_allocate_band(struct adc_band *band, size_t n, size_t width) {
    size_t count = n * (3 * width + 1);
    adc_drop_band(band);
    band->width = width;
    band->entries = calloc(count + 2 * n + 1, sizeof *band->entries);
    band->pivots = calloc(n + 1, sizeof *band->pivots);
    if (!band->entries || !band->pivots) {
        adc_drop_band(band);
        return false;
    }
    band->row_scales = band->entries + count;
    band->column_scales = band->row_scales + n;
    return true;
}

/* The Jacobian's entry that the operator has in row i and column j. */
static double *adc_entry(const struct adc_band *band, bool is_transposed, size_t i, size_t j) {
    return is_transposed ? adc_row(band, j) + i : adc_row(band, i) + j;
}

/* Fills the band from products with the operator. Tells whether the matrix lies within it. */
static bool adc_fill_band(struct adc_system *system, bool is_transposed) {
    const struct adc_band *band = &system->band;
    const struct adc_operator *matrix = &system->operators[is_transposed];
    size_t n = system->n, width = band->width, period = 2 * width + 1;
    double *x = band->row_scales, *y = band->column_scales; /* They are not in use yet. */
    for (size_t first = 0; first < period && first < n; first++) {
        for (size_t j = 0; j < n; j++)
            x[j] = j % period == first;
        adc_multiply(system, matrix, x, y);
        for (size_t j = first; j < n; j += period)
            for (size_t i = adc_band_start(j, width); i < adc_band_end(n, j, width); i++)
                *adc_entry(band, is_transposed, i, j) = y[i];
    }
    if (width + 1 >= n)
        return true;
    adc_scramble(n, x, 1);
    adc_multiply(system, matrix, x, y);
    for (size_t i = 0; i < n; i++) {
        double size = 0;
        for (size_t j = adc_band_start(i, width); j < adc_band_end(n, i, width); j++) {
            y[i] -= *adc_entry(band, is_transposed, i, j) * x[j];
            size += fabs(*adc_entry(band, is_transposed, i, j));
        }
        if (fabs(y[i]) > 100 * adc_epsilon(system) * size)
            return false;
    }
    return true;
}

/* Finds from the entries of a small matrix what the judging of its root needs to know. */
static void adc_survey_rows(struct adc_system *system) {
    const struct adc_band *band = &system->band;
    size_t n = system->n;
    double *root = band->row_scales, *residuals = band->column_scales; /* Not in use yet. */
    double least = HUGE_VAL, most = 0;
    adc_read_reals(system, system->root, root);
    adc_read_reals(system, system->residuals, residuals);
    system->is_balanced = true;
    for (size_t i = 0; i < n; i++) {
        double terms = 0, largest = adc_largest(n, adc_row(band, i));
        for (size_t j = 0; j < n; j++)
            terms += fabs(adc_row(band, i)[j] * root[j]);
        system->is_balanced &= fabs(residuals[i]) <= adc_root_tolerance(system->is_float) * terms;
        least = fmin(least, largest);
        most = fmax(most, largest);
    }
    system->has_mixed_units = most > 1e6 * least;
}

/* Divides each row, or each column, by its largest entry, so that no pivot depends on units. */
static void adc_equilibrate(size_t n, const struct adc_band *band, bool are_columns) {
    double *scales = are_columns ? band->column_scales : band->row_scales;
    for (size_t i = 0; i < n; i++) {
        size_t start = adc_band_start(i, band->width), end = adc_band_end(n, i, band->width);
        scales[i] = 0;
        for (size_t j = start; j < end; j++)
            scales[i] = fmax(scales[i], fabs(*adc_entry(band, are_columns, i, j)));
        for (size_t j = start; j < end && scales[i] > 0; j++)
            *adc_entry(band, are_columns, i, j) /= scales[i];
    }
}

static void adc_exchange(double *x, double *y) {
    double old = *x;
    *x = *y;
    *y = old;
}

/* Factors the band in place, with partial pivoting. Fails if a pivot is mere rounding error. */
static bool adc_factor_band(const struct adc_system *system) {
    const struct adc_band *band = &system->band;
    size_t n = system->n;
    if (!isfinite(adc_largest(n * (3 * band->width + 1), band->entries)))
        return false;
    adc_equilibrate(n, band, false);
    adc_equilibrate(n, band, true);
    for (size_t k = 0; k < n; k++) {
        size_t rows = adc_band_end(n, k, band->width), best = k;
        size_t columns = adc_band_end(n, k, 2 * band->width);
        for (size_t i = k + 1; i < rows; i++)
            best = fabs(adc_row(band, i)[k]) > fabs(adc_row(band, best)[k]) ? i : best;
        band->pivots[k] = best;
        double *top = adc_row(band, k);
        for (size_t j = k; j < columns; j++)
            adc_exchange(top + j, adc_row(band, best) + j);
        if (fabs(top[k]) <= 16 * sqrt((double)n) * adc_epsilon(system))
            return false;
        for (size_t i = k + 1; i < rows; i++) {
            double *row = adc_row(band, i);
            row[k] /= top[k];
            if (row[k] != 0)
                adc_add_multiple(columns - k - 1, -row[k], top + k + 1, row + k + 1);
        }
    }
    return true;
}

static void adc_substitute(size_t n, const struct adc_band *band, double *x) {
    for (size_t i = 0; i < n; i++)
        x[i] /= band->row_scales[i];
    for (size_t k = 0; k < n; k++) {
        adc_exchange(x + k, x + band->pivots[k]);
        for (size_t i = k + 1; i < adc_band_end(n, k, band->width); i++)
            x[i] -= adc_row(band, i)[k] * x[k];
    }
    for (size_t k = n; k-- > 0;) {
        const double *row = adc_row(band, k);
        size_t count = adc_band_end(n, k, 2 * band->width) - k - 1;
        x[k] = (x[k] - adc_dot(count, row + k + 1, x + k + 1)) / row[k];
    }
    for (size_t i = 0; i < n; i++)
        x[i] /= band->column_scales[i];
}

static void adc_substitute_transposed(size_t n, const struct adc_band *band, double *x) {
    for (size_t i = 0; i < n; i++)
        x[i] /= band->column_scales[i];
    for (size_t k = 0; k < n; k++) {
        const double *row = adc_row(band, k);
        size_t count = adc_band_end(n, k, 2 * band->width) - k - 1;
        x[k] /= row[k];
        adc_add_multiple(count, -x[k], row + k + 1, x + k + 1);
    }
    for (size_t k = n; k-- > 0;) {
        for (size_t i = k + 1; i < adc_band_end(n, k, band->width); i++)
            x[k] -= adc_row(band, i)[k] * x[i];
        adc_exchange(x + k, x + band->pivots[k]);
    }
    for (size_t i = 0; i < n; i++)
        x[i] /= band->row_scales[i];
}

/* Factors the Jacobian, if it lies within a band that is no wider than `widest`. */
static enum adc_outcome adc_try_band(struct adc_system *system, bool is_transposed, size_t widest) {
    size_t n = system->n, *reach = &system->reach;
    while (*reach <= widest && adc_allocate_band(&system->band, n, *reach)) {
        if (adc_fill_band(system, is_transposed)) {
            if (n <= ADC_MOST_DENSE)
                adc_survey_rows(system);
            if (adc_factor_band(system))
                return ADC_SOLVED;
            adc_drop_band(&system->band);
            return ADC_SINGULAR;
        }
        *reach = 2 * *reach + 1 < n ? 2 * *reach + 1 : n - 1;
    }
    adc_drop_band(&system->band);
    return ADC_NO_CONVERGENCE;
}
