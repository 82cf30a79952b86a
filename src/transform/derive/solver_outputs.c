// solver_outputs.c: compares the floats that a solver writes with those that are used afterwards.
//
// A rule gives derivatives to the root and to what the residual writes. Whatever else the solver
// writes would keep the derivative of its old value. One struct often holds the parameters, the
// root and the solver's statistics, so the comparison tells the members of an object apart.
#include "transform/derive/solver_outputs.h"

#include "analysis/activity/members.h"
#include "analysis/calls/model.h"

// The floats that an op reaches: one member of each of the objects, or any if `member` is null.
typedef struct {
    const Op *op;
    const BitSet *objects;
    const Field *member;
    bool is_read_only; // They lie behind a member that points to const.
} FloatUse;

typedef ARRAY(FloatUse) FloatUseList;

typedef struct {
    FloatUseList reads, writes;
    FloatUseList possible_writes; // By calls that adc cannot see into.
    PointerSet *functions;
} FloatUses;

typedef struct {
    FlowVisitor visitor;
    const Activity *activity;
    Context *context;
    ValueList *sources; // By index: the pointers that flow into each value.
} PointerSurvey;

// ---- What code touches ----

static void note_source(FlowVisitor *visitor, Value *from, Value *to) {
    PointerSurvey *survey = (PointerSurvey *)visitor;
    if (is_pointer(to->type))
        PUSH(survey->context, survey->sources[to->index], from);
}

static bool is_loaded_from_const_member(const Value *pointer) {
    const Op *load = ir_defined_by(pointer, OP_LOAD);
    const Op *field = load ? ir_defined_by(op_operand(load, 0), OP_FIELD) : NULL;
    return field && is_pointer(field->field->declared) &&
           is_const_object(field->field->declared->element);
}

// The field if it is a float or an array of them, and otherwise null. It may be null itself.
static const Field *float_member_of(const Field *field) {
    const Type *type = field ? field->declared : NULL;
    while (type && is_sequence(type))
        type = type->element;
    return type && is_float(type) ? field : NULL;
}

static const Field *float_member(const Value *pointer) {
    return ir_defined_by(pointer, OP_FIELD) ? float_member_of(pointer->op->field) : NULL;
}

// Follows the pointer back, through helpers' parameters too, to each member that it may start at.
static void add_touches(const PointerSurvey *survey, FloatUseList *list, const Op *op,
                        const Value *pointer, PointerSet **seen) {
    if (is_constant_pointer(survey->activity, pointer))
        return;
    while (pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op) &&
           pointer->op->code != OP_FIELD)
        pointer = op_operand(pointer->op, 0);
    if (!pointer_set_add(survey->context, seen, pointer))
        return;
    ValueList sources = ir_is_constant(pointer) ? (ValueList){0} : survey->sources[pointer->index];
    FOR_EACH (Value *const, source, sources)
        add_touches(survey, list, op, *source, seen);
    if (!sources.count)
        PUSH(survey->context, *list,
             ((FloatUse){op, pointees(survey->activity->points_to, pointer), float_member(pointer),
                         is_loaded_from_const_member(pointer)}));
}

static void add_access(const PointerSurvey *survey, FloatUseList *list, const Op *op,
                       const Value *pointer) {
    PointerSet *seen = NULL;
    if (pointer && (!op_is_scalar_access(op) || cell_kind(pointer->type->element) == CELL_FLOAT))
        add_touches(survey, list, op, pointer, &seen);
}

// A solver whose body is in another file may keep its outputs in that file's globals.
static const BitSet *globals_defined_elsewhere(const PointerSurvey *survey) {
    const PointsTo *points_to = survey->activity->points_to;
    BitSet *objects = NEW(survey->context, BitSet);
    for (int i = 0; i < object_count(points_to); i++) {
        const Global *global = object_at(points_to, i)->global;
        if (global && !global->is_defined && !global->is_constant && !global->has_no_derivative)
            bitset_add(survey->context, objects, i);
    }
    return objects;
}

