// split.c: vjp and jvp in two passes, with a tape between them that the caller owns.
//
// The caller's handle is a record on the tape itself. It holds the tape, the first pass's own
// record, and the shadows that the second pass seeds or delivers.
#include "driver/members/members.h"

// A value that passes from the first function to the second, in a field of the handle.
typedef struct {
    Value **value;
    const Field *field;
} Passenger;

typedef struct {
    Wrapper wrapper;
    const Type *handle; // A pointer to the record. Users get one to an incomplete type.
    ARRAY(Passenger) passengers;
    Value *tape, *saved, *is_apart;
    const Field *tape_field;
} Splitter;

static const char *pass_name(const Splitter *splitter, const char *suffix) {
    const Wrapper *wrapper = &splitter->wrapper;
    return format(wrapper->logic->module->context, "%s_%s", wrapper->derivative->name, suffix);
}

static Value *tape_parameter(const Splitter *splitter) {
    return splitter->wrapper.draft.passed[RESULT_NUMBER].as[PARAMETER_TAPE];
}

static void take_along(Splitter *splitter, Value **value, const char *name) {
    Module *module = splitter->wrapper.logic->module;
    Record *record = splitter->handle->element->record;
    if (!*value)
        return;
    if (!name)
        name = format(module->context, "argument_%d", record->fields.count);
    PUSH(module->context, splitter->passengers,
         ((Passenger){value, record_append(module->types, record, name, (*value)->type)}));
}

static void choose_passengers(Splitter *splitter) {
    take_along(splitter, &splitter->saved, "saved");
    FOR_EACH (Slot, slot, splitter->wrapper.slots) {
        bool is_by_value = slot->primal && is_aggregate(slot->primal->declared);
        if ((!is_by_value && !slot->length) || has_member_shadows(slot)) {
            slot->shadow = NULL;
            continue;
        }
        take_along(splitter, &slot->shadow, NULL);
        take_along(splitter, is_by_value ? &slot->given : &slot->length, NULL);
    }
    ValueSlotList members = members_for_second_pass(&splitter->wrapper);
    FOR_EACH (Value **const, value, members)
        take_along(splitter, *value, NULL);
}

static void hand_out_tape(Splitter *splitter) {
    Builder *b = &splitter->wrapper.draft.b;
    splitter->is_apart = ir_bool(b->module, splitter->wrapper.derivative->separation != NULL);
    if (splitter->wrapper.is_one_version)
        take_along(splitter, &splitter->is_apart, "is_apart");
    choose_passengers(splitter);
    splitter->tape_field = record_append(b->module->types, splitter->handle->element->record,
                                         "tape", splitter->tape->type);
    Value *handle = ir_typed(b, OP_TAPE_TAKE, splitter->handle, 2,
                             (Value *[]){splitter->tape, ir_size(b->module, 1)});
    handle->name = "state";
    FOR_EACH (const Passenger, passenger, splitter->passengers)
        ir_store(b, ir_field(b, handle, passenger->field), *passenger->value);
    Value *kept = ir_unary(b, OP_TAPE_KEEP, splitter->tape);
    ir_store(b, ir_field(b, handle, splitter->tape_field), kept);
    ir_store(b, tape_parameter(splitter),
             ir_convert(b, handle, splitter->wrapper.derivative->tape));
}

// What is passed by value is gone when the first pass returns, whatever the caller promises.
static void assume_overwriting(Wrapper *wrapper) {
    bool keeps_arguments = wrapper->derivative->keeps_arguments;
    wrapper->key.is_replayed = true;
    wrapper->key.other_memory_overwritten = !keeps_arguments;
    FOR_EACH (const Slot, slot, wrapper->slots)
        if (!keeps_arguments || !slot->primal || is_aggregate(slot->primal->declared))
            wrapper->key.overwritten_arguments |= argument_bit(slot->source->position);
}

