/* Handlers for signals and for the exit set a flag, or read the result without changing it. */
// absent: windows
// at: 0.7 1.3
#define _POSIX_C_SOURCE 200809L
#include <signal.h>
#include <stdlib.h>

volatile sig_atomic_t is_stopped;
double total, last_seen;

void stop(int number) { is_stopped = number; }
void look(int number) { last_seen = total * number; }
void finish(void) { total = 0; }

double f(const double *x) {
    static const struct sigaction blank;
    struct sigaction action = blank, before;
    total = x[0];
    is_stopped = 0;
    void (*previous)(int) = signal(SIGINT, stop);
    action.sa_handler = look;
    sigemptyset(&action.sa_mask);
    sigaction(SIGUSR1, &action, &before);
    atexit(finish);
    for (int i = 0; i < 9 && !is_stopped; i++) {
        total *= x[1];
        if (i == 2)
            raise(SIGINT);
    }
    sigaction(SIGUSR1, &before, NULL);
    signal(SIGINT, previous);
    return total;
}
