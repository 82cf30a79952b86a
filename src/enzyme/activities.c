// activities.c: reads the arguments of a derivative, by their markers or by Enzyme's defaults.
#include "enzyme/expansion.h"

typedef struct {
    Adapter *adapter;
    Direction direction;
    int width;
    bool is_interleaved;
    bool has_typed_pointers; // As in older Enzyme, a pointer that reaches no float has no shadow.
} Reading;

// What the markers ahead of a parameter say.
typedef struct {
    Marker activity;
    Location location;
    Value *stride;
    bool is_by_reference;
} Marking;

static bool is_duplicated(Marker activity) {
    return activity != MARKER_CONST && activity != MARKER_OUT;
}

static Marker default_activity(const Reading *reading, const Type *type) {
    bool has_pointer = is_pointer(type) || type_holds_pointer(type);
    if (has_pointer &&
        (!reading->has_typed_pointers || type_reaches_float(reading->adapter->context, type)))
        return MARKER_DUP;
    if (!type_holds_float(type))
        return MARKER_CONST;
    return reading->direction == DIRECTION_FORWARD ? MARKER_DUP : MARKER_OUT;
}

static Marking take_marking(const Reading *reading) {
    Adapter *adapter = reading->adapter;
    const Type *offset = ir_type(&adapter->b, TYPE_OFFSET);
    Marking marking = {.location = adapter->site->location};
    while (adapter->next < adapter->rest.count) {
        const SiteArgument *argument = adapter->rest.items[adapter->next];
        Marker marker = argument->marker;
        bool is_activity = marker != MARKER_BYREF && marker != MARKER_NOT_OVERWRITTEN;
        if (!marker || marker == MARKER_INTERLEAVE || (is_activity && marking.activity))
            break;
        adapter->next++;
        if (is_activity)
            marking = (Marking){marker, argument->location, NULL, marking.is_by_reference};
        if (marker == MARKER_DUPV || marker == MARKER_DUPNONEEDV)
            marking.stride = take_value(adapter, offset, "the stride");
        if (marker == MARKER_BYREF)
            marking.is_by_reference = take_value(adapter, offset, "the size") != NULL;
    }
    return marking;
}

// ---- Roles ----

static bool loads_pointer_from(const PointsTo *points_to, const Op *op, int object) {
    const Op *load =
        makes_pointer_from_integer(op) ? ir_defined_by(op_operand(op, 0), OP_LOAD) : NULL;
    return load && bitset_has(pointees(points_to, op_operand(load, 0)), object);
}

// A helper that copies bytes for several callers mixes their types, so other sizes prove nothing.
static bool is_seen_as_floats_of_size(const View *view, int64_t size) {
    FOR_EACH (const Type *const, type, view->types)
        if (type_holds_float(*type) && (!is_float(*type) || type_size(*type) == size))
            return true;
    return false;
}

// Whether the target takes the integers that a parameter points to for floats or for addresses.
static bool reinterprets_integers(const Adapter *adapter, int position) {
    Function *target = adapter->target;
    const Type *type = target->signature->parameters.items[position];
    if (!target->body || !is_data_pointer(type) || may_carry_derivatives(type))
        return false;
    const Program *program = program_of(adapter->b.module, target);
    const PointsTo *points_to = analyze_points_to(program, true);
    const Views *views = analyze_views(program, points_to);
    FOR_EACH_BIT (object, pointees(points_to, parameter_argument(target, position))) {
        if (is_seen_as_floats_of_size(&views->objects[object], type_size(type->element)))
            return true;
        FOR_EACH (Op *const, op, program->ops)
            if (loads_pointer_from(points_to, *op, object))
                return true;
    }
    return false;
}

static const char *misuse_of(const Reading *reading, const Marking *marking, int position) {
    const Type *type = reading->adapter->target->signature->parameters.items[position]->plain;
    Marker activity = marking->activity;
    if (marking->stride && !is_data_pointer(type))
        return "is not a pointer";
    if (activity == MARKER_OUT && reading->direction == DIRECTION_FORWARD)
        return "has no adjoint in forward mode; use enzyme_dup";
    if (activity == MARKER_OUT && (!type_holds_float(type) || type_holds_pointer(type)))
        return "is not a floating value; use enzyme_dup or enzyme_const";
    if (is_duplicated(activity) && is_integer(type) && !reading->is_interleaved &&
        type_size(type) >= type_size(void_pointer(reading->adapter->b.module)))
        return "is an integer, which has no shadow; pass a pointer, or use enzyme_const";
    if (is_duplicated(activity) && reinterprets_integers(reading->adapter, position))
        return "points to integers, which have no shadows, but they are used as floats or "
               "addresses; declare it as 'void *', or use enzyme_const";
    if (is_duplicated(activity) && is_float(type) && reading->direction == DIRECTION_REVERSE &&
        reading->adapter->site->entry != ENTRY_AUGMENTFWD)
        return "is passed by value, so its adjoint is a result; use enzyme_out";
    return NULL;
}

// Enzyme wants shadows for integers and functions too, and users often pass the primal again.
bool may_carry_derivatives(const Type *type) {
    if (is_data_pointer(type) && !is_integer(type->element))
        return type->element->kind == TYPE_VOID || type->element->kind == TYPE_RECORD ||
               may_carry_derivatives(type->element);
    if (is_data_pointer(type))
        return type_size(type->element) == 1;
    return type_holds_float(type) || type_holds_pointer(type);
}

