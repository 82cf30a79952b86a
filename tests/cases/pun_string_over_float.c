/* String functions write over doubles, whose derivatives go with them, and beside others. */
// at: 0.3 0.7 1.1
#include <stdio.h>
#include <string.h>

typedef union {
    double real[2];
    char text[16];
} Word;

typedef struct {
    double first, second;
    char *bytes;
} Pair;

double f(const double *x) {
    static const char zeros[8] = "";
    Word padded = {{x[0], x[1]}}, printed = {{x[2], x[0] * x[2]}};
    Pair pair = {x[1], x[2], NULL};
    pair.bytes = (char *)&pair;
    double before = padded.real[0] * printed.real[0];
    strncpy(padded.text, zeros, 8);
    snprintf(printed.text, sizeof printed.text, "%d", 1234567);
    strncpy(pair.bytes, zeros, 8);
    return before + padded.real[0] + padded.real[1] * printed.real[1] + printed.real[0] +
           pair.first + pair.second * pair.second;
}
