// fixed_points.c: gives Enzyme's fixed-point loop an implicit rule.
//
//   solver(args, v)        while (step(i++, args));  v = state
//   residual(args, v, r)   state = v;  step(i, args);  r = state - v;  state = v
//
// The residual is also differentiated on its own, and must then see that the step uses the state.
// So it finds the state from the step's arguments, as the call spells it. Where that fails, the
// loop is differentiated step by step, with a warning.
#include "analysis/calls/solvers.h"
#include "enzyme/expansion.h"
#include "ir/clone.h"
#include "transform/derive/overrides.h"
#include "transform/derive/shadow.h"

// One of the arrays of the state.
typedef struct {
    Value *source;  // In the caller: its address, or else that of a pointer to it.
    bool is_loaded; // The second.
    const Type *real;
    Value *address, *bytes; // In the site's function.
} StatePart;

typedef struct {
    Adapter *adapter;
    Module *module;
    const Op *call; // To the site's function; null if there is none.
    ARRAY(StatePart) parts;
    ValueList arguments; // For the step after its counter, in the site's function.
    ValueList sources;   // The same in the caller.
    const Type *real;    // Of all the unknowns.
    Function *solver, *residual, *length;
} FixedPoint;

// A function that takes the step's arguments, the length of each part, the counter's address and
// the unknowns.
typedef struct {
    Draft draft;
    ValueList lengths;
    Value *counter, *unknowns;
} FixedPointDraft;

ImplicitNeeds *fixed_point_needs(const Module *module, const EnzymeSite *site) {
    static const MemoTable needs = {sizeof(ImplicitNeeds)};
    return side_record(module, &needs, site);
}

static ImplicitNeeds needs_of(const Adapter *adapter) {
    return *fixed_point_needs(adapter->b.module, adapter->site);
}

// ---- The call ----

static const Op *find_call(const Module *module, const Function *callee) {
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (op->code == OP_CALL && op_callee(op) == callee)
                    return op;
    return NULL;
}

static Value *last_source(const FixedPoint *loop) {
    int position = loop->adapter->rest.items[loop->adapter->next - 1]->position;
    return loop->call ? op_operand(loop->call, 1 + position) : NULL;
}

// A region that Enzyme is asked to save needs nothing, as adc finds what changes by itself.
static void take_memory(FixedPoint *loop) {
    Adapter *adapter = loop->adapter;
    for (bool is_state; (is_state = take_marker(adapter, MARKER_FP_STATE)) ||
                        take_marker(adapter, MARKER_CHECKPOINT_REGION);) {
        StatePart part = {.address =
                              take_value(adapter, void_pointer(loop->module), "the address")};
        part.source = last_source(loop);
        part.real = part.source ? sole_float(type_before_casts(part.source)) : NULL;
        part.bytes = take_value(adapter, ir_type(&adapter->b, TYPE_SIZE), "the size in bytes");
        if (is_state)
            PUSH(adapter->context, loop->parts, part);
    }
    if (!loop->parts.count)
        fail(adapter->context, adapter->site->location,
             "%s needs 'enzyme_fp_state, ADDRESS, BYTES'", entry_names[ENTRY_FIXED_POINT]);
}

static FixedPoint read_call(Adapter *adapter) {
    FixedPoint loop = {adapter, adapter->b.module,
                       .call = find_call(adapter->b.module, adapter->site->function)};
    const Type *signature = adapter->target->signature;
    if (!is_integer(signature->element) || !signature->parameters.count ||
        !is_integer(signature->parameters.items[0]))
        fail(adapter->context, adapter->site->location,
             "the step '%s' must take the number of the iteration first, and give an integer that "
             "says whether to go on",
             adapter->target->name);
    sort_arguments(adapter, MARKER_BIT(FP_STATE) | MARKER_BIT(FP_REDUCTION) |
                                MARKER_BIT(FP_MAX_ITERS) | MARKER_BIT(FP_CONTROL) |
                                MARKER_BIT(CHECKPOINT_REGION));
    take_memory(&loop);
    for (int i = 1; i < signature->parameters.count; i++) {
        PUSH(adapter->context, loop.arguments, take_parameter(adapter, i));
        PUSH(adapter->context, loop.sources, last_source(&loop));
    }
    finish_arguments(adapter);
    return loop;
}

// ---- Finding the state from the step's arguments ----