static Function *build_first_pass(Splitter *splitter) {
    Wrapper *wrapper = &splitter->wrapper;
    Builder *b = &wrapper->draft.b;
    draft_pass(wrapper, PASS_FIRST);
    splitter->tape = ir_new_tape(b, NULL);
    splitter->tape->name = "arena";
    ValueList arguments = {0};
    PUSH(b->module->context, arguments, splitter->tape);
    prepare_shadows(wrapper, splitter->tape, &arguments);
    Op *call = ir_call(b, logic_augmented(wrapper->logic, wrapper->key)->function, arguments);
    Value *result = deliver_results(wrapper, call) ? op_result(call) : NULL;
    splitter->saved = LAST(call->results);
    hand_out_tape(splitter);
    return finish_wrapper(wrapper, pass_name(splitter, "forward"), call, result);
}

// Drafts a function that starts with the caller's handle, and gives that.
static Value *draft_with_handle(Splitter *splitter, SplitPass pass) {
    draft_pass(&splitter->wrapper, pass);
    Value *handle =
        ir_convert(&splitter->wrapper.draft.b, tape_parameter(splitter), splitter->handle);
    handle->name = "state";
    return handle;
}

static Function *build_second_pass(Splitter *splitter) {
    Wrapper *wrapper = &splitter->wrapper;
    Value *handle = draft_with_handle(splitter, PASS_SECOND);
    Builder *b = &wrapper->draft.b;
    FOR_EACH (const Passenger, passenger, splitter->passengers)
        *passenger->value = ir_load(b, ir_field(b, handle, passenger->field));
    ValueList arguments = {0};
    PUSH(b->module->context, arguments, splitter->saved);
    prepare_seeds(wrapper, &arguments);
    Op *call =
        ir_call(b, logic_derivative(wrapper->logic, wrapper->key, MODE_SECOND_PASS), arguments);
    deliver_derivatives(wrapper, call, 0);
    bool is_forward = wrapper->derivative->direction == DIRECTION_FORWARD;
    return finish_wrapper(wrapper, pass_name(splitter, is_forward ? "tangent" : "reverse"), call,
                          NULL);
}

static Function *build_release(Splitter *splitter) {
    Value *handle = draft_with_handle(splitter, PASS_RELEASE);
    Draft *draft = &splitter->wrapper.draft;
    Value *exists = ir_compare_with_zero(&draft->b, OP_NE, handle);
    Builder then = builder_if(&draft->b, exists);
    Value *tape = ir_load(&then, ir_field(&then, handle, splitter->tape_field));
    ir_op(&then, OP_TAPE_RELEASE, 1, &tape);
    return draft_finish(draft, pass_name(splitter, "free"), splitter->wrapper.derivative->linkage,
                        NULL);
}

void spell_out_zeroing(Module *module, Function *entry) {
    FunctionList functions = reachable_functions(module, entry);
    FOR_EACH (Function *const, function, functions) {
        OpList takes = (*function)->body
                           ? region_ops_with(module->context, (*function)->body, OP_TAPE_TAKE)
                           : (OpList){0};
        FOR_EACH (Op *const, take, takes) {
            if (!((*take)->flags & OP_ZEROED))
                continue;
            (*take)->flags &= ~(unsigned)OP_ZEROED;
            Builder b = builder_after(module, *take);
            ir_fill_zero(&b, op_result(*take), allocation_bytes(&b, *take));
        }
    }
}

Wrapper split_wrapper_new(Logic *logic, const Derivative *derivative) {
    spell_out_zeroing(logic->module, derivative->function);
    TypeTable *types = logic->module->types;
    Derivative own = *derivative;
    own.tape = type_pointer(
        types, type_new_record(types, format(logic->module->context, "%s_tape", own.name), false));
    return wrapper_new(logic, &own);
}

Split build_split_in(Wrapper wrapper) {
    Module *module = wrapper.logic->module;
    Splitter splitter = {.wrapper = wrapper};
    splitter.handle = type_pointer(
        module->types, type_new_record(module->types, pass_name(&splitter, "state"), false));
    assume_overwriting(&splitter.wrapper);
    Split split = {.first_pass = build_first_pass(&splitter)};
    split.second_pass = build_second_pass(&splitter);
    split.release = build_release(&splitter);
    comment_split(module, wrapper.derivative, &split);
    return split;
}

Split build_split(Logic *logic, const Derivative *derivative) {
    return build_split_in(split_wrapper_new(logic, derivative));
}
