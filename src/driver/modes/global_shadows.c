// global_shadows.c: makes the shadows of input globals, and resets the hidden ones on each call.
#include "driver/modes/modes.h"

#include "transform/derive/cells.h"
#include "transform/originals.h"

#include <string.h>

Global *export_shadow(Module *module, const Global *global, const char *prefix, int width) {
    const char *name = format(module->context, "%s_%s", prefix, global->name);
    FOR_EACH (Global *const, other, module->globals) {
        if (strcmp((*other)->name, name) != 0)
            continue;
        if ((*other)->linkage == LINKAGE_EXPORTED)
            return *other;
        if ((*other)->is_defined && (*other)->linkage == LINKAGE_EXTERNAL)
            fail(module->context, (*other)->location,
                 "'%s' is the name of the shadow that output defines; only declare it", name);
    }
    Global *shadow = add_shadow_global(module, global, LINKAGE_EXPORTED, width);
    shadow->name = name;
    return shadow;
}

Derivative *with_global_shadows(Module *module, const Derivative *derivative) {
    Derivative *copy = NEW(module->context, Derivative);
    *copy = *derivative;
    copy->globals = (PrimalList){0};
    FOR_EACH (const Primal, given, derivative->globals) {
        Primal input = *given;
        if (!input.shadow)
            input.shadow =
                copy->linkage == LINKAGE_EXPORTED
                    ? export_shadow(module, input.global, "d", copy->width)
                    : add_shadow_global(module, input.global, LINKAGE_INTERNAL, copy->width);
        PUSH(module->context, copy->globals, input);
    }
    return copy;
}

static bool is_shadowed_global(const Subject *subject, int object) {
    return bitset_has(&subject->activity->shadowed, object) &&
           object_at(subject->activity->points_to, object)->kind == OBJECT_GLOBAL;
}

typedef struct {
    CellVisitor visitor; // First, so that a visit can find the rest.
    Logic *logic;
    DerivativeKey key;
    const BitSet *targets;
    bool leaves_nulls; // For the pointers that have no shadow.
} ShadowReset;

// A pointer into a global with a shadow is moved to that. Any other stands for its own shadow.
static void reset_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    const ShadowReset *reset = (const ShadowReset *)visitor;
    const Type *bytes = ir_pointer_type(b, TYPE_CHAR);
    Value *pointer = ir_load(b, cells.second);
    if (!reset->leaves_nulls)
        ir_store(b, cells.first, pointer);
    FOR_EACH_BIT (object, reset->targets) {
        if (!is_shadowed_global(reset->key.subject, object))
            continue;
        Global *shadow = logic_shadow_global(reset->logic, reset->key.subject, object,
                                             reset->key.width, reset->key.is_replayed);
        Global *global = object_at(reset->key.subject->activity->points_to, object)->global;
        Value *start = ir_convert(b, original_data(b, global), ir_type(b, TYPE_SIZE));
        Value *offset = ir_sub(b, ir_convert(b, pointer, start->type), start);
        Value *size = ir_size(b->module, type_size(global->declared));
        Builder then = builder_if(b, ir_binary(b, OP_LT, offset, size));
        Value *moved = ir_convert(&then, ir_global_address(b->module, shadow), bytes);
        moved = ir_index(&then, moved, widened(&then, offset, visitor->widths[0]));
        ir_store(&then, cells.first, ir_convert(&then, moved, pointer->type));
    }
}

// The global that the object is and its shadow, if that is hidden; otherwise nulls.
static Pair hidden_shadow(Logic *logic, Builder *b, DerivativeKey key, int index) {
    const Object *object = object_at(key.subject->activity->points_to, index);
    if (!is_shadowed_global(key.subject, index) ||
        role_of_object(key.subject->activity->question, object) == ROLE_SHADOWED)
        return (Pair){0};
    if (type_size(object->global->declared) == 0)
        fail(b->module->context, object->global->location,
             "'%s' holds derivatives, but its size is not known; add the file that defines it",
             object->global->name);
    Value *global = original_data(b, object->global);
    Value *shadow = ir_global_address(
        b->module, logic_shadow_global(logic, key.subject, index, key.width, key.is_replayed));
    return (Pair){ir_convert(b, shadow, global->type), global};
}

void reset_global_shadows(Logic *logic, Builder *b, DerivativeKey key) {
    const PointsTo *points_to = key.subject->activity->points_to;
    for (int i = 0; i < object_count(points_to); i++) {
        Pair pair = hidden_shadow(logic, b, key, i);
        if (!pair.first)
            continue;
        clear_shadow(b, pair.first, key.width);
        ShadowReset reset = {{CELL_POINTER, reset_cell, .widths = {key.width, 1}},
                             logic,
                             key,
                             &object_at(points_to, i)->contents,
                             starts_with_null_shadows(key.subject->activity, i)};
        visit_cells(b, &reset.visitor, pair);
    }
}

void clear_global_derivatives(Logic *logic, Builder *b, DerivativeKey key) {
    for (int i = 0; i < object_count(key.subject->activity->points_to); i++) {
        Pair pair = {hidden_shadow(logic, b, key, i).first, NULL};
        if (pair.first)
            visit_cells(b, &(CellVisitor){CELL_FLOAT, clear_cell, .widths = {key.width, key.width}},
                        pair);
    }
}
