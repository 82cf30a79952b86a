/* An active value is printed, copied a character at a time, and parsed back. */
// refuse: 9
// message: passes through 'snprintf'
#include <stdio.h>
#include <stdlib.h>

double f(const double *x) {
    char line[40], word[40] = "";
    snprintf(line, sizeof line, "%.17g m", x[0] * x[1]);
    for (int i = 0; line[i] != ' '; i++)
        word[i] = line[i];
    return strtod(word, NULL) + x[0];
}
