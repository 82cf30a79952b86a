// twins.c: keeps one variant for each source and structure.
//
// A variant is looked up as it was built, which saves simplifying it, and again afterwards, when
// differences that did not matter are gone. Callees are built first, and a caller calls their
// twins, so its key only has to name them.
//
// The variants of a recursion are looked up as one group, in an order that does not depend on which
// of them was asked for first. Tarjan's algorithm finds the groups as they are built: a variant
// stays on a stack while it leads to one that lies lower.
#include "transform/derive/twins.h"

#include "ir/structure.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    SubjectVariant *variant;
    int position;
    int lowest; // The position of the lowest one that it leads to.
} OpenVariant;

typedef ARRAY(OpenVariant *) OpenVariantList;

typedef struct {
    OpenVariantList stack;
    PointerMap *open;          // From each function of a variant on the stack.
    PointerMap *known_records; // Those of the variants that have been closed.
} Twins;

static Twins *twins_of(const Logic *logic) {
    static const MemoTable table = {sizeof(Twins)};
    return memo_record(logic->memo, &table, MEMO_KEY(0));
}

static void add_passes(Context *context, FunctionList *passes, const SubjectVariant *variant) {
    PUSH(context, *passes, variant->function);
    if (variant->second_pass)
        PUSH(context, *passes, variant->second_pass);
}

static FunctionList passes_of(Context *context, OpenVariantList group) {
    FunctionList passes = {0};
    FOR_EACH (OpenVariant *const, member, group)
        add_passes(context, &passes, (*member)->variant);
    return passes;
}

// ---- Groups ----

static void set_open(const Logic *logic, const SubjectVariant *variant, OpenVariant *open) {
    pointer_map_set(logic->module->context, &twins_of(logic)->open, variant->function, open);
    if (variant->second_pass)
        pointer_map_set(logic->module->context, &twins_of(logic)->open, variant->second_pass, open);
}

void open_variant(Logic *logic, SubjectVariant *variant) {
    Twins *twins = twins_of(logic);
    OpenVariant *open = NEW(logic->module->context, OpenVariant);
    *open = (OpenVariant){variant, twins->stack.count, twins->stack.count};
    PUSH(logic->module->context, twins->stack, open);
    set_open(logic, variant, open);
}

static void follow_calls(const Twins *twins, OpenVariant *open, const Function *pass) {
    FOR_EACH_NESTED_OP (op, pass->body) {
        const OpenVariant *callee =
            op->code == OP_CALL ? pointer_map_find(twins->open, op_callee(op)) : NULL;
        if (callee && callee->lowest < open->lowest)
            open->lowest = callee->lowest;
    }
}

// Whether neither it nor any variant above it leads to a lower one.
static bool completes_group(const Twins *twins, OpenVariant *open) {
    follow_calls(twins, open, open->variant->function);
    if (open->variant->second_pass)
        follow_calls(twins, open, open->variant->second_pass);
    for (int i = open->position; open->lowest == open->position && i < twins->stack.count; i++)
        if (twins->stack.items[i]->lowest < open->lowest)
            open->lowest = twins->stack.items[i]->lowest;
    return open->lowest == open->position;
}

static int compare_members(const void *first, const void *second) {
    const OpenVariant *x = *(OpenVariant *const *)first, *y = *(OpenVariant *const *)second;
    MemoKey xs = x->variant->options, ys = y->variant->options;
    int order = strcmp(x->variant->function->name, y->variant->function->name);
    for (int i = 0; !order && i < xs.count && i < ys.count; i++)
        order = (xs.items[i] > ys.items[i]) - (xs.items[i] < ys.items[i]);
    return order ? order : x->position - y->position;
}

static OpenVariantList pop_group(const Logic *logic, const OpenVariant *outermost) {
    Twins *twins = twins_of(logic);
    OpenVariantList group = {0};
    do {
        PUSH(logic->module->context, group, POP(twins->stack));
        set_open(logic, LAST(group)->variant, NULL);
    } while (twins->stack.count > outermost->position);
    qsort((void *)group.items, (size_t)group.count, sizeof *group.items, compare_members);
    return group;
}

