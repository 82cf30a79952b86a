// members.c: finds the objects that each member leads to, and gives them roles.
#include "analysis/activity/members.h"

#include "analysis/memory/layout.h"

struct ResolvedMembers {
    MemberList members;
    PointerMap *roles; // From an Object to its MemberRole.
    BitSet by_field;   // The hidden structs that get derivatives only in the `live` fields.
    PointerSet *live;
};

// ---- The tree ----

const char *member_prefix(Context *context, const Member *member) {
    if (member->field && !member->field->name)
        return member_prefix(context, member->parent);
    if (has_elements(member))
        return format(context, "%s[].", member->path);
    bool has_arrow = is_pointer(member->type) && !member->is_by_value;
    return format(context, "%s%s", member->path, has_arrow ? "->" : ".");
}

Member *find_child(const Member *parent, const Field *field) {
    for (int i = 0; parent && i < parent->children.count; i++)
        if (parent->children.items[i]->field == field)
            return parent->children.items[i];
    return NULL;
}

Member *child_member(Module *module, Member *parent, const Field *field) {
    Context *context = module->context;
    if (find_child(parent, field))
        return find_child(parent, field);
    Member *child = NEW(context, Member);
    *child = (Member){parent, field, .type = field ? field->declared : parent->element};
    bool has_element = is_pointer(child->type) || child->type->kind == TYPE_ARRAY;
    child->element = has_element ? child->type->element : child->type;
    if (!is_pointer(child->type) && (parent->element->qualifiers & QUALIFIER_CONST))
        child->element = type_qualified(module->types, child->element, QUALIFIER_CONST);
    child->path = field ? format(context, "%s%s", member_prefix(context, parent),
                                 field->name ? field->name : "")
                        : format(context, "%s[]", parent->path);
    PUSH(context, parent->children, child);
    return child;
}

const Member *holder_of(const Member *member) {
    const Member *parent = member->parent;
    return !parent || is_pointer(parent->type) ? parent : holder_of(parent);
}

const Member *root_member(const Member *member) {
    return member->parent ? root_member(member->parent) : member;
}

bool has_elements(const Member *member) {
    return member->is_each || member->type->kind == TYPE_ARRAY;
}

bool is_repeated(const Member *member) {
    return member->parent && (has_elements(member->parent) || is_repeated(member->parent));
}

bool is_callers_member(const Member *member) {
    return member && (member->role == ROLE_SHADOWED || member->role == ROLE_DISCARDED ||
                      is_callers_member(member->parent));
}

bool leads_to_named(const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (leads_to_named(*child))
            return true;
    return member->role != ROLE_CONSTANT;
}

static bool is_floating_data(const Type *type) {
    return type_holds_float(type) && !type_holds_pointer(type);
}

static bool may_be_alike(const Type *first, const Type *second) {
    first = innermost_type(first);
    second = innermost_type(second);
    return first == second || (is_floating_data(first) && is_floating_data(second) &&
                               !(is_float(first) && is_float(second)));
}

// A named pointer that the program never follows can only be meant as a block for views, so it
// counts as one before it has a size.
static bool has_known_end(const Member *array) {
    if (!is_pointer(array->type))
        return array->type->kind == TYPE_ARRAY && array->role != ROLE_CONSTANT;
    if (array->is_whole || is_callers_member(array))
        return array->role != ROLE_CONSTANT &&
               (array->length || (!array->is_touched && !array->is_whole));
    if (array->role == ROLE_SCRATCH)
        return array->length || !array->is_touched;
    return leads_to_named(array) && !array->is_by_value;
}

bool may_lead_into(const Member *view, const Member *array) {
    if (!view->parent || !is_data_pointer(view->type) || leads_to_named(view) ||
        is_callers_member(view) || !has_known_end(array))
        return false;
    return array->role == ROLE_CONSTANT ? view->element->plain == array->element->plain
                                        : may_be_alike(view->element, array->element);
}

// ---- Objects ----

