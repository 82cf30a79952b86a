// problems.c: finds the ops whose derivatives would be wrong, and says what to do about each.
#include "analysis/calls/model.h"
#include "analysis/calls/shadow_needs.h"
#include "analysis/memory/kept.h"
#include "transform/derive/overrides.h"
#include "transform/derive/subject/subject.h"
#include "transform/derive/subject/workspace.h"
#include "transform/mpi/messages.h"

#include <string.h>

static const Problem no_problem = {0};

static Problem problem_at(Op *op, const char *message, const char *advice) {
    return (Problem){op, op->location, message, .advice = advice};
}

static Problem or_constant(Context *context, Problem problem) {
    problem.option = constant_options(context, op_callee(problem.op));
    return problem;
}

// ---- Calls ----

static bool takes_float_array(const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_data_pointer(op_operand(call, i)->type) &&
            is_float(type_before_casts(op_operand(call, i))))
            return true;
    return false;
}

// A rule comes first, and is the only option that the summary offers, since --const would drop the
// derivative. For a routine on arrays, which nearly always has one, --const is not even named.
static Problem asking_for_rule(const Activity *activity, Problem problem, const char *other_way) {
    Context *context = context_of(activity);
    const Function *callee = op_callee(problem.op);
    const char *name = callee->name, *embed = needs_embedding(callee) ? " --embed" : "";
    const char *kind = activity->question->direction == DIRECTION_FORWARD ? "jvp" : "vjp";
    problem.option = format(context, "--rule %s:%s=RULE%s", kind, name, embed);
    Text advice = {.context = context};
    text_format(&advice,
                "give '%s' a derivative with %s, or that of another function with --rule "
                "like:%s=FUNCTION%s",
                name, problem.option, name, embed);
    if (other_way)
        text_format(&advice, "; or %s", other_way);
    if (!takes_float_array(problem.op))
        text_format(&advice, "; only if nothing that it computes has a slope, say %s",
                    constant_options(context, callee));
    else if (!problem.op->results.count)
        text_append(&advice, "; if it only reads its arrays, declare them const");
    problem.advice = text_string(&advice);
    return problem;
}

static Problem refused_callee(const Activity *activity, Op *call) {
    Context *context = context_of(activity);
    const Function *callee = op_callee(call);
    const Refusal *refusal = callee->refusal;
    CallSite *site = NEW(context, CallSite);
    *site = (CallSite){callee->name, call->location};
    Problem problem = {call, location_inlined(context, refusal->location, site),
                       .message = refusal->message};
    return asking_for_rule(activity, problem, refusal->advice);
}

static const char **advice_on_target(const Module *module, const Op *call) {
    static const MemoTable advice = {sizeof(const char *)};
    return (const char **)side_record(module, &advice, call);
}

void advise_on_unknown_target(const Module *module, const Op *call, const char *advice) {
    *advice_on_target(module, call) = advice;
}

Problem unknown_target_problem(const Module *module, Op *call) {
    const char *advice = *advice_on_target(module, call);
    return advice ? problem_at(call,
                               "a call through a pointer leads to a function that adc has left "
                               "out or has not seen",
                               advice)
                  : problem_at(call,
                               "a call through a pointer leads to a function that adc has not seen",
                               "add the file that defines the function; if it is static, use "
                               "--embed");
}

// Other functions of the system can only pass a value on as text or as bytes.
static bool computes_floats(Context *context, const Op *call) {
    FOR_EACH (const Type *const, type, op_callee(call)->signature->parameters)
        if (type_reaches_float(context, *type) ||
            (is_pointer(*type) && (*type)->element->kind == TYPE_RECORD))
            return true;
    return takes_float_array(call);
}

static Problem opaque_call(const Activity *activity, Op *call) {
    Context *context = context_of(activity);
    const Function *callee = op_callee(call);
    if (!callee)
        return unknown_target_problem(activity->program->module, call);
    if (callee->refusal)
        return refused_callee(activity, call);
    if (callee->body) {
        Refusal mismatch = explain_mismatch(context, callee);
        return problem_at(call, mismatch.message, mismatch.advice);
    }
    if (call_is_intrinsic(call))
        return problem_at(
            call, format(context, "cannot differentiate the intrinsic '%s'", callee->name),
            "give the function that calls it a derivative with --rule, or use other intrinsics");
    const char *name = callee->name;
    if (is_listed_in_library(callee) ||
        (!(call_traits(call) & CALL_USES_GLOBALS) && !computes_floats(context, call)))
        return problem_at(call,
                          format(context, "a value with a derivative passes through '%s'", name),
                          format(context,
                                 "keep the value in a floating variable; only if its slope does "
                                 "not matter, say --const %s",
                                 name));
    const char *message =
        format(context, "cannot differentiate call to '%s': no definition is visible", name);
    return asking_for_rule(activity, problem_at(call, message, NULL),
                           "add the file that defines it");
}

