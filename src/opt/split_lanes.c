// split_lanes.c: rebuilds a function with each value of lanes cut into pieces that fit a vector.
//
// GCC keeps a vector that is wider than the hardware's in memory. All pieces in a function have as
// many lanes as its widest numbers allow, so that they convert into each other. A piece of one lane
// is a scalar, and an op that vectors lack is done lane by lane.
#include "opt/passes.h"

#include "ir/clone.h"
#include "opt/fold.h"

typedef struct {
    Module *module;
    int most_lanes;    // In a piece.
    ValueList *pieces; // By the index of an old value.
} LaneCutter;

// ---- Pieces ----

static int piece_lanes(const LaneCutter *cutter, const Type *type) {
    if (!is_lanes(type) || !is_vector_element(type->element))
        return 1;
    return lane_count(type) < cutter->most_lanes ? lane_count(type) : cutter->most_lanes;
}

static int piece_count(const LaneCutter *cutter, const Type *type) {
    return lane_count(type) / piece_lanes(cutter, type);
}

static const Type *piece_type(const LaneCutter *cutter, const Type *type) {
    int lanes = piece_lanes(cutter, type);
    return lanes == 1 ? lane_type(type) : type_lanes(cutter->module->types, type->element, lanes);
}

static const char *piece_name(const LaneCutter *cutter, const Value *value, int index) {
    int count = piece_count(cutter, value->type);
    if (!value->name || count == 1)
        return value->name;
    Context *context = cutter->module->context;
    return count == 2 ? format(context, "%s_%s", value->name, index ? "hi" : "lo")
                      : format(context, "%s_%d", value->name, index);
}

// For a scalar, this gives the same value whatever the index.
static Value *piece_of(const LaneCutter *cutter, Value *value, int index) {
    if (!ir_is_constant(value))
        return cutter->pieces[value->index].items[is_lanes(value->type) ? index : 0];
    return is_lanes(value->type)
               ? ir_retyped(cutter->module, value, piece_type(cutter, value->type))
               : value;
}

static void add_piece(const LaneCutter *cutter, const Value *value, Value *piece) {
    ValueList *pieces = &cutter->pieces[value->index];
    ir_named(piece, piece_name(cutter, value, pieces->count));
    PUSH(cutter->module->context, *pieces, piece);
}

static Value *lane_of(const LaneCutter *cutter, Builder *b, Value *value, int index) {
    int lanes = piece_lanes(cutter, value->type);
    Value *piece = piece_of(cutter, value, index / lanes);
    return lanes == 1 ? piece : folded_lane(b, piece, index % lanes);
}

static void add_lanes(const LaneCutter *cutter, Builder *b, const Value *value, Value **scalars) {
    int lanes = piece_lanes(cutter, value->type);
    for (int i = 0; i < lane_count(value->type); i += lanes)
        add_piece(cutter, value,
                  lanes == 1 ? scalars[i]
                             : ir_pack(b, (ValueList){.items = scalars + i, .count = lanes}));
}

static Op *start_copy(Builder *b, const Op *op) {
    Op *copy = op_new(b->module, op->code, op->location);
    copy->flags = op->flags;
    copy->field = op->field;
    copy->origin = op->origin;
    return copy;
}

// ---- Pure ops ----

static void split_by_lane(const LaneCutter *cutter, Builder *b, const Op *op) {
    Value *results[2][MOST_LANES] = {0};
    for (int lane = 0; lane < lane_count(op_result(op)->type); lane++) {
        Op *copy = start_copy(b, op);
        for (int i = 0; i < op->operands.count; i++)
            op_add_operand(b->module, copy, lane_of(cutter, b, op_operand(op, i), lane));
        for (int i = 0; i < op->results.count; i++)
            results[i][lane] =
                op_add_result(b->module, copy, op->results.items[i]->type->element, NULL);
        op_move(copy, b->region, b->next);
    }
    for (int i = 0; i < op->results.count; i++)
        add_lanes(cutter, b, op->results.items[i], results[i]);
}

