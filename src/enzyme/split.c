// split.c: __enzyme_augmentfwd, and the second passes __enzyme_reverse and __enzyme_fwdsplit.
//
// The user's tape is always one pointer, to a record on the heap. That holds the tape of each
// layer, and the shadows, which adc's first pass remembers by their addresses.
#include "enzyme/expansion.h"

#define SPLIT_MARKERS                                                                              \
    (DERIVATIVE_MARKERS | MARKER_BIT(ALLOCATED) | MARKER_BIT(TAPE) | MARKER_BIT(NOFREE) |          \
     MARKER_BIT(NORET))

// ---- The record ----

// The addresses of its members.
typedef struct {
    Value *kind;            // Which derivative it is for.
    AdapterBuffers buffers; // With those of pointers too.
    Value *primal;
} Members;

typedef struct {
    Builder *b;
    Value *record;
    int next;
} MemberWalk;

// The first walk lays the record out, and has no values to give.
static Value *next_member(MemberWalk *walk, Record *layout, const char *name, const Type *type) {
    Module *module = walk->b->module;
    if (walk->record)
        return ir_field(walk->b, walk->record, layout->fields.items[walk->next++]);
    record_append(module->types, layout, unused_field_name(module->context, layout, name), type);
    return NULL;
}

static Members members_of(Builder *b, const Derived *derived, Value *record) {
    Module *module = b->module;
    Record *layout = derived->tape->record;
    MemberWalk walk = {b, record, 0};
    Members members = {.kind = next_member(&walk, layout, "kind", ir_type(b, TYPE_INT))};
    FOR_EACH (const Layer, layer, derived->layers)
        PUSH(module->context, members.buffers.tapes,
             next_member(&walk, layout, "tape",
                         layer->passes.release->signature->parameters.items[0]));
    members.buffers.parameters = NEW_ARRAY(module->context, Value *, derived->actuals.count);
    for (int i = 0; i < derived->actuals.count; i++) {
        const Actual *actual = &derived->actuals.items[i];
        if (actual->role != ROLE_CONSTANT)
            members.buffers.parameters[i] =
                next_member(&walk, layout, format(module->context, "d_%s", actual->name),
                            buffer_type(module, derived, actual->type));
    }
    const Type *result = derived->target->signature->element->plain;
    if (derived->has_result)
        members.buffers.result =
            next_member(&walk, layout, "d_return", buffer_type(module, derived, result));
    if (result->kind != TYPE_VOID && derived->goes[DIRECTION_FORWARD])
        members.primal = next_member(&walk, layout, "result", result);
    return members;
}

static Value *kind_of(const Adapter *adapter, const Derived *derived) {
    int position = 0;
    while (adapter->expansion->derived.items[position] != derived)
        position++;
    return ir_integer(adapter->b.module, ir_type(&adapter->b, TYPE_INT), position + 1);
}

static void fail_if(Adapter *adapter, Value *condition, const char *problem, const char *way_out) {
    Builder b = adapter->b;
    b.location = adapter->site->location;
    ir_fail_if(&b, condition, problem, way_out);
}

// ---- Where the user keeps the pointer ----

static Value *pointer_size(Module *module) {
    return ir_size(module, type_size(void_pointer(module)));
}

static void check_allocated(Adapter *adapter) {
    const SiteArgument *flag = adapter->flags[MARKER_ALLOCATED];
    if (!flag)
        return;
    Builder *b = &adapter->b;
    Value *needed = pointer_size(b->module);
    if (flag[1].is_integer && flag[1].integer < needed->integer)
        fail(adapter->context, flag[1].location, "the tape needs %lld bytes, but has %lld",
             (long long)needed->integer, (long long)flag[1].integer);
    Value *given = argument_as(adapter, flag + 1, needed->type, "the size of the tape");
    if (!flag[1].is_integer)
        fail_if(adapter, ir_binary(b, OP_LT, given, needed), "the tape has too few bytes",
                "give it as many as __enzyme_augmentsize returns");
}

// It need not be aligned. Null if the call has no enzyme_tape.
static Value *tape_place(Adapter *adapter) {
    const SiteArgument *flag = adapter->flags[MARKER_TAPE];
    return flag ? argument_as(adapter, flag + 1, void_pointer(adapter->b.module), "the tape")
                : NULL;
}

static void copy_pointer(Builder *b, Value *destination, Value *source) {
    ir_op(b, OP_COPY, 3, (Value *[]){destination, source, pointer_size(b->module)});
}

static Value *take_tape(Adapter *adapter) {
    Builder *b = &adapter->b;
    const Type *type = void_pointer(b->module);
    Value *place = tape_place(adapter);
    if (!place) {
        const SiteArgument *argument = take_argument(adapter, "the tape");
        place = adapter->parameters.items[argument->position];
        place->name = "tape";
        if (!is_aggregate(place->declared) || type_size(place->declared) < type_size(type))
            return argument_as(adapter, argument, type, "the tape");
    }
    Value *tape = ir_variable(b, type, "tape");
    copy_pointer(b, tape, place);
    return ir_load(b, tape);
}

