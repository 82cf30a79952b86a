/* GNU vectors are computed, compared, indexed, passed and returned. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
typedef double Pair __attribute__((vector_size(16)));
typedef long Mask __attribute__((vector_size(16)));
typedef int Counts __attribute__((vector_size(8)));

static Pair blend(Pair a, Pair b, double t) { return a + t * (b - a); }

double f(const double *x) {
    Pair a = {x[0], x[1]}, b = {x[2]};
    Counts counts = {1, 2};
    counts <<= 1;
    b[1] += 2;
    a *= blend(a, -b, x[2]) / 2;
    a += __builtin_convertvector(counts, Pair);
    Mask larger = a > b;
    double sum = 0;
    for (int i = 0; i < 2; i++)
        sum += (a * b)[i] * (2 + larger[i]);
    return sum + __builtin_shufflevector(a, b, 3, 0)[1];
}
