// A batch gives what the CPU does, whatever memory its items need, and stays within its workspace.
//
// gpu: batch memory.c -f mixed --grad --wrt x --uniform n,until,kernel,class,sum,calls -o mixed
// gpu: batch memory.c -f settle --grad --bound 20 -o settle
// gpu: batch memory.c -f either --grad --uniform w,d_w -o either
// adc: grad memory.c -f mixed --wrt x -o memory_grad.c --header memory_grad.h
#include "check.h"
#include "device.h"
#include "either.h"
#include "memory_grad.h"
#include "mixed.h"
#include "settle.h"
#include "tuning.h"

#include <string.h>

enum { COUNT = 131, LENGTH = 7, MARGIN = 256, MARK = 0x5a };

static void check_mixed(void *stream, int n) {
    static double x[COUNT][LENGTH], d_x[COUNT][LENGTH], got_x[COUNT][LENGTH],
        got_d_x[COUNT][LENGTH];
    double result[COUNT], sum = 0, got_sum = 0, until = 0.3 * n;
    int calls = 0, got_calls = 0;
    for (int i = 0; i < COUNT * LENGTH; i++)
        x[i / LENGTH][i % LENGTH] = 0.4 + 0.5 * sin(i) * sin(i);
    memset(d_x, 0, sizeof d_x);
    Tuning tuning = {0.75f, 1};
    size_t size = mixed_grad_batch_workspace_size(COUNT, n, until, true);
    char *marks = memset(malloc(size + MARGIN), MARK, size + MARGIN);
    void *xs = upload(stream, x, sizeof x), *d_xs = upload(stream, d_x, sizeof d_x);
    void *sums = upload(stream, &sum, sizeof sum), *counts = upload(stream, &calls, sizeof calls);
    void *results = upload(stream, NULL, sizeof result);
    void *workspace = upload(stream, marks, size + MARGIN);
#define LAUNCH(count, stride, workspace)                                                           \
    mixed_grad_batch(count, n, until, xs, LENGTH, d_xs, stride, true, tuning, sums, counts,        \
                     results, workspace, stream)
    CHECK(LAUNCH(COUNT, 0, workspace) != 0);
    CHECK(LAUNCH(COUNT, LENGTH, NULL) != 0);
    CHECK(LAUNCH(0, LENGTH, NULL) == 0);
    require_success(LAUNCH(COUNT, LENGTH, workspace));

    download(stream, got_x, xs, sizeof x);
    download(stream, got_d_x, d_xs, sizeof d_x);
    download(stream, result, results, sizeof result);
    download(stream, &got_sum, sums, sizeof sum);
    download(stream, &got_calls, counts, sizeof calls);
    download(stream, marks, workspace, size + MARGIN);
    for (int i = 0; i < COUNT; i++) {
        CHECK_WITHIN(result[i], mixed_grad(n, until, x[i], d_x[i], true, tuning, &sum, &calls),
                     1e-11);
        for (int j = 0; j < LENGTH; j++) {
            CHECK_WITHIN(got_x[i][j], x[i][j], 1e-11);
            CHECK_WITHIN(got_d_x[i][j], d_x[i][j], 1e-9);
        }
    }
    CHECK_CLOSE(got_sum, sum);
    CHECK_EQUAL(got_calls, COUNT);
    for (int i = 0; i < MARGIN; i++)
        CHECK_EQUAL(marks[size + i], MARK);
    free(marks);
}

static void check_settle(void *stream) {
    double x[] = {4, 9}, d_x[] = {0, 0};
    void *d_xs = upload(stream, d_x, sizeof d_x);
    void *workspace = upload(stream, NULL, settle_grad_batch_workspace_size(2));
    require_success(settle_grad_batch(2, upload(stream, x, sizeof x), d_xs, 1,
                                      upload(stream, NULL, sizeof x), workspace, stream));
    download(stream, d_x, d_xs, sizeof d_x);
    CHECK_WITHIN(d_x[0], 1.0 / 4, 1e-9);
    CHECK_WITHIN(d_x[1], 1.0 / 6, 1e-9);
}

static void check_either(void *stream) {
    double w[] = {3, 5}, d_w[] = {0, 0}, a[] = {2, 0.5, 4}, d_a[] = {0, 0, 0};
    void *d_ws = upload(stream, d_w, sizeof d_w), *d_as = upload(stream, d_a, sizeof d_a);
    void *workspace = upload(stream, NULL, either_grad_batch_workspace_size(3));
    require_success(either_grad_batch(3, upload(stream, w, sizeof w), d_ws,
                                      upload(stream, a, sizeof a), d_as, 1,
                                      upload(stream, NULL, sizeof a), workspace, stream));
    download(stream, d_w, d_ws, sizeof d_w);
    download(stream, d_a, d_as, sizeof d_a);
    CHECK_CLOSE(d_w[0], 10);
    CHECK_CLOSE(d_a[0], 0);
    CHECK_CLOSE(d_a[1], 0.75);
}

int main(void) {
    void *stream = open_device();
    check_mixed(stream, 2);
    check_mixed(stream, LENGTH);
    check_settle(stream);
    check_either(stream);
    return 0;
}