// The number of the argument that is this value, or -1.
static int argument_like(const FixedPoint *loop, const Value *value) {
    for (int i = 0; i < loop->sources.count; i++)
        if (is_pointer(value->type) == is_pointer(loop->sources.items[i]->type) &&
            ir_is_spelled_alike(is_pointer(value->type) ? ir_before_casts(loop->sources.items[i])
                                                        : loop->sources.items[i],
                                value))
            return i;
    return -1;
}

static bool follows_from_arguments(const FixedPoint *loop, const Value *value) {
    if (ir_is_constant(value) || argument_like(loop, value) >= 0)
        return true;
    if (value->kind != VALUE_RESULT || !(op_is_move(value->op) || value->op->code == OP_LOAD))
        return false;
    FOR_EACH (Use *const, use, value->op->operands)
        if (!follows_from_arguments(loop, (*use)->value))
            return false;
    return true;
}

// The caller may also have stored the address where the arguments lead, as in `model.u = u`.
static bool trace_part(const FixedPoint *loop, StatePart *part) {
    if (follows_from_arguments(loop, part->source))
        return true;
    FOR_EACH_NESTED_OP (op, op_function_body(loop->call))
        if (op->code == OP_STORE && is_pointer(op_operand(op, 1)->type) &&
            ir_is_spelled_alike(ir_before_casts(op_operand(op, 1)),
                                ir_before_casts(part->source)) &&
            follows_from_arguments(loop, op_operand(op, 0))) {
            part->source = op_operand(op, 0);
            return part->is_loaded = true;
        }
    return false;
}

static Value *rebuild(const FixedPoint *loop, Builder *b, ValueList arguments, Value *value) {
    if (ir_is_constant(value))
        return value;
    if (argument_like(loop, value) >= 0)
        return ir_convert(b, arguments.items[argument_like(loop, value)], value->type);
    ValueMap operands = {.context = loop->module->context};
    FOR_EACH (Use *const, use, value->op->operands)
        value_map_set(&operands, (*use)->value, rebuild(loop, b, arguments, (*use)->value));
    return op_result(clone_op(b, value->op, &operands));
}

static Value *find_part(const FixedPoint *loop, Builder *b, ValueList arguments,
                        const StatePart *part) {
    Value *found = rebuild(loop, b, arguments, part->source);
    return ir_cast_pointer(b, part->is_loaded ? ir_load(b, found) : found, part->real);
}

// ---- The solver and its residual ----

// A `void *` gets the type that the caller passes.
static const Type *parameter_type(const FixedPoint *loop, int number) {
    const Type *type = loop->adapter->target->signature->parameters.items[1 + number];
    if (!loop->call || !is_pointer(type) || type->element->kind != TYPE_VOID)
        return type;
    const Type *element = type_before_casts(loop->sources.items[number]);
    return element->kind == TYPE_RECORD || is_float(element)
               ? type_pointer(loop->module->types, element)
               : type;
}

static FixedPointDraft draft_loop(const FixedPoint *loop, TypeKind result) {
    Module *module = loop->module;
    FixedPointDraft own = {.draft = draft_new(module, type_basic(module->types, result),
                                              loop->adapter->site->location)};
    Draft *draft = &own.draft;
    for (int i = 0; i < loop->arguments.count; i++)
        PUSH(module->context, draft->primals,
             draft_parameter(draft, parameter_type(loop, i),
                             target_parameter_name(loop->adapter, 1 + i)));
    for (int i = 0; i < loop->parts.count; i++)
        PUSH(module->context, own.lengths,
             draft_parameter(draft, type_stddef(module->types, TYPE_SIZE), "state_length"));
    own.counter = draft_parameter(draft, ir_pointer_type(&draft->b, TYPE_LONG_LONG), "iterations");
    own.unknowns = draft_parameter(draft, type_pointer(module->types, loop->real), "fixed_point");
    return own;
}

static Value *call_step(const Adapter *adapter, Builder *b, Value *counter, ValueList given) {
    ValueList arguments = {0};
    TypeList types = adapter->target->signature->parameters;
    PUSH(adapter->context, arguments, ir_convert(b, ir_load(b, counter), types.items[0]->plain));
    for (int i = 0; i < given.count; i++) {
        const Type *type = types.items[1 + i]->plain;
        PUSH(adapter->context, arguments,
             is_aggregate(type) ? ir_variable_with(b, type, given.items[i], NULL)
                                : ir_convert(b, given.items[i], type));
    }
    return op_result(ir_call(b, adapter->target, arguments));
}

