// freestanding.c: fits finished code to a machine without a heap.
//
// A tape gets as much stack as can be taken from it between two clearings: the sum, over its takes
// here and in the functions that it is passed to, of each one's size times the loops around it.
#include "schedule/schedule.h"

#include "analysis/loops/bounds.h"
#include "emit/emit.h"
#include "support/summary.h"

#include <math.h>

enum { LARGEST_TAPE = 1 << 20, GREATEST_PADDING = 15, TAPE_ALIGNMENT = 16 };

// A function that has the tape, as one call runs it.
typedef struct TapeFrame {
    Module *module;
    Context *context;
    const Function *function;
    const Value *tape;
    const Range *arguments; // Null in the function that creates the tape.
    const struct TapeFrame *caller;
} TapeFrame;

_Noreturn static void refuse(const TapeFrame *frame, const Op *op, const char *what,
                             const char *advice) {
    Location location = op->location.file ? op->location : frame->function->location;
    fail_with_advice(frame->context, location, format(frame->context, "--freestanding: %s", what),
                     advice);
}

static long double require_bound(const TapeFrame *frame, const Op *op, long double bytes) {
    static const char advice[] =
        "give the loops and sizes here constant bounds, as in 'i < 8' or 'n = n < 8 ? n : 8'; or "
        "use forward mode, which has no tape: jvp, or jacobian with --direction forward";
    if (bytes >= INT32_MAX)
        refuse(frame, op, "the tape that this needs has no bound, so it cannot go on the stack",
               advice);
    if (bytes > LARGEST_TAPE)
        refuse(frame, op,
               format(frame->context, "this needs a tape of %.0Lf bytes, and the limit is %d",
                      bytes, LARGEST_TAPE),
               advice);
    return bytes;
}

// ---- What one use takes ----

static long double bytes_in_frame(const TapeFrame *frame);

static long double bytes_of_take(const TapeFrame *frame, const Op *take) {
    const Type *element = op_result(take)->type->element;
    long double count = estimate_range(frame->module, op_operand(take, 1), frame->arguments).high;
    count += type_alignment(element) > TAPE_ALIGNMENT; // The emitter takes one more, to round up.
    int64_t size = type_size(element);
    return count * (long double)size + fminl(GREATEST_PADDING, (long double)((size & -size) - 1));
}

static long double bytes_of_call(const TapeFrame *frame, const Use *use) {
    const Op *call = use->user;
    const Function *callee = op_callee(call);
    if (!callee || !callee->body)
        refuse(frame, call, "the tape of a call through a pointer has no bound",
               "call the function by its name, or use forward mode, which has no tape");
    for (const TapeFrame *outer = frame; outer; outer = outer->caller)
        if (outer->function == callee)
            refuse(frame, call, "the tape of a recursive call has no bound",
                   "write it as a loop with a constant bound, or use forward mode, which has no "
                   "tape");
    Range *ranges = NEW_ARRAY(frame->context, Range, call->operands.count);
    for (int i = 1; i < call->operands.count; i++)
        if (is_integer(op_operand(call, i)->type))
            ranges[i - 1] = estimate_range(frame->module, op_operand(call, i), frame->arguments);
    const Value *tape = callee->body->arguments.items[use->position - 1];
    return bytes_in_frame(&(TapeFrame){frame->module, frame->context, callee, tape, ranges, frame});
}

static long double bytes_of_use(const TapeFrame *frame, const Use *use) {
    switch (use->user->code) {
    case OP_TAPE_TAKE:
        return bytes_of_take(frame, use->user);
    case OP_CALL:
        return bytes_of_call(frame, use);
    case OP_TAPE_CLEAR:
    case OP_TAPE_DESTROY:
        return 0;
    default:
        refuse(frame, use->user, "this keeps a tape after its function returns, on the heap",
               "derivatives and rules that are split in two passes need a heap; use whole ones");
    }
}

// ---- How often ----

static long double repeated(const TapeFrame *frame, const Op *op, long double bytes) {
    ConstOpList loops =
        repeating_loops(frame->module->context, op, ir_region_of(frame->tape), frame->tape);
    FOR_EACH (const Op *, loop, loops)
        if (bytes > 0)
            bytes = require_bound(frame, *loop,
                                  bytes * estimate_trips(frame->module, *loop, frame->arguments));
    return bytes;
}

static long double bytes_in_frame(const TapeFrame *frame) {
    long double total = 0;
    for (const Use *use = frame->tape->uses; use; use = use->next) {
        long double once = require_bound(frame, use->user, bytes_of_use(frame, use));
        total = require_bound(frame, use->user, total + repeated(frame, use->user, once));
    }
    return total;
}

// ---- Functions ----

static bool uses_heap(const Op *op) { return op_storage(op) == STORAGE_HEAP || op_freed_block(op); }

static void fit_function(Module *module, const Function *function) {
    TapeFrame frame = {module, module->context, .function = function};
    const Op *on_heap = region_find_op(function->body, uses_heap);
    if (on_heap)
        refuse(&frame, on_heap, "this uses the heap",
               "declare an array of a constant size, or have the caller pass one");
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_TAPE_CREATE)
            continue;
        frame.tape = op_result(op);
        *tape_stack_bytes(module, op) = (int)fmaxl(1, bytes_in_frame(&frame));
    }
}

// adc's own code is refused at the user's call that leads to it.
static void check_library_rules(Module *module, const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
        if (!callee || !is_in_runtime(callee->location) || is_in_runtime(op->location))
            continue;
        if (find_reachable_op(module, callee, uses_heap))
            refuse(&(TapeFrame){module, module->context, .function = function}, op,
                   "the derivative of this call uses the heap",
                   "give the routine a rule of your own, or add a file that defines it");
    }
}

void put_tapes_on_stack(Module *module, FunctionList functions) {
    FOR_EACH (Function *, function, functions)
        if (is_defined_in_output(*function))
            check_library_rules(module, *function);
    FOR_EACH (Function *, function, functions)
        if (is_defined_in_output(*function))
            fit_function(module, *function);
}
