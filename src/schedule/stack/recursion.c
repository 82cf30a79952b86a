// recursion.c: turns linear recursion into a loop down and a loop back up.
//
// A derivative keeps more values across a call than its source does, so its frames are larger, and
// a tail call stops being one. Here each level has a record instead: in a local array for the first
// few, and on a tape beyond those.
//
//   g(n):  before                      loop:  before
//          if (n) r = g(n - 1)    =>          if (!n) { at the bottom; break }
//          after                              push what `after` needs; n = n - 1
//                                      while a record is left:  pop it; after
#include "schedule/schedule.h"

#include "analysis/program.h"
#include "ir/clone.h"
#include "opt/passes.h"

enum { NEAR_BYTES = 4096, MOST_NEAR_LEVELS = 32, MOST_SITES = 4, DEEPEST_SITE = 8 };
enum { LONGEST_CYCLE = 8 }; // Of functions that call one another.

// A call of the function by itself.
typedef struct {
    Op *call;
    ValueList live; // What is made before it and used after it.
} SelfCall;

typedef struct {
    Module *module;
    Function *function;
    ARRAY(SelfCall) sites;
    ValueList tapes;    // The function's own, which all levels will share.
    OpList variables;   // Those that last through a call. They move into the record.
    const Type *record; // Of a level.
    PointerMap *fields; // Of that, by the value that each holds.
    const Field *caller_field, *site_field;
    ValueMap shared; // What is the same at every level.
    // Variables of the new body. An argument that never changes has none.
    ValueList arguments, results;
    Value *caller, *goes_on;
} Unwinding;

// ---- Mutual recursion ----

// Null unless the function has just one call that may recur, outside loops.
static Op *only_recursive_call(Module *module, const Function *function) {
    Op *only = NULL;
    FOR_EACH_NESTED_OP (op, function->body) {
        Function *callee = defined_callee(op);
        if (!callee || callee->signature || !is_recursive(module, callee))
            continue;
        if (only || op_innermost_loop(op))
            return NULL;
        only = op;
    }
    return only;
}

// How many other functions the calls pass through on their way back to this one, or 0.
static int count_partners(Module *module, const Function *function) {
    const Function *caller = function;
    for (int count = 0; count < LONGEST_CYCLE; count++) {
        const Op *call = only_recursive_call(module, caller);
        if (!call)
            return 0;
        caller = op_callee(call);
        if (caller == function)
            return count;
    }
    return 0;
}

// Afterwards, a function that was on a simple cycle calls itself.
static void inline_partners(Module *module, Function *function) {
    for (int count = count_partners(module, function); count > 0; count--)
        inline_call(module, only_recursive_call(module, function));
}

// ---- Whether it can be done ----

static bool leads_to_site(const Unwinding *unwinding, const Op *op) {
    FOR_EACH (const SelfCall, site, unwinding->sites)
        if (op_contains(op, site->call))
            return true;
    return false;
}

// All levels can share a tape unless one would clear what another still needs.
static bool can_share_tape(const Value *tape) {
    bool is_cleared = false, lasts_through_call = false;
    for (const Use *use = tape->uses; use; use = use->next) {
        Opcode code = use->user->code;
        if (code == OP_TAPE_KEEP || code == OP_TAPE_ADOPT)
            return false;
        is_cleared |= code == OP_TAPE_CLEAR;
        lasts_through_call |= code != OP_TAPE_DESTROY && !op_innermost_loop(use->user);
    }
    return !is_cleared || !lasts_through_call;
}

// The first op of the region that is a site or holds one, or null.
static const Op *way_to_site(const Unwinding *unwinding, const Region *region) {
    FOR_EACH_OP (op, region)
        if (leads_to_site(unwinding, op))
            return op;
    return NULL;
}

// Whether each path through the region makes at most one of the calls. It also gathers the memory
// that lasts through them.
static bool is_linear(Unwinding *unwinding, const Region *region, int depth) {
    Context *context = unwinding->module->context;
    const Op *way = way_to_site(unwinding, region);
    if (!way)
        return true;
    for (Op *op = region->first; op != way; op = op->next) {
        if (op->code == OP_TAPE_CREATE && !can_share_tape(op_result(op)))
            return false;
        if (op->code == OP_TAPE_CREATE)
            PUSH(context, unwinding->tapes, op_result(op));
        if (op->code == OP_VARIABLE)
            PUSH(context, unwinding->variables, op);
    }
    for (const Op *op = way->next; op; op = op->next)
        if (leads_to_site(unwinding, op))
            return false;
    return way->code == OP_CALL || (way->code == OP_IF && depth < DEEPEST_SITE &&
                                    is_linear(unwinding, way->regions[0], depth + 1) &&
                                    is_linear(unwinding, way->regions[1], depth + 1));
}

