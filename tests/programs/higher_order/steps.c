// Each function gives the next derivative of f, from what adc wrote for the one before.
double f_grad(int which, double x, double *d_x);
double first_grad(int which, double x, double *d_x);
double second_jvp(int which, double x, double d_x, double *d_return);
double third_grad(int which, double x, double *d_x);

double first(int which, double x) {
    double slope = 0;
    f_grad(which, x, &slope);
    return slope;
}

double second(int which, double x) {
    double slope = 0;
    first_grad(which, x, &slope);
    return slope;
}

double third(int which, double x) {
    double slope = 0;
    second_jvp(which, x, 1, &slope);
    return slope;
}

double fourth(int which, double x) {
    double slope = 0;
    third_grad(which, x, &slope);
    return slope;
}

struct back_tape;
double back_forward(int which, double x, struct back_tape **tape);
void back_reverse(struct back_tape *tape, double *d_x, const double *d_return);
void back_free(struct back_tape *tape);

// Three times the first derivative.
double first_by_split(int which, double x) {
    struct back_tape *tape;
    double slopes[4] = {0};
    back_forward(which, x, &tape);
    back_reverse(tape, slopes, (const double[]){1, 0, 2, 5});
    back_free(tape);
    return slopes[0] + slopes[1] + slopes[2];
}
