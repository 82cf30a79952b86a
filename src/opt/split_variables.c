// split_variables.c: gives each scalar piece of a variable a variable of its own.
//
// A variable is split when every access is at a constant offset and any two accesses cover the same
// bytes or none in common. A piece that is accessed as several types is held as the float or the
// pointer among them, so that its derivative stays in view.
#include "opt/passes.h"

#include "analysis/memory/alias.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    Op *op; // A load, store or accumulate.
    int64_t offset;
    int order;
} PieceAccess;

// Everything that is done with one variable's address.
typedef struct {
    Context *context;
    ARRAY(PieceAccess) accesses;
    OpList copies, forgets;
    PointerUses all;
} PieceUses;

static const Type *accessed_type(const PieceAccess *access) {
    return op_operand(access->op, 0)->type->element;
}

static void add_pointer_uses(Context *context, const Value *pointer, PointerUses *uses) {
    FOR_EACH_USE (use, pointer) {
        if (op_moves_pointer(use->user)) {
            PUSH(context, uses->addresses, use->user);
            add_pointer_uses(context, op_result(use->user), uses);
        } else {
            PUSH(context, uses->others, use);
        }
    }
}

void find_pointer_uses(Context *context, const Value *pointer, PointerUses *uses) {
    uses->addresses.count = uses->others.count = 0;
    add_pointer_uses(context, pointer, uses);
}

bool is_plain_access(const Use *use) {
    const Op *op = use->user;
    return op->code == OP_FORGET ||
           (op_is_scalar_access(op) && use->position == 0 && op_is_plain(op));
}

bool use_tests_for_null(const Use *use) {
    const Op *op = use->user;
    if (op->code == OP_CONVERT)
        return op_result(op)->type->kind == TYPE_BOOL;
    return (op->code == OP_EQ || op->code == OP_NE) &&
           ir_is_integer(op_operand(op, 1 - use->position), 0);
}

// Fails at a use that keeps the variable from being split.
static bool find_uses(PieceUses *uses, const Op *variable) {
    uses->accesses.count = uses->copies.count = uses->forgets.count = 0;
    find_pointer_uses(uses->context, op_result(variable), &uses->all);
    FOR_EACH (const Use *, use, uses->all.others) {
        Op *op = (*use)->user;
        Place place = whole_place((*use)->value);
        if (place.index || !(op_is_copy_or_fill(op) ? can_expand_copy(op) : is_plain_access(*use)))
            return false;
        if (op_is_copy_or_fill(op))
            PUSH(uses->context, uses->copies, op);
        else if (op->code != OP_FORGET)
            PUSH(uses->context, uses->accesses,
                 ((PieceAccess){op, place.offset, uses->accesses.count}));
        else if ((*use)->value == op_result(variable))
            PUSH(uses->context, uses->forgets, op);
        else
            return false;
    }
    return true;
}

static int type_preference(const Type *type) { return is_integer(type) ? 1 : 0; }

// By offset, and then with the type that the piece should have first.
static int compare_accesses(const void *first, const void *second) {
    const PieceAccess *x = first, *y = second;
    if (x->offset != y->offset)
        return x->offset < y->offset ? -1 : 1;
    int preference = type_preference(accessed_type(x)) - type_preference(accessed_type(y));
    return preference ? preference : x->order - y->order;
}

static bool pieces_are_disjoint(const PieceUses *uses, int64_t size) {
    const PieceAccess *piece = NULL;
    int64_t end = 0;
    FOR_EACH (const PieceAccess, access, uses->accesses) {
        if (piece && access->offset == piece->offset) {
            if (!can_reinterpret(accessed_type(access), accessed_type(piece)))
                return false;
        } else if (access->offset < end) {
            return false;
        } else {
            piece = access;
            end = piece->offset + type_size(accessed_type(piece));
        }
    }
    return end <= size;
}

const char *scalar_name(Context *context, const char *name, const Type *type, int64_t offset) {
    if (name && is_sequence(type)) {
        int64_t size = type_size(type->element), index = offset / size;
        name = type->kind == TYPE_COMPLEX ? format(context, "%s_%s", name, index ? "im" : "re")
                                          : format(context, "%s_%" PRId64, name, index);
        return scalar_name(context, name, type->element, offset % size);
    }
    int position = type->kind == TYPE_RECORD ? field_position_at(type->record, offset) : -1;
    if (!name || position < 0)
        return name;
    const Field *field = type->record->fields.items[position];
    name = field->name ? format(context, "%s_%s", name, field->name) : name;
    return scalar_name(context, name, field->declared->plain, offset - field->offset);
}

static Value *add_piece(Module *module, Op *variable, const PieceUses *uses,
                        const PieceAccess *access) {
    const Value *whole = op_result(variable);
    Builder b = builder_replacing(module, variable);
    const char *name =
        scalar_name(module->context, whole->name, whole->type->element, access->offset);
    Value *piece = ir_variable(&b, accessed_type(access), name);
    FOR_EACH (Op *, forget, uses->forgets) {
        b = builder_before(module, *forget);
        ir_op(&b, OP_FORGET, 1, &piece);
    }
    return piece;
}

static void redirect_access(Module *module, Op *op, Value *piece) {
    const Type *type = op_operand(op, 0)->type->element;
    if (type == piece->type->element) {
        op_set_operand(op, 0, piece);
        return;
    }
    Builder b = builder_replacing(module, op);
    if (op->code == OP_LOAD)
        ir_replace_uses(op_result(op), ir_reinterpret(&b, ir_load(&b, piece), type));
    else
        ir_store(&b, piece, ir_reinterpret(&b, op_operand(op, 1), piece->type->element));
    op_erase(op);
}

static void replace_with_pieces(Module *module, Op *variable, const PieceUses *uses) {
    Value *piece = NULL;
    FOR_EACH (const PieceAccess, access, uses->accesses) {
        if (!piece || access->offset != access[-1].offset)
            piece = add_piece(module, variable, uses, access);
        redirect_access(module, access->op, piece);
    }
    FOR_EACH (Op *, forget, uses->forgets)
        op_erase(*forget);
    for (int i = uses->all.addresses.count; i-- > 0;)
        op_erase(uses->all.addresses.items[i]);
    op_erase(variable);
}

static bool split_variable(Module *module, Op *variable, PieceUses *uses) {
    const Type *type = op_result(variable)->type->element;
    if (!find_uses(uses, variable))
        return false;
    bool has_copies = uses->copies.count > 0;
    if (!has_copies && uses->all.addresses.count == 0 && !is_aggregate(type))
        return false;
    if (has_copies) {
        FOR_EACH (Op *, copy, uses->copies)
            if ((*copy)->parent) // A copy within the variable is listed twice.
                expand_copy(module, *copy);
        find_uses(uses, variable);
    }
    if (uses->accesses.count > 0)
        qsort(uses->accesses.items, (size_t)uses->accesses.count, sizeof(PieceAccess),
              compare_accesses);
    if (!pieces_are_disjoint(uses, type_size(type)))
        return has_copies;
    replace_with_pieces(module, variable, uses);
    return true;
}

bool split_variables(Module *module, OpList variables) {
    PieceUses uses = {.context = scratch_open(module->context)};
    bool changed = false;
    FOR_EACH (Op *, variable, variables)
        changed |= split_variable(module, *variable, &uses);
    scratch_close(uses.context);
    return changed;
}