static bool is_handed_varied(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        if (is_varied(activity->graph, op_operand(call, i)))
            return true;
        if (has_varied_floats(activity->graph, pointees(activity->points_to, op_operand(call, i))))
            return true;
    }
    return false;
}

static bool gives_useful(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        if (!is_data_pointer(argument->type) || !is_float(type_before_casts(argument)) ||
            !call_may_write(call, i))
            continue;
        if (has_useful_floats(activity->graph, pointees(activity->points_to, argument)))
            return true;
    }
    return call->results.count && is_float(op_result(call)->type) &&
           is_useful(activity->graph, op_result(call));
}

// A derivative may enter the call, or leave it, through a pointer that the library has kept.
static Problem kept_pointer_problem(const Activity *activity, Op *call) {
    Context *context = context_of(activity);
    BitSet kept = kept_objects(activity->program->module, activity->points_to, call);
    int read = -1, written = -1;
    FOR_EACH_BIT (i, &kept) {
        if (is_varied_part(activity->graph, i, PART_FLOATS))
            read = i;
        if (is_useful_part(activity->graph, i, PART_FLOATS) &&
            (activity->views->objects[i].cells & CELL_FLOAT) &&
            !is_read_only_argument(object_at(activity->points_to, i)))
            written = i;
    }
    bool passes = written >= 0 ? read >= 0 || is_handed_varied(activity, call)
                               : read >= 0 && gives_useful(activity, call);
    if (!passes || activity->program->owners[call->index]->derivation == DERIVE_AS_CONSTANT)
        return no_problem;
    const char *name = op_callee(call)->name;
    return or_constant(
        context,
        problem_at(
            call,
            format(context, "'%s' has no visible definition, and may have kept a pointer to %s",
                   name, describe_object(activity->points_to, written >= 0 ? written : read)),
            format(
                context,
                "add the file that defines it; or, if it leaves that memory alone, say --const %s",
                name)));
}

static bool tests_exception_flags(const Op *call) {
    const Function *callee = op_callee(call);
    return callee && !callee->body && strcmp(callee->name, "fetestexcept") == 0 &&
           call->results.count && op_result(call)->uses;
}

static Problem call_problem(const Activity *activity, Op *call) {
    if (!is_opaque_call(call))
        return no_problem;
    if (tests_exception_flags(call))
        return problem_at(call,
                          "cannot differentiate a test of the floating-point flags, which the "
                          "derivative's own arithmetic may raise",
                          "test the values instead, as with isnan or isfinite");
    if (call_traits(call) & CALL_SETS_HANDLER)
        return find_handler_problem(activity, call);
    if (is_mpi_call(call))
        return find_message_problem(activity, call);
    bool has_rule = op_callee(call) && op_callee(call)->rules;
    if (!has_rule && is_active_opaque_call(activity->graph, call))
        return opaque_call(activity, call);
    if (is_constant_call(call))
        return no_problem;
    if (!call->results.count || !points_to_active(activity, op_result(call)))
        return kept_pointer_problem(activity, call);
    bool is_text = op_result(call)->type->element->kind == TYPE_CHAR &&
                   !(call_traits(call) & CALL_KEEPS_POINTERS);
    return is_text ? no_problem : opaque_call(activity, call);
}

// ---- Memory without a shadow ----

// The threads of a kernel cannot share a work array's shadow, and a matrix takes no further output.
static void advise_on_argument(const Activity *activity, const Value *argument, Problem *problem) {
    Context *context = context_of(activity);
    const Function *entry = activity->program->entry;
    const char *name = argument->name, *output = format(context, "--out %s", name);
    const char *scratch = parameter_length(activity->program->module, entry->source, name)
                              ? format(context, "--scratch %s", name)
                              : format(context, "--scratch %s --size '%s[LENGTH]'", name, name);
    const Type *element = argument->type->element;
    bool can_be_scratch =
        !is_kernel(entry) && type_holds_float(element) && !type_holds_pointer(element);
    if (can_be_scratch && activity->question->is_within_matrix) {
        problem->option = scratch;
        problem->advice =
            format(context, "have adc allocate a shadow for '%s' with %s", name, scratch);
        return;
    }
    problem->option = output;
    problem->advice = format(context, "give '%s' a shadow with %s%s%s", name, output,
                             can_be_scratch ? ", or have adc allocate one with " : "",
                             can_be_scratch ? scratch : "");
}

