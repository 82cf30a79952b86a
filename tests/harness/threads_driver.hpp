// threads_driver.hpp: checks a kernel's derivatives against finite differences of its source.
enum { N = 21, CELLS = 320 };
static const double step = 1e-6, tolerance = 1e-6;

struct Launch {
    const char *name;
    unsigned grid[3], block[3];
    size_t shared_bytes;
};

// The inputs of a kernel, or their derivatives.
struct Point {
    double a, x[CELLS], y[CELLS];
    double *begin() { return &a; }
    double *end() { return y + CELLS; }
};

static Point random_point() {
    Point point;
    for (double &cell : point)
        cell = 0.3 + drand48();
    return point;
}

static Point moved(Point point, double distance, Point direction) {
    for (double &cell : point)
        cell += distance * direction.begin()[&cell - point.begin()];
    return point;
}

static double dot(Point first, Point second) {
    double sum = 0;
    for (double &cell : first)
        sum += cell * second.begin()[&cell - first.begin()];
    return sum;
}

static void expect(const Launch &launch, const char *what, double got, double want) {
    if (fabs(got - want) <= tolerance * (1 + fabs(want)))
        return;
    fprintf(stderr, "%s: %s is %.17g, not %.17g\n", launch.name, what, got, want);
    exit(EXIT_FAILURE);
}

static void expect(const Launch &launch, const char *what, Point got, Point want) {
    for (double &cell : got)
        expect(launch, what, cell, want.begin()[&cell - got.begin()]);
}

template <class Function> static Point slope(Function function, Point point, Point direction) {
    Point ahead = function(moved(point, step, direction));
    return moved(Point{}, 0.5 / step, moved(ahead, -1, function(moved(point, -step, direction))));
}

#define GEOMETRY launch.grid, launch.block, launch.shared_bytes

template <class Kernel, class Grad, class Jvp, class Hvp>
static void check(Launch launch, Kernel kernel, Grad grad, Jvp jvp, Hvp hvp) {
    auto run = [&](Point p) {
        simulate({launch.grid[0], launch.grid[1], launch.grid[2]},
                 {launch.block[0], launch.block[1], launch.block[2]},
                 [&] { kernel(N, p.a, p.x, p.y); });
        return p;
    };
    Point point = random_point(), direction = random_point(), seed = random_point();
    Point value = run(point), tangent = slope(run, point, direction), result;
    std::vector<char> room(std::max({grad.second(GEOMETRY, N, 1), jvp.second(GEOMETRY, N, 1, 1),
                                     hvp.second(GEOMETRY, N, 1, 1)}));
    auto gradient = [&](Point p) {
        Point d = seed;
        int status = grad.first(GEOMETRY, N, p.a, &d.a, p.x, d.x, p.y, d.y, room.data(), nullptr);
        expect(launch, "grad's status", status, 0);
        result = p;
        return d;
    };
    Point adjoint = gradient(point);
    expect(launch, "grad's value", result, value);
    expect(launch, "the gradient along a direction", dot(adjoint, direction), dot(seed, tangent));

    Point p = point, v = direction, d = seed, hv = {};
    jvp.first(GEOMETRY, N, p.a, v.a, p.x, v.x, p.y, v.y, room.data(), nullptr);
    expect(launch, "jvp's value", p, value);
    expect(launch, "a tangent", v, tangent);

    p = point;
    v = direction;
    hvp.first(GEOMETRY, N, p.a, &d.a, v.a, &hv.a, p.x, d.x, v.x, hv.x, p.y, d.y, v.y, hv.y,
              room.data(), nullptr);
    expect(launch, "hvp's gradient", d, adjoint);
    expect(launch, "a Hessian product", hv, slope(gradient, point, direction));
}

#define DERIVATIVE(name) std::make_pair(name##_launch, name##_workspace_size)
#define CHECK_KERNEL(name, ...)                                                                    \
    check({#name, __VA_ARGS__}, name, DERIVATIVE(name##_grad), DERIVATIVE(name##_jvp),             \
          DERIVATIVE(name##_hvp))