static bool fits_record(const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_lanes((*result)->type) && (*result)->type->element->kind == TYPE_BOOL)
            return false;
    return op->code != OP_STACK_ARRAY;
}

static bool find_sites(Unwinding *unwinding) {
    FOR_EACH_NESTED_OP (op, unwinding->function->body) {
        if (!fits_record(op))
            return false;
        if (op->code == OP_CALL && op_callee(op) == unwinding->function)
            PUSH(unwinding->module->context, unwinding->sites, ((SelfCall){.call = op}));
    }
    return unwinding->sites.count > 0 && unwinding->sites.count <= MOST_SITES &&
           is_linear(unwinding, unwinding->function->body, 0);
}

// ---- The record ----

static bool is_passed_on(const Unwinding *unwinding, const Value *argument) {
    FOR_EACH (const SelfCall, site, unwinding->sites)
        if (op_operand(site->call, 1 + argument->position) != argument)
            return false;
    return true;
}

static void add_field(Unwinding *unwinding, const Value *value, const Type *type) {
    Context *context = unwinding->module->context;
    Record *record = unwinding->record->record;
    if (pointer_map_find(unwinding->fields, value))
        return;
    const char *name = unused_field_name(context, record, value->name ? value->name : "value");
    pointer_map_set(context, &unwinding->fields, value,
                    (Field *)record_append(unwinding->module->types, record, name, type));
}

static bool is_made_before(const Value *value, const Op *call) {
    if (value->kind == VALUE_ARGUMENT)
        return !value->region->owner;
    return value->kind == VALUE_RESULT && value->op->last_index < call->index &&
           op_ancestor_in(call, value->op->parent);
}

static void find_live_operands(Unwinding *unwinding, SelfCall *site, const Op *op,
                               PointerSet **seen) {
    Context *context = unwinding->module->context;
    for (int i = 0; i < op->operands.count; i++) {
        Value *value = op_operand(op, i);
        if (!is_made_before(value, site->call) || value_map_find(&unwinding->shared, value) ||
            ir_defined_by(value, OP_VARIABLE) || !pointer_set_add(context, seen, value))
            continue;
        PUSH(context, site->live, value);
        add_field(unwinding, value, value->type);
    }
}

static void lay_out_record(Unwinding *unwinding) {
    TypeTable *types = unwinding->module->types;
    const char *tag = format(unwinding->module->context, "%s_level", unwinding->function->name);
    const Type *type = unwinding->record = type_new_record(types, tag, false);
    unwinding->caller_field =
        record_append(types, type->record, "caller", type_pointer(types, type));
    if (unwinding->sites.count > 1)
        unwinding->site_field =
            record_append(types, type->record, "site", type_basic(types, TYPE_INT));
    FOR_EACH (Op *const, variable, unwinding->variables)
        add_field(unwinding, op_result(*variable), op_result(*variable)->type->element);
    ir_number(unwinding->function->body);
    FOR_EACH (SelfCall, site, unwinding->sites) {
        PointerSet *seen = NULL;
        for (const Op *way = site->call; way; way = op_enclosing(way))
            for (const Op *op = way->next; op; op = op_next_nested(op, way->parent))
                find_live_operands(unwinding, site, op, &seen);
    }
}

static Value *cell_for(const Unwinding *unwinding, Builder *b, Value *level, const Value *value) {
    return ir_field(b, level, pointer_map_find(unwinding->fields, value));
}

// ---- One level ----

static ValueMap enter_level(const Unwinding *unwinding, Builder *b, Value *level) {
    ValueMap map = {.context = b->module->context};
    FOR_EACH (Value *const, argument, unwinding->function->body->arguments)
        if (is_passed_on(unwinding, *argument))
            value_map_set(&map, *argument, value_map_find(&unwinding->shared, *argument));
    FOR_EACH (Value *const, tape, unwinding->tapes)
        value_map_set(&map, *tape, value_map_find(&unwinding->shared, *tape));
    FOR_EACH (Op *const, variable, unwinding->variables)
        value_map_set(&map, op_result(*variable),
                      cell_for(unwinding, b, level, op_result(*variable)));
    return map;
}

