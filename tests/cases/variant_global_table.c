/* An exported table's entries hold a number or point at a global that has a derivative. They are
 * exchanged as words, and replaced by entries of a constant table. */
// at: 0.7 1.3
#include <stdint.h>
#include <string.h>

typedef struct {
    long is_reference;
    union {
        const double *reference;
        double number;
        uint64_t bits;
    } u;
} Entry;

double rate, fixed = 3;
const Entry defaults[] = {{1, {&rate}}, {0, {.number = 0.5}}, {1, {&fixed}}};
int count = 3;

static double value_of(const Entry *e) { return e->is_reference ? *e->u.reference : e->u.number; }

static void exchange(Entry *a, Entry *b) {
    long kind = a->is_reference;
    uint64_t bits = a->u.bits;
    a->is_reference = b->is_reference;
    a->u.bits = b->u.bits;
    b->is_reference = kind;
    b->u.bits = bits;
}

double f(const double *x) {
    Entry entries[4] = {[3] = {0, {.number = x[0] * x[1]}}};
    rate = x[0] * x[0];
    memcpy(entries, defaults, count * sizeof *entries);
    for (int i = 0; i < count; i++)
        exchange(&entries[i], &entries[count]);
    double total = value_of(&defaults[count - 3]);
    for (int i = 0; i <= count; i++)
        total = total * x[1] + value_of(&entries[i]);
    return total;
}