// ---- Keys ----

// The keys of a variant's callers name its record by address, and its own keys by layout.
static void set_records_known(const Logic *logic, OpenVariantList group, bool are_known) {
    FOR_EACH (OpenVariant *const, member, group) {
        const Type *record = (*member)->variant->record;
        if (record)
            pointer_map_set(logic->module->context, &twins_of(logic)->known_records, record->record,
                            are_known ? record->record : NULL);
    }
}

static MemoKey sources_of(Context *context, OpenVariantList group) {
    MemoKey key = {0};
    PUSH(context, key, (uint64_t)group.count);
    FOR_EACH (OpenVariant *const, member, group) {
        PUSH(context, key, (uintptr_t)original_of((*member)->variant->source));
        PUSH(context, key, (*member)->variant->second_pass != NULL);
    }
    return key;
}

// The place for the group's twin, which is empty if there is none yet.
static OpenVariantList *twin_of(const Logic *logic, OpenVariantList group, bool is_simplified) {
    static const MemoTable groups = {sizeof(OpenVariantList)};
    Context *context = scratch_open(logic->module->context);
    MemoKey key = sources_of(context, group);
    PUSH(context, key, is_simplified);
    set_records_known(logic, group, false);
    append_structure(context, &key, passes_of(context, group), twins_of(logic)->known_records);
    set_records_known(logic, group, true);
    OpenVariantList *twin = memo_record(logic->memo, &groups, key);
    scratch_close(context);
    return twin;
}

// Most functions get one variant, so the key of the first is not written until there is a second.
// Returns whether the group is such a first.
static bool put_off_key(const Logic *logic, OpenVariantList group) {
    typedef struct {
        bool has_any;
        OpenVariantList without_key;
    } Rivals;
    static const MemoTable table = {sizeof(Rivals)};
    Rivals *rivals = memo_record(logic->memo, &table, sources_of(logic->module->context, group));
    if (rivals->without_key.count)
        *twin_of(logic, rivals->without_key, true) = rivals->without_key;
    bool is_put_off = !rivals->has_any && !group.items[0]->variant->is_differentiated_again;
    *rivals = (Rivals){true, is_put_off ? group : (OpenVariantList){0}};
    return is_put_off;
}

static void replace_group(const Logic *logic, OpenVariantList group, OpenVariantList twin) {
    for (int i = 0; i < group.count; i++) {
        *group.items[i]->variant = *twin.items[i]->variant;
        const Function *function = group.items[i]->variant->function;
        explain(logic, function->location, "cache hit: '%s' is used again", function->name);
    }
}

static void simplify_group(const Logic *logic, OpenVariantList group) {
    FunctionList passes = passes_of(logic->module->context, group);
    FOR_EACH (Function *const, pass, passes)
        simplify_function(logic->module, *pass, logic->level);
}

static void share_group(const Logic *logic, OpenVariantList group) {
    OpenVariantList *as_built = twin_of(logic, group, false);
    if (as_built->count) {
        replace_group(logic, group, *as_built);
        return;
    }
    *as_built = group;
    simplify_group(logic, group);
    OpenVariantList *as_simplified = twin_of(logic, group, true);
    if (as_simplified->count)
        replace_group(logic, group, *as_simplified);
    else
        *as_simplified = group;
}

void close_variant(Logic *logic, SubjectVariant *variant) {
    const Twins *twins = twins_of(logic);
    OpenVariant *open = pointer_map_find(twins->open, variant->function);
    if (!completes_group(twins, open))
        return;
    OpenVariantList group = pop_group(logic, open);
    set_records_known(logic, group, true);
    // A wrapper takes in the entry's variant, so that is of no use to another subject.
    if ((variant->is_entry && group.count == 1) || put_off_key(logic, group))
        simplify_group(logic, group);
    else
        share_group(logic, group);
}
