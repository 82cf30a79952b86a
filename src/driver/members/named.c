// named.c: gives its role to each member that an option names, and checks that it suits that.
#include "driver/interface.h"

#include "driver/members/paths.h"
#include "frontend/libraries/vectors.h"

#include <string.h>

typedef struct {
    const Asking *asking;
    Primal *parameter;
    Member *root;
} MemberAsking;

static bool starts_at(Context *context, const char *path, const Primal *parameter) {
    return parameter->name && strcmp(route_start(context, path), parameter->name) == 0;
}

// The type of a parameter that would stand for the member, or for a dense array of all of them.
static const Type *type_as_parameter(TypeTable *types, const Member *member) {
    if (is_pointer(member->type) && !is_repeated(member))
        return member->is_retyped ? type_pointer(types, member->element) : member->type;
    if (is_pointer(member->type))
        return type_pointer(types, member->type);
    return is_repeated(member) || member->type->kind == TYPE_ARRAY
               ? type_pointer(types, member->element)
               : member->element;
}

static void check_member(const Asking *asking, const Member *member, const char *option) {
    Context *context = asking->module->context;
    Location location = asking->function->location;
    if (!type_reaches_float(context, member->element) && !is_untyped(member->type))
        fail(context, location, "%s: '%s' holds no floating data", option, member->path);
    if (type_size(member->type) == 0)
        fail(context, location, "%s: '%s' is a flexible array; name the whole of '%s'", option,
             member->path, holder_of(member)->path);
    for (const Member *outer = member->parent; outer; outer = outer->parent)
        if (outer->role != ROLE_CONSTANT)
            fail(context, location, "%s: '%s' lies within '%s', which is named as a whole", option,
                 member->path, outer->path);
    FOR_EACH (Member *const, child, member->children)
        if (leads_to_named(*child))
            fail(context, location, "%s: name either the whole of '%s' or its members", option,
                 member->path);
}

static Primal *member_primal(const MemberAsking *about, const Member *member) {
    FOR_EACH (Primal, primal, about->parameter->members)
        if (primal->member == member)
            return primal;
    return NULL;
}

static Member *named_member(const MemberAsking *about, const char *option, const char *path) {
    const Asking *asking = about->asking;
    Member *member = follow_path(asking->module, asking->function, about->root, option, path);
    check_member(asking, member, option);
    return member;
}

static void check_output_member(const Asking *asking, const Primal *output) {
    const Member *member = output->member;
    bool is_writable = can_write_floats(asking->module->context, output->declared, false) ||
                       is_untyped(output->declared);
    if (!is_pointer(member->type) && !type_holds_pointer(member->type))
        is_writable = !is_const_object(member->element) && !holder_of(member)->is_by_value;
    if (!is_writable)
        fail(asking->module->context, asking->function->location,
             "--out: '%s' cannot be written through", member->path);
}

// A scalar is an output only if --out says so, as that changes the type of its shadow.
static void add_member(const MemberAsking *about, const char *path, int rank, bool is_output) {
    const Asking *asking = about->asking;
    Module *module = asking->module;
    Member *member = named_member(about, is_output ? "--out" : "--wrt", path);
    member->role = ROLE_SHADOWED;
    member->is_output |= is_output;
    if (!member_primal(about, member))
        PUSH(module->context, about->parameter->members,
             ((Primal){.declared = type_as_parameter(module->types, member),
                       .role = ROLE_SHADOWED,
                       .length = member->length,
                       .member = member,
                       .owner = about->parameter->number}));
    Primal *primal = member_primal(about, member);
    *(is_output ? &primal->output_rank : &primal->input_rank) = rank;
    primal->is_input |= !is_output;
    bool is_callers = is_pointer(member->type) || !holder_of(member)->is_by_value;
    primal->is_output |= is_output || (!fills_matrix(asking->derivative) && is_callers &&
                                       can_write_floats(module->context, primal->declared, false));
    primal->is_one_struct = is_pointer(member->type) && is_one_struct_in_matrix(asking, primal);
    if (is_output)
        check_output_member(asking, primal);
    check_width(asking, primal->declared, member->path);
}

static void add_scratch_member(const MemberAsking *about, const char *path, int rank) {
    (void)rank;
    Member *member = named_member(about, "--scratch", path);
    if (is_callers_member(member))
        fail(about->asking->module->context, about->asking->function->location,
             "--scratch: '%s' is also an input or an output", path);
    member->role = ROLE_SCRATCH;
}

static void discard_member(const MemberAsking *about, const char *path, int rank) {
    (void)rank;
    Member *member = named_member(about, "--discard", path);
    Primal *primal = member_primal(about, member);
    if (!primal || !primal->is_output)
        fail(about->asking->module->context, about->asking->function->location,
             "--discard: '%s' is not an output", path);
    member->role = primal->role = ROLE_DISCARDED;
}