typedef struct {
    const Program *program;
    const Views *views;
    const Question *question;
    Context *context;
    BitSet touched;
    BitSet followed; // The objects whose members have been listed.
    Subscripts subscripts;
    ResolvedMembers *resolved;
} MemberSearch;

static void add_subscript(Context *context, Subscripts *subscripts, const Type *element,
                          const BitSet *objects) {
    BitSet *known = pointer_map_find(subscripts->by_type, element);
    if (!known)
        pointer_map_set(context, &subscripts->by_type, element, known = NEW(context, BitSet));
    bitset_unite(context, known, objects);
}

// A step through a cast, as by a stride in bytes, may pass the end of what was cast.
static void add_step(Context *context, Subscripts *subscripts, const Op *index,
                     const PointsTo *points_to) {
    const BitSet *objects = pointees(points_to, op_result(index));
    const Value *base = op_operand(index, 0), *uncast = ir_before_casts(base);
    add_subscript(context, subscripts, base->type->element, objects);
    if (!is_pointer(uncast->type))
        return;
    if (uncast->type->element->kind == TYPE_RECORD)
        add_subscript(context, subscripts, uncast->type->element, objects);
    else if (uncast->type->element->kind == TYPE_VOID && is_raw_type(base->type->element))
        bitset_unite(context, &subscripts->untyped, objects);
}

Subscripts find_subscripts(const Program *program, const PointsTo *points_to) {
    Context *context = program->module->context;
    Subscripts subscripts = {0};
    FOR_EACH (Op *const, op, program->ops) {
        if ((*op)->code == OP_INDEX && !ir_is_integer(op_operand(*op, 1), 0))
            add_step(context, &subscripts, *op, points_to);
        for (int i = 0; op_is_copy_or_fill(*op) && i < 1 + ((*op)->code == OP_COPY); i++) {
            const Value *pointer = op_operand(*op, i), *bytes = op_operand(*op, 2);
            const Type *element = type_before_casts(pointer);
            if (bytes->kind != VALUE_INTEGER || bytes->integer > type_size(element))
                add_subscript(context, &subscripts, element, pointees(points_to, pointer));
        }
    }
    return subscripts;
}

bool is_subscripted(Subscripts subscripts, const BitSet *objects, const Type *element) {
    const BitSet *stepped = pointer_map_find(subscripts.by_type, element->plain);
    return (stepped && bitset_intersects(stepped, objects)) ||
           bitset_intersects(&subscripts.untyped, objects);
}

// Where an offset within the holder's element lies within the member's element, or -1.
static int64_t offset_within(const Member *member, int64_t offset) {
    if (!is_pointer(member->parent->type))
        offset = offset_within(member->parent, offset);
    offset -= member->field ? member->field->offset : 0;
    if (offset < 0 || offset >= type_size(member->type))
        return -1;
    return member->type->kind == TYPE_ARRAY ? offset % type_size(member->element) : offset;
}

// The nearest field, as the objects record it for a pointer or an array of them.
static const Field *field_of_pointer(const Member *pointer) {
    while (!pointer->field && !is_pointer(pointer->parent->type))
        pointer = pointer->parent;
    return pointer->field;
}

static bool is_held_at(const Object *object, const Member *pointer) {
    const Member *holder = holder_of(pointer);
    if (object->offset == ANYWHERE ||
        (object->is_summary && object->member && object->member == field_of_pointer(pointer)))
        return true;
    return bitset_has(&holder->objects, object->holder) &&
           offset_within(pointer, object->offset % type_size(holder->element)) == 0;
}

static void find_objects(const MemberSearch *search, Member *pointer) {
    const PointsTo *points_to = search->views->points_to;
    FOR_EACH_BIT (holder, &holder_of(pointer)->objects)
        FOR_EACH_BIT (i, &object_at(points_to, holder)->contents) {
            const Object *object = object_at(points_to, i);
            if (object->kind == OBJECT_BEYOND &&
                object->root == object_at(points_to, holder)->root && is_held_at(object, pointer))
                bitset_add(search->context, &pointer->objects, i);
        }
    pointer->is_cycle = !bitset_is_empty(&pointer->objects) && !is_float(pointer->element) &&
                        bitset_is_subset(&pointer->objects, &search->followed);
}