static void copy_ops(const Unwinding *unwinding, Builder *b, const Op *op, const Op *end,
                     ValueMap *map) {
    for (; op != end; op = op->next)
        if (!(op->code == OP_VARIABLE && pointer_map_find(unwinding->fields, op_result(op))) &&
            !(op->code == OP_TAPE_CREATE && value_map_find(&unwinding->shared, op_result(op))))
            clone_op(b, op, map);
}

// Copies all that runs from `op` until the function returns.
static void finish_level(const Unwinding *unwinding, Builder *b, const Op *op, ValueMap *map) {
    const Op *yield = op->parent->last, *branch = op_enclosing(op);
    copy_ops(unwinding, b, op, yield, map);
    for (int i = 0; i < yield->operands.count; i++) {
        Value *value = value_map_get(map, op_operand(yield, i));
        if (branch)
            value_map_set(map, branch->results.items[i], value);
        else
            ir_store(b, unwinding->results.items[i], value);
    }
    if (branch)
        finish_level(unwinding, b, branch->next, map);
}

static void push_level(const Unwinding *unwinding, Builder *b, const Op *call, Value *level,
                       ValueMap *map) {
    int number = 0;
    while (unwinding->sites.items[number].call != call)
        number++;
    FOR_EACH (Value *const, value, unwinding->sites.items[number].live)
        ir_store(b, cell_for(unwinding, b, level, *value), value_map_get(map, *value));
    if (unwinding->site_field)
        ir_store(b, ir_field(b, level, unwinding->site_field), ir_int(b, number));
    Value *caller = ir_load(b, unwinding->caller);
    ir_store(b, ir_field(b, level, unwinding->caller_field), caller);
    ir_store(b, unwinding->caller, level);
    for (int i = 0; i < unwinding->arguments.count; i++)
        if (unwinding->arguments.items[i])
            ir_store(b, unwinding->arguments.items[i], value_map_get(map, op_operand(call, 1 + i)));
    ir_store(b, unwinding->goes_on, ir_bool(b->module, true));
}

// Copies a region as far as the call in it, or else to the function's end.
static void start_level(const Unwinding *unwinding, Builder *b, const Region *region, Value *level,
                        ValueMap *map) {
    const Op *way = way_to_site(unwinding, region);
    if (!way) {
        finish_level(unwinding, b, region->first, map);
        return;
    }
    copy_ops(unwinding, b, region->first, way, map);
    if (way->code == OP_CALL) {
        push_level(unwinding, b, way, level, map);
        return;
    }
    const Op *branch = ir_if(b, value_map_get(map, op_operand(way, 0)));
    for (int i = 0; i < 2; i++) {
        Builder arm = builder_within(b, branch->regions[i]);
        start_level(unwinding, &arm, way->regions[i], level, map);
    }
}

static void resume_level(const Unwinding *unwinding, Builder *b, const SelfCall *site,
                         Value *level) {
    ValueMap map = enter_level(unwinding, b, level);
    FOR_EACH (Value *const, value, site->live) {
        Value *loaded = ir_load(b, cell_for(unwinding, b, level, *value));
        value_map_set(&map, *value, ir_named(loaded, (*value)->name));
    }
    FOR_EACH (Value *const, result, site->call->results)
        value_map_set(&map, *result, ir_load(b, unwinding->results.items[(*result)->position]));
    finish_level(unwinding, b, site->call->next, &map);
}

// ---- The two loops ----

static Value *new_level(const Unwinding *unwinding, Builder *b, Value *near, Value *tape,
                        Value *depth) {
    Value *count = ir_constant(b, depth, (long double)near->type->element->length);
    Op *branch = ir_if(b, ir_binary(b, OP_LT, depth, count));
    Builder then = builder_within(b, branch->regions[0]);
    Builder otherwise = builder_within(b, branch->regions[1]);
    Value *own = ir_index(&then, ir_decay(&then, near), depth);
    Value *taken = ir_take(&otherwise, tape, unwinding->record, ir_size(b->module, 1));
    return ir_named(ir_if_result(b->module, branch, own, taken), "level");
}

static void go_down(const Unwinding *unwinding, Builder *b, Value *tape) {
    int64_t count = NEAR_BYTES / type_size(unwinding->record);
    count = count > MOST_NEAR_LEVELS ? MOST_NEAR_LEVELS : count + !count;
    Value *near = ir_variable(
        b, type_sequence(b->module->types, TYPE_ARRAY, unwinding->record, count), "first_levels");
    Op *loop = ir_loop(b);
    Carried depth = loop_add_carried(b->module, loop, ir_size(b->module, 0), "depth");
    Builder body = builder_within(b, loop->regions[0]);
    Value *level = new_level(unwinding, &body, near, tape, depth.argument);
    ValueMap map = enter_level(unwinding, &body, level);
    FOR_EACH (Value *const, argument, unwinding->function->body->arguments)
        if (!is_passed_on(unwinding, *argument))
            value_map_set(&map, *argument,
                          ir_load(&body, unwinding->arguments.items[(*argument)->position]));
    ir_store(&body, unwinding->goes_on, ir_bool(b->module, false));
    start_level(unwinding, &body, unwinding->function->body, level, &map);
    op_set_operand(body.region->last, 0, ir_add(&body, depth.argument, ir_size(b->module, 1)));
    loop_set_condition(loop, ir_load(&body, unwinding->goes_on));
}

