// shapes.c: describes each argument's memory in the plan, and finds what the user must still say.
//
// Nothing is asked about a parameter or a member that the function never looks at.
#include "check/problem.h"

#include "transform/derive/overrides.h"

#include <math.h>
#include <string.h>

typedef struct {
    CheckProblem *problem;
    Context *context;
    FunctionList readers; // The entry, what it reaches, and its lengths.
    StringList missing;   // Options to add.
    StringList root_names, set_routes;
} Shaper;

typedef struct Enclosing {
    const Record *record;
    const struct Enclosing *outer;
} Enclosing;

// One part of an argument, and what it inherits from those that lead to it.
typedef struct {
    const Type *type;
    const char *route;
    const char *name, *next; // The name of a root or member, and the shape of the next member.
    int64_t offset;
    const Enclosing *enclosing;
    const Member *member; // Null unless it lies on the path of an option.
    int primal;           // The number of the parameter, global or named member that it lies in.
    bool is_input, is_output, is_scratch;
    bool is_writable;
    bool has_value; // It is the result, or an initialised global.
    bool is_needed; // It is an error to know nothing about it.
} Part;

// Gives the name of the shape, or null if there is nothing to say.
static const char *write_shape(Shaper *shaper, Part part);

static const char *define_shape(Shaper *shaper, Part part, const char *kind, const char *details) {
    CheckPlan *plan = shaper->problem->plan;
    const char *name = new_name(plan, "shape");
    text_format(&plan->definitions, "static const Shape %s = {SHAPE_%s, %s, %lld, %lld, %s", name,
                kind, part.name ? c_string(shaper->context, part.name) : "NULL",
                (long long)part.offset, (long long)type_size(part.type), details);
    if (part.type->kind == TYPE_FLOAT128)
        text_append(&plan->definitions, ", .is_quad = true");
    text_format(&plan->definitions, "%s%s};\n", part.next ? ", .next = &" : "",
                part.next ? part.next : "");
    return name;
}

// ---- What the user says ----

static const Setting *setting_for(Shaper *shaper, const char *route) {
    FOR_EACH (const Setting, setting, shaper->problem->plan->settings) {
        if (strcmp(setting->route, route) == 0) {
            PUSH(shaper->context, shaper->set_routes, route);
            return setting;
        }
    }
    return NULL;
}

static void ask_for(Shaper *shaper, Part part, const char *option) {
    if (part.is_needed && !part.has_value)
        string_list_add_once(shaper->context, &shaper->missing, option);
}

static const char *write_setting(Shaper *shaper, const Setting *setting, const Type *type) {
    CheckPlan *plan = shaper->problem->plan;
    NumberList numbers = setting_numbers(shaper->problem, setting, type);
    const char *name = new_name(plan, "setting");
    text_format(&plan->definitions, "static Setting %s = {%s, (const long double[]){", name,
                c_string(shaper->context, setting->route));
    FOR_EACH (const long double, number, numbers)
        if (isfinite(*number))
            text_format(&plan->definitions, "%LaL, ", *number);
        else
            text_format(&plan->definitions, "%d / 0.0L, ", (*number > 0) - (*number < 0));
    text_format(&plan->definitions, "}, %d};\n", numbers.count);
    return name;
}

// Gives the part the role and the type that the options give to the member, which may be null.
static Part on_path(const Shaper *shaper, Part part, const Member *member) {
    const CheckProblem *problem = shaper->problem;
    part.member = member;
    if (!member)
        return part;
    if (member->is_retyped)
        part.type = type_pointer(problem->logic->module->types, member->element);
    part.is_scratch |= member->role == ROLE_SCRATCH;
    PrimalList primals = list_primals(shaper->context, &problem->derivative);
    FOR_EACH (const Primal, primal, primals)
        if (primal->owner && primal->member == member) {
            part.primal = primal->number;
            part.is_input = primal->is_input;
            part.is_output = primal->is_output;
        }
    return part;
}

// ---- Numbers ----

