/* Promotions and conversions in compound assignments decide the weights. */
// absent: arm32
// at: 0.5 1.25
// at: -0.7 0.3
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

struct flags {
    unsigned small : 3;
    int negative : 4;
    bool set : 1;
    double after;
};

double f(const double *x) {
    unsigned char byte = 250;
    signed char tiny = -100;
    bool truth = 0.25;
    int scaled = 7;
    unsigned back = 1;
    struct flags flags = {7, -8, 2, 0.5};
    unsigned __int128 wide = (unsigned __int128)-1ul * 6;
    byte += 10;
    tiny >>= 2;
    truth++;
    scaled *= 1.6;
    scaled /= 2u;
    int wrapped = ++flags.small + (flags.negative = 9) + flags.set;
    const double *last = x + 2;
    last -= back;
    const void *bytes = last;
    double sum = *(const double *)(bytes - sizeof(double)) * byte + 0 [last] * tiny;
    sum += x[0] * x[1] * (truth + scaled + wrapped + (int)(wide >> 64) + (-1 < 1u) + !x[0]);
    return sum * (offsetof(struct flags, after) + abs(tiny) + (last - x) + '\377' % 2 * 0);
}
