// combined.c: __enzyme_autodiff and __enzyme_fwddiff.
#include "enzyme/expansion.h"

static Rooms local_rooms(Builder *b, const Derived *derived, Direction direction) {
    Module *module = b->module;
    Rooms rooms = {.parameters = NEW_ARRAY(module->context, Value *, derived->actuals.count)};
    for (int i = 0; i < derived->actuals.count; i++) {
        const Actual *actual = &derived->actuals.items[i];
        if (needs_room(actual))
            rooms.parameters[i] = ir_variable(b, room_type(module, derived, actual->type),
                                              format(module->context, "d_%s", actual->name));
    }
    if (derived->has_result && direction == DIRECTION_FORWARD) {
        rooms.result = ir_variable(
            b, room_type(module, derived, derived->target->signature->element), "d_return");
        assign_zero(b, rooms.result);
    }
    return rooms;
}

void call_combined(Adapter *adapter, ActualList actuals, Direction direction) {
    Derived request = describe_request(adapter, actuals);
    request.goes[direction] = true;
    if (direction == DIRECTION_FORWARD)
        refuse_untyped_shadow(adapter, &request);
    const Derived *derived = derive(adapter, request);
    Rooms rooms = local_rooms(&adapter->b, derived, direction);
    fill_rooms(&adapter->b, actuals, rooms);
    Value *primal = call_layers(&adapter->b, derived, actuals, rooms);
    ValueList results = {0};
    if (primal && adapter->flags[MARKER_PRIMAL_RETURN])
        PUSH(adapter->context, results, primal);
    add_derivatives(adapter, actuals, rooms, direction, &results);
    give_results(adapter, results);
}

static void adapt_combined(Adapter *adapter, Direction direction) {
    sort_arguments(adapter, DERIVATIVE_MARKERS | MARKER_BIT(PRIMAL_RETURN) | MARKER_BIT(NORET) |
                                (direction == DIRECTION_FORWARD ? MARKER_BIT(NOFREE) : 0));
    ActualList actuals = take_actuals(adapter, direction, 0);
    finish_arguments(adapter);
    call_combined(adapter, actuals, direction);
}

void adapt_autodiff(Adapter *adapter) { adapt_combined(adapter, DIRECTION_REVERSE); }

void adapt_fwddiff(Adapter *adapter) { adapt_combined(adapter, DIRECTION_FORWARD); }