static const char *write_number(Shaper *shaper, Part part) {
    Context *context = shaper->context;
    const Setting *setting = setting_for(shaper, part.route);
    bool is_real = is_float(part.type);
    bool is_input = is_real && part.is_input;
    bool is_output = is_real && part.is_output && part.is_writable;
    if (!setting && !is_real)
        ask_for(shaper, part, format(context, "--set %s=VALUE", part.route));
    if ((is_input || is_output) && type_size(part.type) < shaper->problem->precision)
        shaper->problem->precision = type_size(part.type);
    const char *source =
        setting ? format(context, "&%s", write_setting(shaper, setting, part.type)) : "NULL";
    return define_shape(shaper, part, is_real ? "FLOAT" : "INTEGER",
                        format(context, "0%s%s%s%s, %s, %d", is_input ? " | IS_INPUT" : "",
                               is_output ? " | IS_OUTPUT" : "",
                               part.is_writable && !part.is_scratch ? " | IS_OBSERVED" : "",
                               is_real && !setting && !part.has_value ? " | IS_DRAWN" : "", source,
                               part.primal));
}

// ---- Arrays and pointers ----

static bool holds_variable_array(const Type *type) {
    return type->kind == TYPE_ARRAY && (type->length_text || holds_variable_array(type->element));
}

// As in the IR, rows of a variable length are flat.
static Part element_of(const Shaper *shaper, Part part) {
    Part element = part;
    element.type = part.type->element;
    element.name = element.next = NULL;
    element.offset = 0;
    element.is_writable |= is_pointer(part.type);
    for (;; element.type = element.type->element) {
        element.is_writable &= !(element.type->qualifiers & QUALIFIER_CONST);
        if (!holds_variable_array(element.type))
            break;
    }
    if (is_pointer(element.type))
        element.route = format(shaper->context, "%s[]", part.route);
    const Member *child = find_child(part.member, NULL);
    return child ? on_path(shaper, element, child) : element;
}

static const char *write_array(Shaper *shaper, Part part) {
    if (part.type->length == UNKNOWN_LENGTH && part.is_needed)
        fail(shaper->context, shaper->problem->entry->location,
             "check cannot make the flexible array '%s'; check a function that makes it and calls "
             "'%s'",
             part.route, shaper->problem->entry->name);
    const char *element =
        part.type->length > 0 ? write_shape(shaper, element_of(shaper, part)) : NULL;
    return element ? define_shape(shaper, part, "ARRAY",
                                  format(shaper->context, ".count = %lld, .part = &%s",
                                         (long long)part.type->length, element))
                   : NULL;
}

static bool is_within(const Enclosing *enclosing, const Record *record) {
    return enclosing && (enclosing->record == record || is_within(enclosing->outer, record));
}

// How many elements the values fill. Zero if the elements are not numbers.
static int64_t count_from_values(const Shaper *shaper, const Setting *setting,
                                 const Type *element) {
    int64_t each = 1;
    for (element = element->plain; is_sequence(element); element = element->element)
        each *= element->length;
    if (each <= 0 || (!is_float(element) && !is_integer(element)))
        return 0;
    return (setting_numbers(shaper->problem, setting, element).count + each - 1) / each;
}

// The members of its shape that say how long it is, or null if nothing does.
static const char *describe_length(Shaper *shaper, Part part, const Setting *setting) {
    Function *length =
        parameter_length(shaper->problem->logic->module, shaper->problem->entry, part.route);
    const Type *element = part.type->plain->element;
    int64_t count = setting ? count_from_values(shaper, setting, element) : 0;
    if (setting && !count)
        fail(shaper->context, shaper->problem->entry->location,
             "%s: '%s' does not point to numbers; set what it leads to, or set it to NULL",
             setting->spelling, part.route);
    if (length)
        return format(shaper->context, ".length = %s", add_length_thunk(shaper->problem, length));
    if (count)
        return format(shaper->context, ".count = %lld", (long long)count);
    if (element->kind == TYPE_RECORD)
        return is_within(part.enclosing, element->record) ? NULL : ".count = 1, .is_single = true";
    ask_for(shaper, part, format(shaper->context, "--size '%s[LENGTH]'", part.route));
    return NULL;
}

