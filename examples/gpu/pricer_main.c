// Prices a book of options on a GPU, with each one's delta and vega and the rho of the whole book,
// and checks them against the CPU's. device.h says what else it can do.
//
// gpu: batch pricer.c --grad --wrt spot,rate,volatility --uniform steps,rate,d_rate -o greeks
// gpu: batch pricer.c --uniform steps,rate -o prices
// adc: grad pricer.c --wrt spot,rate,volatility -o pricer_grad.c --header pricer_grad.h
#include "device.h"
#include "greeks.h"
#include "pricer_grad.h"
#include "prices.h"

#include <math.h>
#include <stdbool.h>

enum { STEPS = 24, USUAL_COUNT = 300, TIMED_COUNT = 1 << 20 };
enum { SPOT, STRIKE, VOLATILITY, YEARS, PRICE, DELTA, VEGA, COLUMNS };

static const double rate = 0.03;

typedef struct {
    bool is_american;
    size_t count;
    double *host[COLUMNS];
    void *device[COLUMNS], *rho, *workspace, *stream;
} Book;

// The gradient's workspace has room for what the function alone needs.
static size_t workspace_size(size_t count, bool is_american) {
    return is_american ? american_grad_batch_workspace_size(count, STEPS, rate)
                       : european_grad_batch_workspace_size(count, rate);
}

static Book open_book(void *stream, size_t count, bool is_american) {
    Book book = {.is_american = is_american, .count = count, .stream = stream};
    for (int column = 0; column < COLUMNS; column++) {
        book.host[column] = calloc(count, sizeof(double));
        require_success(!book.host[column]);
    }
    for (size_t i = 0; i < count; i++) {
        book.host[SPOT][i] = 80.5 + (double)(i % 41);
        book.host[STRIKE][i] = 90 + (double)(i % 23);
        book.host[VOLATILITY][i] = 0.1 + 0.02 * (double)(i % 17);
        book.host[YEARS][i] = 0.25 * (double)(1 + i % 8);
    }
    for (int column = 0; column < COLUMNS; column++)
        book.device[column] = upload(stream, book.host[column], count * sizeof(double));
    book.rho = upload(stream, &(double){0}, sizeof(double));
    book.workspace = upload(stream, NULL, workspace_size(count, is_american));
    return book;
}

static int launch_greeks(const void *job) {
    const Book *book = job;
    void *const *d = book->device;
    if (book->is_american)
        return american_grad_batch(book->count, STEPS, d[SPOT], d[DELTA], 1, d[STRIKE], rate,
                                   book->rho, d[VOLATILITY], d[VEGA], 1, d[YEARS], d[PRICE],
                                   book->workspace, book->stream);
    return european_grad_batch(book->count, d[SPOT], d[DELTA], 1, d[STRIKE], rate, book->rho,
                               d[VOLATILITY], d[VEGA], 1, d[YEARS], d[PRICE], NULL, book->stream);
}

static int launch_prices(const void *job) {
    const Book *book = job;
    void *const *d = book->device;
    if (book->is_american)
        return american_batch(book->count, STEPS, d[SPOT], d[STRIKE], rate, d[VOLATILITY], d[YEARS],
                              d[PRICE], book->workspace, book->stream);
    return european_batch(book->count, d[SPOT], d[STRIKE], rate, d[VOLATILITY], d[YEARS], d[PRICE],
                          NULL, book->stream);
}

static void require_close(const char *what, double got, double want) {
    if (fabs(got - want) <= 1e-9 * (1 + fabs(want)))
        return;
    fprintf(stderr, "%s is %.17g, and the CPU has %.17g\n", what, got, want);
    exit(EXIT_FAILURE);
}

static void check_book(const Book *book) {
    double *const *h = book->host, rho = 0, cpu_rho = 0;
    require_success(launch_greeks(book));
    for (int column = PRICE; column < COLUMNS; column++)
        download(book->stream, h[column], book->device[column], book->count * sizeof(double));
    download(book->stream, &rho, book->rho, sizeof rho);
    for (size_t i = 0; i < book->count; i++) {
        double delta = 0, vega = 0;
        double price = book->is_american
                           ? american_grad(STEPS, h[SPOT][i], &delta, h[STRIKE][i], rate, &cpu_rho,
                                           h[VOLATILITY][i], &vega, h[YEARS][i])
                           : european_grad(h[SPOT][i], &delta, h[STRIKE][i], rate, &cpu_rho,
                                           h[VOLATILITY][i], &vega, h[YEARS][i]);
        require_close("a price", h[PRICE][i], price);
        require_close("a delta", h[DELTA][i], delta);
        require_close("a vega", h[VEGA][i], vega);
    }
    require_close("rho", rho, cpu_rho);
}

static double best_seconds(const Book *book, int (*launch)(const void *)) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++)
        best = fmin(best, seconds_of(book->stream, launch, book, 4));
    return best;
}

static void price_book(void *stream, const char *name, bool is_american, Task task) {
    Book book = open_book(stream, task == TIMING ? TIMED_COUNT : USUAL_COUNT, is_american);
    check_book(&book);
    if (task == TIMING)
        printf("%s %g %g\n", name, best_seconds(&book, launch_prices),
               best_seconds(&book, launch_greeks));
    else
        printf("%s: price %.4f, delta %.4f, vega %.4f\n", name, book.host[PRICE][0],
               book.host[DELTA][0], book.host[VEGA][0]);
    for (int column = 0; column < COLUMNS; column++)
        free(book.host[column]);
}

int main(int argc, char **argv) {
    Task task = task_of(argc, argv);
    void *stream = task == SIZING ? NULL : open_device();
    for (int is_american = 0; is_american < 2; is_american++) {
        const char *name = is_american ? "american" : "european";
        if (task == SIZING)
            printf("%s %zu %zu\n", name, workspace_size(SIZING_N, is_american),
                   sizeof(double) * COLUMNS * SIZING_N);
        else
            price_book(stream, name, is_american, task);
    }
    return EXIT_SUCCESS;
}
