/* A derivative passes through memory that a global pointed to before the call. */
// refuse: 9
// message: the memory behind 'work', which has no shadow
// message: --wrt work
double *work;

double f(const double *x) {
    for (int i = 0; i < x[2]; i++)
        work[i] = x[0] * x[1];
    return work[0];
}
