// aborts.c: finds output that cannot get past one of the failures that adc has put in it.
//
// The usual cause is a call through a pointer, which has become a chain of tests:
//
//   if (p == area) area_reverse(...); else ADC_FAIL(...);
//
// If `area` is static, output has a copy of it at another address. Unless output itself hands that
// address on, no pointer can hold it, and so the test is false.
#include "driver/driver.h"

#include "ir/builder.h"
#include "transform/originals.h"

typedef struct {
    bool stops;             // No path comes out at the far end.
    const Op *failure;      // If it stops, but not just where the user's own code asks to.
    const Function *missed; // A static function for which a test on the way was in vain, or null.
} PathEnd;

typedef struct {
    Module *module;
    PointerSet *exposed; // See `exposed_functions`.
    PointerMap *endings; // From a function to its PathEnd.
    ARRAY(PathEnd) dead_chains;
} AbortSearch;

// ---- Tests of function pointers ----

// A condition that is settled as the pointer cannot lead to `missed`. That is null for any other.
typedef struct {
    const Function *missed;
    const Value *pointer;
    bool holds;
} VainTest;

static VainTest vain_comparison(const AbortSearch *search, const Op *comparison) {
    for (int i = 0; i < 2; i++) {
        const Value *address = ir_before_casts(op_operand(comparison, i));
        const Value *pointer = ir_before_casts(op_operand(comparison, !i));
        if (address->kind == VALUE_FUNCTION && is_copied(address) && pointer != address &&
            !pointer_set_has(search->exposed, address))
            return (VainTest){address->function, pointer, comparison->code == OP_NE};
    }
    return (VainTest){0};
}

static VainTest vain_test(const AbortSearch *search, const Value *condition) {
    if (ir_defined_by(condition, OP_EQ) || ir_defined_by(condition, OP_NE))
        return vain_comparison(search, condition->op);
    if (!ir_defined_by(condition, OP_NOT))
        return (VainTest){0};
    VainTest test = vain_test(search, op_operand(condition->op, 0));
    test.holds = !test.holds;
    return test;
}

static bool looks_at(const Value *value, const Value *pointer, int depth) {
    enum { DEEPEST = 3 }; // As in `p == f || (T)p == table[1]`.
    for (int i = 0; value->op && depth < DEEPEST && i < value->op->operands.count; i++)
        if (looks_at(op_operand(value->op, i), pointer, depth + 1))
            return true;
    return value == pointer;
}

static bool starts_chain(const Op *branch, const Value *pointer) {
    for (const Op *outer = op_enclosing(branch); outer; outer = op_enclosing(outer))
        if (outer->code == OP_IF && looks_at(op_operand(outer, 0), pointer, 0))
            return false;
    return true;
}

// ---- Following the paths ----

static PathEnd region_ending(AbortSearch *search, const Region *region);

static PathEnd branch_ending(AbortSearch *search, const Op *branch) {
    VainTest test = vain_test(search, op_operand(branch, 0));
    if (!test.missed) {
        PathEnd first = region_ending(search, branch->regions[0]);
        PathEnd second = region_ending(search, branch->regions[1]);
        if (!first.stops || !second.stops)
            return (PathEnd){0};
        return first.failure ? first : second;
    }
    PathEnd ending = region_ending(search, branch->regions[!test.holds]);
    ending.missed = test.missed;
    if (ending.failure && starts_chain(branch, test.pointer))
        PUSH(search->module->context, search->dead_chains, ending);
    return ending;
}

static PathEnd loop_ending(AbortSearch *search, const Op *loop) {
    PathEnd ending = region_ending(search, loop->regions[0]);
    if (loop->code == OP_LOOP)
        return ending;
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    bool runs = lower->kind == VALUE_INTEGER && upper->kind == VALUE_INTEGER &&
                0 <= lower->integer && lower->integer < upper->integer;
    return runs ? ending : (PathEnd){0};
}

// A recursive call is taken to return.
static PathEnd function_ending(AbortSearch *search, const Function *function) {
    Context *context = search->module->context;
    PathEnd *ending = pointer_map_find(search->endings, function);
    if (!ending) {
        ending = NEW(context, PathEnd);
        pointer_map_set(context, &search->endings, function, ending);
        *ending = region_ending(search, function->body);
    }
    return *ending;
}

static PathEnd op_ending(AbortSearch *search, const Op *op) {
    if (op->code == OP_FAIL && failure_of(search->module, op).way_out)
        return (PathEnd){.stops = true, .failure = op};
    if (op_ends_program(op))
        return (PathEnd){.stops = true};
    if (op->code == OP_IF)
        return branch_ending(search, op);
    if (op_is_loop(op))
        return loop_ending(search, op);
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && callee->body && callee->linkage != LINKAGE_EXTERNAL
               ? function_ending(search, callee)
               : (PathEnd){0};
}

static PathEnd region_ending(AbortSearch *search, const Region *region) {
    FOR_EACH_OP (op, region) {
        PathEnd ending = op_ending(search, op);
        if (ending.stops)
            return ending;
    }
    return (PathEnd){0};
}

// ---- Reporting ----

static void report_ending(const Module *module, Severity severity, const char *effect,
                          PathEnd ending) {
    Context *context = module->context;
    Location location = ending.failure->location;
    RunTimeFailure failure = failure_of(module, ending.failure);
    if (ending.missed)
        failure = (RunTimeFailure){
            format(context,
                   "all the functions that this pointer may lead to are static, as '%s' is, so "
                   "another file cannot recognise them",
                   ending.missed->name),
            EMBED_ADVICE "; or add the file that defines the function that is meant"};
    const char *message = format(context, "%s: %s", effect, failure.problem);
    if (severity == SEVERITY_WARNING && find_diagnostic(context, location, message))
        return;
    report(context, severity, location, "%s", message);
    if (ending.missed)
        offer_option(context, "--embed");
    report_inlined_calls(context, location);
    report(context, SEVERITY_NOTE, (Location){0}, "%s", failure.way_out);
}

void check_for_aborts(Module *module, FunctionList generated, PointerSet *exposed) {
    Context *context = module->context;
    AbortSearch search = {.module = module, .exposed = exposed};
    FOR_EACH (Function *const, function, generated) {
        PathEnd ending = function_ending(&search, *function);
        if (!ending.failure)
            continue;
        const char *effect =
            format(context, "'%s' would abort whenever it is called", (*function)->name);
        report_ending(module, SEVERITY_ERROR, effect, ending);
        context_unwind(context);
    }
    FOR_EACH (const PathEnd, chain, search.dead_chains)
        report_ending(module, SEVERITY_WARNING, "the output aborts if it gets here", *chain);
}