// ---- The first pass ----

static bool is_target_of(const Expansion *expansion, const Function *function, Entry entry) {
    FOR_EACH (EnzymeSite *const, site, expansion->uses->sites)
        if ((*site)->entry == entry &&
            function_list_contains((*site)->arguments.items->functions, function))
            return true;
    return false;
}

// The layers of both directions would put their own pointers in the one shadow.
static void check_both_directions(const Adapter *adapter, const Derived *request) {
    bool shares_pointers =
        request->has_result && type_holds_pointer(request->target->signature->element);
    FOR_EACH (const Actual, actual, request->actuals)
        shares_pointers |= actual->role != ROLE_CONSTANT && is_pointer(actual->type) &&
                           type_holds_pointer(actual->type->element);
    if (shares_pointers || ruled_within(adapter->expansion, request->target, RULES_REVERSE).count)
        fail(adapter->context, adapter->site->location,
             "cannot tell whether this tape is for __enzyme_reverse or for __enzyme_fwdsplit; give "
             "one of them a function of its own that calls '%s'",
             request->target->name);
}

static const Derived *derive_first_pass(Adapter *adapter, ActualList actuals) {
    Derived request = describe_request(adapter, actuals);
    bool goes_forward = is_target_of(adapter->expansion, adapter->target, ENTRY_FWDSPLIT);
    request.is_split = true;
    request.goes[DIRECTION_FORWARD] = goes_forward;
    request.goes[DIRECTION_REVERSE] =
        !goes_forward || is_target_of(adapter->expansion, adapter->target, ENTRY_REVERSE);
    if (goes_forward && request.goes[DIRECTION_REVERSE])
        check_both_directions(adapter, &request);
    if (!adapter->flags[MARKER_NORET])
        refuse_untyped_shadow(adapter, &request);
    Derived *derived = derive(adapter, request);
    if (!derived->tape) {
        derived->tape =
            type_new_record(adapter->b.module->types,
                            format(adapter->context, "%s_record", adapter->target->name), false);
        members_of(&adapter->b, derived, NULL);
    }
    return derived;
}

static void remember_shadows(Builder *b, ActualList actuals, AdapterBuffers buffers) {
    for (int i = 0; i < actuals.count; i++)
        for (int j = 0; buffers.parameters[i] && is_pointer(actuals.items[i].type) &&
                        j < actuals.items[i].shadows.count;
             j++)
            ir_store(b, buffer_for(b, buffers.parameters[i], j), actuals.items[i].shadows.items[j]);
}

void adapt_augmentfwd(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, SPLIT_MARKERS);
    check_allocated(adapter);
    ActualList actuals = take_actuals(adapter, DIRECTION_REVERSE, 0);
    finish_arguments(adapter);
    const Derived *derived = derive_first_pass(adapter, actuals);
    Value *record = allocate_record(b, derived->tape);
    Members members = members_of(b, derived, record);
    ir_store(b, members.kind, kind_of(adapter, derived));
    fill_buffers(b, actuals, members.buffers);
    remember_shadows(b, actuals, members.buffers);
    if (members.buffers.result)
        assign_zero(b, members.buffers.result);
    Value *primal = call_layers(b, derived, actuals, members.buffers);
    if (members.primal)
        assign(b, members.primal, value_at(b, primal));

    const Type *type = void_pointer(b->module);
    Value *tape = ir_variable_with(b, type, ir_convert(b, record, type), "tape"),
          *place = tape_place(adapter);
    ValueList results = {0};
    if (place)
        copy_pointer(b, place, tape);
    else
        PUSH(adapter->context, results, tape);
    if (primal && !adapter->flags[MARKER_NORET]) {
        PUSH(adapter->context, results, primal);
        if (derived->has_result && type_holds_pointer(primal->type->element))
            PUSH(adapter->context, results, members.buffers.result);
    }
    give_results(adapter, results);
}

void adapt_augmentsize(Adapter *adapter) {
    sort_arguments(adapter, SPLIT_MARKERS);
    int count = adapter->target->signature->parameters.count;
    for (; adapter->next < adapter->rest.count && adapter->next < count; adapter->next++)
        if (!adapter->rest.items[adapter->next]->marker)
            fail(adapter->context, adapter->rest.items[adapter->next]->location,
                 "__enzyme_augmentsize takes a marker for each parameter, and no values");
    finish_arguments(adapter);
    Value *size = pointer_size(adapter->b.module);
    give_result(adapter, ir_variable_with(&adapter->b, size->type, size, NULL));
}

// ---- The second pass ----

// Which function a pointer leads to, and which primals are kept, matter to the first pass alone.
static bool continues(const Derived *first, Derived second) {
    for (int i = 0; first->target == second.target && i < second.actuals.count; i++)
        if ((first->actuals.items[i].role == ROLE_CONSTANT) !=
            (second.actuals.items[i].role == ROLE_CONSTANT))
            return false;
    second.actuals = first->actuals;
    second.is_split = true;
    return asks_the_same(first, &second);
}