static void go_up(const Unwinding *unwinding, Builder *b) {
    Op *loop = ir_loop(b);
    Builder body = builder_within(b, loop->regions[0]);
    Value *level = ir_load(&body, unwinding->caller);
    loop_set_condition(loop, ir_compare_with_zero(&body, OP_NE, level));
    Builder rest = builder_if(&body, loop_condition(loop));
    Builder end = rest;
    for (int i = 0; i < unwinding->sites.count - 1; i++) {
        Value *site = ir_load(&rest, ir_field(&rest, level, unwinding->site_field));
        const Op *branch = ir_if(&rest, ir_binary(&rest, OP_EQ, site, ir_constant(b, site, i)));
        Builder arm = builder_within(b, branch->regions[0]);
        resume_level(unwinding, &arm, &unwinding->sites.items[i], level);
        rest = builder_within(b, branch->regions[1]);
    }
    resume_level(unwinding, &rest, &LAST(unwinding->sites), level);
    ir_store(&end, unwinding->caller,
             ir_load(&end, ir_field(&end, level, unwinding->caller_field)));
}

static Value *variable_with(Builder *b, Value *value, const char *name) {
    Value *variable = ir_variable(b, value->type, name);
    ir_store(b, variable, value);
    return variable;
}

static void add_arguments(Unwinding *unwinding, Builder *b) {
    FOR_EACH (Value *const, old, unwinding->function->body->arguments) {
        Value *argument = region_add_argument(b->module, b->region, (*old)->type, (*old)->name);
        Value *variable = NULL;
        if (is_passed_on(unwinding, *old))
            value_map_set(&unwinding->shared, *old, argument);
        else
            variable = variable_with(b, argument, argument->name);
        PUSH(b->module->context, unwinding->arguments, variable);
    }
}

// Creates the tapes that all levels share, and returns one more, for the records.
static Value *add_tapes(Unwinding *unwinding, Builder *b, ValueList *tapes) {
    FOR_EACH (Value *const, tape, unwinding->tapes) {
        FOR_EACH_USE (use, *tape)
            if (use->user->code == OP_TAPE_DESTROY)
                op_erase(use->user);
        PUSH(b->module->context, *tapes, op_result(clone_op(b, (*tape)->op, &unwinding->shared)));
    }
    Value *levels = ir_new_tape(b, "levels");
    PUSH(b->module->context, *tapes, levels);
    return levels;
}

bool recursion_to_loops(Module *module, Function *function) {
    Context *context = module->context;
    Unwinding unwinding = {module, function, .shared = {.context = context}};
    if (function->signature) // The user's own functions stay as they are.
        return false;
    inline_partners(module, function);
    if (!find_sites(&unwinding))
        return false;
    Builder b = builder_at_end(module, region_new(module));
    b.location = function->location;
    ValueList tapes = {0}, results = {0};
    add_arguments(&unwinding, &b);
    Value *levels = add_tapes(&unwinding, &b, &tapes);
    FOR_EACH (Op *const, variable, unwinding.variables)
        drop_forgets(*variable);
    lay_out_record(&unwinding);
    FOR_EACH (const Type *const, type, function->results)
        PUSH(context, unwinding.results, ir_variable(&b, *type, NULL));
    unwinding.caller =
        variable_with(&b, ir_zero(module, type_pointer(module->types, unwinding.record)), "caller");
    unwinding.goes_on = ir_variable(&b, ir_type(&b, TYPE_BOOL), "goes_on");

    go_down(&unwinding, &b, levels);
    go_up(&unwinding, &b);
    FOR_EACH (Value *const, result, unwinding.results)
        PUSH(context, results, ir_load(&b, *result));
    FOR_EACH (Value *const, tape, tapes)
        ir_op(&b, OP_TAPE_DESTROY, 1, tape);
    ir_yield(&b, results);
    function->body = b.region;
    forget_inlining_facts(module, function);
    return true;
}
