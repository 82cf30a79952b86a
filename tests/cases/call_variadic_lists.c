/* A va_list is copied and passed on, carries structs, and reaches vprintf from a static logger. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <stdarg.h>
#include <stdio.h>

struct term {
    double weight;
    int power;
};

static void say_list(const char *pattern, va_list list) { vprintf(pattern, list); }

static void say(const char *pattern, ...) {
    va_list list;
    va_start(list, pattern);
    say_list(pattern, list);
    va_end(list);
}

static double sum_list(int count, va_list list) {
    double sum = 0;
    while (count--) {
        struct term term = va_arg(list, struct term);
        sum += term.weight * term.power * va_arg(list, long double);
    }
    return sum;
}

static double square_of_sum(int count, ...) {
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    double first = sum_list(count, list), second = sum_list(count, again);
    va_end(again);
    va_end(list);
    return first * second;
}

double f(const double *x) {
    say("start\n");
    struct term a = {x[0], 2}, b = {x[1], -3};
    double v = square_of_sum(2, a, (long double)x[2], b, 0.5L);
    say("%s %d %.3f\n", "value", 1, v);
    return v;
}
