// global_shadows.c: makes the shadows of input globals, and resets the hidden ones on each call.
#include "driver/global_shadows.h"

#include "transform/cells.h"

#include <string.h>

static void check_input(const Module *module, GlobalList inputs, const Global *global) {
    Context *context = module->context;
    FOR_EACH (Global *const, other, inputs)
        if (*other != global && strcmp((*other)->name, global->name) == 0)
            fail(context, global->location, "--wrt: several variables are named '%s'",
                 global->name);
    if (!type_reaches_float(context, global->declared))
        fail(context, global->location, "--wrt: '%s' holds no floating data", global->name);
    if (global->is_constant && type_holds_float(global->declared))
        fail(context, global->location,
             "--wrt: '%s' is const, so a compiler may use its value in its place; remove the const",
             global->name);
    if (type_size(global->declared) == 0)
        fail(context, global->location,
             "--wrt: the size of '%s' is not known; add the file that defines it", global->name);
}

void export_global_shadows(Module *module, GlobalList inputs) {
    FOR_EACH (Global *const, item, inputs) {
        Global *global = *item;
        check_input(module, inputs, global);
        if (global->exported_shadow)
            continue;
        const char *name = format(module->context, "d_%s", global->name);
        FOR_EACH (Global *const, other, module->globals)
            if ((*other)->is_defined && (*other)->linkage == LINKAGE_EXTERNAL &&
                strcmp((*other)->name, name) == 0)
                fail(module->context, (*other)->location,
                     "'%s' is the name of the shadow that output defines; only declare it", name);
        global->exported_shadow = add_shadow_global(module, global, LINKAGE_EXPORTED, 1);
    }
}

static bool is_shadowed_global(const Subject *subject, int object) {
    return bitset_has(&subject->activity->shadowed, object) &&
           object_at(subject->activity->points_to, object)->kind == OBJECT_GLOBAL;
}

typedef struct {
    CellVisitor visitor; // First, so that a visit can find the rest.
    Logic *logic;
    const Subject *subject;
    const BitSet *targets;
} Mirroring;

// A pointer into a global with a shadow is moved to that. Any other stands for its own shadow.
static void mirror_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    const Mirroring *mirroring = (const Mirroring *)visitor;
    const Type *bytes = type_pointer(b->module->types, ir_type(b, TYPE_CHAR));
    Value *pointer = ir_load(b, cells.second);
    ir_store(b, cells.first, pointer);
    FOR_EACH_BIT (object, mirroring->targets) {
        if (!is_shadowed_global(mirroring->subject, object))
            continue;
        Global *twin = logic_twin(mirroring->logic, mirroring->subject, object, visitor->widths[0]);
        Global *global = object_at(mirroring->subject->activity->points_to, object)->global;
        Value *start = ir_convert(b, ir_global_address(b->module, global), ir_type(b, TYPE_SIZE));
        Value *offset = ir_sub(b, ir_convert(b, pointer, start->type), start);
        Value *size = ir_size(b->module, type_size(global->declared));
        Builder then = builder_within(b, ir_if(b, ir_binary(b, OP_LT, offset, size))->regions[0]);
        Value *moved = ir_convert(&then, ir_global_address(b->module, twin), bytes);
        moved = ir_index(&then, moved, widened(&then, offset, visitor->widths[0]));
        ir_store(&then, cells.first, ir_convert(&then, moved, pointer->type));
    }
}

void reset_global_shadows(Logic *logic, Builder *b, const Subject *subject, int width) {
    const PointsTo *points_to = subject->activity->points_to;
    for (int i = 0; i < object_count(points_to); i++) {
        const Object *object = object_at(points_to, i);
        if (!is_shadowed_global(subject, i) ||
            role_of_object(subject->activity->question, object) == ROLE_SHADOWED)
            continue;
        if (type_size(object->global->declared) == 0)
            fail(b->module->context, object->global->location,
                 "'%s' holds derivatives, but its size is not known; add the file that defines it",
                 object->global->name);
        Value *global = ir_global_address(b->module, object->global);
        Value *twin = ir_global_address(b->module, logic_twin(logic, subject, i, width));
        ir_clear(b, twin);
        Mirroring mirroring = {
            {CELL_POINTER, mirror_cell, {width, 1}}, logic, subject, &object->contents};
        visit_cells(b, &mirroring.visitor, (Pair){ir_convert(b, twin, global->type), global});
    }
}