// A parameter with a type from --as is a path of no steps, and so is a struct that is scratch.
static bool is_named_by_paths(const MemberAsking *about, AdcStrings names, bool is_scratch) {
    const Member *root = about->root;
    for (int i = 0; i < names.count; i++)
        if (starts_at(about->asking->module->context, names.items[i], about->parameter) &&
            (is_path(names.items[i]) || root->is_retyped ||
             (is_scratch && root->element->kind == TYPE_RECORD && !root->is_by_value)))
            return true;
    return false;
}

static void add_input(const MemberAsking *about, const char *path, int rank) {
    add_member(about, path, rank, false);
}

static void add_output(const MemberAsking *about, const char *path, int rank) {
    add_member(about, path, rank, true);
}

// Where a library's vector cannot have another for its shadow, its name stands for its array.
static AdcStrings with_vector_data(const MemberAsking *about, AdcStrings names, bool is_scratch) {
    Context *context = about->asking->module->context;
    const LibraryVector *vector = as_library_vector(about->parameter->declared);
    if (!vector || !about->parameter->name ||
        (!is_scratch && takes_shadow_vectors(about->asking->derivative)))
        return names;
    const char **paths = NEW_ARRAY(context, const char *, names.count);
    for (int i = 0; i < names.count; i++)
        paths[i] = strcmp(names.items[i], about->parameter->name) == 0
                       ? format(context, "%s%s", names.items[i], vector->data)
                       : names.items[i];
    return (AdcStrings){paths, names.count};
}

bool take_paths(const Asking *asking, Primal *parameter) {
    Context *context = asking->module->context;
    const AdcRequest *request = asking->request;
    MemberAsking about = {asking, parameter,
                          parameter_member(asking->module, asking->function, parameter)};
    struct {
        AdcStrings paths;
        void (*apply)(const MemberAsking *about, const char *path, int rank);
    } options[] = {{request->inputs, add_input},
                   {request->outputs, add_output},
                   {{asking->scratch.items, asking->scratch.count}, add_scratch_member},
                   {request->discarded, discard_member}};
    bool has_paths = false;
    for (int i = 0; i < COUNT_OF(options); i++) {
        bool is_scratch = options[i].apply == add_scratch_member;
        options[i].paths = with_vector_data(&about, options[i].paths, is_scratch);
        has_paths |= is_named_by_paths(&about, options[i].paths, is_scratch);
    }
    if (!has_paths)
        return false;
    if (is_kernel(asking->function) || command_of(request)->takes_models)
        fail(context, asking->function->location,
             "%s takes no paths; name the whole of '%s', and pass a shadow for that",
             is_kernel(asking->function) ? "a kernel" : "'trace'", parameter->name);
    for (int i = 0; i < COUNT_OF(options); i++)
        for (int rank = 0; rank < options[i].paths.count; rank++)
            if (starts_at(context, options[i].paths.items[rank], parameter))
                options[i].apply(&about, options[i].paths.items[rank], rank);
    parameter->is_input = parameter->is_output = false;
    parameter->member = about.root;
    return true;
}

// ---- The whole derivative ----

void name_members(Context *context, Derivative *derivative) {
    PrimalList all = list_primals(context, derivative);
    FOR_EACH (Primal, parameter, derivative->parameters)
        FOR_EACH (Primal, primal, parameter->members) {
            const char *own = name_for_shadows(context, primal->member, false);
            bool is_taken = false;
            FOR_EACH (const Primal, other, all) {
                const char *name =
                    other->owner ? name_for_shadows(context, other->member, false) : other->name;
                is_taken |= other->member != primal->member && name && strcmp(name, own) == 0;
            }
            primal->name = name_for_shadows(context, primal->member, is_taken);
        }
}

// Work arrays behind a constant struct get hidden shadows too. Any other pointer has members only
// so that those of the rest can be compared with it.
void add_member_trees(Module *module, Derivative *derivative) {
    bool has_any = false;
    FOR_EACH (Primal, parameter, derivative->parameters) {
        const Type *type = parameter->declared;
        if (!parameter->member && parameter->name &&
            (is_data_pointer(type) || is_aggregate(type))) {
            Member *root = parameter_member(module, derivative->function, parameter);
            root->role = parameter->role;
            root->is_whole = root->role != ROLE_CONSTANT ||
                             (root->is_by_value ? !type_holds_pointer(type)
                                                : root->element->kind != TYPE_RECORD &&
                                                      root->element->kind != TYPE_VOID);
            root->is_output = parameter->is_output;
            parameter->member = root;
        }
        has_any |= parameter->member &&
                   (!parameter->member->is_whole || parameter->member->children.count);
    }
    FOR_EACH (Primal, parameter, derivative->parameters)
        parameter->member = has_any ? parameter->member : NULL;
}
