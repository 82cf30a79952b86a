/* qsort and bsearch as code before C89 declares them: no prototype, `char *` and `int`. */
// at: 0.5 1.25 -0.75 0.9
// at: 2.0 0.1 0.3 -1.1
int qsort();
char *bsearch();

struct sample {
    double value;
    int rank;
};

static int ascending(const void *a, const void *b) {
    double u = *(const double *)a, v = *(const double *)b;
    return (u > v) - (u < v);
}

double f(const double *x) {
    struct sample samples[4];
    double squares[4], sum = 0.0;
    int count = x[0] > 1.0 ? 3 : 4;
    for (int i = 0; i < count; i++) {
        samples[i].value = x[i] * x[(i + 1) % 4];
        samples[i].rank = i;
        squares[i] = x[i] * x[i];
    }
    double key = squares[1];
    qsort((char *)samples, count, sizeof *samples, ascending);
    qsort((char *)squares, count, (int)sizeof *squares, ascending);
    for (int i = 0; i < count; i++)
        sum += (i + 1) * samples[i].value * squares[i] + samples[i].rank;
    char *found = bsearch((char *)&key, (char *)squares, count, sizeof key, ascending);
    return sum * *(double *)found;
}
