// calls.c: forks, calls, and passes the results back through shared memory.
#include "calls.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Set in a child, for the two callbacks that can be handed nothing.
static const Caller *child_caller;

void adc_reach(int suspect, int is_hit) {
    Reach *reach = &child_caller->outcome->reaches[suspect];
    reach->hits += is_hit && !reach->has_stepped;
    reach->has_stepped =
        !is_hit && child_caller->arguments.problem->suspects[suspect].kind == SUSPECT_SOLVER;
}

static void note_fault(int signal, siginfo_t *details, void *context) {
    (void)context;
    child_caller->outcome->fault_address = details->si_addr;
    (void)raise(signal);
}

Caller adc_make_caller(const Problem *problem, int log) {
    Arguments arguments = adc_make_arguments(problem);
    size_t inputs = arguments.inputs.count, outputs = arguments.outputs.count;
    Outcome *outcome = adc_allocate_shared(sizeof *outcome);
    outcome->outputs = adc_allocate_shared(outputs * sizeof(double));
    outcome->observed = adc_allocate_shared(arguments.observed.count * sizeof(double));
    outcome->derivatives = adc_allocate_shared((inputs + outputs) * sizeof(double));
    outcome->reaches = adc_allocate_shared((size_t)problem->suspect_count * sizeof(Reach));
    size_t lines = problem->study ? (size_t)problem->study->line_count : 0;
    outcome->shares = adc_allocate_shared(lines * sizeof(double));
    outcome->events = adc_allocate_shared(lines * sizeof(int));
    return (Caller){arguments, outcome, log};
}

// ---- Timing ----

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Copies of the blocks that a call may change. Each has its original for a `next`.
typedef struct {
    Block *items;
    size_t count;
} Copies;

static Copies copy_written_blocks(const Arguments *arguments) {
    size_t count = 0;
    for (const Block *block = arguments->blocks; block; block = block->next)
        count++;
    Copies copies = {adc_allocate(count, sizeof(Block)), 0};
    for (const Block *block = arguments->blocks; block; block = block->next)
        if (block->is_written)
            copies.items[copies.count++] =
                (Block){.start = memcpy(adc_allocate(block->size, 1), block->start, block->size),
                        .size = block->size,
                        .next = block};
    return copies;
}

// With no function, this times only the restoring.
static double time_calls(const Arguments *arguments, Call *function, Copies copies, long count) {
    double start = cpu_seconds();
    for (long i = 0; i < count; i++) {
        for (const Block *copy = copies.items; copy < copies.items + copies.count; copy++)
            memcpy(copy->next->start, copy->start, copy->size);
        if (function)
            function(arguments->primals, arguments->shadows);
    }
    return cpu_seconds() - start;
}

static double best_seconds(const Arguments *arguments, Call *function) {
    enum { ROUNDS = 4 };
    const double long_enough = 0.005, too_long_to_repeat = 0.2;
    Copies copies = copy_written_blocks(arguments);
    long count = 1;
    double best = 0;
    while ((best = time_calls(arguments, function, copies, count)) < long_enough)
        count *= 4;
    for (int round = 0; round < ROUNDS && best < too_long_to_repeat; round++)
        best = fmin(best, time_calls(arguments, function, copies, count));
    return fmax(best - time_calls(arguments, NULL, copies, count), best / 10) / (double)count;
}

// ---- The child ----

static void set_limits(double timeout) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    struct sigaction action = {.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    (void)signal(SIGALRM, SIG_DFL);
    long long microseconds = (long long)ceil(timeout * 1e6);
    struct timeval limit = {microseconds / 1000000, microseconds % 1000000};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = limit}, NULL);
}

static void prepare(const Arguments *arguments, Job job) {
    const Direction *direction = job.direction;
    for (size_t i = direction ? direction->first : 0; direction && i < direction->end; i++) {
        const Element *input = arguments->inputs.items[i];
        if (job.seeds_inputs)
            adc_store(input, input->shadows[job.form ? SET_DIRECTIONS : SET_SHADOWS],
                      direction->rates[i]);
        else
            adc_store(input, input->primal,
                      adc_load(input, input->primal) + job.step * direction->rates[i]);
    }
    for (size_t i = 0; job.weights && i < arguments->outputs.count; i++)
        adc_store(arguments->outputs.items[i], arguments->outputs.items[i]->shadows[SET_SHADOWS],
                  job.weights[i]);
}

