// paths.c: turns the text of a path into members, a step at a time.
#include "driver/members/paths.h"

#include "driver/driver.h"
#include "support/spelling.h"
#include "transform/derive/overrides.h"

#include <string.h>

typedef struct {
    Module *module;
    const Function *function;
    const char *option, *path;
    const char *next; // What is left of the path.
} PathReader;

bool is_path(const char *text) { return strpbrk(text, "-.[") != NULL; }

const char *name_for_shadows(Context *context, const Member *member, bool is_whole) {
    if (!member->parent)
        return member->path;
    if (!member->field || !member->field->name)
        return name_for_shadows(context, member->parent, is_whole);
    return is_whole ? format(context, "%s_%s", name_for_shadows(context, member->parent, true),
                             member->field->name)
                    : member->field->name;
}

Function *member_length(const Module *module, const Function *function, const Member *member) {
    return parameter_length(module, function, member->path);
}

_Noreturn PRINTF_LIKE(2, 3) static void refuse(const PathReader *reader, const char *pattern, ...) {
    Text text = {.context = reader->module->context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&text, pattern, arguments);
    va_end(arguments);
    fail(text.context, reader->function->location, "%s '%s': %s", reader->option, reader->path,
         text_string(&text));
}

// ---- Words ----

static bool accept(PathReader *reader, const char *mark) {
    reader->next += strspn(reader->next, " ");
    if (!has_prefix(reader->next, mark))
        return false;
    reader->next += strlen(mark);
    return true;
}

static const char *read_name(PathReader *reader) {
    reader->next += strspn(reader->next, " ");
    const char *name = text_before(reader->module->context, reader->next, "-.[ ");
    reader->next += strlen(name);
    return name;
}

// ---- Steps ----

// Those of an anonymous member count as the record's own.
static void add_field_names(Context *context, const Record *record, StringList *names) {
    FOR_EACH (Field *const, field, record->fields)
        if ((*field)->name)
            PUSH(context, *names, (*field)->name);
        else if ((*field)->declared->kind == TYPE_RECORD)
            add_field_names(context, (*field)->declared->record, names);
}

static bool has_name(Context *context, const Field *field, const char *name) {
    StringList names = {0};
    if (field->name)
        PUSH(context, names, field->name);
    else if (field->declared->kind == TYPE_RECORD)
        add_field_names(context, field->declared->record, &names);
    return string_list_contains(&names, name);
}

static Member *enter(const PathReader *reader, Member *parent, const Field *field) {
    Member *child = child_member(reader->module, parent, field);
    if (is_pointer(child->type))
        child->length = member_length(reader->module, reader->function, child);
    return child;
}

static Member *enter_field(const PathReader *reader, Member *parent, const char *name) {
    Context *context = reader->module->context;
    const Type *type = parent->element;
    if (type->kind == TYPE_VOID)
        refuse(reader, "'%s' is a void pointer; give its type with --as '%s=TYPE'", parent->path,
               parent->path);
    if (parent->is_retyped && is_pointer(type))
        refuse(reader, "--as takes the type that '%s' points to, so leave out the '*'",
               parent->path);
    if (type->kind != TYPE_RECORD)
        refuse(reader, "'%s' has no members", parent->path);
    if (!type->record->is_complete)
        refuse(reader, "no file defines the struct of '%s'; add the one that does", parent->path);
    if (type->record->is_union)
        refuse(reader, "a path cannot enter a union; name the whole of what holds '%s'", name);
    FOR_EACH (Field *const, field, type->record->fields)
        if (has_name(context, *field, name)) {
            Member *child = enter(reader, parent, *field);
            return (*field)->name ? child : enter_field(reader, child, name);
        }
    StringList names = {0};
    add_field_names(context, type->record, &names);
    refuse(reader, "'%s' has no member '%s'%s", parent->path, name,
           did_you_mean(context, name, names));
}

static bool points_elsewhere(const Member *member) {
    return is_data_pointer(member->type) && !member->is_by_value;
}

static void choose_elements(const PathReader *reader, Member *member, bool is_each) {
    if (is_each ? member->is_single : member->is_each)
        refuse(reader, "write either '%s->' or '%s[].' in all paths", member->path, member->path);
    member->is_each = is_each;
    member->is_single = !is_each;
}

// A `[]` at the end adds nothing to an array of numbers.
static Member *read_subscript(PathReader *reader, Member *member) {
    if (!accept(reader, "]"))
        refuse(reader, "a path takes every element, as in '%s[]'", member->path);
    if (!points_elsewhere(member) && member->type->kind != TYPE_ARRAY)
        refuse(reader, "'%s' is neither a pointer nor an array", member->path);
    if (!*reader->next && !is_pointer(member->element))
        return member;
    choose_elements(reader, member, true);
    return accept(reader, ".") ? enter_field(reader, member, read_name(reader))
                               : enter(reader, member, NULL);
}

