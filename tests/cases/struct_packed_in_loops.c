/* The members of packed structs may be misaligned, so no pointer on a tape may lead to one. */
// at: 0.7 1.3 -0.4 2.1
typedef struct __attribute__((packed)) {
    int tag, weight;
    double value;
    double pair[2];
} Record;

double f(const double *x) {
    _Alignas(double) Record records[3];
    for (int i = 0; i < 3; i++)
        records[i] = (Record){1, i, x[i], {x[i + 1] * x[i], x[0]}};
    double total = 0;
    for (int i = 0; i < 3; i++) {
        records[i].pair[i % 2] *= records[2 - i].value;
        total += records[i].value * records[i].pair[0] * (records[i].weight + 1);
    }
    return total;
}
