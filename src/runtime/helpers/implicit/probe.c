// probe.c: the steps of the test in driver/implicit/probe.c.
#include "system.h"

// HELPER adc_copy_root needs adc_system
static size_t adc_bytes_of(const struct adc_system *system, size_t count) {
    return count * (system->is_float ? sizeof(float) : sizeof(double));
}

/* The bytes on each side of the root's copy. They keep the copy aligned as a block is. */
static size_t adc_margin(const struct adc_system *system) {
    return adc_bytes_of(system, system->n / 16 * 16 + 32);
}

/* Gives a copy of the root between margins of NaN, which is what a float of all ones is; or null.
 */
static void *adc_copy_root(const struct adc_system *system) {
    size_t bytes = adc_bytes_of(system, system->n), margin = adc_margin(system);
    char *block = malloc(bytes + 2 * margin);
    if (!block)
        return NULL;
    memset(block, 0xFF, bytes + 2 * margin);
    return memcpy(block + margin, system->root, bytes);
}

// HELPER adc_hide_root needs adc_copy_root
static void adc_hide_root(const struct adc_system *system, void *root) {
    if (system->n)
        memset(root, 0xFF, adc_bytes_of(system, system->n));
}

// HELPER adc_end_probe needs adc_copy_root
static bool adc_has_nan(const struct adc_system *system, const void *x) {
    bool has_nan = false;
    for (size_t i = 0; i < system->n; i++)
        has_nan |= isnan(system->is_float ? ((const float *)x)[i] : ((const double *)x)[i]) != 0;
    return has_nan;
}

static bool adc_is_untouched(const unsigned char *margin, size_t bytes) {
    return margin[0] == 0xFF && memcmp(margin, margin + 1, bytes - 1) == 0;
}

/* Puts the root back, and frees its copy. The probe has left its residuals in `out`. A NaN among
 * them counts only if the true ones have none, so the first solve gives the verdict. */
static void adc_end_probe(struct adc_system *system, void *root, void *copy) {
    size_t bytes = adc_bytes_of(system, system->n), margin = adc_margin(system);
    unsigned char *block = (unsigned char *)copy - margin;
    system->has_strayed = !adc_is_untouched(block, margin) ||
                          !adc_is_untouched(block + margin + bytes, margin) ||
                          adc_has_nan(system, system->out);
    if (bytes)
        memcpy(root, system->root, bytes);
    free(block);
}
