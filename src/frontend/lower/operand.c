// operand.c: converts, loads and stores the values of expressions, whatever their shape.
#include "frontend/lower/lowering.h"

Operand scalar_operand(Value *value) { return (Operand){.type = value->type, .value = value}; }

Operand void_operand(const Lowering *lowering) {
    return (Operand){.type = basic_type(lowering, TYPE_VOID)};
}

bool has_lanes(const Type *type) { return type->kind == TYPE_COMPLEX || type->kind == TYPE_VECTOR; }

const Type *real_type(const Type *type) {
    return type->kind == TYPE_COMPLEX ? type->element : type;
}

Operand lane_operand(Lowering *lowering, const Type *type) {
    return (Operand){.type = type, .lanes = NEW_ARRAY(lowering->context, Value *, type->length)};
}

bool enter_lane(Lowering *lowering, int lane, int count) {
    if (count > 1)
        lowering->b.location.lane = lane < count && count <= MOST_LANES ? lane + 1 : 0;
    return lane < count;
}

Operand complex_operand(Lowering *lowering, Value *real, Value *imaginary) {
    Operand z =
        lane_operand(lowering, type_sequence(lowering->module->types, TYPE_COMPLEX, real->type, 2));
    z.lanes[0] = real;
    z.lanes[1] = imaginary;
    return z;
}

static Operand undefined_operand(Lowering *lowering, const Type *type) {
    if (is_aggregate(type))
        return load_operand(lowering, new_variable(lowering, type, NULL));
    return scalar_operand(ir_undefined(lowering->module, type));
}

// ---- Conversions ----

// A constant holds 64 bits, which is not every value of the wider integers.
static Value *convert_constant(Module *module, const Value *value, const Type *type) {
    if (value->kind == VALUE_FLOAT && is_float(type))
        return ir_real(module, type, value->real);
    if (value->kind == VALUE_FLOAT && type->kind == TYPE_BOOL)
        return ir_bool(module, value->real != 0);
    if (value->kind != VALUE_INTEGER)
        return NULL;
    bool is_large = value->integer < 0 && !is_signed(value->type);
    if (type->kind == TYPE_BOOL)
        return ir_bool(module, value->integer != 0);
    if (is_float(type))
        return ir_real(module, type,
                       is_large ? (long double)(uint64_t)value->integer
                                : (long double)value->integer);
    if (type_size(type) > (int64_t)sizeof value->integer &&
        (is_large || (value->integer < 0 && !is_signed(type))))
        return NULL;
    return ir_converted_integer(module, value, type);
}

Value *convert_scalar(Lowering *lowering, Value *value, const Type *type) {
    if (value->type == type)
        return value;
    if ((is_float(type) && is_pointer(value->type)) || (is_pointer(type) && is_float(value->type)))
        refuse(lowering, "make the declarations agree",
               "a pointer is mixed up with a floating value");
    Value *constant = convert_constant(lowering->module, value, type);
    if (constant)
        return constant;
    if (type->kind == TYPE_BOOL)
        return ir_binary(&lowering->b, OP_NE, value, ir_zero(lowering->module, value->type));
    return ir_convert(&lowering->b, value, type);
}

Value *truth_of(Lowering *lowering, Operand operand) {
    const Type *boolean = basic_type(lowering, TYPE_BOOL);
    if (operand.type->kind != TYPE_COMPLEX)
        return convert_operand(lowering, operand, boolean).value;
    Value *has_real = convert_scalar(lowering, operand.lanes[0], boolean);
    return ir_binary(&lowering->b, OP_OR, has_real,
                     convert_scalar(lowering, operand.lanes[1], boolean));
}

static Operand convert_to_complex(Lowering *lowering, Operand operand, const Type *type) {
    Value *real = convert_operand(lowering, operand, type->element).value;
    return complex_operand(lowering, real,
                           operand.lanes ? convert_scalar(lowering, operand.lanes[1], type->element)
                                         : ir_zero(lowering->module, type->element));
}

static Value *same_bits_as(Lowering *lowering, Value *value, const Type *type) {
    if (value->type == type || (is_integer(type) && is_integer(value->type)))
        return convert_scalar(lowering, value, type);
    return ir_typed(&lowering->b, OP_BITCAST, type, 1, &value);
}

// One lane of a vector that is cast to lanes of twice or half the size. opt/bit_masks.c undoes this
// where the code casts back, which it could not if the lanes went through memory.
static Value *regrouped_lane(Lowering *lowering, Operand vector, int lane) {
    Builder *b = &lowering->b;
    const Type *half = basic_type(lowering, TYPE_UNSIGNED),
               *pair = basic_type(lowering, TYPE_UNSIGNED_LONG_LONG);
    int low = half->machine->is_big_endian;
    if (type_size(vector.type->element) == type_size(pair)) {
        Value *whole = same_bits_as(lowering, vector.lanes[lane / 2], pair);
        whole = lane % 2 == low ? whole : ir_binary(b, OP_SHR, whole, ir_int(b, 32));
        return convert_scalar(lowering, whole, half);
    }
    Value *halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = convert_scalar(lowering, vector.lanes[2 * lane + i], pair);
    return ir_binary(b, OP_OR, halves[low], ir_binary(b, OP_SHL, halves[!low], ir_int(b, 32)));
}

