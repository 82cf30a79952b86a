/* A sparse vector is packed as a count, and then an index and a double for each element. */
// at: 0.4 -1.3 0.6 2.1
#include <string.h>

static size_t append(unsigned char *bytes, size_t length, const void *value, size_t size) {
    memcpy(bytes + length, value, size);
    return length + size;
}

double f(const double *x) {
    unsigned char bytes[64] = {0};
    size_t length = 1;
    for (short i = 0; i < 4; i++)
        if (x[i] > 0) {
            length = append(bytes, length, &i, sizeof i);
            length = append(bytes, length, &x[i], sizeof x[i]);
            bytes[0]++;
        }
    double product = 1;
    for (int k = 0; k < bytes[0]; k++) {
        short index;
        double value;
        memcpy(&index, bytes + 1 + 10 * k, sizeof index);
        memcpy(&value, bytes + 3 + 10 * k, sizeof value);
        product *= value + index;
    }
    return product;
}