static void iterate(const Adapter *adapter, Builder *b, Value *counter, ValueList arguments) {
    Op *rounds = ir_loop(b);
    Builder each = builder_within(b, rounds->regions[0]);
    Value *goes_on = call_step(adapter, &each, counter, arguments),
          *count = ir_load(&each, counter);
    ir_store(&each, counter, ir_add(&each, count, ir_constant(&each, count, 1)));
    loop_set_condition(rounds, ir_compare_with_zero(&each, OP_NE, goes_on));
}

typedef enum { TO_STATE, FROM_STATE, CHANGE_FROM_STATE } StateMove;

// Between the state and one array for all its parts. The last kind subtracts the unknowns.
static void move_state(const FixedPoint *loop, FixedPointDraft *own, StateMove move, Value *array) {
    Builder *b = &own->draft.b;
    Value *start = ir_size(b->module, 0);
    for (int i = 0; i < loop->parts.count; i++) {
        const StatePart *part = &loop->parts.items[i];
        Value *state = find_part(loop, b, own->draft.primals, part);
        Op *cells = ir_for(b, ir_size(b->module, 0), own->lengths.items[i], "i");
        Builder each = builder_within(b, cells->regions[0]);
        Value *place = ir_add(&each, start, loop_counter(cells));
        Value *cell = ir_index(&each, state, loop_counter(cells)),
              *element = ir_index(&each, array, place);
        Value *value = ir_convert(&each, ir_load(&each, move == TO_STATE ? element : cell),
                                  move == TO_STATE ? part->real : loop->real);
        if (move == CHANGE_FROM_STATE)
            value = ir_sub(&each, value, ir_load(&each, ir_index(&each, own->unknowns, place)));
        ir_store(&each, move == TO_STATE ? cell : element, value);
        start = ir_add(b, start, own->lengths.items[i]);
    }
}

static const char *name_for(const FixedPoint *loop, const char *part) {
    return format(loop->module->context, "%s_%s", loop->adapter->target->name, part);
}

static Function *build_solver(const FixedPoint *loop) {
    FixedPointDraft own = draft_loop(loop, TYPE_VOID);
    iterate(loop->adapter, &own.draft.b, own.counter, own.draft.primals);
    move_state(loop, &own, FROM_STATE, own.unknowns);
    return finish_glue(&own.draft, name_for(loop, "loop"), NULL);
}

static Function *build_residual(const FixedPoint *loop) {
    FixedPointDraft own = draft_loop(loop, TYPE_VOID);
    Value *changes = draft_parameter(&own.draft, own.unknowns->type, "state_changes");
    move_state(loop, &own, TO_STATE, own.unknowns);
    call_step(loop->adapter, &own.draft.b, own.counter, own.draft.primals);
    move_state(loop, &own, CHANGE_FROM_STATE, changes);
    move_state(loop, &own, TO_STATE, own.unknowns);
    return finish_glue(&own.draft, name_for(loop, "change"), NULL);
}

// Of the parts from `first` up to `end`. It takes the residual's parameters.
static Function *build_length(const FixedPoint *loop, int first, int end) {
    FixedPointDraft own = draft_loop(loop, TYPE_SIZE);
    draft_parameter(&own.draft, own.unknowns->type, NULL);
    Value *total = own.lengths.items[first];
    for (int i = first + 1; i < end; i++)
        total = ir_add(&own.draft.b, total, own.lengths.items[i]);
    return finish_glue(&own.draft, name_for(loop, "length"), total);
}

// ---- Giving the rule ----

// As an option would spell the pointer, if it is a parameter, a member behind one, or the address
// of such a member; else null.
static const char *route_to(const FixedPoint *loop, const Value *pointer) {
    pointer = ir_before_casts(pointer);
    if (argument_like(loop, pointer) >= 0)
        return target_parameter_name(loop->adapter, 1 + argument_like(loop, pointer));
    const Value *address = ir_operand_of(pointer, OP_LOAD);
    const Op *member = ir_defined_by(address ? address : pointer, OP_FIELD);
    const char *holder = member ? route_to(loop, op_operand(member, 0)) : NULL;
    return holder ? format(loop->module->context, "%s.%s", holder, member->field->name) : NULL;
}

