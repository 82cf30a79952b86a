/* Pointers to active arrays are swapped a byte at a time. */
// at: 0.3 0.7 1.1 0.2 0.9 1.5 0.4 0.8
static void swap(char *first, char *second, int count) {
    for (int i = 0; i < count; i++) {
        char byte = first[i];
        first[i] = second[i];
        second[i] = byte;
    }
}

double f(const double *x) {
    const double *rows[4] = {x, x + 2, x + 4, x + 6};
    swap((char *)rows, (char *)(rows + 2), (x[0] > 0 ? 1 : 2) * (int)sizeof *rows);
    return rows[0][0] * rows[1][1];
}