static const char *write_function_pointer(Shaper *shaper, Part part, const Setting *setting) {
    if (!setting) {
        ask_for(shaper, part, format(shaper->context, "--set %s=FUNCTION", part.route));
        return NULL;
    }
    Function *function = setting_function(shaper->problem, setting, part.type);
    return define_shape(
        shaper, part, "FUNCTION",
        format(shaper->context, ".bind = %s", add_address_thunk(shaper->problem, function)));
}

static bool is_opaque(const Type *type) {
    return type->kind == TYPE_VOID || (type->kind == TYPE_RECORD &&
                                       (!type->record->is_complete ||
                                        (type->record->header && type->record->header->is_system)));
}

// A global's pointer keeps its target, unless that needs a shadow.
static const char *write_pointer(Shaper *shaper, Part part) {
    Context *context = shaper->context;
    const Setting *setting = setting_for(shaper, part.route);
    if (setting && strcmp(setting->values, "NULL") == 0)
        return NULL;
    if (!is_data_pointer(part.type))
        return write_function_pointer(shaper, part, setting);
    if (part.has_value && !setting && !(part.is_input && type_reaches_float(context, part.type)))
        return NULL;
    part.has_value = false;
    if (is_opaque(part.type->element) && !setting) {
        ask_for(shaper, part, format(context, "--set %s=NULL", part.route));
        return NULL;
    }
    const char *length = describe_length(shaper, part, setting);
    Part element = element_of(shaper, part);
    // Integers that the function can write may be results, or space to work in.
    element.is_needed &= !(element.is_writable && is_integer(element.type));
    if (!length && element.type->kind == TYPE_RECORD)
        return NULL;
    const char *shape = write_shape(shaper, element);
    if (!shape)
        shape = define_shape(shaper, element, "RECORD", "0");
    return length ? define_shape(shaper, part, "POINTER",
                                 format(context, "%s, .part = &%s", length, shape))
                  : NULL;
}

// ---- Records ----

static bool is_mentioned(const Shaper *shaper, const Field *field) {
    FOR_EACH (Function *const, function, shaper->readers)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (op->field == field)
                    return true;
    return false;
}

static bool is_constant_member(const Shaper *shaper, const Field *field) {
    FOR_EACH (const BoundDirective, binding, shaper->problem->plan->bindings)
        if (binding->member == field)
            return true;
    return false;
}

static Part member_of(const Shaper *shaper, Part part, const Field *field) {
    Part member = part;
    member.type = field->declared;
    member.name = field->name;
    member.offset = field->offset;
    if (field->name) {
        const char *route = format(shaper->context, "%s.%s", part.route, field->name);
        member.route = canonical_route(shaper->context, route, strlen(route));
    }
    member = on_path(shaper, member, find_child(part.member, field));
    member.is_needed &= is_mentioned(shaper, field);
    if (is_constant_member(shaper, field))
        member.is_input = member.is_output = false;
    return member;
}

// A union holds the first of its members that the function looks at.
static const Field *held_member(const Shaper *shaper, const Record *record) {
    FOR_EACH (Field *const, field, record->fields)
        if (is_mentioned(shaper, *field))
            return *field;
    return record->fields.count ? record->fields.items[0] : NULL;
}

static const char *write_record(Shaper *shaper, Part part) {
    const Record *record = part.type->record;
    Enclosing enclosing = {record, part.enclosing};
    const char *first = NULL;
    for (int i = record->fields.count - 1; i >= 0; i--) {
        const Field *field = record->fields.items[i];
        if (field->is_bit_field || (record->is_union && field != held_member(shaper, record)))
            continue;
        Part member = member_of(shaper, part, field);
        member.enclosing = &enclosing;
        member.next = first;
        const char *shape = write_shape(shaper, member);
        first = shape ? shape : first;
    }
    return first
               ? define_shape(shaper, part, "RECORD", format(shaper->context, ".part = &%s", first))
               : NULL;
}

