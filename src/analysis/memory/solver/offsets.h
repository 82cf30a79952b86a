// offsets.h: the byte offsets within an object that a pointer may have.
//
// For `struct { long id; char *tags[3]; } *all`, the offsets of `&all[i].tags[j]` have start 8,
// step 8, span 16 and period 32. So subscripts do not merge an element's members.
#ifndef ADC_ANALYSIS_MEMORY_SOLVER_OFFSETS_H
#define ADC_ANALYSIS_MEMORY_SOLVER_OFFSETS_H

#include <stdbool.h>
#include <stdint.h>

// Each `start + j * step + k * period` with 0 <= j * step <= span, for any k. Zeroed, it is just 0.
typedef struct {
    int64_t start, step, span, period;
} Offsets;

#define OFFSETS_KEY(x)                                                                             \
    (uint64_t)(x).start, (uint64_t)(x).step, (uint64_t)(x).span, (uint64_t)(x).period

static inline Offsets any_offset(void) { return (Offsets){.period = 1}; }
static inline bool is_any_offset(Offsets x) { return x.period == 1; }
static inline bool is_zero_offset(Offsets x) { return !x.start && !x.span && !x.period; }

bool offsets_equal(Offsets x, Offsets y);
Offsets add_offsets(Offsets x, Offsets y);

enum { UNKNOWN_SIZE = INT32_MAX };

// Whether `x_size` bytes at one of the first may share a byte with `y_size` at one of the second.
bool offsets_overlap(Offsets x, int64_t x_size, Offsets y, int64_t y_size);
// Where `x` may lie within a block of `size` bytes at one of `block`, from the block's start.
Offsets offsets_within(Offsets x, Offsets block, int64_t size);

#endif