static Role role_of(const Marking *marking, const Type *type) {
    if (marking->activity == MARKER_CONST || !may_carry_derivatives(type))
        return ROLE_CONSTANT;
    bool is_unneeded =
        marking->activity == MARKER_DUPNONEED || marking->activity == MARKER_DUPNONEEDV;
    return is_unneeded && is_pointer(type) ? ROLE_DISCARDED : ROLE_SHADOWED;
}

// ---- Values ----

static Value *take_by_reference(Adapter *adapter, const Type *type, const char *what) {
    Builder *b = &adapter->b;
    Value *address = take_value(adapter, type_pointer(b->module->types, type), what);
    return is_aggregate(type) ? ir_variable_with(b, type, address, NULL) : ir_load(b, address);
}

static void take_primal(Adapter *adapter, const Marking *marking, Actual *actual, int position) {
    if (marking->is_by_reference) {
        actual->primal = take_by_reference(
            adapter, actual->type, format(adapter->context, "the address of '%s'", actual->name));
        return;
    }
    actual->primal = take_parameter(adapter, position);
    FunctionList functions = adapter->rest.items[adapter->next - 1]->functions;
    if (functions.count == 1 && is_pointer(actual->type) && !is_data_pointer(actual->type))
        actual->known = functions.items[0];
}

static void take_shadows(const Reading *reading, const Marking *marking, Actual *actual) {
    Adapter *adapter = reading->adapter;
    Context *context = adapter->context;
    if (!is_duplicated(marking->activity))
        return;
    const char *what = format(context, "the shadow of '%s'", actual->name);
    for (int i = 0; i < (marking->stride ? 1 : reading->width); i++) {
        PUSH(context, actual->shadows,
             (marking->is_by_reference ? take_by_reference : take_value)(adapter, actual->type,
                                                                         what));
        adapter->parameters.items[adapter->rest.items[adapter->next - 1]->position]->name =
            format(context, "d_%s", actual->name);
    }
    if (marking->stride)
        actual->shadows =
            strided_pointers(adapter, actual->shadows.items[0], marking->stride, reading->width);
}

static Actual describe_actual(const Reading *reading, const Marking *marking, int position) {
    const Adapter *adapter = reading->adapter;
    const Type *type = adapter->target->signature->parameters.items[position]->plain;
    Actual actual = {.type = type,
                     .name = target_parameter_name(adapter, position),
                     .role = role_of(marking, type),
                     .gives_adjoint = marking->activity == MARKER_OUT};
    const char *misuse = misuse_of(reading, marking, position);
    if (misuse)
        fail(adapter->context, marking->location, "%s: '%s' %s", marker_names[marking->activity],
             actual.name, misuse);
    return actual;
}

static ActualList read_actuals(const Reading *reading) {
    Adapter *adapter = reading->adapter;
    TypeList types = adapter->target->signature->parameters;
    Marking *markings = NEW_ARRAY(adapter->context, Marking, types.count);
    Marker inherited = MARKER_DUP;
    ActualList actuals = {0};
    for (int i = 0; i < types.count; i++) {
        markings[i] = take_marking(reading);
        if (!markings[i].activity)
            markings[i].activity =
                reading->is_interleaved ? inherited : default_activity(reading, types.items[i]);
        inherited = markings[i].stride ? MARKER_DUP : markings[i].activity;
        PUSH(adapter->context, actuals, describe_actual(reading, &markings[i], i));
        take_primal(adapter, &markings[i], &LAST(actuals), i);
        if (!reading->is_interleaved)
            take_shadows(reading, &markings[i], &LAST(actuals));
    }
    for (int i = 0; reading->is_interleaved && i < types.count; i++) {
        if (i == 0 && !take_marker(adapter, MARKER_INTERLEAVE))
            finish_arguments(adapter);
        take_shadows(reading, &markings[i], &actuals.items[i]);
    }
    return actuals;
}

// ---- The two kinds of default ----

// How many arguments the parameters would take, markers included.
static int arguments_taken(const Reading *reading) {
    const Adapter *adapter = reading->adapter;
    int next = 0;
    FOR_EACH (const Type *const, type, adapter->target->signature->parameters) {
        Marker activity = default_activity(reading, *type);
        int shadow_count = reading->width;
        for (Marker marker;
             next < adapter->rest.count && (marker = adapter->rest.items[next]->marker);) {
            bool has_stride = marker == MARKER_DUPV || marker == MARKER_DUPNONEEDV;
            next += 1 + (has_stride || marker == MARKER_BYREF);
            shadow_count = has_stride ? 1 : shadow_count;
            if (marker != MARKER_BYREF && marker != MARKER_NOT_OVERWRITTEN)
                activity = marker;
        }
        next += 1 + (is_duplicated(activity) ? shadow_count : 0);
    }
    return next;
}

ActualList take_actuals(Adapter *adapter, Direction direction, int later_count) {
    Reading reading = {adapter, direction, requested_width(adapter), .has_typed_pointers = true};
    FOR_EACH (const SiteArgument *const, argument, adapter->rest)
        reading.is_interleaved |= (*argument)->marker == MARKER_INTERLEAVE;
    reading.has_typed_pointers = arguments_taken(&reading) + later_count == adapter->rest.count;
    return read_actuals(&reading);
}
