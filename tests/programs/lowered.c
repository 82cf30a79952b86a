// `adc lower` writes the function itself, with its own signature.
// adc: lower lowered.c -o lowered_again.c --header lowered_again.h
#include "check.h"

int steps_to_one(unsigned long n, unsigned long *highest) {
    int steps = 0;
    for (*highest = n; n != 1; steps++) {
        n = n % 2 ? 3 * n + 1 : n / 2;
        if (n > *highest)
            *highest = n;
    }
    return steps;
}

int steps_to_one_lower(unsigned long n, unsigned long *highest);

int main(void) {
    unsigned long highest = 0;
    CHECK_EQUAL(steps_to_one_lower(27, &highest), 111);
    CHECK_EQUAL(highest, 9232);
    return 0;
}
