// split_lanes.c: rebuilds a function with each value of lanes cut into pieces that fit a vector.
//
// GCC keeps a vector that is wider than the hardware's in memory. Ops that pass lanes to each other
// form a *web*. All pieces in a web have as many lanes as its widest numbers allow, so that they
// convert into each other. A piece of one lane is a scalar, and an op that vectors lack is done
// lane by lane.
#include "opt/passes.h"

#include "ir/clone.h"
#include "opt/fold.h"

typedef struct Web {
    struct Web *joined; // The web that this one is part of, or null.
    int widest;         // The size of its widest element that can be in a vector, or 0.
} Web;

typedef struct {
    Module *module;
    int vector_bytes;
    Web *webs;         // By the index of an old op.
    int most_lanes;    // In a piece of the op at hand.
    ValueList *pieces; // By the index of an old value.
} LaneCutter;

// ---- Webs ----

static Web *web_of(const LaneCutter *cutter, const Op *op) {
    Web *web = &cutter->webs[op->index];
    for (; web->joined; web = web->joined)
        if (web->joined->joined)
            web->joined = web->joined->joined;
    return web;
}

static void widen_web(Web *web, int size) { web->widest = size > web->widest ? size : web->widest; }

static void join_webs(const LaneCutter *cutter, const Op *op, const Op *other) {
    Web *web = web_of(cutter, op), *whole = web_of(cutter, other);
    widen_web(whole, web->widest);
    if (web != whole)
        web->joined = whole;
}

static void add_to_web(const LaneCutter *cutter, const Op *op, const Value *value) {
    if (!is_lanes(value->type))
        return;
    const Type *element = value->type->element;
    widen_web(web_of(cutter, op), is_vector_element(element) ? (int)type_size(element) : 1);
    if (!ir_is_constant(value))
        join_webs(cutter, op, ir_defining_op(value));
    if (op->code == OP_YIELD)
        join_webs(cutter, op, op_enclosing(op));
}

static void find_webs(const LaneCutter *cutter, const Region *body) {
    FOR_EACH_NESTED_OP (op, body) {
        for (int i = 0; i < op->operands.count; i++)
            add_to_web(cutter, op, op_operand(op, i));
        FOR_EACH (Value *const, result, op->results)
            add_to_web(cutter, op, *result);
    }
}

static LaneCutter cutter_for(const LaneCutter *cutter, const Op *op) {
    LaneCutter own = *cutter;
    int widest = web_of(cutter, op)->widest;
    own.most_lanes = widest && !cutter->module->is_portable ? cutter->vector_bytes / widest : 1;
    return own;
}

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
    if ((op->flags & OP_PINNED) && lanes * type_size(first->element) < NARROW_VECTOR_BYTES)
        return false;
    if ((op_has_vector_instruction(op) && op->code != OP_FABS) || op_is_vector_math(op))
        return lanes * type_size(first->element) >= NARROW_VECTOR_BYTES;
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

// Combines every `step`th piece from `first` on.
static Value *combine_pieces(const LaneCutter *cutter, Builder *b, Value *lanes, int first,
                             int step) {
    if (first + step >= piece_count(cutter, lanes->type))
        return piece_of(cutter, lanes, first);
    Value *even = combine_pieces(cutter, b, lanes, first, 2 * step);
    return ir_binary(b, lanes->type->element->kind == TYPE_BOOL ? OP_OR : OP_SUM, even,
                     combine_pieces(cutter, b, lanes, first + step, 2 * step));
}

// A mask is reduced by one op, once it is in one piece. Floats are added half to half, which takes
// compilers one shuffle each time, and rounds alike for every size of vector.
static Value *reduce_pieces(const LaneCutter *cutter, Builder *b, Value *lanes) {
    bool is_mask = lanes->type->element->kind == TYPE_BOOL;
    Value *total = combine_pieces(cutter, b, lanes, 0, 1);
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

// Compilers that choose the narrow version have its vectors, so only the gain is in question.
static Value *groups_when_narrow(const LaneCutter *cutter, const Op *if_vectors) {
    Value *groups = piece_of(cutter, op_operand(if_vectors, 0), 0);
    return if_vectors->flags & OP_NOT_NARROW ? ir_zero(cutter->module, groups->type) : groups;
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
        LaneCutter own = cutter_for(cutter, op);
        if (op->code == OP_IF_VECTORS && cutter->vector_bytes == NARROW_VECTOR_BYTES)
            add_piece(cutter, op_result(op), groups_when_narrow(cutter, op));
        else if (!op_has_lanes(op) || op_class(op) == CLASS_CONTROL)
            split_in_place(&own, &b, op);
        else if (op_class(op) == CLASS_MEMORY)
            split_access(&own, &b, op);
        else
            split_pure(&own, &b, op);
    }
}

void split_lanes(Module *module, Function *function, int vector_bytes) {
    Numbering numbering = ir_number(function->body);
    LaneCutter cutter = {module, vector_bytes, NEW_ARRAY(module->context, Web, numbering.op_count),
                         .most_lanes = 1,
                         .pieces = NEW_ARRAY(module->context, ValueList, numbering.value_count)};
    find_webs(&cutter, function->body);
    Region *body = region_new(module);
    split_region(&cutter, function->body, body);
    function->body = body;
}
