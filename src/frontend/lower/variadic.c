// variadic.c: lowers functions that have variable arguments or a va_list, of which the IR has
// neither.
//
// A direct call goes to a variant: an internal function with fixed arguments. Usually the caller
// fills an array of slots, and a va_list holds a pointer to the next one. Such a list must never
// reach compiled code, so a function that passes it to `vfprintf` gets a variant for each list of
// argument types, which forwards those arguments to `fprintf` instead. The analyses then see that
// it only prints. An external one that needs its file's static data is called as it was compiled.
#include "frontend/lower/lowering.h"

#include "support/pointer_map.h"

static int list_parameter_count(const Type *signature) {
    int count = 0;
    FOR_EACH (const Type *const, parameter, signature->parameters)
        count += carries_argument_list(*parameter);
    return count;
}

bool needs_variant(const Type *signature) {
    return signature->is_variadic || list_parameter_count(signature) > 0;
}

// ---- Slots ----

// A value that fits none of the fields is copied, and passed by its address.
enum { SLOT_REAL, SLOT_INTEGER, SLOT_POINTER };

static const Type *slot_type(SourceProgram *program) {
    if (!program->slot) {
        TypeTable *types = program->module->types;
        program->slot = type_new_record(types, "adc_argument", false);
        Record *record = program->slot->record;
        record_append(types, record, "real", type_basic(types, TYPE_DOUBLE));
        record_append(types, record, "integer", type_basic(types, TYPE_INT64));
        record_append(types, record, "pointer", type_pointer(types, type_basic(types, TYPE_VOID)));
    }
    return program->slot;
}

static bool fits_slot(const Type *type) {
    return type->kind == TYPE_DOUBLE || is_pointer(type) ||
           (is_integer(type) && type->kind < TYPE_INT128);
}

static Lvalue slot_field(Lowering *lowering, Value *slot, const Type *type) {
    int position = SLOT_POINTER;
    if (fits_slot(type) && !is_pointer(type))
        position = is_float(type) ? SLOT_REAL : SLOT_INTEGER;
    return member_lvalue(lowering, (Lvalue){.address = slot},
                         slot_type(lowering->program)->record->fields.items[position]);
}

static Value *fill_slots(Lowering *lowering, const Type *signature, const Call *call) {
    int first = signature->parameters.count, count = call->arguments.count - first;
    const Type *array = type_sequence(lowering->module->types, TYPE_ARRAY,
                                      slot_type(lowering->program), count > 0 ? count : 1);
    Value *slots = ir_decay(&lowering->b, new_variable(lowering, array, "arguments"));
    for (int i = 0; i < count; i++) {
        Operand argument = call->arguments.items[first + i];
        Value *value =
            fits_slot(argument.type) ? argument.value : copy_to_variable(lowering, argument);
        Value *slot = ir_index(&lowering->b, slots, integer_constant(lowering, TYPE_INT, i));
        store_lvalue(lowering, slot_field(lowering, slot, argument.type), scalar_operand(value));
    }
    return slots;
}

// ---- va_list ----

// The first pointer in the target's own va_list, which may be no more than that pointer.
static Lvalue next_slot_lvalue(Lowering *lowering, Operand list) {
    if (!lowering->variant || lowering->variant->is_for_team)
        refuse(lowering, "pass the va_list as a parameter",
               "this use of a va_list is not supported");
    const Op *load = ir_defined_by(list.value, OP_LOAD);
    if (load && is_pointer(list.type) && list.type->element->kind == TYPE_CHAR)
        return (Lvalue){.address = op_operand(load, 0)};
    Lvalue lvalue = {.address = list.value};
    if (lvalue_type(lvalue)->kind == TYPE_RECORD)
        FOR_EACH (Field *, field, lvalue_type(lvalue)->record->fields)
            if (is_pointer((*field)->declared))
                return member_lvalue(lowering, lvalue, *field);
    refuse(lowering, NULL, "this target's va_list is not supported");
}

static bool forwards(const Lowering *lowering) {
    return lowering->variant && lowering->variant->forwards;
}