// A `void *` has the type that the program always casts it to.
static void study_pointer(const MemberSearch *search, Member *pointer) {
    int object = bitset_next(&pointer->objects, 0);
    if (pointer->element->kind == TYPE_VOID && object >= 0 &&
        bitset_next(&pointer->objects, object + 1) < 0 &&
        sole_type(&search->views->objects[object]))
        pointer->element = sole_type(&search->views->objects[object]);
    pointer->is_touched = bitset_intersects(&pointer->objects, &search->touched);
    pointer->is_subscripted =
        pointer->is_touched && !pointer->is_whole && !pointer->is_by_value &&
        (is_aggregate(pointer->element) || is_pointer(pointer->element)) &&
        is_subscripted(search->subscripts, &pointer->objects, pointer->element);
    pointer->is_each |= pointer->is_subscripted && !pointer->is_single;
}

static void resolve(MemberSearch *search, Member *member);

static Member copy_of_member(const Member *original, Member *parent) {
    Member copy = *original;
    copy.original = original;
    copy.parent = parent;
    copy.children = (MemberList){0};
    return copy;
}

static bool holds_floating_array(const Type *type) {
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (holds_floating_array(type->record->fields.items[i]->declared))
            return true;
    return type->kind == TYPE_ARRAY && type_holds_float(type);
}

static void add_child(MemberSearch *search, Member *parent, const Field *field) {
    const Member *original = find_child(parent->original, field);
    const Type *type = field ? field->declared : parent->element;
    if (!original && !type_holds_pointer(type) && !(field && holds_floating_array(type)))
        return;
    Member *child = child_member(search->program->module, parent, field);
    if (original)
        *child = copy_of_member(original, parent);
    if (is_pointer(child->type))
        find_objects(search, child);
    else
        child->objects = parent->objects;
    resolve(search, child);
}

static void resolve(MemberSearch *search, Member *member) {
    member->index = search->resolved->members.count;
    PUSH(search->context, search->resolved->members, member);
    if (is_pointer(member->type)) {
        study_pointer(search, member);
        bool is_followed = member->is_touched && !member->is_cycle;
        if (member->is_whole || is_callers_member(member) ||
            !(is_followed || leads_to_named(member->original ? member->original : member)))
            return;
        bitset_unite(search->context, &search->followed, &member->objects);
    }
    const Record *record = member->element->kind == TYPE_RECORD ? member->element->record : NULL;
    for (int i = 0; record && !record->is_union && i < record->fields.count; i++)
        add_child(search, member, record->fields.items[i]);
    if (!record && member->element->plain != member->type->plain)
        add_child(search, member, NULL);
}

// ---- Roles ----

static bool has_paths(MemberList members) {
    FOR_EACH (Member *const, member, members)
        if (!(*member)->is_whole && (*member)->role != ROLE_CONSTANT)
            return true;
    return false;
}

static void find_views(MemberList members) {
    FOR_EACH (Member *const, view, members) {
        (*view)->is_view = (*view)->parent && (*view)->parent->is_view;
        for (int i = 0; (*view)->is_touched && i < members.count; i++)
            (*view)->is_view |= may_lead_into(*view, members.items[i]);
    }
}

static bool has_views(MemberList members, const Member *array) {
    FOR_EACH (Member *const, view, members)
        if ((*view)->is_touched && may_lead_into(*view, array))
            return true;
    return false;
}

// Whether the analysis takes other memory for the member's, as it does the later nodes of a list.
static bool is_summarized(const PointsTo *points_to, const Member *member) {
    FOR_EACH_BIT (object, &member->objects)
        if (object_at(points_to, object)->is_summary)
            return true;
    return member->parent && is_summarized(points_to, member->parent);
}