static void add_unseen_call(const PointerSurvey *survey, FloatUses *touches, const Op *call) {
    if (op_callee(call) && *implicit_stand_in(survey->activity->program->module, op_callee(call)))
        PUSH(survey->context, touches->possible_writes,
             ((FloatUse){call, .objects = globals_defined_elsewhere(survey)}));
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        if (!is_data_pointer(argument->type) || !call_may_write(call, i) ||
            call_takes_state(call, i) || call_takes_text(call, i) ||
            is_integer(argument->type->element))
            continue;
        BitSet *reached = NEW(survey->context, BitSet);
        *reached = reachable_objects(survey->activity->points_to, argument);
        PUSH(survey->context, touches->possible_writes, ((FloatUse){call, .objects = reached}));
    }
}

static void add_op(const PointerSurvey *survey, FloatUses *touches, const Op *op) {
    add_access(survey, &touches->reads, op, op_read_pointer(op));
    add_access(survey, &touches->writes, op, op_written_pointer(op));
    if (is_opaque_call(op))
        add_unseen_call(survey, touches, op);
    for (int i = 0; i < op->region_count; i++)
        for (const Op *inner = op->regions[i]->first; inner; inner = inner->next)
            add_op(survey, touches, inner);
    const Function *callee = defined_callee(op);
    if (callee && pointer_set_add(survey->context, &touches->functions, callee))
        for (const Op *inner = callee->body->first; inner; inner = inner->next)
            add_op(survey, touches, inner);
}

static bool is_touched(FloatUseList list, int object, const Field *member) {
    FOR_EACH (const FloatUse, touch, list)
        if (bitset_has(touch->objects, object) &&
            (!member || !touch->member || touch->member == member))
            return true;
    return false;
}

// ---- What the outputs depend on ----

static bool is_useful_read(const Activity *activity, const Op *op) {
    if (op->code == OP_LOAD)
        return is_useful(activity->graph, op_result(op));
    return op->code == OP_COPY &&
           activity->program->owners[op->index]->derivation != DERIVE_AS_CONSTANT &&
           has_useful_floats(activity->graph, pointees(activity->points_to, destination_of(op)));
}

// Of a shadow that the wrapper makes, the caller sees only the members that are named as outputs.
static bool is_seen_by_caller(const Activity *activity, int object, const Field *field) {
    const Question *question = activity->question;
    const Object *known = object_at(activity->points_to, object);
    if (!has_hidden_shadow(question, known))
        return role_of_object(question, known) == ROLE_SHADOWED;
    MemberList members = resolved_members(question);
    FOR_EACH (Member *const, member, members)
        if ((*member)->is_output && bitset_has(&(*member)->objects, object) &&
            (!field || (*member)->field == field || !float_member_of((*member)->field)))
            return true;
    return false;
}

// The useful loads, and what calls with rules are handed.
static FloatUseList useful_reads(const PointerSurvey *survey) {
    const Activity *activity = survey->activity;
    FloatUseList reads = {0};
    FOR_EACH (Op *const, op, activity->program->ops) {
        if (is_useful_read(activity, *op))
            add_access(survey, &reads, *op, op_read_pointer(*op));
        if (!is_opaque_call(*op) || is_constant_call(*op) ||
            !bitset_has(&activity->adjoint_ops, (*op)->index))
            continue;
        for (int i = 1; i < (*op)->operands.count; i++)
            if (is_data_pointer(op_operand(*op, i)->type))
                add_access(survey, &reads, *op, op_operand(*op, i));
    }
    return reads;
}

// ---- Errors ----

typedef struct {
    const Activity *activity;
    const Op *call;
    const ImplicitSolver *solver;
    FloatUses by_solver, by_rule;
    FloatUseList useful;
} OutputCheck;

static const char *describe_floats(const Activity *activity, int object, const Field *member) {
    const char *name = describe_object(activity->points_to, object);
    return member ? format(context_of(activity), "the member '%s' of %s", member->name, name)
                  : name;
}

