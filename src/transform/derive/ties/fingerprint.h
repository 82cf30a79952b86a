// fingerprint.h: tells in one comparison whether two floats are the same polynomial in the same
// things.
#ifndef ADC_TRANSFORM_DERIVE_TIES_FINGERPRINT_H
#define ADC_TRANSFORM_DERIVE_TIES_FINGERPRINT_H

#include "analysis/activity/activity.h"

// Whatever is not a sum or a product is given random numbers, and the rest follows.
typedef struct {
    uint64_t samples[2]; // Its values at two points, modulo a prime.
    double real, drift;  // Its value at a third, and its slope there in one direction.
} Fingerprint;

// Fills in the entries of the function's values, in a table by value index.
void take_fingerprints(const Activity *activity, const Function *function, Fingerprint *table);
Fingerprint fingerprint_of(const Fingerprint *table, const Value *value);

Fingerprint number_fingerprint(long double number);
// first + scale * second
Fingerprint add_fingerprints(Fingerprint first, long double scale, Fingerprint second);
Fingerprint divide_fingerprint(Fingerprint fingerprint, long double divisor);
bool are_same_sum(Fingerprint first, Fingerprint second);
// The same number for all its multiples, which are zero at the same points.
uint64_t zero_set_of(Fingerprint fingerprint);

#endif
