/* Doubles and pointers follow a short text in a buffer, and are read from a copy of it. */
// at: 0.7 1.3
#include <stdlib.h>
#include <string.h>

const char *label = "ab";

static double numbers(const double *x) {
    size_t start = strlen(label) + 1, size = start + 2 * sizeof *x;
    char *sent = malloc(size), *received = malloc(size);
    double back[2];
    strcpy(sent, label);
    memcpy(sent + start, x, 2 * sizeof *x);
    memcpy(received, sent, size);
    memcpy(back, received + strlen(received) + 1, sizeof back);
    free(sent);
    free(received);
    return back[0] * back[1] * back[1];
}

static double references(const double *x) {
    char bytes[32] = "ab";
    struct {
        double factor;
        const double *operand;
    } term = {x[0] * x[0], x + 1}, back;
    memcpy(bytes + strlen(label), &term, sizeof term);
    memcpy(&back, bytes + strlen(label), sizeof back);
    return back.factor * *back.operand * term.factor;
}

double f(const double *x) { return numbers(x) + references(x); }