Operand lower_va_start(Lowering *lowering, const Call *call) {
    if (!forwards(lowering)) {
        Lvalue next = next_slot_lvalue(lowering, call->arguments.items[0]);
        store_lvalue(lowering, next, scalar_operand(lowering->extra_arguments.items[0]));
    }
    return void_operand(lowering);
}

Operand lower_va_copy(Lowering *lowering, const Call *call) {
    if (!forwards(lowering)) {
        Operand next = load_lvalue(lowering, next_slot_lvalue(lowering, call->arguments.items[1]));
        store_lvalue(lowering, next_slot_lvalue(lowering, call->arguments.items[0]), next);
    }
    return void_operand(lowering);
}

Operand lower_va_arg(Lowering *lowering, Operand list, const Type *type) {
    if (forwards(lowering))
        refuse(lowering, NULL, "a va_list is both read and passed on");
    Lvalue next = next_slot_lvalue(lowering, list);
    Value *slot = convert_scalar(lowering, load_lvalue(lowering, next).value,
                                 pointer_type(lowering, slot_type(lowering->program)));
    store_lvalue(
        lowering, next,
        scalar_operand(ir_index(&lowering->b, slot, integer_constant(lowering, TYPE_INT, 1))));
    Operand held = load_lvalue(lowering, slot_field(lowering, slot, type));
    if (fits_slot(type))
        return convert_operand(lowering, held, type);
    return load_operand(lowering,
                        convert_scalar(lowering, held.value, pointer_type(lowering, type)));
}

// ---- Variants ----

TypeList variant_extra_types(SourceProgram *program, const Type *signature,
                             const Variant *variant) {
    TypeList types = variant->forwarded;
    for (int i = 0; variant->is_for_team && i < 3; i++) // The values of a Thread.
        PUSH(program->context, types, type_basic(program->module->types, TYPE_INT));
    if (!variant->forwards && signature->is_variadic)
        PUSH(program->context, types, type_pointer(program->module->types, slot_type(program)));
    return types;
}

static bool is_same_variant(const Variant *first, const Variant *second) {
    if (first->is_for_team != second->is_for_team || first->forwards != second->forwards ||
        first->forwarded.count != second->forwarded.count)
        return false;
    for (int i = 0; i < first->forwarded.count; i++)
        if (first->forwarded.items[i] != second->forwarded.items[i])
            return false;
    return true;
}

static Variant *find_variant(SourceProgram *program, Symbol *symbol, Variant key) {
    FOR_EACH (Variant *, known, symbol->variants)
        if (is_same_variant(*known, &key))
            return *known;
    Variant *variant = NEW(program->context, Variant);
    *variant = key;
    const char *name =
        format(program->context, "%s_%s", symbol->name, key.is_for_team ? "in_team" : "fixed");
    variant->function = module_add_function(program->module, name, LINKAGE_INTERNAL, NULL);
    variant->function->origin = ORIGIN_REWRITTEN;
    variant->function->source = symbol->function;
    variant->function->results = symbol->function->results;
    variant->function->location = symbol->function->location;
    variant->function->flags = symbol->function->flags & FUNCTION_NEVER_RETURNS;
    PUSH(program->context, symbol->variants, variant);
    lower_variant(program, symbol, variant);
    return variant;
}

Variant *slot_variant(SourceProgram *program, Symbol *symbol) {
    return find_variant(program, symbol, (Variant){0});
}

Function *team_variant(SourceProgram *program, Symbol *symbol) {
    return find_variant(program, symbol, (Variant){.is_for_team = true})->function;
}

static Function *forwarding_variant(Lowering *lowering, Symbol *symbol, ValueList forwarded) {
    Variant key = {.forwards = true};
    FOR_EACH (Value *, value, forwarded)
        PUSH(lowering->context, key.forwarded, (*value)->type);
    return find_variant(lowering->program, symbol, key)->function;
}

// ---- Calls ----

static bool has_variadic_form(const Function *function) {
    static const char *const suffixes[] = {"printf", "scanf", "syslog", "warn",
                                           "warnx",  "err",   "errx"};
    const Type *signature = function->signature;
    if (!is_system_symbol(function->linking) || function->name[0] != 'v' ||
        !carries_argument_list(LAST(signature->parameters)))
        return false;
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (has_suffix(function->name, suffixes[i]))
            return true;
    return false;
}

