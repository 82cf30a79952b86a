/* Designators, elided braces, ranges and overriding, in automatic and static objects alike. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
struct point {
    double x, y;
};

struct shape {
    char name[4];
    int : 3;
    int kind : 5;
    struct point corners[3];
    union {
        double radius;
        struct {
            float width, height;
        };
    };
    double grid[2][3];
};

#define SHAPES(a, b)                                                                               \
    {                                                                                              \
        {"box", 3, a, 2, 3, b, {5}, 6, 7, a},                                                      \
        [2] = {.corners[1].y = a, b, 4, .height = 2, {[1] = {b, 1}}, .corners[1].x = 9},           \
        [1].corners = {[0 ... 2] = {a, b}, [1] = {8}},                                             \
        [1].grid[0][2] = a,                                                                        \
        b,                                                                                         \
        [3] = {{"abcd"}, .radius = 4, .radius = a, .grid = {1, 2, 3, 4}, .grid[1] = {b}},          \
    }

static const struct shape fixed[] = SHAPES(0.25, -1.5);

static const int spans[2][4] = {[1][1 ... 2] = 3, 5};

static double weigh(const struct shape *shapes) {
    double sum = 0, weight = 1;
    for (int s = 0; s < 4; s++) {
        const struct shape *shape = &shapes[s];
        sum += (shape->name[0] + shape->name[3] + shape->kind) * 0.01;
        sum += s == 2 ? shape->height : shape->radius;
        for (int i = 0; i < 3; i++) {
            sum += (weight += 0.1) * shape->corners[i].x + shape->corners[i].y / weight;
            sum += shape->grid[0][i] * weight - shape->grid[1][i] * weight * weight;
        }
    }
    return sum;
}

double f(const double *x) {
    struct shape shapes[] = SHAPES(x[0], x[1] * x[2]);
    double rows[3][2] = {[0 ... 1] = {2, 1}, [2][1] = x[1]};
    struct point origin = {x[2]}, pair[] = {origin, 1, x[0]};
    double scalar = {x[1]};
    origin = (struct point){origin.y + 1, origin.x};
    return weigh(shapes) * weigh(fixed) * 1e-3 + rows[1][0] * rows[2][1] * spans[1][2] +
           pair[0].x * pair[1].y * scalar + origin.x * origin.y;
}
