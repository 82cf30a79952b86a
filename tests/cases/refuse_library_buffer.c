/* A derivative passes through memory that a library allocated. */
// flags: --const allocate
// refuse: 11
// message: memory that belongs to other code, which has no shadow
// message: like:NAME=malloc
double *allocate(int count);

double f(const double *x) {
    double *work = allocate(4);
    for (int i = 0; i < x[2]; i++)
        work[i] = x[0] * x[1];
    return work[0];
}
