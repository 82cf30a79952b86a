// solver_outputs.c: compares the floats that a solver writes with those that are used afterwards.
//
// A rule gives derivatives to the root and to what the residual writes. Whatever else the solver
// writes would keep the derivative of its old value. One struct often holds the parameters, the
// root and the solver's statistics, so the comparison tells the members of an object apart.
#include "transform/derive/solver_outputs.h"

#include "analysis/activity/members.h"
#include "analysis/calls/model.h"
#include "analysis/calls/root_stores.h"
#include "transform/derive/repeated_updates.h"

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
    ConstOpList ops;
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
    pointer = before_subscripts(pointer);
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

// A solver whose body is in another file may keep its outputs in any global that it can name.
static const BitSet *external_globals(const PointerSurvey *survey) {
    const PointsTo *points_to = survey->activity->points_to;
    BitSet *objects = NEW(survey->context, BitSet);
    for (int i = 0; i < object_count(points_to); i++) {
        const Global *global = object_at(points_to, i)->global;
        if (global && global->linkage != LINKAGE_INTERNAL && !global->is_constant &&
            !global->has_no_derivative)
            bitset_add(survey->context, objects, i);
    }
    return objects;
}

static void add_unseen_call(const PointerSurvey *survey, FloatUses *touches, const Op *call) {
    if (op_callee(call) && *implicit_stand_in(survey->activity->program->module, op_callee(call)))
        PUSH(survey->context, touches->possible_writes,
             ((FloatUse){call, .objects = external_globals(survey)}));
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
    PUSH(survey->context, touches->ops, op);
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
static FloatUseList useful_reads(const PointerSurvey *survey, ConstOpList ops) {
    const Activity *activity = survey->activity;
    FloatUseList reads = {0};
    FOR_EACH (const Op *const, op, ops) {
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
    FloatUses by_rest; // Of the program.
    FloatUseList useful, useful_to_rest;
    FloatUseList root; // Empty if it is the solver's result.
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
           "to the root and to what '%s' alone writes",
           check->solver->function->name, deed, residual);
    report(context, SEVERITY_NOTE, (Location){0},
           "compute it before or after the solver, or in '%s'; %s", residual, other_way);
    context_fail_later(context);
}

// The residual may leave some cells of its work array as the solver had them, and it overwrites
// others. So only the residual's own code may store what the rest of the program uses.
static bool is_shared_work(const OutputCheck *check, const FloatUse *write, int object) {
    const FloatUseList lists[] = {check->by_rule.writes, check->by_rule.possible_writes};
    for (int i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (const FloatUse, again, lists[i])
            if (bitset_has(again->objects, object) &&
                is_same_location(again->op->location, write->op->location))
                return false;
    return !is_touched(check->root, object, write->member) &&
           (is_touched(check->useful_to_rest, object, write->member) ||
            is_seen_by_caller(check->activity, object, write->member));
}

static bool is_written_by_rule(const OutputCheck *check, int object, const Field *member) {
    return is_touched(check->by_rule.writes, object, member) ||
           is_touched(check->by_rule.possible_writes, object, NULL);
}

static bool is_lost_output(const OutputCheck *check, const FloatUse *write, int object) {
    if (is_written_by_rule(check, object, write->member))
        return is_shared_work(check, write, object);
    return is_touched(check->useful, object, write->member) ||
           is_seen_by_caller(check->activity, object, write->member);
}

static bool refuse_write(const OutputCheck *check, const FloatUse *write) {
    const Activity *activity = check->activity;
    FOR_EACH_BIT (object, write->objects) {
        if (!is_useful_part(activity->graph, object, PART_FLOATS) ||
            !(activity->views->objects[object].cells & CELL_FLOAT) ||
            !is_lost_output(check, write, object))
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
           !is_written_by_rule(check, object, member);
}

static const FloatUse *find_used_output(const OutputCheck *check, const FloatUse *write,
                                        int object) {
    FOR_EACH (const FloatUse, read, check->useful)
        if (bitset_has(read->objects, object) && !read->is_read_only &&
            may_be_output(check, object, read->member))
            return read;
    FOR_EACH (const FloatUse, read, check->useful_to_rest)
        if (bitset_has(read->objects, object) && !read->is_read_only &&
            is_touched(check->by_rule.writes, object, read->member) &&
            is_shared_work(check, &(FloatUse){write->op, .member = read->member}, object))
            return read;
    return NULL;
}

static bool refuse_possible_write(const OutputCheck *check, const FloatUse *write) {
    const Activity *activity = check->activity;
    FOR_EACH_BIT (object, write->objects) {
        const FloatUse *found = find_used_output(check, write, object);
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

static bool is_in_roots_array(const OutputCheck *check, const PointerSurvey *survey,
                              const StrayStore *store) {
    FloatUseList cells = {0};
    add_access(survey, &cells, store->op, op_written_pointer(store->op));
    FOR_EACH (const FloatUse, cell, cells)
        FOR_EACH_BIT (object, cell->objects)
            if (bitset_has(pointees(check->activity->points_to, store->start), object) &&
                is_useful_part(check->activity->graph, object, PART_FLOATS) &&
                is_touched(check->root, object, cell->member))
                return true;
    return false;
}

static void check_roots_array(OutputCheck *check, const PointerSurvey *survey) {
    const Op *linearize = check->call;
    while (linearize && (linearize->code != OP_CALL || !op_callee(linearize) ||
                         original_of(op_callee(linearize)) != check->solver->linearize))
        linearize = linearize->next;
    if (!linearize)
        return;
    int last = linearize->operands.count - 1;
    add_access(survey, &check->root, linearize, op_operand(linearize, last - 1));
    StrayStoreList stores = find_stray_stores(check->activity->program, check->call, check->solver,
                                              op_operand(linearize, last));
    FOR_EACH (const StrayStore, store, stores)
        if (is_in_roots_array(check, survey, store)) {
            refuse(check, store->op->location,
                   store->is_beyond_root ? "writes a cell outside the length of its root"
                                         : "writes its root's array through a second pointer",
                   "if it is only a work array, give the solver one of its own");
            return;
        }
}

// ---- The check ----

static void survey_program(OutputCheck *check, const PointerSurvey *survey) {
    const Program *program = check->activity->program;
    ConstOpList all = {0};
    FOR_EACH (Op *const, op, program->ops)
        PUSH(survey->context, all, *op);
    check->useful = useful_reads(survey, all);
    add_op(survey, &check->by_solver, check->call);
    for (const Op *op = check->call->next; op; op = op->next)
        add_op(survey, &check->by_rule, op);
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_CALL && op_callee(*op) &&
            implicit_solver(program->module, op_callee(*op))->function == check->solver->function)
            pointer_set_add(survey->context, &check->by_rest.functions,
                            program->owners[(*op)->index]);
    if (pointer_set_add(survey->context, &check->by_rest.functions, program->entry))
        for (const Op *op = program->entry->body->first; op; op = op->next)
            add_op(survey, &check->by_rest, op);
    check->useful_to_rest = useful_reads(survey, check->by_rest.ops);
}

void check_solver_outputs(const Activity *activity, const Op *call, const ImplicitSolver *solver) {
    const Program *program = activity->program;
    PointerSurvey survey = {{note_source},
                            activity,
                            program->context,
                            NEW_ARRAY(program->context, ValueList, program->values.count)};
    FOR_EACH (Op *const, op, program->ops)
        visit_flows(*op, &survey.visitor);
    OutputCheck check = {activity, call, .solver = solver};
    survey_program(&check, &survey);
    check_repeated_updates(&(RuleOps){activity, call, solver, check.by_solver.ops,
                                      check.by_rule.ops, check.by_rest.ops});
    if (!has_varied_operand(activity->graph, call) &&
        !has_varied_floats(activity->graph, &effects_of(activity->effects, call)->reads))
        return;
    if (solver->linearize)
        check_roots_array(&check, &survey);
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
