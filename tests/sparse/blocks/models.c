/* Models in many styles, all with one signature. `x` and `g` have 4 * n numbers each, and `table`
   has 4 * n below n. A name with `blocks_` must get blocks for both matrices, and one with `first_`
   for the Jacobian. The Jacobian of one with `colours_` cannot have them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MODEL(name) double name(int n, const int *table, const double *x, double *g)

/* Subscripts come from a table and may be equal. */
MODEL(blocks_reactions) {
    for (int i = 0; i < 4 * n; i++)
        g[i] = 0;
    for (const int *r = table; r < table + 4 * n; r += 4) {
        double rate = (1 + r[0]) * x[r[0]] * x[r[1]];
        g[r[0]] -= rate, g[r[1]] -= rate, g[r[2]] += rate, g[r[3]] += 2 * rate;
    }
    return 0;
}

typedef struct {
    double x, y;
} Point;

static Point difference(Point a, Point b) { return (Point){a.x - b.x, a.y - b.y}; }

/* Elements add to their nodes, and then boundary conditions overwrite some rows. */
MODEL(blocks_elements) {
    memset(g, 0, 4 * (size_t)n * sizeof *g);
    double energy = 0;
    for (int e = 0; e < n; e++) {
        Point corner[3];
        for (int a = 0; a < 3; a++)
            corner[a] = (Point){x[2 * table[4 * e + a]], x[2 * table[4 * e + a] + 1]};
        Point u = difference(corner[1], corner[0]), v = difference(corner[2], corner[0]);
        double area = u.x * v.y - u.y * v.x, force[3] = {area * u.x, sin(area), area * v.y};
        for (int a = 0; a < 3; a++)
            g[table[4 * e + a]] += force[a];
        energy += area * area;
    }
    g[0] = x[0] * x[0] - 1;
    g[table[1]] = 0;
    return 0.5 * energy / n;
}

static void pendulum(const double *state, double push, double *rate) {
    rate[0] = state[1];
    rate[1] = push * cos(state[0]) - sin(state[0]) - 0.1 * state[1] * fabs(state[1]);
}

static void step(void (*model)(const double *, double, double *), int size, double *state,
                 double push, double h) {
    double rate[size];
    for (int substep = 0; substep < 2; substep++) {
        model(state, push, rate);
        for (int i = 0; i < size; i++)
            state[i] += h * rate[i];
    }
}

/* Constraints before and after the stages, a free step, a callback, and a pointer that runs. */
MODEL(blocks_stages) {
    (void)table;
    if (n < 2)
        return 0;
    double *out = g, h = x[4 * n - 1] / n, cost = h * h;
    for (int i = 0; i < 2; i++)
        *out++ = x[i] - 1;
    for (int k = 0; k + 1 < n; k++) {
        double state[2];
        memcpy(state, x + 3 * k, sizeof state);
        step(pendulum, 2, state, x[3 * k + 2], h);
        for (int i = 0; i < 2; i++)
            *out++ = state[i] - x[3 * k + 3 + i];
        cost += h * x[3 * k + 2] * x[3 * k + 2];
    }
    *out = x[3 * n - 3] * x[3 * n - 2];
    return cost + exp(x[3 * n - 3]);
}

/* Branches on subscripts and on values, and an output that is added to twice. */
MODEL(blocks_upwind) {
    (void)table;
    for (int i = 0; i < 4 * n; i++) {
        double left = i > 0 ? x[i - 1] : 0, right = x[(i + 1) % (4 * n)];
        g[i] += x[i] > 0 ? x[i] * (x[i] - left) : x[i] * (right - x[i]);
        if (left > right)
            g[i] += sqrt(left - right);
        else if (i % 2)
            g[i] -= left * right;
    }
    return 0;
}

static double gain[2] = {2, 3};
double *gains = gain;

