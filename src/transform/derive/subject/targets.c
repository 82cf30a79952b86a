// targets.c: finds the functions that an indirect call may lead to.
//
// A pointer from the entry's caller may lead to each function that fits, with one exception.
// Libraries name their methods by *handles*, as in `const struct method *euler = &euler_table`.
// Other code could point one at another's table, but that is too rare to be worth a derivative of
// every method. So such a call fails at run time.
#include "transform/derive/subject/targets.h"

#include "opt/passes.h"
#include "transform/indirect.h"

#include <string.h>

// ---- Functions that a caller could name ----

static bool hand_out(void *state, Value *value) {
    TargetFinder *finder = state;
    if (value->kind == VALUE_FUNCTION &&
        !function_list_contains(finder->handed_out, value->function))
        PUSH(finder->workspace->context, finder->handed_out, value->function);
    return false;
}

// Output could neither recognise nor copy a static handler that counts in a static variable. It may
// well be another program's, so it is left to the indirect call.
static void hand_out_if_reachable(TargetFinder *finder, Value *value) {
    if (value->kind == VALUE_FUNCTION &&
        (value->function->linking.embedded_name ||
         !is_tied_to_its_file(finder->workspace->module, value->function)))
        hand_out(finder, value);
}

// Null unless the global is a handle.
static const Global *table_of(const Global *handle) {
    const Value *address = handle && handle->initializer && is_pointer(handle->declared)
                               ? handle->initializer->value
                               : NULL;
    const Global *table = address && address->kind == VALUE_GLOBAL ? address->global : NULL;
    return table && table->is_constant && table->linkage == LINKAGE_INTERNAL &&
                   handle->linkage == LINKAGE_EXTERNAL
               ? table
               : NULL;
}

static bool note_method(void *state, Value *value) {
    TargetFinder *finder = state;
    if (value->kind == VALUE_FUNCTION && value->function->linkage == LINKAGE_INTERNAL)
        pointer_set_add(finder->workspace->context, &finder->methods, value->function);
    return false;
}

// Tables of methods often cast each to a type that takes a base struct or a `void *`.
static bool *is_cast_to(const TargetFinder *finder, const Function *function, const Type *pointer) {
    static const MemoTable casts = {sizeof(bool)};
    return memo_record(finder->casts, &casts,
                       MEMO_KEY((uintptr_t)function, (uintptr_t)pointer->plain));
}

static void note_cast(const TargetFinder *finder, const Value *value, const Type *type) {
    if (value && value->kind == VALUE_FUNCTION && value->type != type->plain)
        *is_cast_to(finder, value->function, type) = true;
}

static void note_casts_in(const TargetFinder *finder, const Initializer *initializer,
                          const Type *type) {
    if (!initializer)
        return;
    note_cast(finder, initializer->value, type);
    for (int i = 0; i < initializer->parts.count; i++)
        note_casts_in(finder, initializer->parts.items[i],
                      is_sequence(type) ? type->element : type->record->fields.items[i]->declared);
}

void find_handed_out(TargetFinder *finder) {
    Module *module = finder->workspace->module;
    finder->casts = memo_new(finder->workspace->context);
    FOR_EACH (Global *const, global, module->globals) {
        note_casts_in(finder, (*global)->initializer, (*global)->declared);
        visit_initializer((*global)->initializer, hand_out, finder);
        if (table_of(*global))
            visit_initializer(table_of(*global)->initializer, note_method, finder);
    }
    FOR_EACH (Function *const, item, module->functions) {
        Function *function = *item;
        bool is_defined = function->body || function->refusal || function->rules;
        if (function->linkage == LINKAGE_EXTERNAL && is_defined)
            hand_out(finder, ir_function_address(module, function));
        if (!function->body || function->origin == ORIGIN_WORKING_COPY)
            continue;
        FOR_EACH_NESTED_OP (op, function->body) {
            for (int i = op->code == OP_CALL; i < op->operands.count; i++)
                hand_out_if_reachable(finder, op_operand(op, i));
            if (op->code == OP_CONVERT)
                note_cast(finder, op_operand(op, 0), op_result(op)->type);
        }
    }
}

// ---- A library's own programs ----

