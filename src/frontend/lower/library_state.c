// library_state.c: keeps libm's side effects in a program that looks at them.
//
// The libm ops are pure, although the functions may set errno, and lgamma sets signgam. If the
// program reads either, the ops that may set it and the accesses to it become volatile. So does the
// arithmetic of a function that uses the floating-point environment, itself or through a callee.
#include "frontend/lower/lowering.h"
#include "support/pointer_map.h"

#include <string.h>

typedef struct {
    bool (*is_address)(const Value *value);
    bool (*may_set)(const Op *op);
} LibraryState;

static bool is_errno_address(const Value *value) {
    const Op *call = ir_defined_by(value, OP_CALL);
    const Function *callee = call ? op_callee(call) : NULL;
    return callee && is_word_in(callee->name, "__errno_location __errno __error _errno");
}

static bool may_set_errno(const Op *op) {
    static const Opcode never_fail[] = {OP_CBRT,  OP_CEIL, OP_COPYSIGN,  OP_FABS, OP_FLOOR,
                                        OP_FMAX,  OP_FMIN, OP_NEARBYINT, OP_RINT, OP_ROUND,
                                        OP_TRUNC, OP_CMUL, OP_CDIV};
    for (int i = 0; i < COUNT_OF(never_fail); i++)
        if (op->code == never_fail[i])
            return false;
    return op_class(op) == CLASS_LIBM || op_class(op) == CLASS_COMPLEX;
}

static bool is_signgam_address(const Value *value) {
    return value->kind == VALUE_GLOBAL && !value->global->is_defined &&
           strcmp(value->global->name, "signgam") == 0;
}

static bool may_set_signgam(const Op *op) { return op->code == OP_LGAMMA; }

// Any use of the address but a store through it may lead to a read.
static bool may_read(const Op *op, const LibraryState *state) {
    for (int i = op->code == OP_STORE; i < op->operands.count; i++)
        if (state->is_address(op_operand(op, i)))
            return true;
    return false;
}

static bool is_read(const Module *module, const LibraryState *state) {
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (may_read(op, state))
                    return true;
    return false;
}

static void mark_volatile(const Region *body, const LibraryState *state) {
    FOR_EACH_NESTED_OP (op, body) {
        bool is_access = op->code == OP_LOAD || op->code == OP_STORE;
        if (is_access ? state->is_address(op_operand(op, 0)) : state->may_set(op))
            op->flags |= OP_VOLATILE;
    }
}

// ---- The floating-point environment ----

static bool is_environment_function(const char *name) {
    return is_word_in(name, "feclearexcept fedisableexcept feenableexcept fegetexceptflag "
                            "feholdexcept fesetenv fesetexceptflag fesetmode fesetround "
                            "fetestexcept feupdateenv");
}

static bool uses_environment(const Function *function, const PointerSet *users) {
    FOR_EACH_NESTED_OP (op, function->body) {
        const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
        if (callee &&
            (callee->body ? pointer_set_has(users, callee) : is_environment_function(callee->name)))
            return true;
    }
    return false;
}

static void hold_arithmetic_in_place(const Region *body) {
    FOR_EACH_NESTED_OP (op, body)
        if ((op_class(op) <= CLASS_COMPLEX && is_float(op_operand(op, 0)->type)) ||
            (op->code == OP_CALL && op_callee(op) && op_callee(op)->body))
            op->flags |= OP_VOLATILE | OP_PINNED;
}

static void mark_environment(const Module *module) {
    PointerSet *users = NULL;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        FOR_EACH (Function *const, item, module->functions) {
            const Function *function = *item;
            if (!function->body || pointer_set_has(users, function) ||
                !uses_environment(function, users))
                continue;
            has_grown = pointer_set_add(module->context, &users, function);
            hold_arithmetic_in_place(function->body);
        }
    }
}

void mark_library_state(Module *module) {
    mark_environment(module);
    static const LibraryState states[] = {
        {is_errno_address, may_set_errno},
        {is_signgam_address, may_set_signgam},
    };
    for (int i = 0; i < COUNT_OF(states); i++)
        if (is_read(module, &states[i]))
            FOR_EACH (Function *, function, module->functions)
                if ((*function)->body)
                    mark_volatile((*function)->body, &states[i]);
}
