// global.c: defines objects of static storage, evaluating their initialisers.
//
// Clang evaluates numbers of up to 64 bits. Addresses, long doubles and complex numbers are lowered
// like any expression, into blocks that are thrown away, and the ops are evaluated here.
#include "frontend/lower/lowering.h"

#include <math.h>

static Initializer evaluate(Lowering *lowering, Value *value);

_Noreturn static void refuse_initializer(Lowering *lowering) {
    refuse(lowering, "assign the value at run time", "this static initialiser is not supported");
}

// ---- Ops ----

static Value *evaluate_number(Lowering *lowering, Value *value, ValueKind kind) {
    value = evaluate(lowering, value).value;
    if (value->kind != kind)
        refuse_initializer(lowering);
    return value;
}

static Initializer displace(Lowering *lowering, const Op *op, int64_t bytes) {
    Initializer address = evaluate(lowering, op_operand(op, 0));
    if (address.value->kind == VALUE_INTEGER)
        address.value = ir_integer(lowering->module, op_result(op)->type,
                                   (int64_t)((uint64_t)address.value->integer + (uint64_t)bytes));
    else
        address.offset += bytes;
    return address;
}

static Initializer evaluate_conversion(Lowering *lowering, const Op *op) {
    Initializer source = evaluate(lowering, op_operand(op, 0));
    const Type *type = op_result(op)->type;
    if (source.value->kind == VALUE_GLOBAL || source.value->kind == VALUE_FUNCTION)
        return source;
    source.value = convert_scalar(lowering, source.value, type);
    if (!ir_is_constant(source.value))
        refuse_initializer(lowering);
    return source;
}

static const char *exact_spelling(Context *context, const Value *number) {
    const char *spelling = ir_real_spelling(number);
    return spelling ? spelling
                    : format(context, "(%La%c)", number->real,
                             number->type->kind == TYPE_FLOAT128 ? 'Q' : 'L');
}

// A double is computed as one, since rounding it twice could change it.
static long double compute(Opcode code, bool is_wide, long double x, long double y) {
    if (code == OP_MUL)
        return is_wide ? x * y : (double)x * (double)y;
    if (code == OP_DIV)
        return is_wide ? x / y : (double)x / (double)y;
    y = code == OP_SUB ? -y : y;
    return is_wide ? x + y : (double)x + (double)y;
}

static Value *evaluate_arithmetic(Lowering *lowering, const Op *op) {
    Context *context = lowering->context;
    const Type *type = op_result(op)->type;
    const Value *x = evaluate_number(lowering, op_operand(op, 0), VALUE_FLOAT);
    if (op->code == OP_NEG)
        return ir_negated_real(lowering->module, x);
    const Value *y = evaluate_number(lowering, op_operand(op, 1), VALUE_FLOAT);
    long double real =
        compute(op->code, float_precision(type) >= TYPE_LONG_DOUBLE, x->real, y->real);
    if (!is_foreign_float(type) || !isfinite(x->real) || !isfinite(y->real))
        return ir_real(lowering->module, type, real);
    return ir_spelled_real(lowering->module, type, real,
                           format(context, "(%s %s %s)", exact_spelling(context, x),
                                  op_info[op->code].spelling, exact_spelling(context, y)));
}

// What a constant object holds; null if that is zero.
static Initializer *contents_of(Lowering *lowering, Value *address) {
    Initializer source = evaluate(lowering, address);
    if (source.value->kind != VALUE_GLOBAL || source.value->type != address->type ||
        source.offset != 0)
        refuse_initializer(lowering);
    return source.value->global->initializer;
}

static Initializer evaluate(Lowering *lowering, Value *value) {
    if (ir_is_constant(value))
        return (Initializer){.value = value};
    const Op *op = value->op;
    lowering->b.location = op->location;
    switch (op->code) {
    case OP_CONVERT:
        return evaluate_conversion(lowering, op);
    case OP_FIELD:
        return displace(lowering, op, op->field->offset);
    case OP_INDEX:
        return displace(lowering, op,
                        evaluate_number(lowering, op_operand(op, 1), VALUE_INTEGER)->integer *
                            type_size(value->type->element));
    case OP_NEG:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
        return (Initializer){.value = evaluate_arithmetic(lowering, op)};
    case OP_LOAD: {
        const Initializer *contents = contents_of(lowering, op_operand(op, 0));
        return contents ? *contents
                        : (Initializer){.value = ir_zero(lowering->module, value->type)};
    }
    default:
        refuse_initializer(lowering);
    }
}

