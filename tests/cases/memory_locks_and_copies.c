/* A lock lies beside active values, which the C library's less common copies move. */
// absent: windows
// at: 0.7 1.3 -0.4 2.1
#include <pthread.h>
#include <strings.h>

typedef struct {
    pthread_mutex_t lock;
    double values[4];
} Guarded;

double f(const double *x) {
    Guarded guarded = {PTHREAD_MUTEX_INITIALIZER, {0}};
    pthread_mutex_lock(&guarded.lock);
    double *rest = __builtin_mempcpy(guarded.values, x + 2, 2 * sizeof *x);
    bcopy(x, rest, 2 * sizeof *x); // NOLINT(clang-analyzer-security.insecureAPI.bcopy)
    pthread_mutex_unlock(&guarded.lock);
    return guarded.values[0] * guarded.values[3] + rest[0] * rest[0] * guarded.values[1];
}