static bool holds_named(const Member *member) {
    FOR_EACH (Member *const, child, member->children)
        if (!is_pointer((*child)->type) && ((*child)->role != ROLE_CONSTANT || holds_named(*child)))
            return true;
    return false;
}

// What may share a shadow with other objects counts as an input and an output. The second stage of
// a derivative leaves it to the running program to tell what the first gave a shadow.
static MemberRole role_of_pointer(const MemberSearch *search, const Member *pointer) {
    MemberList members = search->resolved->members;
    bool is_second = search->question->is_of_gradient;
    bool is_uncertain = pointer->is_view || is_summarized(search->views->points_to, pointer);
    if (is_callers_member(pointer))
        return (MemberRole){pointer->role == ROLE_DISCARDED ? ROLE_DISCARDED : ROLE_SHADOWED,
                            .is_uncertain = is_uncertain};
    bool is_shared =
        is_second || pointer->is_view || holds_named(pointer) || has_views(members, pointer);
    bool may_be_too_long =
        !leads_to_named(pointer) && type_holds_pointer(pointer->element) && pointer->is_subscripted;
    return (MemberRole){is_shared ? ROLE_SHADOWED : ROLE_SCRATCH, .is_hidden = true,
                        .is_uncertain = is_uncertain || is_second || may_be_too_long,
                        .has_null_shadows = type_holds_pointer(pointer->element) &&
                                            !has_definite_cells(search->context, pointer->element)};
}

static void add_role(const MemberSearch *search, int object, MemberRole role) {
    const Object *key = object_at(search->views->points_to, object);
    MemberRole *known = pointer_map_find(search->resolved->roles, key);
    if (!known) {
        known = NEW(search->context, MemberRole);
        *known = role;
        pointer_map_set(search->context, &search->resolved->roles, key, known);
    }
    known->is_uncertain |= role.is_uncertain || known->role != role.role;
    known->role = known->role == role.role ? role.role : ROLE_SHADOWED;
    known->is_hidden &= role.is_hidden;
    known->has_null_shadows |= role.has_null_shadows;
}

// All that lies behind the caller's shadows has them too. An object comes after its holder.
static void inherit_roles(const MemberSearch *search) {
    const PointsTo *points_to = search->views->points_to;
    for (int i = 0; i < object_count(points_to); i++) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_BEYOND)
            continue;
        const MemberRole *outer =
            pointer_map_find(search->resolved->roles, object_at(points_to, object->holder));
        if (outer && !outer->is_hidden)
            add_role(search, i, *outer);
    }
}

static void give_roles(const MemberSearch *search) {
    MemberList members = search->resolved->members;
    if (has_paths(members) && !search->question->has_no_views)
        find_views(members);
    FOR_EACH (Member *const, member, members) {
        if (!is_pointer((*member)->type) || (*member)->is_whole)
            continue;
        MemberRole role = role_of_pointer(search, *member);
        FOR_EACH_BIT (object, &(*member)->objects)
            add_role(search, object, role);
    }
    inherit_roles(search);
}

// ---- Fields that stay constant ----

// The field of a struct that the address lies in, or null.
static const Field *field_at(const Value *address) {
    const Op *op = address->kind == VALUE_RESULT ? address->op : NULL;
    if (op && op->code == OP_FIELD)
        return op->field->record->is_union ? NULL : op->field;
    bool stays_within =
        op && (op->code == OP_INDEX || (op->code == OP_CONVERT && decays_array(op)));
    const Field *field = stays_within ? field_at(op_operand(op, 0)) : NULL;
    return field && field->declared->kind == TYPE_ARRAY ? field : NULL;
}

static void add_live_fields(const MemberSearch *search, const Field *field) {
    const Type *type = innermost_type(field->declared);
    pointer_set_add(search->context, &search->resolved->live, field);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        add_live_fields(search, type->record->fields.items[i]);
}

