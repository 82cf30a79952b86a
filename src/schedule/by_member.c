// by_member.c: turns a function's own array of structs into one array for each member.
//
//     q = malloc(n * sizeof *q)               q_rho = malloc(n * 8); q_mom = malloc(n * 8)
//     for i: q[i].mom += q[i].rho       =>    for i: q_mom[i] += q_rho[i]
//
// Lanes then load and store whole vectors. Only offsets matter, so `a[i][2]` and `a[3 * i + 2]` are
// members too: the *stride* of a block is the largest size by which all its subscripts move, and a
// *member* is a scalar at a constant offset within that. A block is split only if every use of its
// address is in sight, and if loops mostly go through it in order.
#include "schedule/schedule.h"

#include "analysis/cost.h"
#include "analysis/loops/polynomial.h"
#include "analysis/memory/views.h"
#include "opt/evaluate.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "opt/pipeline.h"
#include "schedule/lanes/draft.h"
#include "support/numbers.h"

#include <inttypes.h>

enum { MOST_MEMBERS = 12, LEAST_ELEMENTS = 32, FEWEST_TRIPS = 8 };

typedef struct {
    int64_t offset;
    const Type *type;
    Value *array;
} BlockMember;

typedef struct {
    Module *module;
    Context *scratch;
    Op *allocation;
    PointerUses uses;
    int64_t stride;
    ARRAY(BlockMember) members;
} SplitBlock;

// ---- Offsets ----

static int64_t offset_in_element(const SplitBlock *block, const Value *pointer) {
    return floor_remainder(polynomial_constant_term(address_of(pointer).offset), block->stride);
}

static void narrow_stride(SplitBlock *block, Polynomial bytes) {
    block->stride = polynomial_is_modest(bytes)
                        ? polynomial_common_divisor(without_constant_term(bytes), block->stride)
                        : 1;
}

static bool steps_by_elements(const SplitBlock *block, const Op *index) {
    return type_size(op_result(index)->type->element) % block->stride == 0;
}

// A subscript that is not a count of whole elements is computed anew, in a wider type.
static bool can_rescale(const SplitBlock *block, const Op *address) {
    if (address->code != OP_INDEX || steps_by_elements(block, address))
        return true;
    Polynomial subscript = polynomial_of(op_operand(address, 1));
    FOR_EACH_FACTOR (factor, subscript)
        if (may_stand_for_negative(*factor) &&
            type_size((*factor)->type) < type_size(op_result(address)->type))
            return false;
    for (int i = 0; i < subscript.term_count; i++) {
        int64_t bytes =
            subscript.terms[i].coefficient * type_size(op_result(address)->type->element);
        if (subscript.terms[i].degree > 0 && bytes % block->stride != 0)
            return false;
    }
    return polynomial_is_modest(subscript);
}

// Which element the pointer leads into.
static Value *element_number(const SplitBlock *block, Builder *b, const Value *pointer) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    Value *number = ir_zero(b->module, type);
    int64_t bytes = -offset_in_element(block, pointer);
    for (; pointer->op != block->allocation; pointer = op_operand(pointer->op, 0)) {
        const Op *op = pointer->op;
        bytes += op->code == OP_FIELD ? op->field->offset : 0;
        if (op->code != OP_INDEX)
            continue;
        int64_t size = type_size(pointer->type->element);
        Value *step = folded_convert(b, op_operand(op, 1), type);
        if (steps_by_elements(block, op)) {
            step =
                folded_binary(b, OP_MUL, step, ir_integer(b->module, type, size / block->stride));
        } else {
            Polynomial moving = polynomial_of(op_operand(op, 1));
            bytes += size * polynomial_constant_term(moving);
            moving = without_constant_term(moving);
            for (int i = 0; i < moving.term_count; i++)
                moving.terms[i].coefficient = moving.terms[i].coefficient * size / block->stride;
            step = evaluate_offset(b, moving);
        }
        number = folded_binary(b, OP_ADD, number, step);
    }
    return folded_offset(b, number, bytes / block->stride);
}

// How many elements hold that many bytes.
static Value *count_elements(const SplitBlock *block, Builder *b, Value *bytes) {
    const Op *product = ir_defined_by(bytes, OP_MUL);
    for (int i = 0; product && i < 2; i++)
        if (ir_is_integer(op_operand(product, i), block->stride))
            return op_operand(product, 1 - i);
    return folded_divide_up(b, bytes, block->stride);
}

