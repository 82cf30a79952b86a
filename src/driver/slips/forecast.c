// forecast.c: walks the entry and its callees in order, and builds foreseen values at its start.
#include "driver/slips/slips.h"

#include "analysis/calls/model.h"
#include "analysis/loops/facts.h"
#include "ir/clone.h"
#include "ir/comparison.h"
#include "opt/fold.h"

enum { MOST_OPS = 200000, LARGEST_VALUE = 64 }; // To visit, and to build one value from.
enum { LONGEST_PATH = 64 };

// ---- Values ----

Value *passed_value(const OpPath *path, const Value *value) {
    for (; path && value->kind == VALUE_ARGUMENT; path = path->outer)
        if (path->op->code == OP_CALL && op_callee(path->op)->body == value->region)
            value = op_operand(path->op, 1 + value->position);
    return (Value *)value;
}

static const Op *loop_of(const Value *value) {
    return value->kind == VALUE_ARGUMENT ? value->region->owner : NULL;
}

Value *first_value(const OpPath *path, const Value *value) {
    value = passed_value(path, value);
    const Op *loop = loop_of(value);
    int position = loop ? value->position - loop_first_argument(loop) : -1;
    return position < 0 ? (Value *)value : first_value(path, loop_carried(loop, position).initial);
}

const Slot *slot_of(const Forecast *forecast, const Value *value) {
    bool is_entrys =
        value->kind == VALUE_ARGUMENT && value->region == forecast->activity->program->entry->body;
    return is_entrys ? &forecast->wrapper->slots.items[value->position] : NULL;
}

static const Field *member_at(const Value *address) {
    const Op *op = ir_defined_by(address, OP_FIELD);
    return op && !op->field->record->is_union ? op->field : NULL;
}

static bool is_among(const Rewrites *rewrites, const BitSet *objects, const Field *member) {
    if (bitset_intersects(objects, &rewrites->objects))
        return true;
    return bitset_intersects(objects, &rewrites->holders) &&
           (!member || pointer_set_has(rewrites->fields, member));
}

bool may_rewrite_pointer(const Forecast *forecast, const BitSet *objects, const Field *member) {
    return is_among(&forecast->pointers, objects, member);
}

static bool is_rewritten(const Forecast *forecast, const Op *load) {
    const Value *address = op_operand(load, 0);
    return is_among(is_pointer(op_result(load)->type) ? &forecast->pointers : &forecast->integers,
                    pointees(forecast->activity->points_to, address), member_at(address));
}

typedef struct {
    const Forecast *forecast;
    const OpPath *path;
    const Op *loop;
    int size;
    bool must_be_harmless; // To build where only `guards`, a prefix of the path, is taken.
    const OpPath *guards;
    BitSet *loads; // Null, or where to note the loads that are met.
} Inquiry;

static bool can_foresee(Inquiry *inquiry, const Value *value);

// Whether the op runs once the guards of the path hold. `foresee` repeats the IFs that choose a
// value.
static bool surely_runs(const Inquiry *inquiry, const Op *op) {
    const Op *owner = op_enclosing(op);
    if (op->parent == inquiry->forecast->activity->program->entry->body)
        return true;
    for (const OpPath *step = inquiry->path; step; step = step->outer)
        if (step->op == owner ||
            (step->op->code == OP_CALL && op_callee(step->op)->body == op->parent))
            return step->depth <= depth_of(inquiry->guards);
    return owner && surely_runs(inquiry, owner);
}

// The struct that holds the member at that address, or null.
static const Value *struct_at(const OpPath *path, const Value *address) {
    if (!member_at(address))
        return NULL;
    while (member_at(address))
        address = passed_value(path, op_operand(address->op, 0));
    return address;
}

// Whether the branch's outcome follows from a guard's, as those within `a && b` do.
static bool is_settled_by(const Inquiry *inquiry, const OpPath *branch) {
    FactList facts = {0};
    for (const OpPath *step = inquiry->guards; step; step = step->outer)
        if (step->op->code == OP_IF && innermost_call(step) == innermost_call(branch))
            add_fact(inquiry->forecast->context, &facts, op_operand(step->op, 0), step->truth);
    FOR_EACH (const Fact, fact, facts)
        if (fact->condition == op_operand(branch->op, 0))
            return fact->truth == branch->truth;
    return false;
}