static void note_writes(const MemberSearch *search, const Op *op, const EffectTable *effects) {
    if (op->region_count || defined_callee(op) || op->code == OP_YIELD ||
        (op->code == OP_STORE && !is_float(op_operand(op, 1)->type) &&
         !may_pun(search->views, op_operand(op, 0), CELL_FLOAT)))
        return;
    const BitSet *written = &effects_of(effects, op)->writes;
    const Field *field = op_is_scalar_access(op) ? field_at(op_operand(op, 0)) : NULL;
    if (field && bitset_intersects(written, &search->resolved->by_field))
        add_live_fields(search, field);
    else if (!field)
        FOR_EACH_BIT (object, written)
            bitset_remove(&search->resolved->by_field, object);
}

// The activity graph has one node for all the floats of an object, named or not.
static void find_live_fields(const MemberSearch *search, const EffectTable *effects) {
    ResolvedMembers *resolved = search->resolved;
    FOR_EACH (Member *const, member, resolved->members)
        FOR_EACH_BIT (i, &(*member)->objects) {
            const MemberRole *role =
                pointer_map_find(resolved->roles, object_at(search->views->points_to, i));
            if (role && role->is_hidden && !role->is_uncertain &&
                (*member)->role == ROLE_CONSTANT && is_pointer((*member)->type) &&
                !search->views->objects[i].is_reinterpreted)
                bitset_add(search->context, &resolved->by_field, i);
        }
    FOR_EACH (Member *const, member, resolved->members) {
        if (is_pointer((*member)->type) || (*member)->role == ROLE_CONSTANT)
            continue;
        if ((*member)->field)
            add_live_fields(search, (*member)->field);
        FOR_EACH_BIT (i, &(*member)->objects)
            if (!(*member)->field)
                bitset_remove(&resolved->by_field, i);
    }
    FOR_EACH (Member *const, member, resolved->members)
        FOR_EACH_BIT (i, &(*member)->objects)
            if (is_pointer((*member)->type) && has_views(resolved->members, *member))
                bitset_remove(&resolved->by_field, i);
    FOR_EACH (Op *const, op, search->program->ops)
        note_writes(search, *op, effects);
}

bool is_constant_field(const Question *question, const PointsTo *points_to, const Value *address) {
    const Field *field = question->resolved ? field_at(address) : NULL;
    return field && !pointer_set_has(question->resolved->live, field) &&
           bitset_is_subset(pointees(points_to, address), &question->resolved->by_field);
}

// ---- Queries ----

const Question *resolve_members(const Program *program, const Views *views,
                                const EffectTable *effects, const Question *question) {
    if (!question->members)
        return question;
    Context *context = program->module->context;
    MemberSearch search = {program, views, question, context,
                           .resolved = NEW(context, ResolvedMembers)};
    const Effects *all = effects_of(effects, program->entry->body->last);
    search.subscripts = find_subscripts(program, views->points_to);
    bitset_unite(context, &search.touched, &all->reads);
    bitset_unite(context, &search.touched, &all->writes);
    FOR_EACH (Value *const, argument, program->entry->body->arguments) {
        if (!question->members[(*argument)->position])
            continue;
        Member *root = NEW(context, Member);
        *root = copy_of_member(question->members[(*argument)->position], NULL);
        bitset_unite(context, &root->objects, pointees(views->points_to, *argument));
        resolve(&search, root);
    }
    give_roles(&search);
    find_live_fields(&search, effects);
    Question *copy = NEW(context, Question);
    *copy = *question;
    copy->resolved = search.resolved;
    return copy;
}

MemberList resolved_members(const Question *question) {
    return question->resolved ? question->resolved->members : (MemberList){0};
}

const Member *resolved_member(const Question *question, const Member *original) {
    MemberList members = resolved_members(question);
    FOR_EACH (Member *const, member, members)
        if ((*member)->original == original)
            return *member;
    return NULL;
}

const MemberRole *member_role(const Question *question, const Object *object) {
    return question->resolved ? pointer_map_find(question->resolved->roles, object) : NULL;
}