static bool share_folder(const Function *first, const Function *second) {
    const SourceFile *x = first->location.file, *y = second->location.file;
    if (!x || !y)
        return true;
    const char *slash = strrchr(x->path, '/');
    size_t length = slash ? (size_t)(slash + 1 - x->path) : 0;
    return strncmp(x->path, y->path, length) == 0 && !strchr(y->path + length, '/');
}

static bool seems_part_of_test(const Module *module, const Function *function) {
    if (function->location.file && has_prefix(base_name(function->location.file->path), "test"))
        return true;
    FOR_EACH (Function *const, other, module->functions)
        if ((*other)->location.file == function->location.file &&
            strcmp((*other)->name, "main") == 0)
            return true;
    return false;
}

// Once a target lies outside the entry's folder, the files in there that have a `main` or are named
// test* are taken for the library's tests. Output would not link if it named their functions.
static FunctionList without_library_tests(TargetFinder *finder, FunctionList targets) {
    const Workspace *workspace = finder->workspace;
    FunctionList kept = {0};
    FOR_EACH (Function *const, target, targets) {
        bool is_librarys = share_folder(workspace->entry, *target);
        finder->has_users_target |= !is_librarys;
        if (!is_librarys || (*target)->location.file == workspace->entry->location.file ||
            !seems_part_of_test(workspace->module, *target))
            PUSH(workspace->context, kept, *target);
    }
    return finder->has_users_target ? kept : targets;
}

// ---- The targets of one call ----

bool may_come_from_outside(const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        ObjectKind kind = object_at(points_to, i)->kind;
        if (kind == OBJECT_FOREIGN || kind == OBJECT_ARGUMENT || kind == OBJECT_BEYOND)
            return true;
    }
    return false;
}

// Whether all that the pointer may get from the caller lies behind handles.
static bool comes_through_handles(const PointsTo *points_to, const Op *call) {
    bool has_handle = false;
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_ARGUMENT && object->kind != OBJECT_BEYOND)
            continue;
        if (!table_of(object->global))
            return false;
        has_handle = true;
    }
    return has_handle;
}

static bool comes_through_arguments(const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0)))
        if (object_at(points_to, i)->argument &&
            !is_float(object_at(points_to, i)->argument->type->element))
            return true;
    return false;
}

FunctionList known_targets(const TargetFinder *finder, const PointsTo *points_to, const Op *call) {
    Module *module = finder->workspace->module;
    FunctionList targets = {0};
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        Function *function = object_at(points_to, i)->function;
        if (function && call_fits(module, call, function, FIT_LOOSELY))
            PUSH(module->context, targets, function);
    }
    return targets;
}

FunctionList callers_targets(TargetFinder *finder, const Program *program,
                             const PointsTo *points_to, const Op *call) {
    Module *module = program->module;
    FunctionList targets = {0};
    bool knows_method = comes_through_handles(points_to, call);
    // Where the program builds its objects itself, it brings their methods too.
    bool takes_casts = comes_through_arguments(points_to, call);
    FOR_EACH (Function *const, function, finder->handed_out) {
        bool is_cast = takes_casts && *is_cast_to(finder, *function, op_operand(call, 0)->type);
        if (*function == program->entry->source ||
            (knows_method && pointer_set_has(finder->methods, *function)) ||
            !call_fits(module, call, *function, is_cast ? FIT_LOOSELY : FIT_EXACTLY))
            continue;
        if (contradicts_given_type(finder->workspace, points_to, call, *function))
            advise_on_unknown_target(module, call,
                                     "pass objects of the types that --as has given, and add the "
                                     "file that defines the function");
        else
            PUSH(module->context, targets, *function);
    }
    FunctionList kept = without_library_tests(finder, targets);
    if (kept.count < targets.count)
        advise_on_unknown_target(
            module, call,
            "add the file that defines the function, and move it out of the library's folder if it "
            "has a 'main' or is named test*; if the function is static, use --embed");
    return kept;
}

// The original of a static function is at another address than output's copy.
bool fits_every_pointee(const Program *program, const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Function *function = object_at(points_to, i)->function;
        if (function &&
            (!call_fits(program->module, call, function, FIT_LOOSELY) ||
             (function->linkage == LINKAGE_INTERNAL && !function->linking.embedded_name)))
            return false;
    }
    return true;
}
