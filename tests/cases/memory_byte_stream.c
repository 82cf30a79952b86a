/* Doubles are written to a stream of bytes at odd offsets, and read back. */
// at: 0.7 1.3 -0.4 2.1
#include <string.h>

static char *put(char *cursor, const void *value, size_t size) {
    return (char *)memcpy(cursor, value, size) + size;
}

double f(const double *x) {
    char stream[64], *end = stream;
    for (char tag = 0; tag < 4; tag++) {
        double square = x[(int)tag] * x[(int)tag];
        end = put(put(end, &tag, sizeof tag), &square, sizeof square);
    }
    double total = 0, square;
    for (const char *cursor = stream; cursor < end; cursor += 1 + sizeof square) {
        memcpy(&square, cursor + 1, sizeof square);
        total = total * square + *cursor;
    }
    return total;
}