static void advise_on_shadow(const Activity *activity, const Object *object, Problem *problem) {
    Context *context = context_of(activity);
    bool has_markers = activity->program->module->has_markers;
    if (has_markers && object->argument) {
        problem->advice =
            format(context, "pass '%s' with enzyme_dup and a shadow", object->argument->name);
    } else if (has_markers && object->global) {
        problem->advice =
            "allocate it within the function, or pass it as an argument with a shadow";
    } else if (object->argument) {
        advise_on_argument(activity, object->argument, problem);
    } else if (object->global) {
        problem->option = format(context, "--wrt %s", object->global->name);
        problem->advice = format(
            context,
            "allocate it within the function, or pass its shadow with %s, beside the other inputs",
            problem->option);
    } else {
        problem->advice =
            "add the file that defines the function that it comes from, or use --rule "
            "like:NAME=malloc";
    }
}

// A gradient adds to the shadow of a pointer that is only sometimes constant, once it has tested
// that this is not the constant array itself. Its own derivative sees a store to that array.
static bool may_be_written_parameter(const Activity *activity, int object) {
    const Value *argument = object_at(activity->points_to, object)->argument;
    const Type *declared = argument ? argument->declared : NULL;
    bool is_const =
        declared && is_pointer(declared) && (declared->element->qualifiers & QUALIFIER_CONST);
    return argument && !(is_const && activity->question->is_of_gradient);
}

// An object that lacks a shadow which `address` may need. For a parameter that is an error; for
// other memory it is one only if no run could do without it.
static int missing_shadow(const Activity *activity, const Value *address, const BitSet *needing) {
    if (is_constant_pointer(activity, address))
        return -1;
    const BitSet *objects = pointees(activity->points_to, address);
    for (int i = bitset_next_outside(objects, &activity->shadowed, 0); i >= 0;
         i = bitset_next_outside(objects, &activity->shadowed, i + 1))
        if (bitset_has(needing, i) &&
            (may_be_written_parameter(activity, i) || !has_shadow(activity, address)))
            return i;
    return -1;
}

static Problem shadow_problem(const Activity *activity, Op *op, const Value *address,
                              const BitSet *needing, const char *what) {
    int object = missing_shadow(activity, address, needing);
    if (object < 0)
        return no_problem;
    Context *context = context_of(activity);
    Problem problem = problem_at(op,
                                 format(context, "%s %s, which has no shadow", what,
                                        describe_object(activity->points_to, object)),
                                 NULL);
    advise_on_shadow(activity, object_at(activity->points_to, object), &problem);
    return problem;
}

static Problem rule_argument_problem(const Activity *activity, Op *call, int position) {
    const Function *callee = op_callee(call);
    const Value *argument = op_operand(call, position);
    if (call_may_write(call, position) && !call_takes_state(call, position)) {
        Problem problem = shadow_problem(activity, call, argument, &activity->active,
                                         "a derivative may be stored by this call in");
        if (problem.op && callee->origin != ORIGIN_RUNTIME)
            problem.advice = format(context_of(activity),
                                    "%s; or declare the parameter const, if '%s' only reads it",
                                    problem.advice, callee->name);
        if (problem.op)
            return problem;
    }
    if (*shadow_need(activity->program->module, callee, activity->question->direction, position) !=
        SHADOW_REQUIRED)
        return no_problem;
    Problem problem = shadow_problem(activity, call, argument, &activity->wanted,
                                     "the rule for this call is handed");
    if (problem.op)
        problem.advice = format(
            context_of(activity),
            "have the rule test that shadow against null, which is what a constant gets; or %s",
            problem.advice);
    return problem;
}

static Problem rule_problem(const Activity *activity, Op *call) {
    Problem problem = no_problem;
    for (int i = 1;
         !op_callee(call)->rules->takes_constants && !problem.op && i < call->operands.count; i++)
        problem = rule_argument_problem(activity, call, i);
    return problem;
}

static Problem unshadowed_memory(const Activity *activity, Op *op) {
    static const char stored[] = "a derivative passes through";
    switch (op->code) {
    case OP_STORE:
    case OP_ACCUMULATE:
        if (!is_active(activity, op_operand(op, 1)))
            return no_problem;
        return shadow_problem(activity, op, op_operand(op, 0), &activity->active, stored);
    case OP_COPY:
        if (!has_shadow(activity, op_operand(op, 1)))
            return no_problem;
        return shadow_problem(activity, op, op_operand(op, 0), &activity->wanted, stored);
    case OP_LOAD:
        if (!has_shadow(activity, op_result(op)))
            return no_problem;
        return shadow_problem(activity, op, op_operand(op, 0), &activity->wanted,
                              "a pointer to values with derivatives is kept in");
    case OP_CALL:
        if (is_exchange(activity, op)) {
            const Value *buffer = message_argument(op, ARGUMENT_RECEIVE);
            return buffer ? shadow_problem(activity, op, buffer, &activity->active,
                                           "a message that may have derivatives arrives in")
                          : no_problem;
        }
        return is_opaque_call(op) && has_adjoint(activity, op) ? rule_problem(activity, op)
                                                               : no_problem;
    default:
        return no_problem;
    }
}

