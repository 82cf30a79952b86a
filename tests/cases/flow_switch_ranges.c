/* Case ranges, a default in the middle, nested switches, and continue from within one. */
// at: 0.5 1.25
// at: -0.7 0.3
double f(const double *x) {
    double v = x[0];
    for (long i = -3; i < 12; i++) {
        switch (i) {
            double unreached;
        case -3 ... - 2:
        case 9:
            v += x[1];
            continue;
        default:
            v *= 0.9;
            __attribute__((fallthrough));
        case 2 ... 4:
            unreached = 0.1 * x[0];
            v -= unreached;
            break;
        case 7:
            switch ((unsigned char)(i * 40)) {
            case 24:
                v *= x[1];
                break;
            case 25:
                return 0;
            }
        case 8:;
        }
        v += 0.01 * v * v;
    }
    return v;
}