// Gives `fprintf` for `vfprintf`, and so on. The same header declares both.
static Function *variadic_form(SourceProgram *program, const Symbol *symbol) {
    Symbol *variadic = program_external(program, symbol->name + 1, symbol->declaration);
    if (!variadic->function && !symbol_is_defined(variadic)) {
        const Type *signature = symbol->function->signature;
        TypeList parameters = signature->parameters;
        parameters.count--;
        signature = type_function(program->module->types, signature->element, parameters, true);
        variadic->function =
            module_add_function(program->module, variadic->name, LINKAGE_EXTERNAL, signature);
        variadic->function->origin = ORIGIN_LIBRARY;
        variadic->function->linking.header = symbol->function->linking.header;
        variadic->function->location = symbol->function->location;
    }
    return symbol_function(program, variadic);
}

// The function that takes `forwarded` after its fixed arguments, or null.
static Function *forwarding_callee(Lowering *lowering, Symbol *callee, ValueList forwarded) {
    if (!symbol_is_defined(callee))
        return has_variadic_form(callee->function) ? variadic_form(lowering->program, callee)
                                                   : NULL;
    Function *variant = forwarding_variant(lowering, callee, forwarded);
    return variant->refusal ? NULL : variant;
}

static Function *slot_callee(Lowering *lowering, Symbol *callee) {
    Function *variant =
        symbol_is_defined(callee) ? slot_variant(lowering->program, callee)->function : NULL;
    return variant && !variant->refusal ? variant : NULL;
}

// Whether the definition, or one that a copy of it would bring along, names static data that is not
// const.
static bool needs_own_file(SourceProgram *program, CXCursor definition, PointerSet **seen) {
    CursorList names = cursor_descendants(program->context, definition, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, name, names) {
        CXCursor used = clang_getCursorReferenced(*name);
        bool is_function = used.kind == CXCursor_FunctionDecl;
        if (!is_function && !has_static_storage(used))
            continue;
        const Symbol *symbol = program_symbol(program, used);
        const Type *type = read_type(&program->types, clang_getCursorType(used));
        if (!is_function && !symbol->is_external && !is_read_only(type))
            return true;
        bool is_copied = !symbol->is_external || (is_function && needs_variant(type->plain));
        if (is_copied && symbol_is_defined(symbol) &&
            pointer_set_add(program->context, seen, symbol) &&
            needs_own_file(program, symbol->definition, seen))
            return true;
    }
    return false;
}

static bool may_be_copied(SourceProgram *program, const Symbol *callee) {
    if (callee->function->linkage == LINKAGE_INTERNAL)
        return true;
    return symbol_is_defined(callee) && !callee->linking.is_weak &&
           (program->is_embedded ||
            !needs_own_file(program, callee->definition, &(PointerSet *){NULL}));
}

Operand lower_variadic_call(Lowering *lowering, Symbol *callee, const Call *call) {
    const Type *signature = callee->function->signature;
    int list_count = list_parameter_count(signature);
    ValueList extra = {0};
    Function *target = NULL;
    if (list_count > 0 && forwards(lowering)) {
        extra = lowering->extra_arguments;
        target = signature->is_variadic ? NULL : forwarding_callee(lowering, callee, extra);
    } else if (list_count == 0 || lowering->variant) {
        target = slot_callee(lowering, callee);
        if (target && signature->is_variadic)
            PUSH(lowering->context, extra, fill_slots(lowering, signature, call));
    }
    if (!target && list_count == 0 && may_be_copied(lowering->program, callee)) {
        extra = variable_arguments(lowering, signature, call);
        target = forwarding_callee(lowering, callee, extra);
    }
    if (!target)
        return emit_plain_call(lowering, ir_function_address(lowering->module, callee->function),
                               call);
    return emit_call(lowering, ir_function_address(lowering->module, target),
                     target->signature ? target->signature : signature, call, extra);
}
