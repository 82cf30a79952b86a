// Each thread takes its own way after a barrier that may be skipped, which PoCL needs help with.
//
// gpu: lower skipped_barriers.cu -o lowered
#include "check.h"
#include "device.h"
#include "lowered.h"

enum { COUNT = 8 };

int main(void) {
    void *stream = open_device();
    const double x[COUNT] = {2, 3, 1, 1, 5, 1, 7, 11}, products[] = {2 * 3 * 5 * 7, 2 * 5};
    const unsigned grid[] = {1, 1, 1}, block[] = {COUNT, 1, 1};
    for (int kernel = 0; kernel < 2; kernel++) {
        double y[COUNT] = {0};
        void *ys = upload(stream, y, sizeof y);
        require_success((kernel ? after_branch_lower_launch : after_loop_lower_launch)(
            grid, block, 0, COUNT - 1, upload(stream, x, sizeof x), ys, NULL, stream));
        download(stream, y, ys, sizeof y);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQUAL(y[i], i < COUNT / 2 ? products[kernel] : 0);
    }
    return 0;
}
