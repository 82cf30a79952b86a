// Enzyme's trace family, over a trace interface that is found by its names or given as a table.
// adc: expand enzyme_traces.c -o expanded.c
#include "check.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

extern int enzyme_const, enzyme_const_return, enzyme_likelihood, enzyme_duplikelihood, enzyme_trace;
extern int enzyme_duptrace, enzyme_observations, enzyme_interface, enzyme_active_rand_var;
double __enzyme_sample(void *, void *, const char *, ...);
double __enzyme_observe(double, void *, const char *, ...);
double __enzyme_likelihood(void *, ...), __enzyme_trace(void *, ...);
double __enzyme_condition(void *, ...);

// ---- A trace is a list of what was inserted ----

typedef struct {
    char kind;
    const char *name;
    void *value;
    int64_t size;
    double score;
} Item;

typedef struct {
    Item items[16];
    int count;
} Trace;

static Trace traces[32];
static int trace_count;

static void add(void *trace, Item item) {
    ((Trace *)trace)->items[((Trace *)trace)->count++] = item;
}

static const Item *find(const Trace *trace, char kind, const char *name) {
    for (int i = 0; trace && i < trace->count; i++)
        if (trace->items[i].kind == kind && strcmp(trace->items[i].name, name) == 0)
            return &trace->items[i];
    return NULL;
}

static double number(const Trace *trace, char kind, const char *name) {
    double value;
    CHECK(find(trace, kind, name) && find(trace, kind, name)->size == sizeof value);
    memcpy(&value, &find(trace, kind, name)->value, sizeof value);
    return value;
}

void *__enzyme_get_trace(void *t, const char *a) { return find(t, 'c', a)->value; }

int64_t __enzyme_get_choice(void *t, const char *a, void *out, int64_t n) {
    memcpy(out, &find(t, 'x', a)->value, n);
    return n;
}

void __enzyme_insert_call(void *t, const char *a, void *sub) { add(t, (Item){'c', a, sub, 0, 0}); }

void __enzyme_insert_choice(void *t, const char *a, double score, void *v, int64_t n) {
    add(t, (Item){'x', a, v, n, score});
}

void __enzyme_insert_argument(void *t, const char *a, void *v, int64_t n) {
    add(t, (Item){'a', a, v, n, 0});
}

void __enzyme_insert_return(void *t, void *v, int64_t n) { add(t, (Item){'r', "", v, n, 0}); }
void __enzyme_insert_function(void *t, void *f) { add(t, (Item){'f', "", f, 0, 0}); }

void __enzyme_insert_gradient_choice(void *t, const char *a, void *v, int64_t n) {
    add(t, (Item){'X', a, v, n, 0});
}

void __enzyme_insert_gradient_argument(void *t, const char *a, void *v, int64_t n) {
    add(t, (Item){'A', a, v, n, 0});
}

void *my__enzyme_newtrace(void) { return &traces[trace_count++]; }
void __enzyme_freetrace(void *t) { (void)t; }
bool __enzyme_has_call(void *t, const char *a) { return find(t, 'c', a); }
bool __enzyme_has_choice(void *t, const char *a) { return find(t, 'x', a); }

static void insert_doubled(void *t, const char *a, double score, void *v, int64_t n) {
    __enzyme_insert_choice(t, a, 2 * score, v, n);
}

static void *table[] = {__enzyme_get_trace,
                        __enzyme_get_choice,
                        __enzyme_insert_call,
                        insert_doubled,
                        __enzyme_insert_argument,
                        __enzyme_insert_return,
                        __enzyme_insert_function,
                        __enzyme_insert_gradient_choice,
                        __enzyme_insert_gradient_argument,
                        my__enzyme_newtrace,
                        __enzyme_freetrace,
                        __enzyme_has_call,
                        __enzyme_has_choice};

// ---- The model ----

static double step = 1;

static double draw(double mean) { return mean + step; }
static double density(double mean, double x) { return -(x - mean) * (x - mean) / 2; }
static double slope(double mean) { return __enzyme_sample(draw, density, "slope", mean); }

static double model(double mean, const double *data, int count) {
    double offset = __enzyme_sample(draw, density, "offset", mean);
    double line = offset + count * slope(0);
    return line + __enzyme_observe(*data, density, "data", line);
}

static const double data = 8;

static void check_runs(void) {
    double ll = 100;
    CHECK_EQUAL(model(2, &data, 2), 13);
    CHECK_EQUAL(__enzyme_likelihood(model, enzyme_likelihood, &ll, 2.0, enzyme_const, &data, 2),
                13);
    CHECK_EQUAL(ll, 100 - 0.5 - 0.5 - 4.5);

    Trace *first = my__enzyme_newtrace(), *second = my__enzyme_newtrace();
    __enzyme_trace(model, enzyme_trace, first, 2.0, enzyme_const, &data, 2);
    CHECK(number(first, 'x', "offset") == 3 && find(first, 'x', "data")->score == -4.5);
    CHECK(number(first, 'a', "mean") == 2 && number(first, 'r', "") == 13);
    CHECK(find(first, 'a', "data")->value == &data && find(first, 'a', "data")->size == 0);
    CHECK(find(first, 'a', "count")->value == (void *)2 && find(first, 'a', "count")->size == 4);
    CHECK(find(first, 'f', "")->value == (void *)model);
    CHECK_EQUAL(number(find(first, 'c', ".slope")->value, 'x', "slope"), 1);

    step = 50, ll = 0;
    CHECK_EQUAL(__enzyme_condition(model, enzyme_interface, table, enzyme_observations, first,
                                   enzyme_trace, second, enzyme_likelihood, &ll, 0.0, enzyme_const,
                                   &data, 2),
                13);
    CHECK(ll == -9.5 && find(second, 'x', "offset")->score == -9);
    step = 1;
}

static void check_gradients(void) {
    double ll = 0, seed = 2;
    CHECK_EQUAL(
        __enzyme_likelihood(model, enzyme_duplikelihood, &ll, &seed, 2.0, enzyme_const, &data, 2),
        2);
    CHECK_EQUAL(ll, -5.5);

    Trace *trace = my__enzyme_newtrace();
    CHECK_EQUAL(__enzyme_trace(model, enzyme_duptrace, trace, enzyme_const_return, 2.0,
                               enzyme_const, &data, 2),
                1);
    CHECK(number(trace, 'X', "offset") == -1 + 3 && number(trace, 'A', "mean") == 1);
    CHECK_EQUAL(number(find(trace, 'c', ".slope")->value, 'X', "slope"), -1 + 2 * 3);

    Trace *chosen = my__enzyme_newtrace();
    __enzyme_condition(model, enzyme_interface, table, enzyme_observations, trace, enzyme_duptrace,
                       chosen, enzyme_active_rand_var, "offset", enzyme_active_rand_var, "data",
                       2.0, enzyme_const, &data, 2);
    CHECK_EQUAL(number(chosen, 'X', "offset"), -1 + 3 + 1);
    CHECK(!find(find(chosen, 'c', ".slope")->value, 'X', "slope"));
}

int main(void) {
    check_runs();
    check_gradients();
}