static Member *read_step(PathReader *reader, Member *member) {
    if (accept(reader, "["))
        return read_subscript(reader, member);
    bool is_arrow = accept(reader, "->");
    if (!is_arrow && !accept(reader, "."))
        refuse(reader, "a path is of the form p->a, s.a or p[].a");
    const char *name = read_name(reader);
    if (member->type->kind == TYPE_ARRAY)
        refuse(reader, "'%s' is an array; write '%s[].%s'", member->path, member->path, name);
    if (is_arrow != points_elsewhere(member) && member->element->kind == TYPE_RECORD)
        refuse(reader, "'%s' is %s; write '%s%s%s'", member->path,
               is_arrow ? "no pointer" : "a pointer", member->path, is_arrow ? "." : "->", name);
    if (is_arrow)
        choose_elements(reader, member, false);
    return enter_field(reader, member, name);
}

Member *follow_path(Module *module, const Function *function, Member *root, const char *option,
                    const char *path) {
    PathReader reader = {module, function, option, path, path};
    Member *member = root;
    for (read_name(&reader); reader.next[strspn(reader.next, " ")];)
        member = read_step(&reader, member);
    return member;
}

// ---- --as ----

typedef struct {
    const char *path, *name;
    Function *witness;
} PointerType;

typedef ARRAY(PointerType) PointerTypeList;

static PointerTypeList *pointer_types_of(const Module *module, const Function *function) {
    static const MemoTable types = {sizeof(PointerTypeList)};
    return side_record(module, &types, function);
}

// A pointer has to have its type before a longer path can pass through it.
void set_pointer_type(Module *module, const Function *function, const char *path, const char *name,
                      Function *witness) {
    PointerTypeList *types = pointer_types_of(module, function);
    PUSH(module->context, *types, (PointerType){0});
    PointerType *place = &LAST(*types);
    for (; place > types->items && strlen(place[-1].path) > strlen(path); place--)
        *place = place[-1];
    *place = (PointerType){path, name, witness};
}

static bool has_spelling(const Record *record, const char *name) {
    const char *keyword = record->is_union ? "union " : "struct ";
    return (record->typedef_name && strcmp(record->typedef_name, name) == 0) ||
           (record->tag && has_prefix(name, keyword) &&
            strcmp(record->tag, name + strlen(keyword)) == 0);
}

// The struct of that name which some function casts a pointer to, or null.
static const Type *type_of_casts(const Module *module, const Function *entry, PointerType given) {
    const Type *found = NULL;
    FOR_EACH (Function *const, function, module->functions) {
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body) {
            const Type *type = op->code == OP_CONVERT && op_moves_pointer(op)
                                   ? op_result(op)->type->element->plain
                                   : NULL;
            if (!type || type->kind != TYPE_RECORD || !type->record->is_complete ||
                !has_spelling(type->record, given.name))
                continue;
            if (found && found != type)
                fail(module->context, entry->location,
                     "--as '%s=%s': several files have a struct of that name; leave out those "
                     "that you do not use",
                     given.path, given.name);
            found = type;
        }
    }
    return found;
}

// A struct that the function's own file cannot see may be private to another.
static const Type *given_type(const Module *module, const Function *function, PointerType given) {
    const Type *type = given.witness->body ? NULL : type_of_casts(module, function, given);
    if (type)
        return type;
    require_body(module->context, given.witness);
    return given.witness->signature->parameters.items[0]->element;
}

static void retype(Module *module, const Function *function, Member *root, PointerType given) {
    const Type *type = given_type(module, function, given);
    Member *pointer = follow_path(module, function, root, "--as", given.path);
    if (!points_elsewhere(pointer))
        fail(module->context, function->location, "--as: '%s' is not a pointer", given.path);
    pointer->element =
        type_qualified(module->types, type, pointer->element->qualifiers & QUALIFIER_CONST);
    pointer->is_retyped = true;
}

Member *parameter_member(Module *module, const Function *function, const Primal *parameter) {
    const Type *declared = parameter->declared;
    bool is_by_value = is_aggregate(declared);
    Member *root = NEW(module->context, Member);
    *root = (Member){.type = is_by_value ? type_pointer(module->types, declared) : declared,
                     .element = is_pointer(declared) ? declared->element : declared,
                     .path = parameter->name,
                     .length = parameter->length,
                     .is_by_value = is_by_value};
    FOR_EACH (const PointerType, given, *pointer_types_of(module, function))
        if (strcmp(route_start(module->context, given->path), parameter->name) == 0)
            retype(module, function, root, *given);
    return root;
}