// ---- Copies and fills become plain accesses ----

static bool is_short(const SplitBlock *block, const Op *copy) {
    const Value *bytes = op_operand(copy, 2);
    return bytes->kind == VALUE_INTEGER && bytes->integer <= 2 * block->stride;
}

static int pointer_count(const Op *copy) { return copy->code == OP_COPY ? 2 : 1; }

// A block from `malloc` is copied as the `void *` that it was.
static void restore_types(Module *module, Op *copy) {
    Builder b = builder_before(module, copy);
    for (int i = 0; i < pointer_count(copy); i++) {
        Value *pointer = typed_pointer(op_operand(copy, i));
        const Op *cast = ir_is_constant(pointer) ? NULL : typing_cast(pointer);
        if (cast && is_raw_type(pointer->type->element))
            op_set_operand(copy, i, ir_convert(&b, pointer, op_result(cast)->type));
    }
}

static bool can_take_apart(const SplitBlock *block, Op *copy) {
    for (int i = 0; i < pointer_count(copy); i++)
        if (is_raw_type(type_before_casts(op_operand(copy, i))))
            return false;
    if (is_short(block, copy))
        return can_expand_copy(copy);
    Value *bytes = op_operand(copy, 2);
    // A loop over the elements must not overwrite those that it has yet to read.
    bool may_overlap = copy->code == OP_COPY &&
                       ir_before_moves(op_operand(copy, 0)) == ir_before_moves(op_operand(copy, 1));
    if (may_overlap || !polynomial_is_multiple(polynomial_of(bytes), block->stride))
        return false;
    op_set_operand(copy, 2, ir_size(block->module, block->stride));
    bool can_expand = can_expand_copy(copy);
    op_set_operand(copy, 2, bytes);
    return can_expand;
}

static void take_apart(const SplitBlock *block, Op *copy) {
    Module *module = block->module;
    if (!is_short(block, copy)) {
        Builder b = builder_before(module, copy);
        Value *count = count_elements(block, &b, op_operand(copy, 2));
        Op *loop = ir_for(&b, ir_zero(module, count->type), count, "element");
        op_move(copy, loop->regions[0], loop->regions[0]->last);
        b = builder_before(module, copy);
        for (int i = 0; i < pointer_count(copy); i++) {
            Value *first = typed_pointer(op_operand(copy, i));
            while (is_sequence(first->type->element) &&
                   type_size(first->type->element) != block->stride)
                first = ir_decay(&b, first);
            Value *step =
                ir_integer(module, count->type, block->stride / type_size(first->type->element));
            step = folded_binary(&b, OP_MUL, loop_counter(loop), step);
            op_set_operand(copy, i, ir_index(&b, first, step));
        }
        op_set_operand(copy, 2, ir_size(module, block->stride));
    }
    expand_copy(module, copy);
}

// ---- Choosing ----

static bool is_understood(const SplitBlock *block, const Use *use) {
    if (op_is_copy_or_fill(use->user))
        return can_take_apart(block, use->user);
    if (is_plain_access(use))
        return true;
    return (op_freed_block(use->user) == use->value || use_tests_for_null(use)) &&
           polynomial_is_zero(address_of(use->value).offset);
}

// How far the address moves in an iteration. It is unknown if that depends on the data.
static Polynomial step_in(const Op *loop, const Value *pointer) {
    Polynomial rest, unknown = {.is_unknown = true};
    if (loop->code != OP_FOR)
        return unknown;
    Polynomial step = polynomial_split(address_of(pointer).offset, loop_counter(loop), &rest);
    return polynomial_is_invariant(rest, loop) ? polynomial_magnitude(step) : unknown;
}

// A guess. It does not if it stores to an array that it also reaches through a table.
static bool may_run_in_lanes(Context *context, const Op *loop) {
    if (expected_runs(loop) < FEWEST_TRIPS || region_find_op(loop->regions[0], op_is_loop) ||
        carried_obstacle(context, loop))
        return false;
    AreaList areas = areas_of(context, touches_within(context, loop));
    FOR_EACH (const Area, area, areas)
        FOR_EACH (const Touch, touch, area->touches)
            if ((area->kinds & TOUCH_WRITES) && step_in(loop, touch->pointer).is_unknown)
                return false;
    return true;
}

