/* A pointer is copied through the double member of a union, and so is a number. */
// at: 0.3 0.7
typedef union {
    double real;
    const double *pointer;
} Word;

static void move(Word *to, const Word *from) { to->real = from->real; }

double f(const double *x) {
    Word a, b, c;
    a.pointer = x;
    move(&b, &a);
    a.real = x[0] * x[1];
    move(&c, &a);
    return b.pointer[0] * x[1] + c.real * c.real;
}
