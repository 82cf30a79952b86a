// deep_stack.c: runs code on a stack that is deep enough for Clang's recursion and our own.
#include "frontend/deep_stack.h"

#include "support/diagnostic.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

// The system commits only the pages that are used.
enum { STACK_SIZE = 512 << 20, SIGNAL_STACK_SIZE = 128 << 10 };

typedef struct {
    Context *context;
    void (*action)(void *state);
    void *state;
    char *signal_stack;
    bool has_succeeded;
} Task;

// libclang's handler turns a crash into an error code. After an overflow it needs another stack.
static void let_libclang_survive_overflow(void) {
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
    let_libclang_survive_overflow();
    task->has_succeeded = context_try(task->context, task->action, task->state);
    sigaltstack(&previous, NULL);
    return NULL;
}

static int run_task(Task *task) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_thread, task);
    pthread_attr_destroy(&attributes);
    return error ? error : pthread_join(thread, NULL);
}

void run_on_deep_stack(Context *context, void (*action)(void *state), void *state) {
    Task task = {context, action, state, NEW_ARRAY(context, char, SIGNAL_STACK_SIZE), false};
    int error = run_task(&task);
    if (error)
        fail(context, (Location){0}, "cannot start a thread to parse on: %s", strerror(error));
    if (!task.has_succeeded)
        context_unwind(context);
}