// An access out of order would fetch a line of the cache for each member, where one held them all.
static bool is_mostly_walked(const SplitBlock *block) {
    double balance = 0;
    const Op *last_loop = NULL;
    bool has_lanes = false;
    FOR_EACH (const Use *, use, block->uses.others) {
        const Op *op = (*use)->user, *loop = op_innermost_loop(op);
        if (!loop || !op_is_scalar_access(op) || op_is_fallback(op) ||
            polynomial_is_invariant(address_of((*use)->value).offset, loop))
            continue;
        double runs = 1;
        for (const Op *outer = op_enclosing(op); outer; outer = op_enclosing(outer))
            runs *= expected_runs(outer);
        if (!polynomial_equal(step_in(loop, (*use)->value), polynomial_constant(block->stride))) {
            balance -= 2 * runs;
            continue;
        }
        if (loop != last_loop)
            has_lanes = may_run_in_lanes(block->scratch, loop);
        last_loop = loop;
        balance += has_lanes ? runs : -runs / 2;
    }
    return balance > 0;
}

static bool is_worth_a_try(SplitBlock *block) {
    FOR_EACH (const Use *, use, block->uses.others) {
        narrow_stride(block, address_of((*use)->value).offset);
        if (op_is_copy_or_fill((*use)->user))
            narrow_stride(block, polynomial_of(op_operand((*use)->user, 2)));
    }
    int64_t bytes = 0;
    bool is_fixed =
        polynomial_as_constant(polynomial_of_bytes(op_allocated_bytes(block->allocation)), &bytes);
    if (block->stride < 8 || (is_fixed && bytes < LEAST_ELEMENTS * block->stride))
        return false;
    FOR_EACH (const Use *, use, block->uses.others)
        if (op_is_scalar_access((*use)->user) &&
            type_size((*use)->value->type->element) >= block->stride)
            return false;
    return is_mostly_walked(block);
}

static void find_uses(SplitBlock *block) {
    ir_number(op_function_body(block->allocation));
    find_pointer_uses(block->scratch, op_result(block->allocation), &block->uses);
}

static OpList copies_of(const SplitBlock *block) {
    OpList copies = {0};
    FOR_EACH (const Use *, use, block->uses.others)
        if (op_is_copy_or_fill((*use)->user))
            PUSH(block->scratch, copies, (*use)->user);
    return copies;
}

// Fails if the block has a use that could not be redirected to its members.
static bool make_uses_plain(SplitBlock *block) {
    OpList copies = copies_of(block);
    FOR_EACH (Op *const, copy, copies)
        restore_types(block->module, *copy);
    find_uses(block);
    FOR_EACH (const Use *, use, block->uses.others)
        if (!is_understood(block, *use))
            return false;
    FOR_EACH (Op *const, copy, copies)
        if ((*copy)->parent) // A copy within the block is listed twice.
            take_apart(block, *copy);
    find_uses(block);
    return true;
}

static BlockMember *member_at(const SplitBlock *block, const Value *pointer) {
    int64_t offset = offset_in_element(block, pointer);
    FOR_EACH (BlockMember, member, block->members)
        if (member->offset == offset && member->type == pointer->type->element)
            return member;
    return NULL;
}

// Fails if two accesses share only some of their bytes, or differ in type.
static bool add_member(SplitBlock *block, const Value *pointer) {
    if (member_at(block, pointer))
        return true;
    BlockMember added = {offset_in_element(block, pointer), pointer->type->element, NULL};
    int64_t end = added.offset + type_size(added.type);
    FOR_EACH (const BlockMember, member, block->members)
        if (member->offset < end && added.offset < member->offset + type_size(member->type))
            return false;
    PUSH(block->scratch, block->members, added);
    return end <= block->stride && block->members.count <= MOST_MEMBERS;
}

static bool find_members(SplitBlock *block) {
    FOR_EACH (Op *const, address, block->uses.addresses)
        if (!can_rescale(block, *address))
            return false;
    FOR_EACH (const Use *, use, block->uses.others)
        if (op_is_scalar_access((*use)->user) && !add_member(block, (*use)->value))
            return false;
    return block->members.count > 0;
}

// ---- Splitting ----

// `q_rho` for the member `rho` of `q`, or else `q_2` for the third scalar of an element.
static const char *member_name(const SplitBlock *block, const BlockMember *member) {
    Context *context = block->module->context;
    const Op *cast = typing_cast(op_result(block->allocation));
    const Value *typed = op_result(cast ? cast : block->allocation);
    const char *name = typed->name ? typed->name : op_result(block->allocation)->name;
    name = name ? name : "saved";
    const Type *type = typed->type->element;
    while (is_sequence(type) && type_size(type) != block->stride)
        type = type->element;
    if (type_size(type) == block->stride)
        return scalar_name(context, name, type, member->offset);
    return format(context, "%s_%" PRId64, name, member->offset / type_size(member->type));
}

