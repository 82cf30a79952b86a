// offsets.c: arithmetic on sets of offsets. A result may hold more than the exact answer.
#include "analysis/memory/solver/offsets.h"

#include "support/numbers.h"

// With a modulus of 0, the number itself.
static int64_t reduce(int64_t number, int64_t modulus) {
    return modulus ? (number % modulus + modulus) % modulus : number;
}

static Offsets normalize(Offsets x) {
    if (x.period && x.span >= x.period)
        x = (Offsets){.start = x.start, .period = common_divisor(x.period, x.step)};
    bool is_too_large = x.start >= UNKNOWN_SIZE || x.span >= UNKNOWN_SIZE;
    return is_any_offset(x) || is_too_large ? any_offset() : x;
}

bool offsets_equal(Offsets x, Offsets y) {
    return x.start == y.start && x.step == y.step && x.span == y.span && x.period == y.period;
}

Offsets add_offsets(Offsets x, Offsets y) {
    return normalize((Offsets){x.start + y.start, common_divisor(x.step, y.step), x.span + y.span,
                               common_divisor(x.period, y.period)});
}

// Of two intervals, each of which repeats with the modulus. The second starts `distance` later.
static bool intervals_overlap(int64_t distance, int64_t first, int64_t second, int64_t modulus) {
    distance = reduce(distance, modulus);
    if (modulus)
        return distance < first || modulus - distance < second;
    return distance < first && -distance < second;
}

bool offsets_overlap(Offsets x, int64_t x_size, Offsets y, int64_t y_size) {
    int64_t period = common_divisor(x.period, y.period);
    int64_t step = common_divisor(period, common_divisor(x.step, y.step));
    return intervals_overlap(y.start - x.start, x.span + x_size, y.span + y_size, period) &&
           intervals_overlap(y.start - x.start, x_size, y_size, step);
}

Offsets offsets_within(Offsets x, Offsets block, int64_t size) {
    x.period = common_divisor(x.period, common_divisor(block.period, block.step));
    x.start = reduce(x.start - block.start, x.period);
    if (size <= x.period && x.start + x.span < x.period)
        x.period = 0;
    else if (x.period && !x.span && size < UNKNOWN_SIZE)
        x = (Offsets){x.start, x.period, (size - 1 - x.start) / x.period * x.period, 0};
    return normalize(x);
}