static bool has_vector_form(const LaneCutter *cutter, const Op *op) {
    int lanes = piece_lanes(cutter, op_result(op)->type);
    for (int i = 0; i < op->operands.count; i++) {
        const Type *type = op_operand(op, i)->type;
        if (is_lanes(type) && piece_lanes(cutter, type) != lanes)
            return false;
    }
    if (lanes == 1 || op_operand(op, 0)->type->kind == TYPE_BOOL)
        return lanes > 1;
    const Type *first = op_operand(op, 0)->type;
    if ((op->flags & OP_PINNED) && lanes * type_size(first->element) < VECTOR_BYTES / 2)
        return false;
    if (op->code == OP_SQRT || op_is_approximate(op))
        return lanes * type_size(first->element) == VECTOR_BYTES;
    if (op->code == OP_SHL || op->code == OP_SHR)
        return first == op_operand(op, 1)->type;
    if (op_is_ordering(op))
        return first->element->kind != TYPE_BOOL;
    return op_class(op) <= CLASS_PURE || op->code == OP_STRONG_MUL || op->code == OP_STRONG_DIV ||
           op->code == OP_ZERO_MUL || op->code == OP_FABS;
}

static Value *convert_vector(Builder *b, Value *x, const Type *type) {
    if (x->type->element->kind == TYPE_BOOL) {
        Value *one =
            is_float(type->element) ? ir_real(b->module, type, 1) : ir_integer(b->module, type, 1);
        return ir_select(b, x, one, ir_zero(b->module, type));
    }
    if (type->element->kind == TYPE_BOOL)
        return ir_compare_with_zero(b, OP_NE, x);
    return ir_convert(b, x, type);
}

static Value *vector_op(const LaneCutter *cutter, Builder *b, const Op *op, int index) {
    const Type *type = piece_type(cutter, op_result(op)->type);
    Value *x = piece_of(cutter, op_operand(op, 0), index);
    if (op->code == OP_CONVERT)
        return convert_vector(b, x, type);
    Op *copy = start_copy(b, op);
    for (int i = 0; i < op->operands.count; i++)
        op_add_operand(b->module, copy, piece_of(cutter, op_operand(op, i), index));
    op_move(copy, b->region, b->next);
    return op_add_result(b->module, copy, type, NULL);
}

static void split_splat(const LaneCutter *cutter, Builder *b, const Op *op) {
    const Type *type = op_result(op)->type;
    Value *piece = piece_of(cutter, op_operand(op, 0), 0);
    if (piece_lanes(cutter, type) > 1)
        piece = ir_splat(b, piece, piece_lanes(cutter, type));
    for (int i = 0; i < piece_count(cutter, type); i++)
        PUSH(b->module->context, cutter->pieces[op_result(op)->index], piece);
}

static Value *half_of(Builder *b, Value *lanes, int half) {
    ValueList scalars = {0};
    int count = lane_count(lanes->type) / 2;
    for (int i = 0; i < count; i++)
        PUSH(b->module->context, scalars, ir_lane(b, lanes, half * count + i));
    return count == 1 ? scalars.items[0] : ir_pack(b, scalars);
}

// Combines the pieces into one. A mask is then reduced by one op. Floats are added half to half,
// which takes compilers one shuffle each time.
static Value *reduce_pieces(const LaneCutter *cutter, Builder *b, Value *lanes) {
    bool is_mask = lanes->type->element->kind == TYPE_BOOL;
    Value *total = piece_of(cutter, lanes, 0);
    for (int i = 1; i < piece_count(cutter, lanes->type); i++)
        total = ir_binary(b, is_mask ? OP_OR : OP_SUM, total, piece_of(cutter, lanes, i));
    while (!is_mask && is_lanes(total->type)) {
        Value *low = half_of(b, total, 0);
        total = ir_binary(b, OP_SUM, low, half_of(b, total, 1));
    }
    return is_lanes(total->type) ? ir_reduce(b, total) : total;
}

static void split_pure(const LaneCutter *cutter, Builder *b, const Op *op) {
    const Value *result = op_result(op);
    if (op->code == OP_GRAFT) {
        for (int i = 0; i < piece_count(cutter, result->type); i++)
            add_piece(cutter, result, piece_of(cutter, op_operand(op, 0), i));
    } else if (op->code == OP_SPLAT) {
        split_splat(cutter, b, op);
    } else if (op->code == OP_REDUCE) {
        add_piece(cutter, result, reduce_pieces(cutter, b, op_operand(op, 0)));
    } else if (op->code == OP_LANE) {
        int index = (int)op_operand(op, 1)->integer;
        add_piece(cutter, result, lane_of(cutter, b, op_operand(op, 0), index));
    } else if (op->code == OP_PACK) {
        Value *scalars[MOST_LANES] = {0};
        for (int i = 0; i < op->operands.count; i++)
            scalars[i] = piece_of(cutter, op_operand(op, i), 0);
        add_lanes(cutter, b, result, scalars);
    } else if (has_vector_form(cutter, op)) {
        for (int i = 0; i < piece_count(cutter, result->type); i++)
            add_piece(cutter, result, vector_op(cutter, b, op, i));
    } else {
        split_by_lane(cutter, b, op);
    }
}

