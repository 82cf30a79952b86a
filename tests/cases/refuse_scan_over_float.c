/* Nothing says how much of the union the call writes. */
// refuse: 11
// message: text may be written over a value with a derivative
#include <stdio.h>

double f(const double *x) {
    union {
        double real;
        char text[8];
    } word = {x[0]};
    sscanf("abcdefg", "%7s", word.text);
    return word.real + x[1];
}
