// callees.c: what a loop's calls do to other threads, and copies of the callees that add
// atomically.
#include "schedule/threads/division.h"

#include "ir/clone.h"
#include "opt/passes.h"
#include "support/hash.h"

typedef struct {
    Context *context;
    PointerSet *seen;
    bool touches_memory, is_opaque, has_thread_data;
} CalleeSurvey;

static void survey_region(CalleeSurvey *survey, const Region *region, bool is_callee);

static void survey_call(CalleeSurvey *survey, const Op *call) {
    const Function *callee = op_callee(call);
    if (callee && never_returns(callee))
        return;
    if (callee && callee->body && pointer_set_add(survey->context, &survey->seen, callee))
        survey_region(survey, callee->body, true);
    survey->is_opaque |= !callee || !callee->body;
}

static void survey_operand(CalleeSurvey *survey, const Op *op, Value *operand, bool is_callee) {
    survey->has_thread_data |= operand->kind == VALUE_GLOBAL && operand->global->is_thread_local;
    if (!is_callee || op_class(op) != CLASS_MEMORY || !is_pointer(operand->type))
        return;
    Place place = place_at(operand);
    bool reads_constant = op->code == OP_LOAD && is_constant_place(&place);
    survey->touches_memory |= !is_allocated_within(&place, NULL) && !reads_constant;
}

static void survey_region(CalleeSurvey *survey, const Region *region, bool is_callee) {
    FOR_EACH_NESTED_OP (op, region) {
        for (int i = 0; i < op->operands.count; i++)
            survey_operand(survey, op, op_operand(op, i), is_callee);
        survey->is_opaque |=
            (op->flags & OP_VOLATILE) != 0 || (is_callee && (op->flags & OP_WORKSHARED));
        if (op->code == OP_CALL)
            survey_call(survey, op);
    }
}

const char *callee_obstacle(Division *division) {
    CalleeSurvey survey = {.context = division->module->context};
    survey_region(&survey, division->loop->regions[0], false);
    division->calls_on_memory = survey.touches_memory;
    if (survey.has_thread_data)
        return "it uses data of which each thread has its own";
    if (!division->is_vouched_for && (survey.is_opaque || survey.touches_memory))
        return "it has side effects, or calls a function that uses memory";
    return NULL;
}

// ---- Atomic sums ----

// OpenMP has no atomic vectors.
void make_atomic(Module *module, Op *sum) {
    sum->flags |= OP_ATOMIC;
    if (is_lanes(op_operand(sum, 1)->type))
        accumulate_by_lane(module, sum, OP_ATOMIC);
}

static bool is_shared_sum(const Op *op) {
    if (op->code != OP_ACCUMULATE || (op->flags & OP_ATOMIC))
        return false;
    Place place = place_at(op_operand(op, 0));
    return !is_allocated_within(&place, NULL);
}

// The user's own functions are linked as they are, with the pragmas that they have.
static bool reaches_shared_sum(Module *module, Function *root) {
    FunctionList functions = reachable_functions(module, root);
    FOR_EACH (Function *const, function, functions)
        if (is_defined_in_output(*function) && region_find_op((*function)->body, is_shared_sum))
            return true;
    return false;
}

static void drop_sharing(const Region *region) {
    FOR_EACH_NESTED_OP (op, region)
        op->flags &= ~(unsigned)SHARING_FLAGS;
}

static Function *atomic_copy(Copier *copier, Function *function) {
    Module *module = copier->module;
    if (function->linkage == LINKAGE_EXTERNAL || !reaches_shared_sum(module, function))
        return NULL;
    Function *copy =
        clone_function(module, function, format(module->context, "%s_atomic", function->name));
    copy->origin = ORIGIN_GENERATED;
    copy->comment =
        format(module->context, "%s, for threads that add to the same memory.", function->name);
    OpList sums = region_ops_with(module->context, copy->body, OP_ACCUMULATE);
    FOR_EACH (Op *const, sum, sums)
        if (is_shared_sum(*sum))
            make_atomic(module, *sum);
    drop_sharing(copy->body);
    return copy;
}

// The module keeps one Copier, so that all loops share the copies.
void make_callees_atomic(const Division *division) {
    static const MemoTable copiers = {sizeof(Copier)};
    Copier *copier = side_record(division->module, &copiers, division->module);
    *copier = (Copier){division->module, .clone = atomic_copy, .copies = copier->copies};
    drop_sharing(division->loop->regions[0]);
    redirect_to_copies(copier, division->loop->regions[0]);
}
