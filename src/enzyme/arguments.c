// arguments.c: reads the arguments of a site one by one, converting each to the type that is
// wanted.
#include "emit/emit.h"
#include "enzyme/expansion.h"

// ---- Markers ----

// Those that say something of the next parameter.
static bool marks_parameter(Marker marker) {
    MarkerSet markers = ACTIVITY_MARKERS | MARKER_BIT(SCALAR) | MARKER_BIT(VECTOR) |
                        MARKER_BIT(BUFFER) | MARKER_BIT(FP_STATE) | MARKER_BIT(CHECKPOINT_REGION);
    return markers >> marker & 1;
}

static int operand_count(Marker marker) {
    MarkerSet with_one = MARKER_BIT(WIDTH) | MARKER_BIT(ALLOCATED) | MARKER_BIT(TAPE) |
                         MARKER_BIT(LIKELIHOOD) | MARKER_BIT(TRACE) | MARKER_BIT(DUPTRACE) |
                         MARKER_BIT(OBSERVATIONS) | MARKER_BIT(INTERFACE) |
                         MARKER_BIT(ACTIVE_RAND_VAR) | MARKER_BIT(FP_REDUCTION) |
                         MARKER_BIT(FP_MAX_ITERS) | MARKER_BIT(FP_CONTROL);
    return marker == MARKER_DUPLIKELIHOOD ? 2 : (int)(with_one >> marker & 1);
}

static void add_flag(Adapter *adapter, const SiteArgument *flag) {
    const char *name = marker_names[flag->marker];
    if (adapter->flags[flag->marker] && flag->marker != MARKER_ACTIVE_RAND_VAR)
        fail(adapter->context, flag->location, "'%s' is given more than once", name);
    for (int i = 1; i <= operand_count(flag->marker); i++)
        if (flag + i > &LAST(adapter->site->arguments) || flag[i].marker)
            fail(adapter->context, flag->location, "'%s' must be followed by %s", name,
                 operand_count(flag->marker) > 1 ? "two values" : "a value");
    adapter->flags[flag->marker] = flag;
}

void sort_arguments(Adapter *adapter, MarkerSet allowed) {
    const EnzymeSite *site = adapter->site;
    for (int i = has_target(site->entry); i < site->arguments.count; i++) {
        const SiteArgument *argument = &site->arguments.items[i];
        if (argument->marker && !(allowed >> argument->marker & 1))
            fail(adapter->context, argument->location, "'%s' does not apply to %s",
                 marker_names[argument->marker], entry_names[site->entry]);
        if (argument->marker && !marks_parameter(argument->marker)) {
            add_flag(adapter, argument);
            i += operand_count(argument->marker);
        } else {
            PUSH(adapter->context, adapter->rest, argument);
        }
    }
}

int constant_operand(const Adapter *adapter, const SiteArgument *argument, const char *what) {
    if (!argument->is_integer || argument->integer < 0 || argument->integer > INT32_MAX)
        fail(adapter->context, argument->location, "%s must be a constant, and not negative", what);
    return (int)argument->integer;
}

int requested_width(const Adapter *adapter) {
    const SiteArgument *flag = adapter->flags[MARKER_WIDTH];
    int width = flag ? constant_operand(adapter, flag + 1, "the width") : 1;
    if (flag && (width < 1 || width > MOST_LANES))
        fail(adapter->context, flag[1].location, "the width is from 1 to %d, not %d", MOST_LANES,
             width);
    return width;
}

// ---- Values ----

static bool changes_precision(const Type *from, const Type *to) {
    if (is_data_pointer(from) && is_data_pointer(to))
        return changes_precision(from->element, to->element);
    from = innermost_type(from);
    to = innermost_type(to);
    return is_float(from) && is_float(to) && from != to;
}

static bool converts_to(const SiteArgument *argument, const Type *from, const Type *to) {
    if (is_pointer(to))
        return is_pointer(from) ? !changes_precision(from, to)
                                : (argument->is_integer && argument->integer == 0);
    return from == to || (is_integer(from) && (is_integer(to) || is_float(to))) ||
           (is_float(from) && is_float(to));
}

Value *argument_as(Adapter *adapter, const SiteArgument *argument, const Type *type,
                   const char *what) {
    Builder *b = &adapter->b;
    Value *value = adapter->parameters.items[argument->position];
    if (!converts_to(argument, value->declared->plain, type->plain))
        fail(adapter->context, argument->location, "%s has the type '%s', but this is '%s'", what,
             describe_type(b->module, type), describe_type(b->module, value->declared));
    if (type->kind == TYPE_BOOL)
        return ir_compare_with_zero(b, OP_NE, value);
    return is_aggregate(type) ? value : ir_convert(b, value, type->plain);
}

const SiteArgument *take_argument(Adapter *adapter, const char *what) {
    const EnzymeSite *site = adapter->site;
    if (adapter->next == adapter->rest.count)
        fail(adapter->context, site->location, "too few arguments to %s: %s is missing",
             entry_names[site->entry], what);
    const SiteArgument *argument = adapter->rest.items[adapter->next++];
    if (argument->marker)
        fail(adapter->context, argument->location, "expected %s, not '%s'", what,
             marker_names[argument->marker]);
    return argument;
}

Value *take_value(Adapter *adapter, const Type *type, const char *what) {
    return argument_as(adapter, take_argument(adapter, what), type, what);
}

bool take_marker(Adapter *adapter, Marker marker) {
    bool is_next =
        adapter->next < adapter->rest.count && adapter->rest.items[adapter->next]->marker == marker;
    adapter->next += is_next;
    return is_next;
}

void finish_arguments(const Adapter *adapter) {
    if (adapter->next < adapter->rest.count)
        fail(adapter->context, adapter->rest.items[adapter->next]->location,
             "too many arguments to %s: %d %s left over", entry_names[adapter->site->entry],
             adapter->rest.count - adapter->next,
             adapter->rest.count - adapter->next > 1 ? "are" : "is");
}

// ---- The target's parameters ----

const char *target_parameter_name(const Adapter *adapter, int position) {
    const Function *target = adapter->target;
    const char *name = target->body ? parameter_argument(target, position)->name : NULL;
    return name ? name : format(adapter->context, "argument_%d", position + 1);
}

Value *take_parameter(Adapter *adapter, int position) {
    const char *name = target_parameter_name(adapter, position);
    const char *what = format(adapter->context, "'%s' of '%s'", name, adapter->target->name);
    const SiteArgument *argument = take_argument(adapter, what);
    adapter->parameters.items[argument->position]->name = name;
    return argument_as(adapter, argument, adapter->target->signature->parameters.items[position],
                       what);
}

ValueList strided_pointers(Adapter *adapter, Value *first, Value *stride, int count) {
    Builder *b = &adapter->b;
    Value *bytes = ir_convert(b, first, ir_pointer_type(b, TYPE_CHAR));
    ValueList pointers = {0};
    for (int i = 0; i < count; i++) {
        Value *offset = ir_mul(b, stride, ir_constant(b, stride, i));
        PUSH(adapter->context, pointers, ir_convert(b, ir_index(b, bytes, offset), first->type));
    }
    return pointers;
}