static bool is_taken_under_guards(const Inquiry *inquiry, const OpPath *path) {
    for (; !is_prefix_of(path, inquiry->guards); path = path->outer)
        if (path->op->code != OP_CALL && !(path->op->code == OP_IF && is_settled_by(inquiry, path)))
            return false;
    return true;
}

// Whether the function uses some member of the struct once the guards hold, so that it is there.
static bool is_surely_followed(const Inquiry *inquiry, const Value *pointer) {
    FOR_EACH (const ReachedOp, visit, inquiry->forecast->visits)
        if (op_is_scalar_access(visit->op) &&
            struct_at(visit->path, op_operand(visit->op, 0)) == pointer &&
            is_taken_under_guards(inquiry, visit->path))
            return true;
    return false;
}

static bool is_harmless(const Inquiry *inquiry, const Op *op) {
    if ((op->code != OP_LOAD && !op_may_trap(op)) || surely_runs(inquiry, op))
        return true;
    const Value *holder = op->code == OP_LOAD ? struct_at(inquiry->path, op_operand(op, 0)) : NULL;
    return holder && (holder->kind == VALUE_GLOBAL || is_surely_followed(inquiry, holder));
}

// Whether the op is in the inquiry's loop, or in a function that the loop calls.
static bool runs_in_loop(const Inquiry *inquiry, const Op *op) {
    if (!inquiry->loop)
        return false;
    for (const OpPath *step = inquiry->path; step && step->op != inquiry->loop; step = step->outer)
        if (step->op->code == OP_CALL && op_callee(step->op)->body == op_function_body(op))
            return true;
    return op_contains(inquiry->loop, op);
}

// A parameter or a constant, or the magnitude of one. No rounding goes into such a number.
static bool is_given_float(const Inquiry *inquiry, const Value *value) {
    value = passed_value(inquiry->path, value);
    if (ir_defined_by(value, OP_FABS) || ir_defined_by(value, OP_CONVERT))
        return is_float(op_operand(value->op, 0)->type) &&
               type_size(op_operand(value->op, 0)->type) <= type_size(value->type) &&
               is_given_float(inquiry, op_operand(value->op, 0));
    return ir_is_constant(value) || slot_of(inquiry->forecast, value);
}

static bool can_foresee_result(Inquiry *inquiry, const Value *value) {
    const Op *op = value->op;
    if (inquiry->must_be_harmless && !is_harmless(inquiry, op))
        return false;
    if (op->code == OP_IF)
        return can_foresee(inquiry, op_operand(op, 0)) &&
               can_foresee(inquiry, op_yielded(op, 0, value->position)) &&
               can_foresee(inquiry, op_yielded(op, 1, value->position));
    if (op->code == OP_LOAD && inquiry->loads)
        bitset_add(inquiry->forecast->context, inquiry->loads, op->index);
    if (op->code == OP_LOAD)
        return op_is_plain(op) && !bitset_has(&inquiry->forecast->stale_loads, op->index) &&
               !(runs_in_loop(inquiry, op) && is_rewritten(inquiry->forecast, op)) &&
               can_foresee(inquiry, op_operand(op, 0));
    if (op->code == OP_GRAFT)
        return can_foresee(inquiry, op_operand(op, 0));
    if (op_is_comparison(op) && is_float(op_operand(op, 0)->type))
        return is_given_float(inquiry, op_operand(op, 0)) &&
               is_given_float(inquiry, op_operand(op, 1));
    bool can = op_class(op) <= CLASS_PURE;
    for (int i = 0; can && i < op->operands.count; i++)
        can = can_foresee(inquiry, op_operand(op, i));
    return can;
}

