// Constant memory that the host fills is a parameter, which has a derivative if it is asked for.
//
// gpu: grad tables.cu -o tables_grad
// gpu: grad tables.cu --wrt taps --out y --name by_taps -o tables_by_taps
#include "check.h"
#include "device.h"
#include "tables_by_taps.h"
#include "tables_grad.h"

enum { COUNT = 4 };

int main(void) {
    void *stream = open_device();
    const unsigned grid[] = {1, 1, 1}, block[] = {2 * COUNT, 1, 1};
    const float x[COUNT] = {1, 2, 3, 4}, taps[COUNT] = {5, 6, 7, 8}, seeds[COUNT] = {1, 3, 5, 7};
    const struct {
        float slope;
        int offset;
    } ramp = {0.5F, 1};
    float d_x[COUNT] = {0}, d_taps[COUNT] = {0};
    void *xs = upload(stream, x, sizeof x), *ys = upload(stream, x, sizeof x);
    void *table = upload(stream, taps, sizeof taps), *ramps = upload(stream, &ramp, sizeof ramp);
    void *d_xs = upload(stream, d_x, sizeof d_x), *d_table = upload(stream, d_taps, sizeof d_taps);
    require_success(filter_grad_launch(grid, block, 0, COUNT, xs, d_xs, ys,
                                       upload(stream, seeds, sizeof seeds), table, ramps, NULL,
                                       stream));
    require_success(by_taps_launch(grid, block, 0, COUNT, xs, ys,
                                   upload(stream, seeds, sizeof seeds), table, d_table, ramps, NULL,
                                   stream));
    download(stream, d_x, d_xs, sizeof d_x);
    download(stream, d_taps, d_table, sizeof d_taps);
    for (int i = 0; i < COUNT; i++) {
        float weight = (i % 2 ? -ramp.slope : ramp.slope) * seeds[(i + COUNT - 1) % COUNT];
        CHECK_EQUAL(d_x[i], weight * taps[i]);
        CHECK_EQUAL(d_taps[i], weight * x[i]);
    }
    return 0;
}