static void gather(double *numbers, Elements places) {
    for (size_t i = 0; i < places.count; i++)
        numbers[i] = adc_load(places.items[i], places.items[i]->primal);
}

static void gather_derivatives(const Caller *caller, Job job) {
    Elements places = job.weights ? caller->arguments.inputs : caller->arguments.outputs;
    RootSet set = job.form ? SET_PRODUCTS : SET_SHADOWS;
    for (size_t i = 0; i < places.count; i++)
        caller->outcome->derivatives[i] = adc_load(places.items[i], places.items[i]->shadows[set]);
}

_Noreturn static void run_child(const Caller *caller, Job job) {
    const Arguments *arguments = &caller->arguments;
    Outcome *outcome = caller->outcome;
    child_caller = caller;
    dup2(caller->log, STDERR_FILENO);
    prepare(arguments, job);
    set_limits(job.timeout);
    bool is_matrix = job.form && job.form->kind != FORM_HVP;
    if (is_matrix)
        adc_multiply_by_matrix(caller, &job);
    else
        outcome->seconds = job.is_timed ? best_seconds(arguments, job.function)
                                        : time_calls(arguments, job.function, (Copies){0}, 1);
    outcome->ending = END_RETURNED;
    alarm(0);
    gather(outcome->outputs, arguments->outputs);
    if (job.step == 0)
        gather(outcome->observed, arguments->observed);
    if (!is_matrix && (job.seeds_inputs || job.weights))
        gather_derivatives(caller, job);
    const Study *study = arguments->problem->study;
    for (int i = 0; study && i < study->line_count; i++) {
        outcome->shares[i] = study->shares[i];
        outcome->events[i] = study->events[i];
    }
    _exit(EXIT_SUCCESS);
}

// ---- The parent ----

bool adc_call(const Caller *caller, Job job) {
    Outcome *outcome = caller->outcome;
    outcome->ending = END_EXIT;
    outcome->fault_address = NULL;
    memset(outcome->reaches, 0, (size_t)caller->arguments.problem->suspect_count * sizeof(Reach));
    (void)fflush(NULL);
    pid_t child = ftruncate(caller->log, 0) == 0 ? fork() : -1;
    if (child == 0)
        run_child(caller, job);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        (void)fprintf(stderr, "cannot start a process: %s\n", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    outcome->code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    if (WIFSIGNALED(status))
        outcome->ending = outcome->code == SIGALRM ? END_HANG : END_CRASH;
    return outcome->ending == END_RETURNED;
}

static const char *overrun_advice(const Caller *caller) {
    uintptr_t address = (uintptr_t)caller->outcome->fault_address;
    for (const Block *block = caller->arguments.blocks; block; block = block->next) {
        uintptr_t beyond = address - (uintptr_t)(block->start + block->size);
        if (block->pointer && beyond < (uintptr_t)sysconf(_SC_PAGESIZE))
            return adc_format(" beyond the end of '%s', whose size is %zu",
                              adc_name(block->pointer),
                              block->size / block->pointer->shape->part->size);
    }
    return "";
}

// The last line that the call wrote to standard error, such as that of a failed assertion.
static const char *last_words(const Caller *caller) {
    char text[400] = "";
    off_t size = lseek(caller->log, 0, SEEK_END), capacity = sizeof text - 1;
    ssize_t length =
        pread(caller->log, text, (size_t)capacity, size > capacity ? size - capacity : 0);
    while (length > 0 && text[length - 1] == '\n')
        text[--length] = 0;
    char *line = strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return *line ? adc_format("; it last wrote: %s", line) : "";
}

const char *adc_describe_ending(const Caller *caller, double timeout) {
    const Outcome *outcome = caller->outcome;
    if (outcome->ending == END_HANG)
        return adc_format("hangs: it did not return within %.3g s (--timeout)", timeout);
    if (outcome->ending == END_EXIT)
        return adc_format("exits with status %d%s", outcome->code, last_words(caller));
    return adc_format("crashes (%s)%s%s", strsignal(outcome->code), overrun_advice(caller),
                      last_words(caller));
}