static void check_shadows(Adapter *adapter, ActualList actuals, AdapterBuffers buffers) {
    Builder *b = &adapter->b;
    for (int i = 0; i < actuals.count; i++) {
        const Actual *actual = &actuals.items[i];
        for (int j = 0;
             buffers.parameters[i] && is_pointer(actual->type) && j < actual->shadows.count; j++) {
            Value *first = ir_load(b, buffer_for(b, buffers.parameters[i], j));
            fail_if(adapter, ir_binary(b, OP_NE, first, actual->shadows.items[j]),
                    format(adapter->context,
                           "the shadow of '%s' is not the one that __enzyme_augmentfwd was given",
                           actual->name),
                    "pass the same one to both");
        }
    }
}

static void release(Builder *b, const Derived *derived, AdapterBuffers buffers, Value *record) {
    for (int i = buffers.tapes.count - 1; i >= 0; i--) {
        Value *tape = ir_load(b, buffers.tapes.items[i]);
        ir_call(b, derived->layers.items[i].passes.release,
                (ValueList){.items = &tape, .count = 1});
    }
    ir_free(b, record);
}

typedef struct {
    Direction direction;
    ActualList actuals;
    ValueList seeds;
    Value *tape;
} SecondPass;

static void run_second_pass(Adapter adapter, const Derived *derived, const SecondPass *pass) {
    Builder *b = &adapter.b;
    Value *record = ir_convert(b, pass->tape, type_pointer(b->module->types, derived->tape));
    record->name = "record";
    Members members = members_of(b, derived, record);
    check_shadows(&adapter, pass->actuals, members.buffers);
    fill_buffers(b, pass->actuals, members.buffers);
    for (int i = 0; i < pass->seeds.count; i++)
        assign(b, buffer_for(b, members.buffers.result, i), pass->seeds.items[i]);
    call_second_passes(b, derived, members.buffers, pass->direction);
    ValueList results = {0};
    if (members.primal && adapter.flags[MARKER_PRIMAL_RETURN])
        PUSH(adapter.context, results, members.primal);
    add_derivatives(&adapter, pass->actuals, members.buffers, pass->direction, &results);
    give_results(&adapter, results);
    if (!adapter.flags[MARKER_NOFREE])
        release(b, derived, members.buffers, record);
}

static SecondPass take_second_pass(Adapter *adapter, Direction direction) {
    const Type *result = adapter->target->signature->element;
    bool has_seeds = direction == DIRECTION_REVERSE && !adapter->flags[MARKER_CONST_RETURN] &&
                     type_holds_float(result) && !type_holds_pointer(result);
    int seed_count = has_seeds ? requested_width(adapter) : 0;
    SecondPass pass = {
        direction,
        .actuals = take_actuals(adapter, direction, seed_count + !adapter->flags[MARKER_TAPE])};
    for (int i = 0; i < seed_count; i++)
        PUSH(adapter->context, pass.seeds, take_value(adapter, result, "the seed"));
    pass.tape = take_tape(adapter);
    finish_arguments(adapter);
    return pass;
}

// The tape says at run time which of the first passes that fit has made it.
static void adapt_second_pass(Adapter *adapter, Direction direction) {
    Builder *b = &adapter->b;
    check_allocated(adapter);
    SecondPass pass = take_second_pass(adapter, direction);
    Derived request = describe_request(adapter, pass.actuals);
    fail_if(adapter, ir_binary(b, OP_EQ, pass.tape, ir_zero(b->module, pass.tape->type)),
            "the tape is a null pointer", "pass the one that __enzyme_augmentfwd returned");
    Value *kind = ir_load(b, ir_convert(b, pass.tape, ir_pointer_type(b, TYPE_INT)));
    const Region *outer = b->region;
    FOR_EACH (Derived *const, first, adapter->expansion->derived) {
        if (!continues(*first, request))
            continue;
        Op *branch = ir_if(b, ir_binary(b, OP_EQ, kind, kind_of(adapter, *first)));
        *b = builder_within(b, branch->regions[0]);
        run_second_pass(*adapter, *first, &pass);
        *b = builder_within(b, branch->regions[1]);
    }
    if (b->region == outer)
        fail(adapter->context, adapter->site->location,
             "no __enzyme_augmentfwd in these files makes a tape for '%s' with the same activities "
             "and options",
             adapter->target->name);
    fail_if(adapter, ir_bool(b->module, true),
            "the tape is of another function or other activities",
            "give both passes the same function and markers");
}

void adapt_reverse(Adapter *adapter) {
    sort_arguments(adapter, SPLIT_MARKERS);
    adapt_second_pass(adapter, DIRECTION_REVERSE);
}

void adapt_fwdsplit(Adapter *adapter) {
    sort_arguments(adapter, SPLIT_MARKERS | MARKER_BIT(PRIMAL_RETURN));
    adapt_second_pass(adapter, DIRECTION_FORWARD);
}
