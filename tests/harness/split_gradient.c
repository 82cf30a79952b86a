// split_gradient.c: a case's gradient at COUNT inputs, made from a split vjp of two directions.
#ifndef COUNT
#define COUNT 1
#define INPUT double
#endif

struct f_split_tape;
double f_split_forward(INPUT *x, double *d_x, struct f_split_tape **tape);
void f_split_reverse(struct f_split_tape *tape, const double *d_return);
void f_split_free(struct f_split_tape *tape);

double f_grad(INPUT *x, double *d_x) {
    double lanes[2 * COUNT] = {0};
    struct f_split_tape *tape;
    double value = f_split_forward(x, lanes, &tape);
    f_split_reverse(tape, (const double[]){3, 2});
    f_split_free(tape);
    for (long i = 0; i < COUNT; i++)
        d_x[i] += lanes[2 * i] - lanes[2 * i + 1];
    return value;
}