static bool can_cast_by_lane(const Type *from, const Type *to) {
    if (from->kind != TYPE_VECTOR || to->kind != TYPE_VECTOR)
        return false;
    return from->length == to->length ||
           type_size(from->element) + type_size(to->element) == sizeof(int32_t) + sizeof(int64_t);
}

static Operand reinterpret(Lowering *lowering, Operand operand, const Type *type) {
    if (type_size(operand.type) != type_size(type))
        refuse(lowering, "make the declarations agree",
               "a value is used as one of an unrelated type");
    if (!can_cast_by_lane(operand.type, type)) {
        Value *address =
            operand.type->kind == TYPE_RECORD ? operand.value : copy_to_variable(lowering, operand);
        return load_operand(lowering,
                            ir_convert(&lowering->b, address, pointer_type(lowering, type)));
    }
    if (operand.type->length > type->length) // Each half is unsigned before it joins a pair.
        operand = convert_operand(lowering, operand,
                                  type_sequence(lowering->module->types, TYPE_VECTOR,
                                                basic_type(lowering, TYPE_UNSIGNED),
                                                operand.type->length));
    Operand result = lane_operand(lowering, type);
    FOR_EACH_LANE (i, lowering, type->length) {
        Value *lane = operand.type->length == type->length ? operand.lanes[i]
                                                           : regrouped_lane(lowering, operand, i);
        result.lanes[i] = same_bits_as(lowering, lane, type->element);
    }
    return result;
}

Operand convert_operand(Lowering *lowering, Operand operand, const Type *type) {
    TypeKind from = operand.type->kind, to = type->kind;
    if (operand.type == type)
        return operand;
    if (to == TYPE_VOID)
        return void_operand(lowering);
    if (from == TYPE_VOID)
        return undefined_operand(lowering, type);
    if (from == TYPE_RECORD || to == TYPE_RECORD || from == TYPE_VECTOR || to == TYPE_VECTOR ||
        to == TYPE_ARRAY)
        return reinterpret(lowering, operand, type);
    if (to == TYPE_COMPLEX)
        return convert_to_complex(lowering, operand, type);
    if (from == TYPE_COMPLEX && to == TYPE_BOOL)
        return scalar_operand(truth_of(lowering, operand));
    return scalar_operand(
        convert_scalar(lowering, from == TYPE_COMPLEX ? operand.lanes[0] : operand.value, type));
}

// ---- Memory ----

const Type *lvalue_type(Lvalue lvalue) {
    return lvalue.bits ? lvalue.bits->declared->plain : lvalue.address->type->element;
}

static void mark_access(Op *access, Lvalue lvalue) {
    access->field = lvalue.bits;
    access->flags |= lvalue.is_volatile ? OP_VOLATILE : 0;
}

// The parts of a complex number are not marked as lanes.
static Lvalue lane_lvalue(Lowering *lowering, Lvalue lvalue, int lane) {
    if (lvalue_type(lvalue)->kind == TYPE_COMPLEX)
        lowering->b.location.lane = 0;
    return element_lvalue(lowering, lvalue, integer_constant(lowering, TYPE_INT, lane));
}

Operand load_lvalue(Lowering *lowering, Lvalue lvalue) {
    const Type *type = lvalue_type(lvalue);
    if (lvalue.is_variable_array || type->kind == TYPE_FUNCTION)
        return scalar_operand(lvalue.address);
    if (type->kind == TYPE_ARRAY)
        return scalar_operand(ir_decay(&lowering->b, lvalue.address));
    if (type->kind == TYPE_RECORD || type->kind == TYPE_VOID)
        return (Operand){.type = type, .value = lvalue.address};
    if (has_lanes(type)) {
        Operand operand = lane_operand(lowering, type);
        FOR_EACH_LANE (i, lowering, type->length)
            operand.lanes[i] = load_lvalue(lowering, lane_lvalue(lowering, lvalue, i)).value;
        return operand;
    }
    Value *value =
        ir_typed(&lowering->b, lvalue.bits ? OP_LOAD_BITS : OP_LOAD, type, 1, &lvalue.address);
    mark_access(value->op, lvalue);
    return scalar_operand(value);
}

Operand load_operand(Lowering *lowering, Value *address) {
    return load_lvalue(lowering, (Lvalue){.address = address});
}

void store_lvalue(Lowering *lowering, Lvalue lvalue, Operand operand) {
    const Type *type = lvalue_type(lvalue);
    if (type->kind == TYPE_ARRAY)
        refuse(lowering, NULL, "storing a value of this type is not supported");
    operand = convert_operand(lowering, operand, type);
    if (has_lanes(type)) {
        FOR_EACH_LANE (i, lowering, type->length)
            store_lvalue(lowering, lane_lvalue(lowering, lvalue, i),
                         scalar_operand(operand.lanes[i]));
    } else if (type->kind == TYPE_RECORD) {
        mark_access(ir_copy(&lowering->b, lvalue.address, operand.value), lvalue);
    } else {
        Value *operands[] = {lvalue.address, operand.value};
        mark_access(ir_op(&lowering->b, lvalue.bits ? OP_STORE_BITS : OP_STORE, 2, operands),
                    lvalue);
    }
}

void store_operand(Lowering *lowering, Value *address, Operand operand) {
    store_lvalue(lowering, (Lvalue){.address = address}, operand);
}

Value *copy_to_variable(Lowering *lowering, Operand operand) {
    Value *variable = new_variable(lowering, operand.type, NULL);
    store_operand(lowering, variable, operand);
    return variable;
}
