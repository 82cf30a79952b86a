/* Statement expressions loop and jump while other operands are waiting. */
// at: 0.5 1.25 0.75
// at: -0.7 0.3 0.2
// at: 0.7 -0.3 0.2
#define CHECKED(v)                                                                                 \
    ({                                                                                             \
        __typeof__(v) held = (v);                                                                  \
        if (held < 0)                                                                              \
            return held * x[2];                                                                    \
        held;                                                                                      \
    })

double f(const double *x) {
    double sum = x[2] * x[0] + ({
                     double power = 1;
                     for (int i = 0; i < 3; i++)
                         power *= x[1];
                     power;
                 });
    for (int i = 0; i < 4; i++)
        sum += x[2] * (i % 2 ? ({
                   if (i == 1)
                       continue;
                   sum;
               })
                             : x[0]);
    int none = 0;
    sum *= (none++ ?: 2) + (sum ?: x[0]);
    if (x[0] > 0 && CHECKED(x[1]) > 1)
        sum += none;
    return sum * CHECKED(x[0]);
}
