// methods.c: decides whether a function suits a call whose pointer comes from the entry's caller.
//
// A library keeps each method's private state behind one `void *`, as in `s->type->step(s->state)`.
// The wrapper can only build the hidden shadows for one type of state. So --as rules out the
// methods of the other types, and without it those that keep work arrays there have to wait for it.
#include "transform/derive/subject/workspace.h"

#include "analysis/activity/members.h"

#include <string.h>

// ---- What a function does with a void pointer ----

typedef struct {
    const Type *type;   // The struct that it is cast to, or null.
    bool loads, stores; // Floats, at any distance behind it.
} StateUse;

typedef struct {
    Logic *logic;
    PointerSet *seen;
    StateUse use;
} StateWalk;

static void follow_pointer(StateWalk *walk, const Value *pointer, bool is_state);

static void follow_use(StateWalk *walk, const Use *use, bool is_state) {
    const Op *op = use->user;
    if (op_moves_pointer(op)) {
        const Type *element = op_result(op)->type->element->plain;
        if (is_state && element->kind == TYPE_RECORD && !walk->use.type)
            walk->use.type = element;
        follow_pointer(walk, op_result(op), is_state && element->kind == TYPE_VOID);
    } else if (defined_callee(op) && use->position > 0) {
        ValueList parameters = logic_prepared(walk->logic, op_callee(op))->body->arguments;
        if (use->position <= parameters.count)
            follow_pointer(walk, parameters.items[use->position - 1], is_state);
    } else if (op->code == OP_CALL && is_float(use->value->type->element)) {
        walk->use.loads = true;
        walk->use.stores |= !(use->value->type->element->qualifiers & QUALIFIER_CONST);
    } else if (op->code == OP_LOAD) {
        walk->use.loads |= is_float(op_result(op)->type);
        follow_pointer(walk, op_result(op), false);
    } else if (op->code == OP_STORE && use->position == 0) {
        walk->use.stores |= is_float(op_operand(op, 1)->type);
    } else if (op->code == OP_COPY && is_float(type_before_casts(use->value))) {
        *(use->position ? &walk->use.loads : &walk->use.stores) = true;
    }
}

static void follow_pointer(StateWalk *walk, const Value *pointer, bool is_state) {
    if (is_pointer(pointer->type) &&
        pointer_set_add(walk->logic->module->context, &walk->seen, pointer))
        FOR_EACH_USE (use, pointer)
            follow_use(walk, use, is_state);
}

static StateUse use_of_state(Logic *logic, Function *method, int operand) {
    static const MemoTable walks = {sizeof(StateWalk)};
    StateWalk *walk =
        memo_record(logic->memo, &walks, MEMO_KEY((uintptr_t)method, (uint64_t)operand));
    if (!walk->logic && method->body && operand <= method->body->arguments.count) {
        walk->logic = logic;
        follow_pointer(walk, logic_prepared(logic, method)->body->arguments.items[operand - 1],
                       true);
    }
    return walk->use;
}

// Whether the second struct starts with the first, or with members like all of the first's.
static bool is_start_of(const Type *start, const Type *whole) {
    if (start == whole || whole->kind != TYPE_RECORD || !whole->record->fields.count)
        return start == whole;
    bool is_alike = start->record->fields.count <= whole->record->fields.count;
    for (int i = 0; is_alike && i < start->record->fields.count; i++) {
        const Field *own = start->record->fields.items[i], *other = whole->record->fields.items[i];
        is_alike = own->declared->plain == other->declared->plain && own->name && other->name &&
                   strcmp(own->name, other->name) == 0;
    }
    return is_alike || is_start_of(start, whole->record->fields.items[0]->declared->plain);
}

static bool may_stand_for(const Type *x, const Type *y) {
    return x->record->is_union || y->record->is_union || is_start_of(x, y) || is_start_of(y, x);
}

// ---- What the options say of the caller's objects ----

static const Member *pointer_within(const Member *member, const Field *field) {
    FOR_EACH (Member *const, child, member->children) {
        const Member *found = is_pointer((*child)->type) ? *child : pointer_within(*child, field);
        if (found && (found->field ? found->field : found->parent->field) == field)
            return found;
    }
    return NULL;
}

