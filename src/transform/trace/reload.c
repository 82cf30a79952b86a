// reload.c: replaces reads of a copied latent value with loads from the array of them.
//
// A model has to keep a choice that it needs again, in a variable or an array, where a density that
// is written out would index its argument. Such copies tie iterations together, which keeps the
// gradient's loops from being fused or run in lanes.
#include "transform/trace/variant.h"

#include "analysis/loops/polynomial.h"
#include "ir/builder.h"

typedef struct {
    Module *module;
    Region *body;
    Value *latents;
    int64_t size; // Of one latent value.
} Reloader;

// In bytes; unknown if the value is no latent one.
static Polynomial offset_of_latent(const Reloader *reloader, const Value *value) {
    const Op *load = ir_defined_by(value, OP_LOAD);
    Address address = load ? address_of(op_operand(load, 0)) : (Address){0};
    return address.base == reloader->latents ? address.offset : (Polynomial){.is_unknown = true};
}

// Narrow unsigned arithmetic may wrap, as when adding UINT_MAX stands for subtracting 1.
static bool can_compute(const Reloader *reloader, Polynomial offset) {
    FOR_EACH_FACTOR (factor, offset)
        if (!is_signed((*factor)->type) && type_size((*factor)->type) < 8 &&
            !loop_of_counter(*factor))
            return false;
    return polynomial_is_modest(offset) && polynomial_is_multiple(offset, reloader->size);
}

static Value *latent_at(const Reloader *reloader, Builder *b, Polynomial offset) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    Value *index = ir_zero(b->module, type);
    for (const Term *term = offset.terms; term < offset.terms + offset.term_count; term++) {
        Value *product = ir_integer(b->module, type, term->coefficient / reloader->size);
        for (int i = 0; i < term->degree; i++)
            product = ir_mul(b, product, ir_convert(b, (Value *)term->factors[i], type));
        index = ir_add(b, index, product);
    }
    return ir_load(b, ir_index(b, reloader->latents, index));
}

// ---- Carried values ----

// What the iteration with this counter would get, had the one before it run.
static Polynomial offset_before(Polynomial rest, Polynomial step, const Value *counter) {
    Polynomial previous = polynomial_offset(polynomial_variable(counter), -1);
    return polynomial_add(rest, 1, polynomial_multiply(step, previous));
}

static Value *reloaded(const Reloader *reloader, Builder *b, Polynomial offset, Value *is_first,
                       Value *initial) {
    Value *latent = latent_at(reloader, b, offset);
    return is_first ? ir_select(b, is_first, initial, latent) : latent;
}

// If the first iteration gets some other value, the load that it ignores must be in bounds.
static void reload_carried(const Reloader *reloader, Op *loop, Carried carried) {
    Value *counter = loop_counter(loop), *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Polynomial rest,
        step = polynomial_split(offset_of_latent(reloader, carried.next), counter, &rest);
    Polynomial first = offset_before(rest, step, lower);
    bool continues = polynomial_equal(first, offset_of_latent(reloader, carried.initial));
    if (!polynomial_is_natural(step) || !polynomial_is_invariant(rest, loop) ||
        !can_compute(reloader, rest) || !(continues || polynomial_is_natural(first)))
        return;
    Builder b = builder_before(reloader->module, loop->regions[0]->first);
    Value *is_first = continues ? NULL : ir_binary(&b, OP_EQ, counter, lower);
    ir_replace_uses(carried.argument, reloaded(reloader, &b, offset_before(rest, step, counter),
                                               is_first, carried.initial));

    b = builder_after(reloader->module, loop);
    Op *has_run = ir_if(&b, ir_binary(&b, OP_LT, lower, upper));
    b = builder_within(&b, has_run->regions[0]);
    Value *last = latent_at(reloader, &b, offset_before(rest, step, upper));
    ir_replace_uses(carried.result, ir_if_result(b.module, has_run, last, carried.initial));
}

// ---- Arrays ----

// Returns false if anything but loads and stores gets at the memory.
static bool list_accesses(Context *context, const Value *pointer, OpList *accesses) {
    FOR_EACH_USE (use, pointer) {
        Op *user = use->user;
        Opcode code = user->code;
        if (op_moves_pointer(user)) {
            if (!list_accesses(context, op_result(user), accesses))
                return false;
        } else if ((code == OP_LOAD || code == OP_STORE) && use->position == 0 &&
                   op_is_plain(user)) {
            PUSH(context, *accesses, user);
        } else if (code != OP_FREE && code != OP_FORGET && code != OP_EQ && code != OP_NE) {
            return false;
        }
    }
    return true;
}

// The distance from each cell to the latent value that is stored there, if it is the same for all.
static Polynomial shift_of(const Reloader *reloader, OpList accesses) {
    Polynomial shift = {.is_unknown = true};
    bool is_first = true;
    FOR_EACH (Op *const, store, accesses) {
        if ((*store)->code != OP_STORE)
            continue;
        Polynomial own = polynomial_subtract(offset_of_latent(reloader, op_operand(*store, 1)),
                                             address_of(op_operand(*store, 0)).offset);
        if (!is_first && !polynomial_equal(shift, own))
            return (Polynomial){.is_unknown = true};
        shift = own;
        is_first = false;
    }
    return shift;
}

// Whether the shift has one value throughout the call, and has it by the time of the load.
static bool is_settled_before(const Reloader *reloader, Polynomial shift, const Op *load) {
    FOR_EACH_FACTOR (factor, shift)
        if (ir_region_of(*factor) != reloader->body ||
            ((*factor)->op && (*factor)->op->last_index >= load->index))
            return false;
    return true;
}

// Memory that starts undefined, and gets nothing but latent values, is a window on their array.
static void reload_array(const Reloader *reloader, const Op *allocation) {
    OpList accesses = {0};
    if (!list_accesses(reloader->module->context, op_result(allocation), &accesses))
        return;
    Polynomial shift = shift_of(reloader, accesses);
    FOR_EACH (Op *const, load, accesses) {
        if ((*load)->code != OP_LOAD || op_operand(*load, 0)->type != reloader->latents->type)
            continue;
        Polynomial offset = polynomial_add(shift, 1, address_of(op_operand(*load, 0)).offset);
        if (!can_compute(reloader, offset) || !is_settled_before(reloader, shift, *load))
            continue;
        Builder b = builder_before(reloader->module, *load);
        ir_replace_uses(op_result(*load), latent_at(reloader, &b, offset));
    }
}

void reload_latents(Module *module, Function *function, Value *latents) {
    Reloader reloader = {module, function->body, latents, type_size(latents->type->element)};
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *const, item, ops) {
        Op *op = *item;
        bool is_array =
            op->code == OP_VARIABLE || op->code == OP_STACK_ARRAY || op->code == OP_MALLOC;
        bool is_upward = op->code == OP_FOR && !(op->flags & OP_DOWNWARD);
        if (is_array || is_upward)
            ir_number(function->body);
        if (is_array)
            reload_array(&reloader, op);
        for (int i = 0; is_upward && i < op->results.count; i++)
            reload_carried(&reloader, op, loop_carried(op, i));
    }
}