static bool can_foresee(Inquiry *inquiry, const Value *value) {
    value = passed_value(inquiry->path, value);
    if (++inquiry->size > LARGEST_VALUE || !(is_integer(value->type) || is_pointer(value->type)))
        return false;
    if (value->kind == VALUE_GLOBAL) // Output may not be able to name a static one.
        return value->global->linkage != LINKAGE_INTERNAL || value->global->linking.embedded_name;
    if (value->kind == VALUE_RESULT)
        return can_foresee_result(inquiry, value);
    const Op *loop = loop_of(value);
    if (!loop)
        return value->kind == VALUE_INTEGER || slot_of(inquiry->forecast, value);
    int position = value->position - loop_first_argument(loop);
    return loop != inquiry->loop &&
           can_foresee(inquiry, position < 0 ? op_operand(loop, (loop->flags & OP_DOWNWARD) != 0)
                                             : loop_carried(loop, position).initial);
}

bool is_foreseen(const Forecast *forecast, const OpPath *path, const Value *value, const Op *loop) {
    return can_foresee(&(Inquiry){forecast, path, .loop = loop}, value);
}

void add_foreseen_loads(const Forecast *forecast, const OpPath *path, const Value *value,
                        BitSet *loads) {
    if (is_foreseen(forecast, path, value, NULL))
        can_foresee(&(Inquiry){forecast, path, .loads = loads}, value);
}

bool is_harmless_under(const Forecast *forecast, const OpPath *guards, const OpPath *path,
                       const Value *value) {
    return can_foresee(&(Inquiry){forecast, path, .must_be_harmless = true, .guards = guards},
                       value);
}

bool is_harmless_load(const Forecast *forecast, const OpPath *guards, const OpPath *path,
                      const Op *load) {
    Inquiry inquiry = {forecast, path, .must_be_harmless = true, .guards = guards};
    return op_is_plain(load) && is_harmless(&inquiry, load) &&
           can_foresee(&inquiry, op_operand(load, 0));
}

static Value *foresee_choice(const Forecast *forecast, Builder *b, const OpPath *path,
                             const Value *value) {
    Op *branch = ir_if(b, foresee(forecast, b, path, op_operand(value->op, 0)));
    Value *ways[2];
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_within(b, branch->regions[i]);
        ways[i] = foresee(forecast, &arm, path, op_yielded(value->op, i, value->position));
    }
    return ir_if_result(b->module, branch, ways[0], ways[1]);
}

Value *foresee(const Forecast *forecast, Builder *b, const OpPath *path, const Value *value) {
    value = first_value(path, value);
    if (ir_is_constant(value))
        return (Value *)value;
    if (slot_of(forecast, value))
        return slot_of(forecast, value)->argument;
    if (loop_of(value)) {
        int is_downward = (loop_of(value)->flags & OP_DOWNWARD) != 0;
        Value *bound = foresee(forecast, b, path, op_operand(loop_of(value), is_downward));
        return folded_offset(b, bound, -is_downward);
    }
    const Op *op = value->op;
    if (op->code == OP_IF)
        return foresee_choice(forecast, b, path, value);
    if (op->code == OP_GRAFT)
        return foresee(forecast, b, path, op_operand(op, 0));
    ValueMap map = {.context = forecast->context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&map, op_operand(op, i), foresee(forecast, b, path, op_operand(op, i)));
    Op *copy = clone_op(b, op, &map);
    copy->origin = NULL;
    op_result(copy)->name = NULL;
    return op_result(copy);
}

// ---- Paths ----

bool is_step_foreseen(const Forecast *forecast, const OpPath *step, const Op *loop) {
    int count = step->op->code == OP_FOR ? 2 : step->op->code == OP_IF;
    for (int i = 0; i < count; i++)
        if (!is_foreseen(forecast, step->outer, op_operand(step->op, i), loop))
            return false;
    return true;
}