static Value *allocate_like(Builder *b, const Op *model, const Type *type, Value *count) {
    Value *size = ir_size(b->module, type_size(type));
    const Type *block = op_result(model)->type;
    switch (model->code) {
    case OP_VARIABLE:
        return ir_variable(b, type_sequence(b->module->types, TYPE_ARRAY, type, count->integer),
                           NULL);
    case OP_STACK_ARRAY:
        return ir_typed(b, OP_STACK_ARRAY, type_pointer(b->module->types, type), 1, &count);
    case OP_TAPE_TAKE:
        return ir_take(b, op_operand(model, 0), type, count);
    case OP_CALLOC:
        return ir_typed(b, OP_CALLOC, block, 2, (Value *[]){count, size});
    default:
        return ir_typed(b, OP_MALLOC, block, 1, (Value *[]){ir_mul(b, count, size)});
    }
}

static void allocate_members(SplitBlock *block) {
    const Op *model = block->allocation;
    Builder b = builder_before(block->module, block->allocation);
    Value *count = count_elements(block, &b, allocation_bytes(&b, model));
    FOR_EACH (BlockMember, member, block->members) {
        Value *array = allocate_like(&b, model, member->type, count);
        array->op->flags = model->flags;
        array->op->provenance = model->provenance;
        array->op->scratch = model->scratch;
        array->name = member_name(block, member);
        member->array = ir_named(ir_cast_pointer(&b, array, member->type), array->name);
    }
}

static void redirect_null_test(const SplitBlock *block, Builder *b, Op *test) {
    Value *is_missing = ir_bool(b->module, false);
    FOR_EACH (const BlockMember, member, block->members)
        is_missing =
            folded_binary(b, OP_OR, is_missing, ir_compare_with_zero(b, OP_EQ, member->array));
    op_replace(test, test->code == OP_EQ ? is_missing : ir_unary(b, OP_NOT, is_missing));
}

static void redirect_use(const SplitBlock *block, const Use *use) {
    Op *op = use->user;
    Builder b = builder_before(block->module, op);
    if (op_is_scalar_access(op)) {
        Value *number = element_number(block, &b, use->value);
        op_set_operand(op, 0, ir_index(&b, member_at(block, use->value)->array, number));
    } else if (use_tests_for_null(use)) {
        redirect_null_test(block, &b, op);
    } else {
        for (int i = 0; op->code != OP_FORGET && i < block->members.count; i++) {
            Value *array = ir_convert(&b, block->members.items[i].array, use->value->type);
            op_set_operand(duplicate_op(&b, op), use->position, array);
        }
        op_erase(op);
    }
}

static void split_block(const Logic *logic, SplitBlock *block) {
    allocate_members(block);
    FOR_EACH (const Use *, use, block->uses.others)
        redirect_use(block, *use);
    explain(logic, block->allocation->location,
            "array laid out as one array for each of %d members", block->members.count);
}

// Returns whether that may have changed the function.
static bool consider_block(const Logic *logic, Op *allocation) {
    SplitBlock block = {logic->module, scratch_open(logic->module->context), allocation,
                        .stride = 0};
    find_pointer_uses(block.scratch, op_result(allocation), &block.uses);
    bool is_tried = is_worth_a_try(&block);
    if (is_tried && make_uses_plain(&block) && find_members(&block))
        split_block(logic, &block);
    scratch_close(block.scratch);
    if (is_tried)
        ir_number(op_function_body(allocation));
    return is_tried;
}

void lay_out_by_member(Logic *logic, Function *function) {
    OpList allocations = {0};
    FOR_EACH_NESTED_OP (op, function->body)
        if (op_is_allocation(op) && op->code != OP_REALLOC && op->code != OP_ALIGNED_ALLOC &&
            op->code != OP_SHARED)
            PUSH(logic->module->context, allocations, op);
    ir_number(function->body);
    bool changed = false;
    FOR_EACH (Op *const, allocation, allocations)
        changed |= consider_block(logic, *allocation);
    if (changed)
        tidy_function(logic->module, function, logic->level);
}