// The member of the options' paths that leads to the object, or null.
static const Member *member_for(const Question *question, const PointsTo *points_to, int number) {
    const Object *object = object_at(points_to, number);
    if (!object->argument || !question->members)
        return NULL;
    if (object->kind == OBJECT_ARGUMENT)
        return question->members[object->argument->position];
    const Member *holder = member_for(question, points_to, object->holder);
    return holder && object->member ? pointer_within(holder, object->member) : NULL;
}

static bool needs_wrappers_shadow(const Question *question, const PointsTo *points_to, int number) {
    const Member *member = member_for(question, points_to, number);
    if (member)
        return !member->is_whole && !is_callers_member(member);
    const Object *object = object_at(points_to, number);
    return object->kind == OBJECT_BEYOND &&
           needs_wrappers_shadow(question, points_to, object->holder);
}

// ---- Verdicts ----

// The caller's objects that a `void *` stands for. Unseen code may add any number of unlikely ones.
static IntList states_at(Context *context, const PointsTo *points_to, const Value *pointer) {
    IntList states = {0};
    if (!is_pointer(pointer->type) || pointer->type->element->kind != TYPE_VOID)
        return states;
    const Value *address = ir_operand_of(pointer, OP_LOAD);
    const Op *member = address ? ir_defined_by(address, OP_FIELD) : NULL;
    FOR_EACH_BIT (i, pointees(points_to, pointer)) {
        const Object *object = object_at(points_to, i);
        if (object->root && object->type->kind == TYPE_VOID && object->offset != ANYWHERE &&
            (!member || !object->member || object->member == member->field))
            PUSH(context, states, i);
    }
    return states;
}

static bool contradicts(const Member *state, const Type *cast) {
    return state && state->is_retyped && cast && state->element->kind == TYPE_RECORD &&
           !may_stand_for(cast, state->element->plain);
}

bool contradicts_given_type(const Workspace *workspace, const PointsTo *points_to, const Op *call,
                            Function *method) {
    for (int i = 1; i < call->operands.count; i++) {
        IntList states = states_at(workspace->context, points_to, op_operand(call, i));
        bool holds = states.count > 0;
        FOR_EACH (const int, state, states)
            holds &= contradicts(member_for(workspace->question, points_to, *state),
                                 use_of_state(workspace->logic, method, i).type);
        if (holds)
            return true;
    }
    return false;
}

// The path of the caller's object that the pointer leads to, if only --as could give it a shadow.
static const char *untyped_path(const Workspace *workspace, const PointsTo *points_to,
                                const Value *pointer) {
    IntList states = states_at(workspace->context, points_to, pointer);
    FOR_EACH (const int, state, states) {
        const Member *member = member_for(workspace->question, points_to, *state);
        if (!(member && member->is_retyped) && object_path(points_to, *state) &&
            needs_wrappers_shadow(workspace->question, points_to, *state))
            return object_path(points_to, *state);
    }
    return NULL;
}

UntypedState find_untyped_state(const Workspace *workspace, const PointsTo *points_to,
                                const Op *call, FunctionList methods) {
    for (int i = 1; i < call->operands.count; i++) {
        UntypedState state = {.path = untyped_path(workspace, points_to, op_operand(call, i))};
        const Type *first = NULL;
        bool is_ambiguous = false;
        for (int k = 0; state.path && k < methods.count; k++) {
            StateUse use = use_of_state(workspace->logic, methods.items[k], i);
            first = first ? first : use.type;
            is_ambiguous |= use.type && !may_stand_for(first, use.type);
            if (!use.type || !use.loads || !use.stores)
                continue;
            PUSH(workspace->context, state.methods, methods.items[k]);
            const char *name = record_spelling(workspace->context, use.type->record);
            if (name)
                string_list_add_once(workspace->context, &state.types, name);
        }
        if (is_ambiguous && state.types.count)
            return state;
    }
    return (UntypedState){0};
}
