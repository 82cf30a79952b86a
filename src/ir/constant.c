// constant.c: interns constants, so that equal ones are the same Value.
#include "ir/format.h"
#include "ir/ir.h"
#include "support/hash.h"
#include "support/text.h"

#include <math.h>
#include <stddef.h>

// A real is keyed by its exponent and digits, since a long double has padding.
typedef struct {
    const Type *type;
    const char *spelling;
    uint64_t digits[2];
    int32_t exponent;
    int32_t kind;
} ConstantKey;

struct ConstantEntry {
    ConstantKey key;
    Value value;
    UT_hash_handle hh;
};

static Value *intern(Module *module, ConstantKey key) {
    Context *context = module->context;
    ConstantEntry *entry = NULL;
    HASH_FIND(hh, module->constants, &key, sizeof key, entry);
    if (!entry) {
        entry = NEW(context, ConstantEntry);
        entry->key = key;
        entry->value = (Value){.kind = (ValueKind)key.kind, .type = key.type, .index = -1};
        HASH_ADD(hh, module->constants, key, sizeof key, entry);
    }
    return &entry->value;
}

static int64_t wrap(const Type *type, int64_t integer) {
    if (type->kind == TYPE_BOOL)
        return integer != 0;
    if (type_size(type) >= (int64_t)sizeof integer)
        return integer;
    int64_t modulus = INT64_C(1) << (8 * type_size(type));
    integer &= modulus - 1;
    return is_signed(type) && integer >= modulus / 2 ? integer - modulus : integer;
}

Value *ir_integer(Module *module, const Type *type, int64_t integer) {
    integer = wrap(lane_type(type), integer);
    Value *value = intern(module, (ConstantKey){type, NULL, {(uint64_t)integer}, 0, VALUE_INTEGER});
    value->integer = integer;
    return value;
}

Value *ir_named_integer(Module *module, const Type *type, int64_t integer,
                        const LibraryName *name) {
    FOR_EACH (Value *const, known, module->named_integers)
        if ((*known)->type == type && strcmp(ir_constant_name(*known), name->name) == 0)
            return *known;
    Value *value = NEW(module->context, Value);
    *value = *ir_integer(module, type, integer);
    value->name = name->name;
    value->library_name = name;
    PUSH(module->context, module->named_integers, value);
    return value;
}

Value *ir_converted_integer(Module *module, const Value *constant, const Type *type) {
    bool converts_unasked =
        constant->type == type || (is_data_pointer(constant->type) && is_data_pointer(type) &&
                                   constant->type->element->kind == TYPE_VOID);
    return ir_constant_name(constant) && converts_unasked
               ? ir_named_integer(module, type, constant->integer, constant->library_name)
               : ir_integer(module, type, constant->integer);
}

const char *ir_constant_name(const Value *value) {
    bool may_have_one = value->kind == VALUE_INTEGER || value->kind == VALUE_GLOBAL;
    return may_have_one && value->library_name ? value->library_name->name : NULL;
}

static long double round_to(const Type *type, long double real) {
    switch (float_precision(type)) {
    case TYPE_BFLOAT:
    case TYPE_HALF:
        return round_real(real, (Rounding){format_of(type), ROUND_NEAREST});
    case TYPE_FLOAT:
        return (float)real;
    case TYPE_DOUBLE:
        return (double)real;
    default:
        return real;
    }
}

Value *ir_spelled_real(Module *module, const Type *type, long double real, const char *spelling) {
    real = round_to(lane_type(type), real);
    ConstantKey key = {type, spelling, {isnan(real) != 0}, INT32_MAX, VALUE_FLOAT};
    if (isfinite(real)) {
        long double digits = ldexpl(frexpl(fabsl(real), &key.exponent), 64);
        key.digits[0] = (uint64_t)digits;
        key.digits[1] = (uint64_t)ldexpl(digits - truncl(digits), 64);
    }
    key.digits[1] |= signbit(real) != 0;
    Value *value = intern(module, key);
    value->real = real;
    return value;
}

Value *ir_real(Module *module, const Type *type, long double real) {
    return ir_spelled_real(module, type, real, NULL);
}

const char *ir_real_spelling(const Value *constant) {
    if (constant->kind != VALUE_FLOAT)
        return NULL;
    const char *entry = (const char *)constant - offsetof(ConstantEntry, value);
    return ((const ConstantEntry *)entry)->key.spelling;
}

Value *ir_negated_real(Module *module, const Value *constant) {
    const char *spelling = ir_real_spelling(constant);
    return ir_spelled_real(module, constant->type, -constant->real,
                           spelling ? format(module->context, "(-%s)", spelling) : NULL);
}

Value *ir_zero(Module *module, const Type *type) {
    return is_float(lane_type(type)) ? ir_real(module, type, 0) : ir_integer(module, type, 0);
}

Value *ir_retyped(Module *module, const Value *constant, const Type *type) {
    if (constant->kind == VALUE_FLOAT)
        return ir_spelled_real(module, type, constant->real, ir_real_spelling(constant));
    return constant->kind == VALUE_INTEGER ? ir_integer(module, type, constant->integer)
                                           : ir_undefined(module, type);
}

Value *ir_bool(Module *module, bool truth) {
    return ir_integer(module, type_basic(module->types, TYPE_BOOL), truth);
}

Value *ir_size(Module *module, int64_t size) {
    return ir_integer(module, type_basic(module->types, TYPE_SIZE), size);
}

Value *ir_undefined(Module *module, const Type *type) {
    return intern(module, (ConstantKey){.type = type, .kind = VALUE_UNDEFINED});
}

static Value *new_address(Module *module, ValueKind kind, const Type *pointee) {
    Value *value = NEW(module->context, Value);
    *value = (Value){.kind = kind, .type = type_pointer(module->types, pointee), .index = -1};
    return value;
}

Value *ir_global_address(Module *module, Global *global) {
    if (!global->address) {
        global->address = new_address(module, VALUE_GLOBAL, global->declared->plain);
        global->address->global = global;
    }
    return global->address;
}

Value *ir_function_address(Module *module, Function *function) {
    if (!function->address) {
        const Type *type = function->signature;
        if (!type)
            type = type_function(module->types, type_basic(module->types, TYPE_VOID), (TypeList){0},
                                 true);
        function->address = new_address(module, VALUE_FUNCTION, type->plain);
        function->address->function = function;
    }
    return function->address;
}

Value *ir_string(Module *module, const char *string) {
    Context *context = module->context;
    const Type *character = type_basic(module->types, TYPE_CHAR);
    const Type *type =
        type_sequence(module->types, TYPE_ARRAY, character, (int64_t)strlen(string) + 1);
    Global *global = module_add_global(module, "string", LINKAGE_INTERNAL, type);
    global->is_defined = global->is_constant = global->is_literal = true;
    global->initializer = NEW(context, Initializer);
    for (; *string; string++) {
        Initializer *part = NEW(context, Initializer);
        part->value = ir_integer(module, character, *string);
        PUSH(context, global->initializer->parts, part);
    }
    return ir_global_address(module, global);
}

bool ir_is_integer(const Value *value, int64_t integer) {
    return value->kind == VALUE_INTEGER && value->integer == integer;
}

bool ir_is_real(const Value *value, long double real) {
    return value->kind == VALUE_FLOAT && value->real == real && !ir_real_spelling(value);
}

bool ir_is_finite_nonzero(const Value *value) {
    return value->kind == VALUE_FLOAT && isfinite(value->real) && value->real != 0;
}