// ---- Memory ----

static Value *piece_address(const LaneCutter *cutter, Builder *b, Value *pointer, int index) {
    TypeTable *types = b->module->types;
    const Type *whole = pointer->type->element, *piece = piece_type(cutter, whole);
    if (piece == whole)
        return pointer;
    Value *first = folded_convert(b, pointer, type_pointer(types, piece));
    return folded_binary(b, OP_INDEX, first, ir_int(b, index));
}

static void split_access(const LaneCutter *cutter, Builder *b, const Op *op) {
    Value *pointer = piece_of(cutter, op_operand(op, 0), 0);
    for (int i = 0; i < piece_count(cutter, pointer->type->element); i++) {
        Value *address = piece_address(cutter, b, pointer, i);
        if (op->code == OP_LOAD)
            add_piece(cutter, op_result(op), ir_load(b, address));
        else
            ir_op(b, op->code, 2, (Value *[]){address, piece_of(cutter, op_operand(op, 1), i)});
    }
}

void accumulate_by_lane(Module *module, Op *sum, unsigned flags) {
    Builder b = builder_before(module, sum);
    Value *lanes = op_operand(sum, 1);
    Value *cells = ir_cast_pointer(&b, op_operand(sum, 0), lanes->type->element);
    for (int i = 0; i < lane_count(lanes->type); i++) {
        Value *cell = ir_index(&b, cells, ir_int(&b, i));
        ir_accumulate(&b, cell, ir_lane(&b, lanes, i))->flags = flags;
    }
    op_erase(sum);
}

// ---- Everything else ----

static void split_region(const LaneCutter *cutter, const Region *source, Region *region);

// Each operand and result becomes all of its pieces, which suits yields, branches and loops.
static void split_in_place(const LaneCutter *cutter, Builder *b, const Op *op) {
    Op *copy = start_copy(b, op);
    for (int i = 0; i < op->operands.count; i++)
        for (int j = 0; j < piece_count(cutter, op_operand(op, i)->type); j++)
            op_add_operand(b->module, copy, piece_of(cutter, op_operand(op, i), j));
    for (int i = 0; i < op->region_count; i++)
        split_region(cutter, op->regions[i], op_add_region(b->module, copy));
    FOR_EACH (Value *const, result, op->results)
        for (int j = 0; j < piece_count(cutter, (*result)->type); j++)
            add_piece(cutter, *result,
                      op_add_result(b->module, copy, piece_type(cutter, (*result)->type), NULL));
    op_move(copy, b->region, b->next);
}

static void split_region(const LaneCutter *cutter, const Region *source, Region *region) {
    Module *module = cutter->module;
    FOR_EACH (Value *const, argument, source->arguments) {
        const Type *type = (*argument)->type;
        for (int j = 0; j < piece_count(cutter, type); j++) {
            Value *piece = region_add_argument(module, region, piece_type(cutter, type), NULL);
            piece->declared = (*argument)->declared;
            add_piece(cutter, *argument, piece);
        }
    }
    FOR_EACH_OP (op, source) {
        Builder b = {module, region, .location = op->location, .origin = op->origin};
        if (!op_has_lanes(op) || op_class(op) == CLASS_CONTROL)
            split_in_place(cutter, &b, op);
        else if (op_class(op) == CLASS_MEMORY)
            split_access(cutter, &b, op);
        else
            split_pure(cutter, &b, op);
    }
}

static int64_t wider(int64_t size, const Type *type) {
    if (!is_lanes(type))
        return size;
    int64_t own = is_vector_element(type->element) ? type_size(type->element) : 1;
    return own > size ? own : size;
}

// The size of the widest element that can be in a vector, or 0 if there are no lanes.
static int64_t widest_element(const Region *body) {
    int64_t size = 0;
    FOR_EACH_NESTED_OP (op, body) {
        for (int i = 0; i < op->operands.count; i++)
            size = wider(size, op_operand(op, i)->type);
        FOR_EACH (Value *const, result, op->results)
            size = wider(size, (*result)->type);
    }
    return size;
}

bool split_lanes(Module *module, Function *function) {
    int64_t widest = widest_element(function->body);
    if (widest == 0)
        return false;
    int value_count = ir_number(function->body).value_count;
    LaneCutter cutter = {module, module->is_portable ? 1 : (int)(VECTOR_BYTES / widest),
                         NEW_ARRAY(module->context, ValueList, value_count)};
    Region *body = region_new(module);
    split_region(&cutter, function->body, body);
    function->body = body;
    return true;
}
