// kept.c: the memory that a library may use through a pointer that it got before the entry ran.
#include "analysis/memory/kept.h"

#include "analysis/calls/model.h"
#include "analysis/memory/unwritten.h"

// What the program does with a global's address.
typedef struct {
    bool is_confined;      // No code outside the files given can get it.
    bool is_lent;          // A library is handed it.
    bool has_lent_pointer; // A library is handed a pointer that the global holds.
} Lending;

static Lending *lending_of(const Module *module, const Global *global) {
    static const MemoTable lendings = {sizeof(Lending)};
    return side_record(module, &lendings, global);
}

static bool keeps_pointers(const Function *function) {
    return !function->body && !is_listed_in_library(function);
}

void mark_lent_globals(Module *module) {
    bool has_library = false;
    FOR_EACH (Function *const, function, module->functions)
        has_library |= keeps_pointers(*function);
    if (!has_library)
        return;
    Fated escaped = find_fated(module, FATE_ESCAPED), lent = find_fated(module, FATE_LENT);
    FOR_EACH (Global *const, global, module->globals) {
        const Value *address = ir_global_address(module, *global);
        *lending_of(module, *global) = (Lending){!pointer_set_has(escaped.addresses, address),
                                                 pointer_set_has(lent.addresses, address),
                                                 pointer_set_has(lent.holders, address)};
    }
}

static bool is_older_than_entry(const Object *object) { return object->argument || object->global; }

static bool acts_on_old_handle(Context *context, const PointsTo *points_to, const Op *call) {
    if (!call_acts_on_handle(context, call))
        return false;
    for (int i = 1; i < call->operands.count; i++)
        FOR_EACH_BIT (object, pointees(points_to, op_operand(call, i)))
            if (is_older_than_entry(object_at(points_to, object)))
                return true;
    return false;
}

static bool may_be_kept(const Module *module, const Object *object, bool is_any) {
    const Global *global = object->global;
    if (!global)
        return is_any && object->argument;
    const Lending *lending = lending_of(module, global);
    if (object->kind == OBJECT_BEYOND)
        return is_any || lending->has_lent_pointer;
    return !global->is_constant && (lending->is_lent || (is_any && !lending->is_confined));
}

BitSet kept_objects(const Module *module, const PointsTo *points_to, const Op *call) {
    Context *context = module->context;
    BitSet objects = {0};
    const Function *callee = op_callee(call);
    if (!callee || callee->body || callee->refusal || is_listed_in_library(callee) ||
        !(call_traits(call) & CALL_KEEPS_POINTERS))
        return objects;
    bool is_any = acts_on_old_handle(context, points_to, call);
    for (int i = 0; i < object_count(points_to); i++)
        if (may_be_kept(module, object_at(points_to, i), is_any))
            bitset_add(context, &objects, i);
    return objects;
}

bool is_read_only_argument(const Object *object) {
    const Type *declared = object->kind == OBJECT_ARGUMENT ? object->argument->declared : NULL;
    const Type *type = declared && is_pointer(declared) ? declared->element : NULL;
    while (type && !(type->qualifiers & QUALIFIER_CONST))
        type = is_sequence(type) ? type->element : NULL;
    return type != NULL;
}
