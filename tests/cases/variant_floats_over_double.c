/* A union that lays two floats over a double is copied whole. */
// unlike: split-vjp
// at: 0.3 -0.7
typedef union {
    double wide;
    float narrow[2];
} Number;

double f(const double *x) {
    Number numbers[2] = {{x[0]}, {x[1]}};
    numbers[x[0] > 0] = numbers[x[1] > 0];
    return numbers[0].wide;
}
