// A batch with a small budget runs in waves, within its workspace, and gives what the CPU does.
//
// gpu: batch waves.c --grad --direction reverse --wrt rate,a --uniform n,o,rate,d_rate --tape-budget 2M -o kernel
// adc: grad waves.c --wrt rate,a -o on_host.c
#include "check.h"
#include "device.h"
#include "kernel.h"
#include "waves.h"

double relax_grad(int n, struct options o, double rate, double *d_rate, double a, double *d_a);

enum { COUNT = 1000, N = 6, BUDGET = 2 << 20, GUARD = 1 << 20 };

int main(void) {
    static double a[COUNT], d_a[COUNT], values[COUNT];
    static char room[BUDGET + GUARD];
    const struct options options = {2, 0.75, true};
    const double rate = 0.4;
    double d_rate = 0, cpu_d_rate = 0;
    CHECK_EQUAL(relax_grad_batch_workspace_size(COUNT, N, rate), BUDGET);
    CHECK(relax_grad_batch_workspace_size(10, N, rate) < BUDGET / 4);
    CHECK(relax_grad_batch_workspace_size(COUNT, 4 * N, rate) > BUDGET);
    for (int i = 0; i < COUNT; i++)
        a[i] = 0.001 * (i * 37 % COUNT) + 0.0103;
    memset(room, 'x', sizeof room);

    void *stream = open_device(), *workspace = upload(stream, room, sizeof room);
    void *slopes = upload(stream, d_a, sizeof d_a), *results = upload(stream, NULL, sizeof values);
    void *sum = upload(stream, &d_rate, sizeof d_rate);
    require_success(relax_grad_batch(COUNT, N, options, rate, sum, upload(stream, a, sizeof a),
                                     slopes, 1, results, workspace, stream));
    download(stream, d_a, slopes, sizeof d_a);
    download(stream, values, results, sizeof values);
    download(stream, &d_rate, sum, sizeof d_rate);
    download(stream, room, workspace, sizeof room);
    for (int i = 0; i < COUNT; i++) {
        double slope = 0;
        CHECK_CLOSE(values[i], relax_grad(N, options, rate, &cpu_d_rate, a[i], &slope));
        CHECK_CLOSE(d_a[i], slope);
    }
    CHECK_CLOSE(d_rate, cpu_d_rate);
    for (size_t i = BUDGET; i < sizeof room; i++)
        CHECK_EQUAL(room[i], 'x');
}
