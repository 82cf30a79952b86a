// legalize.c: rewrites what would hide a pointer's origin or an element's identity.
//
// Each rewrite leaves the program doing the same, by steps that a shadow can follow.
#include "analysis/calls/model.h"
#include "support/text.h"
#include "transform/derive/subject/workspace.h"

#include <string.h>

static const Type *bytes_type(const Builder *b) { return ir_pointer_type(b, TYPE_CHAR); }

// Has the users of the op's result take `base`, moved to the same address.
static void rebase(Module *module, Op *op, Value *base) {
    Builder b = builder_after(module, op);
    Value *pointer = op_result(op);
    Op *copy = op_new(module, op->code, op->location);
    for (int i = 0; i < op->operands.count; i++)
        op_add_operand(module, copy, op_operand(op, i));
    op_move(copy, op->parent, op);
    Value *found = op_add_result(module, copy, pointer->type, NULL);

    const Type *integer = ir_type(&b, TYPE_SIZE);
    Value *address = op->code == OP_CALL ? found : op_operand(op, 0);
    address = ir_convert(&b, address, integer);
    Op *branch = ir_if(&b, ir_binary(&b, OP_NE, address, ir_size(module, 0)));
    Builder then = builder_within(&b, branch->regions[0]);
    Value *distance = ir_sub(&then, address, ir_convert(&then, base, integer));
    distance = ir_convert(&then, distance, ir_type(&b, TYPE_OFFSET));
    Value *moved = ir_index(&then, ir_convert(&then, base, bytes_type(&b)), distance);
    ir_replace_uses(pointer, ir_if_result(module, branch, ir_convert(&then, moved, pointer->type),
                                          ir_zero(module, pointer->type)));
    op_erase(op);
    if (!found->uses)
        op_erase(copy);
}

static Value *pointer_behind(Value *integer);

static Value *pointer_behind_choice(const Value *integer) {
    const Op *op = integer->op;
    Value *pointers[2];
    for (int i = 0; i < COUNT_OF(pointers); i++)
        pointers[i] = pointer_behind(op->code == OP_IF ? op_yielded(op, i, integer->position)
                                                       : op_operand(op, 1 + i));
    return pointers[0] == pointers[1] ? pointers[0] : NULL;
}

// The one pointer that an integer is an offset or a rounding of, or null.
static Value *pointer_behind(Value *integer) {
    if (is_pointer(integer->type))
        return is_data_pointer(integer->type) ? integer : NULL;
    const Op *op = integer->kind == VALUE_RESULT ? integer->op : NULL;
    if (!op || type_size(integer->type) != integer->type->machine->pointer_size)
        return NULL;
    if (op->code == OP_CONVERT || op->code == OP_BITCAST)
        return pointer_behind(op_operand(op, 0));
    if (op->code == OP_IF || op->code == OP_SELECT)
        return pointer_behind_choice(integer);
    bool is_symmetric = op->code == OP_ADD || op->code == OP_AND || op->code == OP_OR ||
                        op->code == OP_MUL || op->code == OP_XOR;
    if (!is_symmetric && op->code != OP_SUB && op->code != OP_DIV && op->code != OP_SHL &&
        op->code != OP_SHR)
        return NULL;
    Value *first = pointer_behind(op_operand(op, 0));
    Value *second = pointer_behind(op_operand(op, 1));
    if (first && second)
        return first == second ? first : NULL;
    return first || !is_symmetric ? first : second;
}

// ---- Sorting and searching ----

static bool is_library_call(const Op *op) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && !callee->refusal && callee->derivation == DERIVE_FROM_BODY;
}

static Function *constant_version(Module *module, const Function *callee) {
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->derivation == DERIVE_AS_CONSTANT && !(*function)->body &&
            strcmp((*function)->name, callee->name) == 0)
            return *function;
    Function *constant =
        module_add_function(module, callee->name, callee->linkage, callee->signature);
    *constant = *callee;
    constant->address = NULL;
    constant->derivation = DERIVE_AS_CONSTANT;
    return constant;
}

static void make_constant(Module *module, Op *call) {
    op_set_callee(module, call, constant_version(module, op_callee(call)));
}

// The type of the elements, if the call shows it.
static const Type *sorted_type(const Op *call) {
    const Type *element = type_before_casts(op_operand(call, 1));
    const Value *size = op_operand(call, 3);
    bool is_whole = !is_raw_type(element) && type_size(element) > 0 &&
                    size->kind == VALUE_INTEGER && is_multiple_of(size, type_size(element));
    return is_whole ? element : NULL;
}

// Equal items, one after another. Each starts with an element.
typedef struct {
    Value *start;
    Value *stride;
} Items;

typedef struct {
    const Type *type; // What an element is made of; char if that is not known.
    Value *count;
    Items array;
    Items before; // A copy of the array.
    Items ranks;  // Each is an element, which is all that the comparison sees, and its position.
} Sorting;

static Items allocate_items(Builder *b, Value *count, Value *stride, const char *name) {
    return (Items){ir_named(ir_malloc(b, ir_mul(b, count, stride)), name), stride};
}

static Value *item_at(Builder *b, Items items, Value *index, const Type *type) {
    Value *offset = ir_mul(b, index, items.stride);
    Value *item = ir_index(b, ir_convert(b, items.start, bytes_type(b)), offset);
    return ir_convert(b, item, type_pointer(b->module->types, type));
}