// Each part is taken to be the whole of its array.
static void add_sizes(const FixedPoint *loop) {
    for (int i = 0; i < loop->parts.count; i++) {
        ParameterSize size = {route_to(loop, loop->parts.items[i].source),
                              build_length(loop, i, i + 1)};
        if (size.parameter)
            PUSH(loop->module->context, *sizes_of(loop->module, loop->residual), size);
    }
}

static void give_rule(void *state) {
    const FixedPoint *loop = state;
    const Expansion *expansion = loop->adapter->expansion;
    give_implicit_rule(expansion->compilation, loop->solver, loop->residual, loop->length,
                       needs_of(loop->adapter));
}

// Gives why it cannot, or null.
static const char *make_implicit(FixedPoint *loop) {
    const Expansion *expansion = loop->adapter->expansion;
    FOR_EACH (StatePart, part, loop->parts) {
        if (!part->real || (part->real->kind != TYPE_DOUBLE && part->real->kind != TYPE_FLOAT))
            return "its state is not declared as floats or doubles";
        if (!trace_part(loop, part))
            return "its state is not written as an argument of the step, a member of one, or a "
                   "global";
        loop->real = !loop->real || part->real->kind == TYPE_DOUBLE ? part->real : loop->real;
    }
    loop->solver = build_solver(loop);
    loop->residual = build_residual(loop);
    loop->length = build_length(loop, 0, loop->parts.count);
    if (updates_outside_floats(loop->module, logic_prepared(expansion->logic, loop->residual)))
        return "the step updates memory that no enzyme_fp_state names";
    choose_rules(expansion, needs_of(loop->adapter).takes_adjoints ? RULES_REVERSE : RULES_FORWARD);
    if (try_quietly(expansion, give_rule, loop))
        return NULL;
    add_sizes(loop);
    return try_quietly(expansion, give_rule, loop)
               ? NULL
               : "adc cannot tell the extent of all that the step writes";
}

static void call_solver(const FixedPoint *loop, Value *counter) {
    Builder *b = &loop->adapter->b;
    Context *context = loop->module->context;
    ValueList arguments = {0};
    for (int i = 0; i < loop->arguments.count; i++)
        PUSH(context, arguments,
             ir_convert(b, loop->arguments.items[i], parameter_argument(loop->solver, i)->type));
    Value *total = ir_size(b->module, 1);
    FOR_EACH (const StatePart, part, loop->parts) {
        PUSH(context, arguments, ir_div(b, part->bytes, ir_size(b->module, type_size(part->real))));
        total = ir_add(b, total, LAST(arguments));
        if (!part->is_loaded)
            continue;
        Value *found =
            ir_convert(b, find_part(loop, b, loop->arguments, part), part->address->type);
        ir_fail_if(b, ir_binary(b, OP_NE, found, part->address),
                   "the step's arguments no longer lead to this state",
                   "write the state as the step reaches it, such as 'model.u'");
    }
    Value *block = ir_calloc(b, total, loop->real);
    PUSH(context, arguments, counter);
    PUSH(context, arguments, ir_named(ir_cast_pointer(b, block, loop->real), "fixed_point"));
    ir_call(b, loop->solver, arguments);
    ir_free(b, block);
}

static void warn_of_plain_loop(const Adapter *adapter, const char *why) {
    report(adapter->context, SEVERITY_WARNING, adapter->site->location,
           "this loop is differentiated step by step, as %s", why);
    report(adapter->context, SEVERITY_NOTE, (Location){0},
           "its tape then grows with the steps, and its derivative is wrong if it starts near its "
           "solution");
}

void adapt_fixed_point(Adapter *adapter) {
    FixedPoint loop = read_call(adapter);
    Value *counter =
        ir_zeroed_variable(&adapter->b, ir_type(&adapter->b, TYPE_LONG_LONG), "iterations");
    const char *obstacle = needs_of(adapter).order ? make_implicit(&loop) : NULL;
    if (obstacle)
        warn_of_plain_loop(adapter, obstacle);
    if (obstacle || !loop.solver)
        iterate(adapter, &adapter->b, counter, loop.arguments);
    else
        call_solver(&loop, counter);
}

void adapt_set_fixed_point(Adapter *adapter) {
    sort_arguments(adapter, 0);
    if (needs_of(adapter).order)
        warn_of_plain_loop(adapter, "only __enzyme_fixed_point gets an implicit rule");
}
