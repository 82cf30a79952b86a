// variable_array.c: keeps track of the lengths of variable-length arrays.
//
// The IR indexes such an array flat, in its innermost elements of a fixed size. Clang's types do
// not lead to the lengths, so those are kept by the declaration or cast that spells them, innermost
// first. Indexing and dereferencing only strip outer levels, so the same list serves the result.
#include "frontend/lower/lowering.h"

static int variable_level_count(CXType type) {
    int count = 0;
    for (; is_pointer_or_array(type); type = referent_type(type))
        count += type.kind == CXType_VariableArray;
    return count;
}

// The type must be canonical.
static bool is_variably_modified(CXType type) { return variable_level_count(type) > 0; }

_Noreturn static void refuse_unknown_length(Lowering *lowering) {
    refuse(lowering, "name the array's type with a typedef",
           "the length of this variable-length array cannot be worked out");
}

static ValueList lengths_of(Lowering *lowering, CXCursor cursor) {
    const ValueList *known = cursor_map_find(&lowering->lengths, cursor);
    if (known)
        return *known;
    if (cursor.kind == CXCursor_DeclRefExpr)
        return lengths_of(lowering, clang_getCursorReferenced(cursor));
    if (!clang_isExpression(cursor.kind) || cursor.kind == CXCursor_CStyleCastExpr ||
        cursor.kind == CXCursor_CallExpr || cursor.kind == CXCursor_GenericSelectionExpr)
        refuse_unknown_length(lowering);
    CursorList operands = cursor_operands(lowering->context, cursor);
    for (int i = 0; i < operands.count; i++) {
        // An assignment has the type of its left operand, and other operators that of their last.
        bool is_assignment = cursor_is_assignment(cursor);
        CXCursor operand = operands.items[is_assignment ? i : operands.count - 1 - i];
        if (is_variably_modified(cursor_type(operand)))
            return lengths_of(lowering, operand);
    }
    refuse_unknown_length(lowering);
}

// ---- Evaluating lengths ----

static Value *lower_length(Lowering *lowering, CXCursor expression) {
    return convert_scalar(lowering, lower_scalar(lowering, expression),
                          basic_type(lowering, TYPE_OFFSET));
}

static void add_inherited(Lowering *lowering, ValueList *lengths, CXCursor source, int count) {
    ValueList inherited = lengths_of(lowering, source);
    if (inherited.count < count)
        refuse_unknown_length(lowering);
    for (int i = 0; i < count; i++)
        PUSH(lowering->context, *lengths, inherited.items[i]);
}

// `written` has an expression for each length that is spelled out, the outermost last.
static void add_lengths(Lowering *lowering, ValueList *lengths, CXType type, CursorList written) {
    int count = variable_level_count(clang_getCanonicalType(type));
    if (count == 0)
        return;
    if (type.kind == CXType_Elaborated || type.kind == CXType_Typedef) {
        add_inherited(lowering, lengths, clang_getTypeDeclaration(type), count);
    } else if (type.kind == CXType_Pointer || type.kind == CXType_IncompleteArray) {
        add_lengths(lowering, lengths, referent_type(type), written);
    } else if (written.count && is_variably_modified(cursor_type(LAST(written)))) {
        add_inherited(lowering, lengths, LAST(written), count); // The operand of `typeof`.
    } else if (written.count && is_array_kind(type)) {
        CXCursor length = POP(written);
        add_lengths(lowering, lengths, referent_type(type), written);
        if (type.kind == CXType_VariableArray)
            PUSH(lowering->context, *lengths, lower_length(lowering, length));
    } else {
        refuse_unknown_length(lowering);
    }
}

void evaluate_lengths(Lowering *lowering, CXCursor cursor) {
    if (!is_variably_modified(cursor_type(cursor)))
        return;
    CXType type = cursor.kind == CXCursor_TypedefDecl ? clang_getTypedefDeclUnderlyingType(cursor)
                                                      : clang_getCursorType(cursor);
    CursorList written = cursor_operands(lowering->context, cursor);
    if (clang_isExpression(cursor.kind) || has_initializer(cursor))
        written.count--;
    ValueList *lengths = NEW(lowering->context, ValueList);
    add_lengths(lowering, lengths, type, written);
    cursor_map_set(lowering->context, &lowering->lengths, cursor, lengths);
}

// ---- Using them ----

static Value *multiply(Lowering *lowering, Value *product, Value *factor) {
    return product ? ir_mul(&lowering->b, product, factor) : factor;
}

Value *flat_length(Lowering *lowering, CXCursor cursor, CXType type) {
    if (type.kind != CXType_VariableArray)
        return NULL;
    ValueList lengths = lengths_of(lowering, cursor);
    int level = variable_level_count(type);
    if (lengths.count < level)
        refuse_unknown_length(lowering);
    Value *product = NULL;
    for (; type.kind == CXType_VariableArray; type = referent_type(type))
        product = multiply(lowering, product, lengths.items[--level]);
    return product;
}

// An OpenMP thread's copy of an array lies at `number * length` in a block that holds all the
// copies.
Value *variable_length(const Value *address) {
    const Op *array = ir_defined_by(address, OP_STACK_ARRAY);
    if (!ir_defined_by(address, OP_INDEX))
        return array ? op_operand(array, 0) : NULL;
    Value *length = op_operand(op_operand(address->op, 1)->op, 1);
    return ir_is_integer(length, 1) ? NULL : length;
}

// `cursor` is an expression or the declaration of a type.
static Value *size_of(Lowering *lowering, CXCursor cursor) {
    Value *length = flat_length(lowering, cursor, cursor_type(cursor));
    return multiply(
        lowering, length,
        integer_constant(lowering, TYPE_OFFSET, type_size(object_type(lowering, cursor))));
}

// libclang shows the lengths in `sizeof(T[n][m])`, after T if that has a name, but not the type.
static Value *size_of_written_type(Lowering *lowering, CXCursor expression, CursorList children) {
    const char *element = NULL;
    int length_count = find_sizeof_element(lowering, expression, &element);
    int first = children.items[0].kind == CXCursor_TypeRef;
    if (children.count < first + length_count)
        refuse_unknown_length(lowering);
    Value *size = NULL;
    if (has_suffix(element, "*"))
        size =
            integer_constant(lowering, TYPE_OFFSET, type_size(basic_pointer(lowering, TYPE_VOID)));
    else if (first)
        size = size_of(lowering, clang_getCursorReferenced(children.items[0]));
    else
        size = integer_constant(
            lowering, TYPE_OFFSET,
            evaluate_text(lowering, format(lowering->context, "sizeof(%s)", element)));
    for (int i = first; i < first + length_count; i++)
        size = multiply(lowering, lower_length(lowering, children.items[i]), size);
    return size;
}

Value *lower_variable_sizeof(Lowering *lowering, CXCursor expression) {
    CursorList children = cursor_children(lowering->context, expression);
    if (children.count != 1)
        return size_of_written_type(lowering, expression, children);
    CXCursor operand = children.items[0];
    if (operand.kind == CXCursor_TypeRef)
        return size_of(lowering, clang_getCursorReferenced(operand));
    lower_effects(lowering, operand);
    return size_of(lowering, operand);
}
