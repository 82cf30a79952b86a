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