// A buffer for an element and then a position, aligned for any type.
static Value *rank_size(Builder *b, Value *size) {
    Value *unit = ir_size(b->module, type_size(type_block_unit(b->module->types)));
    Value *units = ir_add(b, ir_div(b, size, unit), ir_size(b->module, 2));
    return ir_mul(b, units, unit);
}

static Value *position_at(Builder *b, const Sorting *sorting, Value *index) {
    Value *next = ir_add(b, index, ir_size(b->module, 1));
    Value *end = item_at(b, sorting->ranks, next, index->type);
    return ir_index(b, end, ir_int(b, -1));
}

static void copy_element(Builder *b, const Sorting *sorting, Items to, Value *to_index, Items from,
                         Value *from_index) {
    Value *destination = item_at(b, to, to_index, sorting->type);
    Value *source = item_at(b, from, from_index, sorting->type);
    ir_op(b, OP_COPY, 3, (Value *[]){destination, source, sorting->array.stride});
}

static void number_elements(Builder *b, const Sorting *sorting) {
    Value *index = NULL;
    Builder body = builder_in_for(b, ir_size(b->module, 0), sorting->count, "i", &index);
    copy_element(&body, sorting, sorting->before, index, sorting->array, index);
    copy_element(&body, sorting, sorting->ranks, index, sorting->array, index);
    ir_store(&body, position_at(&body, sorting, index), index);
}

static void permute_elements(Builder *b, const Sorting *sorting) {
    Value *index = NULL;
    Builder body = builder_in_for(b, ir_size(b->module, 0), sorting->count, "i", &index);
    Value *position = ir_load(&body, position_at(&body, sorting, index));
    copy_element(&body, sorting, sorting->array, index, sorting->before, position);
}

// All start with the array, its length and an element's size. Systems differ on whether a context
// comes before the comparison or after it. Old code declares qsort itself, with `char *` and `int`
// or with no prototype.
static bool is_sort(const Op *op) {
    bool is_named = is_library_call(op) && (call_traits(op) & CALL_SORTS) && op->operands.count > 4;
    return is_named && is_data_pointer(op_operand(op, 1)->type) &&
           is_integer(op_operand(op, 2)->type) && is_integer(op_operand(op, 3)->type) &&
           (!op->results.count || is_integer(op_result(op)->type));
}

// All take a key and then the array, and give null or a pointer into the array.
static bool is_search(const Op *op) {
    return is_library_call(op) && is_word_in(op_callee(op)->name, "bsearch bsearch_s lfind") &&
           op->operands.count > 5 && op->results.count;
}

// Sorts numbered copies of the elements, then moves the elements themselves by plain copies.
static void sort_by_permutation(Module *module, Op *call) {
    Builder outer = builder_before(module, call);
    Value *size = ir_convert(&outer, op_operand(call, 3), ir_type(&outer, TYPE_SIZE));
    Sorting sorting = {.type = sorted_type(call),
                       .count = ir_convert(&outer, op_operand(call, 2), size->type),
                       .array = {op_operand(call, 1), size}};
    make_constant(module, call);
    if (!sorting.type)
        sorting.type = ir_type(&outer, TYPE_CHAR);
    else if (!type_holds_float(sorting.type) && !type_holds_pointer(sorting.type))
        return;
    const Op *branch = ir_if(&outer, ir_binary(&outer, OP_GT, sorting.count, ir_size(module, 1)));
    Builder b = builder_within(&outer, branch->regions[0]);
    sorting.before = allocate_items(&b, sorting.count, size, "unsorted");
    sorting.ranks = allocate_items(&b, sorting.count, rank_size(&b, size), "ranks");
    number_elements(&b, &sorting);
    op_set_operand(call, 1, ir_convert(&b, sorting.ranks.start, op_operand(call, 1)->type));
    op_set_operand(call, 3, ir_convert(&b, sorting.ranks.stride, op_operand(call, 3)->type));
    op_move(call, b.region, b.next);
    if (call->results.count) // It is a status, and too few elements to sort are no error.
        ir_yield_from_arm(module, b.region, op_result(call),
                          ir_zero(module, op_result(call)->type));
    permute_elements(&b, &sorting);
    ir_op(&b, OP_FREE, 1, &sorting.ranks.start);
    ir_op(&b, OP_FREE, 1, &sorting.before.start);
}

// The library runs the comparison itself, so what that computes gets no derivative.
static bool comparison_stores_floats(Module *module, const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Value *comparison = ir_before_casts(op_operand(call, i));
        if (comparison->kind == VALUE_FUNCTION &&
            floats_written_by(module, comparison->function).count)
            return true;
    }
    return false;
}

void legalize(Module *module, Function *copy) {
    OpList ops = region_ops(module->context, copy->body);
    FOR_EACH (Op *const, item, ops) {
        Op *op = *item;
        if (makes_pointer_from_integer(op) && is_data_pointer(op_result(op)->type)) {
            Value *base = pointer_behind(op_operand(op, 0));
            if (base)
                rebase(module, op, base);
        } else if (is_search(op) && !comparison_stores_floats(module, op)) {
            make_constant(module, op);
            rebase(module, op, op_operand(op, 2));
        } else if (is_sort(op) && !comparison_stores_floats(module, op)) {
            sort_by_permutation(module, op);
        }
    }
}
