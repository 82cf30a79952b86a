/* Pointers to active arrays are copied as volatile bytes. */
// refuse: 6
// message: may be copied as an integer here
static void copy(volatile char *to, const char *from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

double f(const double *x) {
    const double *rows[4] = {x, x + 2, x + 4, x + 6};
    copy((char *)rows, (char *)(rows + 2), (x[0] > 0 ? 1 : 2) * (int)sizeof *rows);
    return rows[0][0] * rows[1][1];
}