// Whether it is a constant, or depends only on which allocations succeed.
static bool rests_on_allocations(const OpPath *path, const Value *value, int *budget) {
    value = passed_value(path, value);
    const Op *op = value->kind == VALUE_RESULT && (*budget)-- > 0 ? value->op : NULL;
    if (!op || op_is_allocation(op))
        return op ? op_storage(op) == STORAGE_HEAP : ir_is_constant(value);
    bool rests = op->code == OP_IF || op_is_pure(op);
    for (int i = 0; rests && i < op->operands.count; i++)
        rests = rests_on_allocations(path, op_operand(op, i), budget);
    for (int i = 0; rests && i < op->region_count; i++)
        rests = rests_on_allocations(path, op_yielded(op, i, value->position), budget);
    return rests;
}

bool is_left_to_chance(const OpPath *step) {
    return step->op->code == OP_IF &&
           rests_on_allocations(step, op_operand(step->op, 0), &(int){LARGEST_VALUE});
}

const OpPath *innermost_call(const OpPath *path) {
    while (path && path->op->code != OP_CALL)
        path = path->outer;
    return path;
}

bool is_prefix_of(const OpPath *prefix, const OpPath *path) {
    while (depth_of(path) > depth_of(prefix))
        path = path->outer;
    return path == prefix;
}

const OpPath *extend_path(const Forecast *forecast, const OpPath *path, const Op *op, bool truth) {
    OpPath *step = NEW(forecast->context, OpPath);
    *step = (OpPath){op, path, path ? path->depth + 1 : 1, .truth = truth};
    step->is_foreseen = step->depth <= LONGEST_PATH && is_path_foreseen(path) &&
                        is_step_foreseen(forecast, step, NULL);
    return step;
}

const OpPath *shared_path(const OpPath *x, const OpPath *y) {
    while (x && y && x != y)
        if (y->depth > x->depth)
            y = y->outer;
        else
            x = x->outer;
    return x == y ? x : NULL;
}

Builder where_step_taken(const Forecast *forecast, Builder *b, const OpPath *step) {
    const Op *op = step->op;
    if ((op->code != OP_IF && op->code != OP_FOR) ||
        (is_left_to_chance(step) && !is_step_foreseen(forecast, step, NULL)))
        return *b;
    Value *first = foresee(forecast, b, step, op_operand(op, 0));
    if (op->code == OP_IF)
        return builder_if(b, step->truth ? first : folded_unary(b, OP_NOT, first));
    Value *upper = foresee(forecast, b, step, op_operand(op, 1));
    return builder_if(b, folded_binary(b, OP_GT, upper, first));
}

Builder where_taken(const Forecast *forecast, Builder *b, const OpPath *path) {
    if (!path)
        return *b;
    Builder outer = where_taken(forecast, b, path->outer);
    return where_step_taken(forecast, &outer, path);
}

// ---- Walking ----

// A copy into a local struct changes none of the caller's cells.
static void note_copied_pointers(Forecast *forecast, const Op *op) {
    const PointsTo *points_to = forecast->activity->points_to;
    FOR_EACH_BIT (written, &effects_of(forecast->activity->effects, op)->writes)
        if (!object_at(points_to, written)->allocation)
            bitset_unite(forecast->context, &forecast->passed_on,
                         &object_at(points_to, written)->contents);
}

static void note_writes(Forecast *forecast, const Op *op) {
    Context *context = forecast->context;
    const BitSet *objects = &effects_of(forecast->activity->effects, op)->writes;
    if (op->code != OP_STORE && op->code != OP_ACCUMULATE) {
        bitset_unite(context, &forecast->integers.objects, objects);
        bitset_unite(context, &forecast->pointers.objects, objects);
        note_copied_pointers(forecast, op);
        return;
    }
    const Type *type = op_operand(op, 1)->type;
    if (is_float(lane_type(type)))
        return;
    bitset_unite(context, &forecast->passed_on,
                 pointees(forecast->activity->points_to, op_operand(op, 1)));
    Rewrites *rewrites = is_pointer(type) ? &forecast->pointers : &forecast->integers;
    const Field *member = member_at(op_operand(op, 0));
    bitset_unite(context, member ? &rewrites->holders : &rewrites->objects, objects);
    if (member)
        pointer_set_add(context, &rewrites->fields, member);
}