static void refuse(const OutputCheck *check, Location location, const char *deed,
                   const char *other_way) {
    Context *context = context_of(check->activity);
    const char *residual = check->solver->residual->name;
    report(context, SEVERITY_ERROR, location,
           "'%s' %s, on which the outputs may depend; but its implicit rule gives derivatives only "
           "to the root and to what '%s' writes",
           check->solver->function->name, deed, residual);
    report(context, SEVERITY_NOTE, (Location){0},
           "compute it before or after the solver, or in '%s'; %s", residual, other_way);
    context_fail_later(context);
}

static bool refuse_write(const OutputCheck *check, const FloatUse *write) {
    const Activity *activity = check->activity;
    FOR_EACH_BIT (object, write->objects) {
        if (!is_useful_part(activity->graph, object, PART_FLOATS) ||
            !(activity->views->objects[object].cells & CELL_FLOAT) ||
            is_touched(check->by_rule.writes, object, write->member) ||
            is_touched(check->by_rule.possible_writes, object, NULL) ||
            !(is_touched(check->useful, object, write->member) ||
              is_seen_by_caller(activity, object, write->member)))
            continue;
        refuse(check, write->op->location,
               format(context_of(activity), "writes %s",
                      describe_floats(activity, object, write->member)),
               write->member || object_at(activity->points_to, object)->member
                   ? "if it needs no derivative, say so with --const TYPE.MEMBER"
                   : "if it is only a work array, give the solver one of its own");
        return true;
    }
    return false;
}

// What the residual reads is an input, which the solver must leave as it was.
static bool may_be_output(const OutputCheck *check, int object, const Field *member) {
    return !is_touched(check->by_rule.reads, object, member) &&
           !is_touched(check->by_rule.writes, object, member) &&
           !is_touched(check->by_rule.possible_writes, object, NULL);
}

static bool refuse_possible_write(const OutputCheck *check, const FloatUse *write) {
    const Activity *activity = check->activity;
    FOR_EACH_BIT (object, write->objects) {
        const FloatUse *found = NULL;
        FOR_EACH (const FloatUse, read, check->useful)
            if (!found && bitset_has(read->objects, object) && !read->is_read_only &&
                may_be_output(check, object, read->member))
                found = read;
        if (!found && !(is_seen_by_caller(activity, object, NULL) &&
                        (activity->views->objects[object].cells & CELL_FLOAT) &&
                        may_be_output(check, object, NULL)))
            continue;
        refuse(check, found ? found->op->location : write->op->location,
               format(context_of(activity), "may write %s",
                      describe_floats(activity, object, found ? found->member : NULL)),
               format(context_of(activity),
                      "if '%s' does not write it, add the file that defines that, pass it as "
                      "const, or name it with --const",
                      op_callee(write->op) ? op_callee(write->op)->name : "the call"));
        return true;
    }
    return false;
}

static bool gives_useful_extra(const OutputCheck *check) {
    const Value *result = check->call->results.count ? op_result(check->call) : NULL;
    bool has_array_root = is_pointer(LAST(check->solver->residual->signature->parameters));
    return has_array_root && result && is_float(result->type) &&
           is_useful(check->activity->graph, result);
}

void check_solver_outputs(const Activity *activity, const Op *call, const ImplicitSolver *solver) {
    const Program *program = activity->program;
    if (!has_varied_operand(activity->graph, call) &&
        !has_varied_floats(activity->graph, &effects_of(activity->effects, call)->reads))
        return;
    PointerSurvey survey = {{note_source},
                            activity,
                            program->context,
                            NEW_ARRAY(program->context, ValueList, program->values.count)};
    FOR_EACH (Op *const, op, program->ops)
        visit_flows(*op, &survey.visitor);
    OutputCheck check = {activity, call, solver, .useful = useful_reads(&survey)};
    add_op(&survey, &check.by_solver, call);
    for (const Op *op = call->next; op; op = op->next)
        add_op(&survey, &check.by_rule, op);
    if (gives_useful_extra(&check))
        refuse(&check, call->location, "returns a floating value",
               "if it is only a report, call the solver from a function that drops it");
    FOR_EACH (const FloatUse, write, check.by_solver.writes)
        if (refuse_write(&check, write))
            return;
    FOR_EACH (const FloatUse, write, check.by_solver.possible_writes)
        if (refuse_possible_write(&check, write))
            return;
}
