// Functions that reach their arrays through pointers in memory.
#include "model.h"

double weigh(const Model *m) {
    double s = 0;
    for (int i = 0; i < m->n; i++)
        if (m->data[i] < m->limits[i])
            s += m->k * m->data[i];
    return s;
}

double by_value(Model m) { return weigh(&m); }

double nested(int is_set, const Outer *outer) { return is_set ? weigh(outer->model) : 0; }

double trace(int n, double **rows) {
    double s = 0;
    for (int i = 0; i < n; i++)
        s += rows[i][i];
    return s;
}

double total(const Node *node) { return node ? node->value + total(node->next) : 0; }

double power(State *s) {
    s->work[0] = s->x[0] * s->data[0];
    for (int i = 1; i < s->data[1]; i++)
        s->work[i] = s->work[i - 1] * s->x[0];
    return s->work[2];
}

double reuse(State *s) {
    s->work = s->x;
    return s->work[0] * s->work[0];
}
