// ranks.c: finds the MPI calls that a function reaches, and refuses or describes them.
#include "driver/ranks.h"

#include "analysis/mpi/calls.h"
#include "driver/driver.h"
#include "transform/mpi/messages.h"

#include <string.h>

// In the user's code, or in what was made of it.
static const Op *find_call(Module *module, Function *root, bool (*is_wanted)(const Op *op)) {
    FunctionList reached = reachable_functions(module, root);
    FOR_EACH (Function *const, function, reached)
        if ((*function)->body && (*function)->origin != ORIGIN_RUNTIME)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (is_wanted(op))
                    return op;
    return NULL;
}

// The mailbox's own rules have no call of the user's behind them.
static bool passes_derivatives(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && callee->origin == ORIGIN_RUNTIME && has_prefix(callee->name, "mpi_") &&
           callee->body->arguments.count > 1;
}

static bool awaits_adjoints(const Op *op) {
    return passes_derivatives(op) && strstr(op_callee(op)->name, "mpi_send_reverse");
}

bool exchanges_adjoints(Module *module, Function *generated) {
    return find_call(module, generated, awaits_adjoints) != NULL;
}

void require_no_mpi(Module *module, Function *function) {
    const Op *call = find_call(module, function, is_mpi_call);
    if (call)
        fail(module->context, call->location,
             "check runs one process without MPI, so it cannot call '%s'; compare vjp with jvp in "
             "a program of your own",
             op_callee(call)->name);
}

void require_no_exchange(Module *module, Function *generated) {
    const Op *call = find_call(module, generated, passes_derivatives);
    if (call)
        refuse_repeated_exchange(module->context, call->location);
}

void account_for_ranks(Module *module, const AdcRequest *request, Function *generated) {
    const Op *call = find_call(module, generated, passes_derivatives);
    if (!call)
        return;
    if (module->is_freestanding)
        fail(module->context, call->location,
             "the derivatives of messages need a heap, which --freestanding has not");
    generated->comment =
        format(module->context, "%s\nEvery rank calls it together. %s", generated->comment,
               command_of(request)->direction == DIRECTION_FORWARD
                   ? "Each gives the direction of its own inputs."
                   : "What is differentiated is the sum over all ranks, and each gets the "
                     "derivatives by its own inputs.");
}
