/* Each subset of a for loop's clauses, written out and from a macro. */
// at: 0.5 1.25
// at: -0.7 0.3
#define UNTIL(done) for (; !(done);)
#define STEPPING(i) for (;; i++)

double f(const double *x) {
    const char *decoy = "for (;;) ;";
    double v = x[0];
    int i = 0;
    for (i = 1;;)
        if (v *= x[1], ++i > 2)
            break;
    UNTIL(i > 4) v += x[0] * i++;
    STEPPING(i) {
        if (i > 6)
            break;
        v *= 0.9;
    }
    for (int j = 0; j < 2;)
        v += x[1] * ++j;
    for (i = 0;; i++)
        if (decoy[i] == ';')
            break;
    for (; i > 3; i--)
        v -= 0.1 * v * x[0];
    return v;
}