static const char *write_shape(Shaper *shaper, Part part) {
    if (is_float(part.type) || is_integer(part.type))
        return write_number(shaper, part);
    if (is_pointer(part.type))
        return write_pointer(shaper, part);
    if (is_sequence(part.type))
        return write_array(shaper, part);
    return part.type->kind == TYPE_RECORD ? write_record(shaper, part) : NULL;
}

// ---- Roots ----

static void write_root(Shaper *shaper, Text *roots, Part part) {
    part.name = part.route;
    part.primal = part.primal ? part.primal : shaper->root_names.count;
    PUSH(shaper->context, shaper->root_names, part.name);
    const char *shape = write_shape(shaper, part);
    text_format(roots, "&%s, ", shape ? shape : define_shape(shaper, part, "RECORD", "0"));
}

// A length takes the entry's parameters, without the buffer for its result.
static bool is_read(const CheckProblem *problem, const Primal *parameter) {
    int position = parameter->number - 1;
    FOR_EACH (const ParameterSize, size, *sizes_of(problem->logic->module, problem->entry))
        if (size->length->body->arguments.items[position]->uses)
            return true;
    return parameter_argument(problem->entry, position)->uses != NULL;
}

static void write_globals(Shaper *shaper, Text *roots) {
    FOR_EACH (const Primal, input, shaper->problem->derivative.globals)
        write_root(shaper, roots,
                   (Part){input->global->declared, input->global->name, .is_input = true,
                          .is_writable = true, .has_value = input->global->initializer != NULL,
                          .is_needed = true});
    FOR_EACH (Global *const, global, shaper->problem->set_globals)
        write_root(shaper, roots, (Part){(*global)->declared, (*global)->name, .has_value = true});
}

static void check_nothing_is_left(const Shaper *shaper) {
    Context *context = shaper->context;
    Function *entry = shaper->problem->entry;
    FOR_EACH (const Setting, setting, shaper->problem->plan->settings)
        if (string_list_contains(&shaper->root_names, route_start(context, setting->route)) &&
            !string_list_contains(&shaper->set_routes, setting->route))
            fail(context, entry->location, "%s: '%s' is no number or pointer that can be set",
                 setting->spelling, setting->route);
    Text options = {.context = context};
    FOR_EACH (const char *const, option, shaper->missing)
        text_format(&options, " %s", *option);
    if (shaper->missing.count)
        fail(context, entry->location, "check cannot call '%s' yet; add%s", entry->name,
             text_string(&options));
}

const char *write_shapes(CheckProblem *problem) {
    Context *context = problem->context;
    Function *entry = problem->entry;
    Shaper shaper = {.problem = problem,
                     .context = context,
                     .readers = reachable_functions(problem->logic->module, entry)};
    FOR_EACH (const ParameterSize, size, *sizes_of(problem->logic->module, entry))
        PUSH(context, shaper.readers, logic_prepared(problem->logic, size->length));
    Text roots = {.context = context};
    write_root(&shaper, &roots,
               (Part){entry->signature->element, "return", .is_output = true, .is_writable = true,
                      .has_value = true});
    FOR_EACH (const Primal, parameter, problem->derivative.parameters)
        write_root(
            &shaper, &roots,
            on_path(&shaper,
                    (Part){parameter->declared, parameter->name ? parameter->name : "(unnamed)",
                           .is_input = parameter->is_input, .is_output = parameter->is_output,
                           .is_scratch = parameter->role == ROLE_SCRATCH,
                           .is_needed = is_read(problem, parameter)},
                    parameter->member));
    write_globals(&shaper, &roots);
    check_nothing_is_left(&shaper);
    const char *name = new_name(problem->plan, "roots");
    text_format(&problem->plan->definitions, "static const Shape *const %s[] = {%s};\n", name,
                text_string(&roots));
    return name;
}
