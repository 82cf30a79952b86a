// A caller's slip stops the program, and calls that only look like one still work.
// adc: grad structs.c --const State.data -o structs_grad.c --header structs_grad.h
// adc: jvp structs.c -f weigh -f power -o structs_jvp.c --header structs_jvp.h
// adc: hvp structs.c -f weigh -o hvp.c --header hvp.h
// adc: grad arrays.c --wrt p --out y -o arrays_grad.c --header arrays_grad.h
// adc: vjp arrays.c -f delay -f scale -o arrays_vjp.c --header arrays_vjp.h
// adc: jacobian arrays.c -f delay --wrt p --out y --size p[1] --size y[n] -o j.c --header j.h
#include "check.h"
#include "model.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

double weigh_grad(const Model *m, Model *d_m);
double by_value_grad(Model m, Model *d_m);
double nested_grad(int is_set, const Outer *outer, Outer *d_outer);
double trace_grad(int n, double **rows, double **d_rows);
double total_grad(const Node *node, Node *d_node);
double power_grad(State *s, State *d_s);
double reuse_grad(State *s, State *d_s);
double weigh_jvp(const Model *m, const Model *d_m, double *d_return);
double power_jvp(State *s, State *d_s, double *d_return);
double weigh_hvp(const Model *m, Model *d_m, const Model *v_m, Model *hv_m);
void delay_grad(int n, const double *p, double *d_p, const double *u, double *y, double *d_y);
void scale_grad(int n, const double *p, double *d_p, const double *u, double *y, double *d_y);
void strided_grad(int n, int step, const double *p, double *d_p, const double *u, double *y,
                  double *d_y);
void gather_grad(int n, const int *from, const double *p, double *d_p, const double *u, double *y,
                 double *d_y);
void echo_grad(int n, const double *p, double *d_p, const double *u, double *y, double *d_y);
void recall_grad(const double *p, double *d_p, double *y, double *d_y);
void delay_vjp(int n, const double *p, double *d_p, const double *u, double *d_u, double *y,
               double *d_y);
void scale_vjp(int n, const double *p, double *d_p, const double *u, double *d_u, double *y,
               double *d_y);
void delay_jacobian(int n, const double *p, const double *u, double *y, double *jacobian);

extern double history[3];

static int child_aborted(void) {
    int status = 0;
    wait(&status);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

#define CHECK_STOPS(call)                                                                          \
    do {                                                                                           \
        if (fork() == 0) {                                                                         \
            call;                                                                                  \
            _exit(0);                                                                              \
        }                                                                                          \
        CHECK(child_aborted());                                                                    \
    } while (0)

static void copied_structs(void) {
    double data[2] = {1, 2}, limits[2] = {9, 9}, d_data[2] = {0}, slope = 0;
    Model m = {2, 5, data, limits}, copy = m, d_m = {0, 0, d_data, limits};
    CHECK_STOPS(weigh_grad(&m, &copy));
    CHECK_STOPS(weigh_grad(&m, &m));
    CHECK_STOPS(by_value_grad(m, &copy));
    CHECK_STOPS(nested_grad(1, &(Outer){&m}, &(Outer){&m}));
    CHECK_STOPS(nested_grad(1, &(Outer){&m}, &(Outer){&copy}));
    CHECK_STOPS(weigh_hvp(&m, &copy, &m, &d_m));
    Model hv_m = d_m;
    CHECK_STOPS(weigh_hvp(&m, &d_m, &m, &hv_m));

    weigh_grad(&m, &d_m); // No derivative goes to the limits, so they may be shared.
    CHECK(d_m.k == 3 && d_data[0] == 5 && data[0] == 1);
    weigh_jvp(&m, &m, &slope); // The point is a fair direction.
    CHECK_EQUAL(slope, 30);
    CHECK_EQUAL(nested_grad(0, NULL, NULL), 0);
    CHECK_EQUAL(weigh_grad(&(Model){0}, &(Model){0}), 0);
}

static void copied_links(void) {
    double row = 1, *rows[1] = {&row}, *copy[1] = {&row};
    CHECK_STOPS(trace_grad(1, rows, copy));
    CHECK_EQUAL(trace_grad(0, rows + 1, copy + 1), 0);
    Node last = {1, NULL}, first = {2, &last}, d_first = first;
    CHECK_STOPS(total_grad(&first, &d_first));
    CHECK_EQUAL(total_grad(NULL, NULL), 0);
}

static void shared_work(void) {
    double x = 2, d_x = 0, work[3] = {0}, d_work[3] = {0}, data[2] = {1, 3}, slope;
    State s = {&x, work, data}, d_s = {&d_x, work, data};
    CHECK_STOPS(power_grad(&s, &d_s));
    CHECK_STOPS(power_jvp(&s, &d_s, &slope));
    d_s.work = d_work;
    CHECK(power_grad(&s, &d_s) == 8 && d_x == 12);
    d_s.work = work; // It is set before it is used.
    CHECK(reuse_grad(&s, &d_s) == 4 && d_x == 16);
}

static void overlaps(void) {
    double p = 2, d_p = 0, y[6] = {1, 1, 1, 1, 1, 1}, d_y[6] = {0}, d_u[6] = {0}, jacobian[3];
    CHECK_STOPS(delay_grad(3, &p, &d_p, y, y, d_y));
    CHECK_STOPS(delay_grad(3, &p, &d_p, y + 1, y, d_y));
    CHECK_STOPS(delay_grad(3, &p, &p, d_u, y, d_y));
    CHECK_STOPS(scale_grad(3, &p, &d_p, y, y + 1, d_y));
    CHECK_STOPS(strided_grad(3, 2, &p, &d_p, y, y, d_y));
    CHECK_STOPS(gather_grad(2, (int[]){1, 0}, &p, &d_p, y, y, d_y));
    CHECK_STOPS(echo_grad(2, &p, &d_p, y, y, d_y));
    CHECK_STOPS(recall_grad(&p, &d_p, history, d_y));
    CHECK_STOPS(delay_jacobian(3, &p, y, y, jacobian));
    CHECK_STOPS(delay_vjp(3, &p, &d_p, y, d_u, y, d_y));
}

static void near_misses(void) {
    double p = 2, d_p = 0, y[6] = {1, 1, 1, 1, 1, 1}, d_u[3] = {0};
    delay_grad(0, &p, &d_p, y, y, d_u);
    scale_grad(3, &p, &d_p, y, y, (double[]){1, 1, 1});
    CHECK(d_p == 3 && y[2] == 2);
    scale_grad(3, &p, &d_p, y, y + 3, (double[]){1, 1, 1});
    CHECK(d_p == 9 && y[5] == 4);
    strided_grad(3, 2, &p, &d_p, y + 1, y, (double[]){0, 0, 1, 0, 1});
    CHECK(d_p == 15 && y[4] == 8);
    scale_vjp(1, &p, &d_p, y, d_u, y, (double[]){1});
    CHECK(d_p == 17 && d_u[0] == 2);
    echo_grad(2, &p, &d_p, (double[]){1, 2}, y, (double[]){0, 1, 1});
    CHECK(d_p == 20 && y[2] == 4);
}

int main(void) {
    copied_structs();
    copied_links();
    shared_work();
    overlaps();
    near_misses();
    return 0;
}