// ---- Memory whose layout is unknown ----

static bool moves_unknown_layout(const Activity *activity, const Op *op) {
    if (!has_shadow(activity, destination_of(op)))
        return false;
    LayoutKind kind = layout_of(activity->views, op).kind;
    if (op->code == OP_FILL)
        return kind != LAYOUT_TYPED && kind != LAYOUT_INTEGERS &&
               holds_callers_pointers(activity, destination_of(op));
    return layout_of(activity->views, op).hides_adjoints &&
           activity->question->direction == DIRECTION_REVERSE;
}

// The caller's shadows hold adjoints from the start, so pointers cannot pass for adjoints there.
static bool mixes_callers_memory(const Activity *activity, const Op *op) {
    if ((op->code != OP_STORE && !is_block_op(op)) ||
        activity->question->direction == DIRECTION_FORWARD)
        return false;
    const BitSet *written = pointees(activity->points_to, destination_of(op));
    const BitSet *read = pointees(activity->points_to, source_of(op));
    if (!bitset_intersects(written, &activity->mixed))
        return false;
    return bitset_intersects(written, &activity->surviving) ||
           (is_block_op(op) && layout_of(activity->views, op).kind == LAYOUT_MIXED &&
            bitset_intersects(read, &activity->surviving));
}

static bool resizes_callers_block(const Activity *activity, const Op *op) {
    const BitSet *before = pointees(activity->points_to, op_operand(op, 0));
    FOR_EACH_BIT (i, before)
        if (object_at(activity->points_to, i)->kind != OBJECT_HEAP)
            return true;
    return bitset_intersects(before, &activity->surviving) ||
           may_point_into(activity->points_to, op_result(op), &activity->surviving);
}

static Problem layout_problem(const Activity *activity, Op *op) {
    if (op->code == OP_REALLOC && has_shadow(activity, op_result(op)) &&
        resizes_callers_block(activity, op))
        return problem_at(op, "a block with derivatives is resized, and is also the caller's",
                          "allocate a new block, copy the values to it, and free the old one; "
                          "or " OWN_FUNCTION_ADVICE);
    if ((is_block_op(op) && moves_unknown_layout(activity, op)) ||
        mixes_callers_memory(activity, op))
        return problem_at(
            op, "cannot tell which of these bytes are floating values or pointers",
            "copy or clear the members one by one, or through pointers of their type");
    return no_problem;
}

// ---- Finding and reporting ----

static Problem call_problem_of(const Activity *activity, Op *op) {
    if (op->code == OP_TAPE_CALL && !handle_closer(op))
        return problem_at(op, "a split derivative that uses a split rule cannot be differentiated",
                          "generate it without --split");
    return op->code == OP_CALL ? call_problem(activity, op) : no_problem;
}

// Whatever else an opaque call does, a derivative passes from its arguments to what it gives.
static Problem evident_call_problem(const Activity *activity, Op *op) {
    if (!is_opaque_call(op))
        return no_problem;
    bool is_evident = !op_callee(op) || is_mpi_call(op) ||
                      (is_handed_varied(activity, op) && gives_useful(activity, op));
    return is_evident ? call_problem(activity, op) : no_problem;
}

// What an opaque call is assumed to do makes other ops look wrong, so calls come first.
ProblemList find_problems(const Activity *activity) {
    static Problem (*const finders[])(const Activity *activity, Op *op) = {
        evident_call_problem, call_problem_of,   find_bit_problem,
        find_text_problem,    unshadowed_memory, layout_problem};
    const Program *program = activity->program;
    ProblemList problems = {0};
    for (int i = 0; i < COUNT_OF(finders) && !problems.count; i++)
        FOR_EACH (Op *const, op, program->ops) {
            Problem problem = finders[i](activity, *op);
            if (problem.op)
                PUSH(context_of(activity), problems, problem);
        }
    return problems.count ? problems : find_bits_used_as_numbers(activity);
}

void report_problem(const Program *program, Severity severity, const Problem *problem) {
    Context *context = program->module->context;
    report(context, severity, problem->location, "%s", problem->message);
    offer_option(context, problem->option);
    report_inlined_calls(context, problem->location);
    const Function *function = program->owners[problem->op->index];
    for (const Op *call; (call = program->first_calls[function_index(function)]);) {
        report(context, SEVERITY_NOTE, call->location, "in the call to '%s' here", function->name);
        report_inlined_calls(context, call->location);
        function = program->owners[call->index];
    }
    report(context, SEVERITY_NOTE, (Location){0}, "%s", problem->advice);
    const Function *callee = problem->op->code == OP_CALL ? op_callee(problem->op) : NULL;
    if (callee && callee->refusal && severity == SEVERITY_ERROR)
        report_refusals(context, callee->refusal->next);
}
