// globals.c: gives code that keeps its values encoded its own copies of constant tables.
#include "transform/truncate/truncate.h"

#include "support/pointer_map.h"

#include <math.h>

typedef struct {
    Context *context;
    const Truncation *truncation;
    PointerSet *seen;
} EncodingSearch;

static bool global_has_values(EncodingSearch *search, const Global *global);

// Zero has the same bits whether or not it is encoded.
static bool needs_encoding_within(void *state, Value *value) {
    EncodingSearch *search = state;
    if (value->kind == VALUE_FLOAT)
        return is_encoded(search->truncation, value->type) &&
               (value->real != 0 || signbit(value->real));
    return value->kind == VALUE_GLOBAL && global_has_values(search, value->global);
}

static bool global_has_values(EncodingSearch *search, const Global *global) {
    if (!pointer_set_add(search->context, &search->seen, global))
        return false;
    if (!global->is_defined || global->refusal)
        return (global->is_constant || global->refusal) &&
               type_reaches_float(search->context, global->declared);
    return visit_initializer(global->initializer, needs_encoding_within, search);
}

bool needs_encoding(Context *context, const Truncation *truncation, const Global *global) {
    if (truncation->mode != TRUNCATE_MEMORY || global->is_literal)
        return false;
    EncodingSearch search = {context, truncation, NULL};
    bool has_values = global_has_values(&search, global);
    pointer_map_discard(&search.seen);
    return has_values;
}

static Value *encoded_constant(Logic *logic, const Truncation *truncation, Value *value) {
    Module *module = logic->module;
    if (value->kind == VALUE_GLOBAL && needs_encoding(module->context, truncation, value->global))
        return ir_global_address(module, logic_encoded(logic, value->global, truncation));
    if (value->kind != VALUE_FLOAT || !is_encoded(truncation, value->type))
        return value;
    long double real = value->real;
    if (truncation->goes_through_f32)
        real = round_real(real, (Rounding){format_named("f32"), truncation->rounding.mode});
    return slot_constant(module, value->type, real, truncation->rounding);
}

static Initializer *encoded_initializer(Logic *logic, const Truncation *truncation,
                                        const Initializer *initializer) {
    Context *context = logic->module->context;
    if (!initializer)
        return NULL;
    Initializer *copy = NEW(context, Initializer);
    copy->offset = initializer->offset;
    if (initializer->value)
        copy->value = encoded_constant(logic, truncation, initializer->value);
    FOR_EACH (Initializer *const, part, initializer->parts) {
        Initializer *encoded = encoded_initializer(logic, truncation, *part);
        PUSH(context, copy->parts, encoded);
    }
    return copy;
}

// Only a constant with known contents can be copied: a copy of a variable would go out of date.
static void require_constant(Context *context, const Global *global) {
    if (global->refusal || !global->is_defined)
        fail(context, global->location,
             "--mode mem cannot encode '%s', as its values are not known; add the file that "
             "defines it, or use --mode op",
             global->name);
    if (!global->is_constant)
        fail(context, global->location,
             "--mode mem cannot encode the initial values of '%s', which may change; make it "
             "const, store encoded values in it at run time, or use --mode op",
             global->name);
}

Global *logic_encoded(Logic *logic, const Global *global, const Truncation *truncation) {
    static const MemoTable copies = {sizeof(Global *)};
    Global **known =
        (Global **)memo_record(logic->memo, &copies, TRUNCATION_KEY(global, truncation));
    if (*known)
        return *known;
    Context *context = logic->module->context;
    require_constant(context, global);
    const char *name =
        format(context, "%s_%s", global->name, format_name(context, truncation->rounding.format));
    Global *copy = *known =
        module_add_global(logic->module, name, LINKAGE_INTERNAL, global->declared);
    copy->location = global->location;
    copy->is_defined = copy->is_constant = true;
    copy->initializer = encoded_initializer(logic, truncation, global->initializer);
    return copy;
}