// What follows `if (...) abort()` runs under the opposite condition.
static const OpPath *past_exit(const Forecast *forecast, const OpPath *path, const Op *op) {
    for (int arm = 0; op->code == OP_IF && arm < 2; arm++)
        if (region_ends_program(op->regions[arm]) &&
            is_foreseen(forecast, path, op_operand(op, 0), NULL))
            return extend_path(forecast, path, op, arm == 1);
    return path;
}

static bool can_enter(const Forecast *forecast, const OpPath *path, const Function *callee) {
    for (; path; path = path->outer)
        if (path->depth > LONGEST_PATH ||
            (path->op->code == OP_CALL && op_callee(path->op) == callee))
            return false;
    return callee && callee != forecast->activity->program->entry && forecast->budget > 0;
}

static void visit(Forecast *forecast, const OpPath *path, const Op *op) {
    PUSH(forecast->context, forecast->visits, ((ReachedOp){op, path}));
    if (op->code == OP_LOAD && is_rewritten(forecast, op))
        bitset_add(forecast->context, &forecast->stale_loads, op->index);
    note_writes(forecast, op);
}

static void walk(Forecast *forecast, const OpPath *path, const Region *region) {
    FOR_EACH_OP (op, region) {
        forecast->budget--;
        for (int i = 0; i < op->region_count; i++)
            walk(forecast, extend_path(forecast, path, op, i == 0), op->regions[i]);
        if (op->code == OP_CALL && can_enter(forecast, path, defined_callee(op)))
            walk(forecast, extend_path(forecast, path, op, true), defined_callee(op)->body);
        else if (op->code == OP_CALL ? !(call_traits(op) & CALL_TOUCHES_NOTHING_NEW)
                                     : op_class(op) == CLASS_MEMORY)
            visit(forecast, path, op);
        path = past_exit(forecast, path, op);
    }
}

Forecast *make_forecast(Wrapper *wrapper) {
    Context *context = wrapper->logic->module->context;
    Forecast *forecast = NEW(context, Forecast);
    *forecast = (Forecast){wrapper, context, wrapper->key.subject->activity, .budget = MOST_OPS};
    walk(forecast, NULL, wrapper->key.function->body);
    return forecast;
}

Forecast with_structs_aliased(const Forecast *forecast) {
    Forecast wary = *forecast;
    BitSet all = {0};
    for (int i = 0; i < object_count(forecast->activity->points_to); i++)
        bitset_add(forecast->context, &all, i);
    wary.integers.holders = wary.pointers.holders = all;
    wary.stale_loads = (BitSet){0};
    FOR_EACH (const ReachedOp, reached, forecast->visits)
        if (reached->op->code == OP_LOAD && is_rewritten(&wary, reached->op))
            bitset_add(forecast->context, &wary.stale_loads, reached->op->index);
    return wary;
}

// ---- Names ----

static bool names_object(const Forecast *forecast, const Value *pointer) {
    const Slot *slot = slot_of(forecast, pointer);
    return pointer->kind == VALUE_GLOBAL || ir_defined_by(pointer, OP_FIELD) ||
           ir_defined_by(pointer, OP_INDEX) ||
           (slot && slot->primal && is_aggregate(slot->primal->declared));
}

const char *describe_pointer(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    pointer = first_value(path, pointer);
    if (pointer->kind == VALUE_GLOBAL)
        return pointer->global->name;
    if (pointer->kind != VALUE_RESULT)
        return pointer->name ? pointer->name : "an argument";
    const Op *op = pointer->op;
    if (op->code == OP_FIELD && op->field->name)
        return format(forecast->context, "%s%s",
                      describe_members(forecast, path, op_operand(op, 0)), op->field->name);
    const char *whole = describe_pointer(forecast, path, op_operand(op, 0));
    bool is_object = names_object(forecast, first_value(path, op_operand(op, 0)));
    if (op->code == OP_INDEX || (op->code == OP_LOAD && !is_object))
        return format(forecast->context, "%s[i]", whole);
    return whole;
}

const char *describe_members(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    return format(forecast->context, "%s%s", describe_pointer(forecast, path, pointer),
                  names_object(forecast, first_value(path, pointer)) ? "." : "->");
}
