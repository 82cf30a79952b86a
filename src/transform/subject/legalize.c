// legalize.c: rewrites what would hide a pointer's origin or an element's identity.
//
// Each rewrite leaves the program doing the same, by steps that a shadow can follow.
#include "transform/subject/workspace.h"

#include <string.h>

static const Type *bytes_type(const Builder *b) {
    return type_pointer(b->module->types, ir_type(b, TYPE_CHAR));
}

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

// The one pointer that an integer is an offset or a rounding of, or null.
static Value *pointer_behind(Value *integer) {
    if (is_pointer(integer->type))
        return is_data_pointer(integer->type) ? integer : NULL;
    const Op *op = integer->kind == VALUE_RESULT ? integer->op : NULL;
    if (!op || type_size(integer->type) != sizeof(void *))
        return NULL;
    if (op->code == OP_CONVERT || op->code == OP_BITCAST)
        return pointer_behind(op_operand(op, 0));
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

// ---- qsort ----

static bool calls_library(const Op *op, const char *name, int argument_count) {
    const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->body && !callee->refusal && callee->derivation == DERIVE_FROM_BODY &&
           op->operands.count == 1 + argument_count && strcmp(callee->name, name) == 0;
}

// The array, as a pointer to what one element is made of.
static Value *sorted_array(Builder *b, const Op *call) {
    Value *array = op_operand(call, 1);
    while (ir_defined_by(array, OP_CONVERT) && is_pointer(op_operand(array->op, 0)->type) &&
           type_size(array->type->element) == 1)
        array = op_operand(array->op, 0);
    const Value *size = op_operand(call, 3);
    const Type *element = array->type->element;
    while (is_sequence(element))
        element = element->element;
    if (size->kind != VALUE_INTEGER || type_size(element) <= 1 ||
        size->integer % type_size(element) != 0)
        return NULL;
    if (size->integer != type_size(element))
        element = type_sequence(b->module->types, TYPE_ARRAY, element,
                                size->integer / type_size(element));
    return ir_convert(b, array, type_pointer(b->module->types, element));
}

static Value *allocate_array(Builder *b, const Type *element, Value *count, const char *name) {
    Value *bytes = ir_mul(b, count, ir_size(b->module, type_size(element)));
    Value *block =
        ir_typed(b, OP_MALLOC, type_pointer(b->module->types, ir_type(b, TYPE_VOID)), 1, &bytes);
    Op *branch = ir_if(b, ir_binary(b, OP_EQ, block, ir_zero(b->module, block->type)));
    Builder then = builder_within(b, branch->regions[0]);
    ir_fail(&then, "out of memory");
    Value *array = ir_convert(b, block, type_pointer(b->module->types, element));
    array->name = name;
    return array;
}

static void release_array(Builder *b, const Value *array) {
    ir_op(b, OP_FREE, 1, (Value *[]){op_operand(array->op, 0)});
}

static void assign(Builder *b, Value *destination, Value *source) {
    if (is_aggregate(source->type->element))
        ir_copy(b, destination, source);
    else
        ir_store(b, destination, ir_load(b, source));
}

static Function *constant_qsort(Module *module, const Function *qsort) {
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->derivation == DERIVE_AS_CONSTANT && !(*function)->body &&
            strcmp((*function)->name, qsort->name) == 0)
            return *function;
    Function *constant = module_add_function(module, qsort->name, qsort->linkage, qsort->signature);
    *constant = *qsort;
    constant->address = NULL;
    constant->derivation = DERIVE_AS_CONSTANT;
    return constant;
}

typedef struct {
    Value *array, *count;
    Value *before; // A copy of the array.
    Value *ranks;  // Each is an element, which is all that the comparison sees, and its position.
    const Field *key, *position;
} Sorting;

static Builder for_each_element(Builder *b, const Sorting *sorting, Value **index) {
    Op *loop = ir_for(b, ir_size(b->module, 0), sorting->count, "i");
    *index = loop_counter(loop);
    return builder_within(b, loop->regions[0]);
}

static void number_elements(Builder *b, const Sorting *sorting) {
    Value *index = NULL;
    Builder body = for_each_element(b, sorting, &index);
    Value *element = ir_index(&body, sorting->array, index);
    assign(&body, ir_index(&body, sorting->before, index), element);
    Value *rank = ir_index(&body, sorting->ranks, index);
    assign(&body, ir_field(&body, rank, sorting->key), element);
    ir_store(&body, ir_field(&body, rank, sorting->position), index);
}

static void permute_elements(Builder *b, const Sorting *sorting) {
    Value *index = NULL;
    Builder body = for_each_element(b, sorting, &index);
    Value *rank = ir_index(&body, sorting->ranks, index);
    Value *position = ir_load(&body, ir_field(&body, rank, sorting->position));
    Value *source = ir_index(&body, sorting->before, position);
    assign(&body, ir_index(&body, sorting->array, index), source);
}

// Sorts numbered copies of the elements, then moves the elements themselves by plain assignments.
static void sort_by_permutation(Module *module, Op *call) {
    Builder outer = builder_before(module, call);
    Sorting sorting = {.array = sorted_array(&outer, call), .count = op_operand(call, 2)};
    if (!sorting.array || sorting.count->type->kind != TYPE_SIZE)
        return;
    const Type *element = sorting.array->type->element;
    op_set_operand(call, 0, ir_function_address(module, constant_qsort(module, op_callee(call))));
    if (!type_holds_float(element) && !type_holds_pointer(element))
        return;
    const Op *branch = ir_if(&outer, ir_binary(&outer, OP_GT, sorting.count, ir_size(module, 1)));
    Builder b = builder_within(&outer, branch->regions[0]);
    const Type *rank = type_new_record(module->types, "ranked", false);
    sorting.key = record_append(module->types, rank->record, "element", element);
    sorting.position = record_append(module->types, rank->record, "position", sorting.count->type);
    sorting.before = allocate_array(&b, element, sorting.count, "unsorted");
    sorting.ranks = allocate_array(&b, rank, sorting.count, "ranks");
    number_elements(&b, &sorting);
    op_set_operand(call, 1, op_operand(sorting.ranks->op, 0));
    op_set_operand(call, 3, ir_size(module, type_size(rank)));
    op_move(call, b.region, b.next);
    permute_elements(&b, &sorting);
    release_array(&b, sorting.ranks);
    release_array(&b, sorting.before);
}

void legalize(Module *module, Function *copy) {
    OpList ops = region_ops(module->context, copy->body);
    FOR_EACH (Op *const, item, ops) {
        Op *op = *item;
        if (makes_pointer_from_integer(op) && is_data_pointer(op_result(op)->type)) {
            Value *base = pointer_behind(op_operand(op, 0));
            if (base)
                rebase(module, op, base);
        } else if (calls_library(op, "bsearch", 5) && op->results.count) {
            rebase(module, op, op_operand(op, 2));
        } else if (calls_library(op, "qsort", 4) && !(op->results.count && op_result(op)->uses)) {
            sort_by_permutation(module, op);
        }
    }
}
