// threads_driver.hpp: checks a kernel's derivatives against finite differences of its source.
#ifdef __CUDACC__
#include <algorithm>

// Both the host and the device can reach it.
static void *device_memory(size_t bytes) {
    void *memory = nullptr;
    if (cudaMallocManaged(&memory, bytes + 1) != cudaSuccess)
        exit(77);
    return memory;
}
#else
static void *device_memory(size_t bytes) { return malloc(bytes + 1); }
static int cudaDeviceSynchronize() { return cudaSuccess; }
#endif

enum { N = 21, CELLS = 320 };
static const double step = 1e-6, tolerance = 1e-6;

typedef void SerialGradient(int n, double a, double *d_a, const double *x, double *d_x, double *y,
                            double *d_y);

struct Launch {
    const char *name;
    unsigned grid[3], block[3];
    size_t shared_bytes;
    SerialGradient *serial; // May be null.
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
    Point *on_device = (Point *)device_memory(4 * sizeof(Point));
    Point &p = on_device[0], &d = on_device[1], &v = on_device[2], &hv = on_device[3];
    void *room = device_memory(std::max({grad.second(GEOMETRY, N, 1), jvp.second(GEOMETRY, N, 1, 1),
                                         hvp.second(GEOMETRY, N, 1, 1)}));
    auto finish = [&](int status) {
        expect(launch, "a launch's status", status, 0);
        expect(launch, "a kernel's status", cudaDeviceSynchronize(), 0);
    };
    auto run = [&](Point at) {
        p = at;
        int n = N;
        double *x = p.x, *y = p.y;
        void *arguments[] = {&n, &at.a, &x, &y};
        finish(cudaLaunchKernel(kernel, dim3(launch.grid[0], launch.grid[1], launch.grid[2]),
                                dim3(launch.block[0], launch.block[1], launch.block[2]), arguments,
                                launch.shared_bytes, nullptr));
        return p;
    };
    Point point = random_point(), direction = random_point(), seed = random_point();
    Point value = run(point), tangent = slope(run, point, direction);
    auto gradient = [&](Point at) {
        p = at, d = seed;
        finish(grad.first(GEOMETRY, N, p.a, &d.a, p.x, d.x, p.y, d.y, room, nullptr));
        return d;
    };
    Point adjoint = gradient(point);
    expect(launch, "grad's value", p, value);
    expect(launch, "the gradient along a direction", dot(adjoint, direction), dot(seed, tangent));
    if (launch.serial) {
        p = point, d = seed;
        launch.serial(N, p.a, &d.a, p.x, d.x, p.y, d.y);
        expect(launch, "the gradient, against the CPU's,", adjoint, d);
    }
    Point product = slope(gradient, point, direction);

    p = point, v = direction;
    finish(jvp.first(GEOMETRY, N, p.a, v.a, p.x, v.x, p.y, v.y, room, nullptr));
    expect(launch, "jvp's value", p, value);
    expect(launch, "a tangent", v, tangent);

    p = point, v = direction, d = seed, hv = {};
    finish(hvp.first(GEOMETRY, N, p.a, &d.a, v.a, &hv.a, p.x, d.x, v.x, hv.x, p.y, d.y, v.y, hv.y,
                     room, nullptr));
    expect(launch, "hvp's gradient", d, adjoint);
    expect(launch, "a Hessian product", hv, product);
}

#define DERIVATIVE(name) std::make_pair(name##_launch, name##_workspace_size)
#define CHECK_KERNEL(name, ...)                                                                    \
    check({#name, __VA_ARGS__}, name, DERIVATIVE(name##_grad), DERIVATIVE(name##_jvp),             \
          DERIVATIVE(name##_hvp))