// ---- Initialisers ----

static Initializer *evaluate_operand(Lowering *lowering, Operand operand) {
    if (operand.type->kind == TYPE_RECORD)
        return contents_of(lowering, operand.value);
    Initializer *initializer = NEW(lowering->context, Initializer);
    if (!operand.lanes)
        *initializer = evaluate(lowering, operand.value);
    for (int i = 0; operand.lanes && i < operand.type->length; i++)
        PUSH(lowering->context, initializer->parts,
             evaluate_operand(lowering, scalar_operand(operand.lanes[i])));
    return initializer;
}

static Initializer *evaluate_part(Lowering *lowering, const Type *type, const Subobject *part) {
    if (!part)
        return NULL;
    if (part->operand.type)
        return evaluate_operand(lowering, part->operand);
    if (!clang_Cursor_isNull(part->expression)) {
        if (part->parts.count > 0 || type->kind == TYPE_ARRAY)
            refuse_initializer(lowering);
        return evaluate_operand(
            lowering, convert_operand(lowering, lower_operand(lowering, part->expression), type));
    }
    Initializer *initializer = NEW(lowering->context, Initializer);
    for (int i = 0; i < part->parts.count; i++)
        PUSH(lowering->context, initializer->parts,
             evaluate_part(lowering, subobject_type(type, i), part->parts.items[i]));
    return initializer;
}

static void initialize_global(Lowering *lowering, Global *global, CXCursor initializer) {
    const Type *type = global->declared->plain;
    global->initializer =
        evaluate_part(lowering, type, read_initializer(lowering, type, initializer));
}

Value *static_compound_literal(Lowering *lowering, CXCursor literal, CXCursor initializer) {
    const Type *type = read_type(&lowering->program->types, clang_getCursorType(literal));
    Global *global = module_add_global(lowering->module, "literal", LINKAGE_INTERNAL, type);
    global->is_constant = is_read_only(type);
    global->location = lowering->b.location;
    global->is_defined = true;
    initialize_global(lowering, global, initializer);
    return ir_global_address(lowering->module, global);
}

// ---- Globals ----

typedef struct {
    Lowering lowering;
    Global *global;
    CXCursor initializer;
} GlobalDefinition;

static void lower_definition(void *state) {
    GlobalDefinition *definition = state;
    initialize_global(&definition->lowering, definition->global, definition->initializer);
}

Global *lower_global(SourceProgram *program, Symbol *symbol) {
    if (symbol->global)
        return symbol->global;
    Global *global = symbol_add_global(program, symbol);
    CXCursor initializer = variable_initializer(program->context, symbol->definition);
    if (clang_Cursor_isNull(initializer))
        return global;
    CXCursor owner = clang_getCursorSemanticParent(symbol->definition);
    GlobalDefinition definition = {
        lowering_new(program, owner.kind == CXCursor_FunctionDecl ? owner : symbol->definition),
        global, initializer};
    definition.lowering.is_constant = true;
    definition.lowering.b.location = global->location;
    if (!lowering_try(&definition.lowering, lower_definition, &definition)) {
        // Its contents are unknown, so nothing may take them for zeros.
        global->is_defined = false;
        global->linkage = LINKAGE_EXTERNAL;
        global->refusal = refusal_of(program, symbol, *definition.lowering.refusal);
    }
    return global;
}

Value *global_address(Lowering *lowering, CXCursor declaration) {
    Symbol *symbol = program_symbol(lowering->program, declaration);
    lower_global(lowering->program, symbol);
    if (symbol->global->refusal && !symbol->is_external)
        refuse_for(lowering, *symbol->global->refusal);
    return ir_global_address(lowering->module, symbol->global);
}