/* Two loops write outputs, which for all that adc can tell may overwrite the constants. */
MODEL(blocks_constants) {
    for (int i = 0; i < n; i++)
        g[i] = sin(gains[0] * x[i] + gains[1] * x[table[i]]) * gains[i % 2];
    for (int i = 0; i < n; i++)
        g[n + i] = gains[1] * x[i] * x[i];
    return 0;
}

/* Rows of different lengths, each of which is a sum. */
MODEL(blocks_rows) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        double own = sin(x[i]), sum = own;
        for (int k = 0; k < table[i] % 4; k++)
            if (x[table[4 * i + k]] > -0.5)
                sum += own * x[table[4 * i + k]];
        g[i] = x[n + i] * x[n + i] - 3 * sum;
        total -= sum;
    }
    return total;
}

/* A grid, downward and with a general loop. Later iterations overwrite what earlier ones wrote. */
MODEL(blocks_grid) {
    for (int i = n - 2; i > 0; i--)
        for (int j = 0; j < n / 2 && j < 3; j++)
            g[table[i] + j] = x[4 * i + j] * x[4 * (i - 1) + j] + tanh(x[4 * (i + 1) + j + 1]);
    int at = 0;
    while (table[at] != 3 && at < n) {
        g[3 * n + at] = 1 / (1 + exp(x[at] * x[at + 1]));
        at++;
    }
    return 0;
}

/* A sum that is written only if a test holds. */
MODEL(blocks_optional) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * x[i + 1];
    if (table[0] > n)
        g[0] += sum;
    if (table[0] < n)
        g[1] += sum;
    return 2 * sum;
}

/* Sums that are used otherwise than by adding to them. */
MODEL(blocks_norm) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * x[i];
    g[0] = sqrt(sum);
    for (int i = 1; i < n; i++) {
        double row = 0;
        for (int k = table[i] % 3; k < table[i]; k++)
            row += x[table[k]];
        g[i] = row * x[i];
    }
    return 0;
}

/* Rates with any number of reactants go through an array, and the outputs are scaled in the end. */
MODEL(first_passes) {
    double *rate = calloc((size_t)n, sizeof *rate);
    for (int j = 1; j < n; j++) {
        double product = 1.5;
        for (int k = 0; k < table[j] % 4; k++)
            product *= x[table[4 * j + k]];
        rate[j] = product;
    }
    memset(g, 0, (size_t)n * sizeof *g);
    for (int j = 0; j < n; j++)
        g[table[j]] -= rate[j], g[table[n + j]] += rate[j] * rate[table[j]];
    for (int i = 0; i < n; i++)
        g[i] /= 2 + x[i];
    free(rate);
    return 0;
}

/* Each iteration hands a flux to the next, and the inputs choose among the stores. */
MODEL(blocks_fluxes) {
    double left = x[0];
    for (int i = 0; i + 1 < n; i++) {
        double right = x[i] * x[i + 1];
        if (x[i] > 0)
            g[i] = right - left;
        else if (x[i + 1] > 0)
            g[table[i]] = left * left;
        left = right;
    }
    return left;
}

MODEL(colours_recurrence) {
    (void)table;
    double level = 0;
    for (int i = 0; i < n; i++)
        g[i] = level = 0.5 * level + x[i] * x[i];
    return 0;
}

MODEL(colours_layers) {
    double hidden[n];
    for (int i = 0; i < n; i++)
        hidden[i] = x[i] * x[table[i]];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            g[i] += table[i + j] * hidden[j];
    return 0;
}

MODEL(colours_reset) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        if (table[i] % 3 == 0)
            sum = 0;
        sum += x[i] * x[i];
    }
    g[0] = x[0];
    return sum;
}

/* The second store may undo the first. */
MODEL(colours_read_back) {
    for (int i = 0; i < n; i++) {
        double first = g[table[i]], second = g[table[i + 1]];
        g[table[i]] = first + x[i] * x[i];
        g[table[i + 1]] = second + x[i + 1];
    }
    return 0;
}
