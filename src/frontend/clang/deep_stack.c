// deep_stack.c: runs code on a stack that is deep enough for Clang's recursion and our own.
#include "frontend/clang/clang.h"

#include "support/diagnostic.h"

#include <clang-c/Index.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

// The system commits only the pages that are used.
enum { STACK_SIZE = 512 << 20, SIGNAL_STACK_SIZE = 128 << 10 };
enum { MOST_THREADS = 4 };

typedef struct {
    Context *context; // Null if the action cannot unwind.
    void (*action)(void *state);
    void *state;
    char *signal_stack;
    bool has_succeeded;
    pthread_t thread;
} Task;

// libclang's handler, which its first index installs, turns a crash into an error code. After an
// overflow it needs another stack.
static void let_libclang_survive_overflow(void) {
    clang_disposeIndex(clang_createIndex(0, 0));
    struct sigaction action;
    if (sigaction(SIGSEGV, NULL, &action) == 0) {
        action.sa_flags |= SA_ONSTACK;
        sigaction(SIGSEGV, &action, NULL);
    }
}

static void *run_thread(void *state) {
    Task *task = state;
    stack_t signal_stack = {.ss_sp = task->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, previous;
    sigaltstack(&signal_stack, &previous);
    if (task->context)
        task->has_succeeded = context_try(task->context, task->action, task->state);
    else
        task->action(task->state);
    sigaltstack(&previous, NULL);
    return NULL;
}

static Task new_task(Context *context, void (*action)(void *state), void *state) {
    return (Task){.action = action,
                  .state = state,
                  .signal_stack = NEW_ARRAY(context, char, SIGNAL_STACK_SIZE)};
}

static int start_task(Task *task) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&task->thread, &attributes, run_thread, task);
    pthread_attr_destroy(&attributes);
    return error;
}

void run_on_deep_stack(Context *context, void (*action)(void *state), void *state) {
    Task task = new_task(context, action, state);
    task.context = context;
    let_libclang_survive_overflow();
    int error = start_task(&task);
    if (error)
        fail(context, (Location){0}, "cannot start a thread to parse on: %s", strerror(error));
    pthread_join(task.thread, NULL);
    if (!task.has_succeeded)
        context_unwind(context);
}

void run_on_several_threads(Context *context, void (*work)(void *state), void *state, int count) {
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    Task helpers[MOST_THREADS - 1];
    int wanted = 0, started = 0;
    while (wanted < COUNT_OF(helpers) && wanted + 1 < count && wanted + 1 < processors)
        helpers[wanted++] = new_task(context, work, state);
    while (started < wanted && start_task(&helpers[started]) == 0)
        started++;
    work(state);
    for (int i = 0; i < started; i++)
        pthread_join(helpers[i].thread, NULL);
}
