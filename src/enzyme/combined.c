// combined.c: __enzyme_autodiff and __enzyme_fwddiff.
#include "enzyme/expansion.h"

static AdapterBuffers local_buffers(Builder *b, const Derived *derived, Direction direction) {
    Module *module = b->module;
    AdapterBuffers buffers = {.parameters =
                                  NEW_ARRAY(module->context, Value *, derived->actuals.count)};
    for (int i = 0; i < derived->actuals.count; i++) {
        const Actual *actual = &derived->actuals.items[i];
        if (needs_buffer(actual))
            buffers.parameters[i] = ir_variable(b, buffer_type(module, derived, actual->type),
                                                format(module->context, "d_%s", actual->name));
    }
    if (derived->has_result && direction == DIRECTION_FORWARD) {
        buffers.result = ir_variable(
            b, buffer_type(module, derived, derived->target->signature->element), "d_return");
        assign_zero(b, buffers.result);
    }
    return buffers;
}

void call_combined(Adapter *adapter, ActualList actuals, Direction direction) {
    Derived request = describe_request(adapter, actuals);
    request.goes[direction] = true;
    if (direction == DIRECTION_FORWARD)
        refuse_untyped_shadow(adapter, &request);
    const Derived *derived = derive(adapter, request);
    AdapterBuffers buffers = local_buffers(&adapter->b, derived, direction);
    fill_buffers(&adapter->b, actuals, buffers);
    Value *primal = call_layers(&adapter->b, derived, actuals, buffers);
    ValueList results = {0};
    if (primal && adapter->flags[MARKER_PRIMAL_RETURN])
        PUSH(adapter->context, results, primal);
    add_derivatives(adapter, actuals, buffers, direction, &results);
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
