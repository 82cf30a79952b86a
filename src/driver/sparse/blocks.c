// blocks.c: puts a Jacobian, or a Hessian as the Jacobian of a gradient, to transform/blocks/.
#include "driver/sparse/sparse.h"

#include "driver/members/members.h"
#include "driver/slips/slips.h"
#include "ir/helper.h"
#include "opt/fold.h"
#include "transform/blocks/blocks.h"
#include "transform/derive/shadow.h"

// Blocks take a member and an array that it may lead into for two arrays.
typedef struct {
    const Member *view, *array;
} PossibleView;

struct BlockMethod {
    Logic *logic;
    const Derivative *asked;
    Signature gradient; // Of a Hessian.
    Wrapper tangent;    // Its subject is the one whose blocks are logged.
    ARRAY(PossibleView) views;
    BlockProblem problem;
    BlockFunction built;
};

static bool is_hessian(const BlockMethod *method) { return method->asked->form == FORM_HESSIAN; }

// ---- Sides ----

// Whether the path leads to one run of floats.
static bool is_simple_path(const Member *member) {
    for (const Member *each = member; each->parent; each = each->parent)
        if (!each->field || each->field->record->is_union || each->parent->is_subscripted)
            return false;
    return true;
}

static bool place_member(const Activity *activity, const Member *named, BlockSide *side) {
    const Member *member = resolved_member(activity->question, named);
    if (!member || !is_simple_path(member))
        return false;
    side->object = bitset_next(&member->objects, 0);
    side->field = is_pointer(member->type) ? NULL : member->field;
    for (const Member *each = member; side->field && each->field && !is_pointer(each->type);
         each = each->parent)
        side->offset += each->field->offset;
    return bitset_next(&member->objects, side->object + 1) < 0 && !(side->field && side->is_output);
}

static bool place_side(const Activity *activity, const Primal *primal, BlockSide *side) {
    side->scalar = sole_float(primal_element(primal));
    side->is_result = primal->number == RESULT_NUMBER;
    side->object = -1;
    if (!side->scalar || primal->global || (primal->is_input && primal->is_output) ||
        (side->scalar->kind != TYPE_FLOAT && side->scalar->kind != TYPE_DOUBLE))
        return false;
    side->scalar = side->scalar->plain;
    if (side->is_result)
        return is_float(primal->declared);
    if (primal->owner)
        return place_member(activity, primal->member, side);
    side->start = parameter_argument(activity->program->entry, primal->number - 1);
    side->object = bitset_next(pointees(activity->points_to, side->start), 0);
    return true;
}

// The inputs come first, each group in the order of the matrix.
static bool describe_sides(const Wrapper *wrapper, BlockProblem *problem) {
    const Activity *activity = wrapper->key.subject->activity;
    Context *context = context_of(activity);
    PrimalList primals = list_primals(context, wrapper->derivative);
    problem->subject = wrapper->key.subject;
    for (int are_outputs = 0; are_outputs < 2; are_outputs++) {
        PrimalList group = in_matrix_order(context, primals, !are_outputs);
        for (int i = 0; i < group.count; i++) {
            BlockSide side = {.is_output = are_outputs, .rank = i};
            if (!place_side(activity, &group.items[i], &side))
                return false;
            PUSH(context, problem->sides, side);
        }
    }
    return true;
}

// ---- Views ----

static Value *member_address(Builder *b, const SparseCall *call, const Member *member) {
    if (!member->parent) {
        const Primal *parameter = call->asked->parameters.items;
        while (parameter->member != (member->original ? member->original : member))
            parameter++;
        return call->draft->primals.items[parameter->number - 1];
    }
    Value *holder =
        ir_cast_pointer(b, member_address(b, call, member->parent), member->parent->element->plain);
    Value *address = ir_field(b, holder, member->field);
    return is_pointer(member->type) ? ir_load(b, address) : address;
}

// Whether its address can be had at entry, without following a pointer that may be null.
static bool is_at_entry(const Member *member) {
    const Member *holder = holder_of(member);
    return is_simple_path(member) && root_member(member)->original &&
           (!holder || leads_to_named(holder));
}

static bool list_views(BlockMethod *method, const Activity *activity) {
    PrimalList primals = list_primals(context_of(activity), method->asked);
    if (!LAST(primals).owner)
        return true; // Only paths make views.
    MemberList members = resolved_members(activity->question);
    FOR_EACH (Member *const, view, members)
        FOR_EACH (Member *const, array, members) {
            if (view == array || !(*view)->is_touched || !may_lead_into(*view, *array))
                continue;
            if (!is_at_entry(*view) || !is_at_entry(*array))
                return false;
            PUSH(context_of(activity), method->views, ((PossibleView){*view, *array}));
        }
    return true;
}

bool may_need_colours(const BlockMethod *method) { return !method || method->views.count > 0; }

Value *test_for_views(const SparseCall *call, const BlockMethod *method) {
    Builder *b = &call->draft->b;
    const Type *size = ir_type(b, TYPE_SIZE);
    Value *has_view = ir_bool(b->module, false);
    FOR_EACH (const PossibleView, pair, method->views) {
        const Member *array = pair->array;
        Value *bytes =
            ir_size(b->module, type_size(is_pointer(array->type) ? array->element : array->type));
        if (array->length)
            bytes = ir_mul(b, bytes,
                           length_of(b, call->asked, logic_prepared(call->logic, array->length),
                                     call->draft->primals));
        Value *start = ir_convert(b, member_address(b, call, array), size);
        Value *offset = ir_sub(b, ir_convert(b, member_address(b, call, pair->view), size), start);
        has_view = folded_binary(b, OP_OR, has_view, ir_binary(b, OP_LT, offset, bytes));
    }
    return ir_named(has_view, "has_view");
}

// ---- Planning ----

static Derivative of_flat_copy(const BlockMethod *method, Direction direction) {
    Derivative derivative = *method->asked;
    derivative.function = flatten_for_blocks(method->logic, derivative.function);
    derivative.linkage = LINKAGE_INTERNAL;
    derivative.form = FORM_COMBINED;
    derivative.layout = LAYOUT_DENSE;
    derivative.direction = direction;
    derivative.width = 1;
    derivative.is_within_matrix = derivative.has_no_views = true;
    derivative.slips &= SLIP_OVERLAP;
    derivative.shadow_plan = NULL;
    derivative.result = type_holds_float(derivative.function->signature->element)
                            ? RESULT_HAS_SHADOW
                            : RESULT_IGNORED;
    return derivative;
}

// Each call tests that no output overlaps another side.
static const Separation *separation_of(const BlockProblem *problem) {
    const Activity *activity = problem->subject->activity;
    Separation *separation = NEW(context_of(activity), Separation);
    separation->points_to = activity->points_to;
    FOR_EACH (const BlockSide, side, problem->sides) {
        if (side->object < 0 || side->field)
            continue;
        bitset_add(context_of(activity), &separation->objects, side->object);
        if (side->is_output)
            bitset_add(context_of(activity), &separation->written, side->object);
    }
    return separation;
}

// To the tangent of a gradient, the shadow of each input is an output.
static Primal as_tangent_sees(const Parameter *parameter) {
    Primal primal = *parameter->primal;
    if (parameter->kind != PARAMETER_PRIMAL)
        return (Primal){.role = primal.is_input ? ROLE_SHADOWED : ROLE_SCRATCH,
                        .is_output = primal.is_input,
                        .output_rank = primal.input_rank,
                        .is_added = true};
    primal.is_output = false;
    return primal;
}

// A gradient that tapes nothing passes no derivatives from one loop to another.
static bool ask_for_hessian(BlockMethod *method, Derivative *tangent) {
    Module *module = method->logic->module;
    Derivative first = of_flat_copy(method, DIRECTION_REVERSE);
    first.is_differentiated_again = first.spares_tape = true;
    Wrapper general = wrapper_new(method->logic, &first);
    BlockProblem outer = {0};
    if (!describe_sides(&general, &outer) || !list_views(method, outer.subject->activity))
        return false;
    first.separation = separation_of(&outer);
    first.shadow_plan = NEW(module->context, ShadowPlan);
    method->gradient = signature_of(module, &first, PASS_WHOLE);
    *tangent = derivative_of(&first, build_combined(method->logic, &first), first.name);
    tangent->is_of_gradient = tangent->has_no_views = true;
    tangent->shadow_plan = first.shadow_plan;
    FOR_EACH (const Parameter, parameter, method->gradient.parameters) {
        add_parameter_like(module->context, tangent, as_tangent_sees(parameter));
        PrimalList members = LAST(tangent->parameters).members;
        LAST(tangent->parameters).members = (PrimalList){0};
        FOR_EACH (const Primal, member, members) {
            PUSH(module->context, LAST(tangent->parameters).members, *member);
            LAST(LAST(tangent->parameters).members).is_output = false;
        }
    }
    return true;
}

static void build_method(void *state) {
    BlockMethod *method = state;
    Derivative tangent;
    method->built.obstacle = "an input or an output is not a plain array of floats";
    if (!is_hessian(method))
        tangent = of_flat_copy(method, DIRECTION_FORWARD);
    else if (!ask_for_hessian(method, &tangent))
        return;
    method->tangent = wrapper_new(method->logic, &tangent);
    method->problem.strong_zero = tangent.strong_zero;
    method->problem.is_hessian = is_hessian(method);
    if (describe_sides(&method->tangent, &method->problem) &&
        (is_hessian(method) || list_views(method, method->problem.subject->activity)))
        method->built = build_block_function(
            method->logic, &method->problem,
            format(method->logic->module->context, "%s_blocks", method->asked->name));
}

// If it fails, colouring reports whatever there is to say about the function.
static void build_quietly(BlockMethod *method) {
    Context *context = method->logic->module->context;
    Diagnostic *last = context->last_diagnostic;
    if (!context_try(context, build_method, method))
        method->built = (BlockFunction){.obstacle = "its derivatives cannot be followed"};
    if (context->out_of_memory)
        context_unwind(context);
    if (!method->built.function)
        drop_diagnostics_after(context, last);
}

const BlockMethod *plan_blocks(Logic *logic, const Derivative *derivative) {
    if (logic->level == OPTIMIZE_PLAIN || derivative->is_direction_given || derivative->width ||
        derivative->runtime_activity || derivative->globals.count ||
        is_aggregate(derivative->function->signature->element))
        return NULL;
    BlockMethod *method = NEW(logic->module->context, BlockMethod);
    *method = (BlockMethod){logic, derivative, .built = {0}};
    build_quietly(method);
    if (method->built.function)
        explain(logic, derivative->function->location, "values computed in blocks");
    else
        explain(logic, derivative->function->location, "values computed by colouring: %s",
                method->built.obstacle);
    return method->built.function ? method : NULL;
}

// ---- Calling ----

// The gradient uses up its seeds, so it gets a copy of the weights. It leaves the shadows of the
// inputs alone.
static Value *gradient_shadow(Draft *draft, const Sides *sides, const Parameter *shadow,
                              Value *tape) {
    Builder *b = &draft->b;
    const Type *element = shadow->type->plain->element;
    int number = shadow->primal->number;
    Value *weights = draft->passed[number].as[PARAMETER_WEIGHT];
    if (number == RESULT_NUMBER)
        return ir_variable_with(b, element, weights ? weights : ir_real(b->module, element, 1),
                                NULL);
    Value *room = ir_named(ir_take(b, tape, element, sides->counts[number]), shadow->name);
    if (weights) {
        Value *bytes = ir_mul(b, sides->counts[number], ir_size(b->module, type_size(element)));
        ir_op(b, OP_COPY, ARGUMENTS(room, weights, bytes));
    }
    return room;
}

static ValueList entry_arguments(const BlockMethod *method, Draft *draft, const Sides *sides,
                                 Value *tape) {
    Context *context = draft->b.module->context;
    ValueList arguments = {0};
    for (int i = 0; !is_hessian(method) && i < draft->primals.count; i++)
        PUSH(context, arguments, draft->primals.items[i]);
    FOR_EACH (const Parameter, parameter, method->gradient.parameters) {
        Value *argument = parameter->kind == PARAMETER_PRIMAL
                              ? draft->primals.items[parameter->primal->number - 1]
                              : gradient_shadow(draft, sides, parameter, tape);
        PUSH(context, arguments, argument);
    }
    return arguments;
}

// Adds the first column of each input, or the first row of each output.
static void add_firsts(const BlockMethod *method, Builder *b, const Sides *sides, bool are_inputs,
                       ValueList *arguments) {
    Context *context = b->module->context;
    PrimalList group = in_matrix_order(context, list_primals(context, method->asked), are_inputs);
    Value *first = ir_size(b->module, 0);
    FOR_EACH (const Primal, side, group) {
        PUSH(context, *arguments, first);
        const Type *element = primal_element(side);
        Value *floats = ir_size(b->module, type_size(element) / type_size(sole_float(element)));
        if (side->number != RESULT_NUMBER)
            floats = folded_binary(b, OP_MUL, sides->counts[side->number], floats);
        first = folded_binary(b, OP_ADD, first, floats);
    }
}

// A gradient has its own tests for an output that is read under another name.
static void require_apart(const SparseCall *call, const BlockMethod *method) {
    Draft *draft = call->draft;
    const Sides *sides = &call->sides;
    bool has_members = false;
    FOR_EACH (const Primal, side, sides->all)
        if (side->owner && is_pointer(side->member->type)) {
            sides->passed[side->number].as[PARAMETER_PRIMAL] =
                member_address(&draft->b, call, side->member);
            has_members = true;
        }
    if (has_members)
        require_distinct_sides(&draft->b, sides);
    if (is_hessian(method) || !method->tangent.derivative->slips)
        return;
    Wrapper wrapper = method->tangent;
    wrapper.draft = *draft;
    FOR_EACH (Slot, slot, wrapper.slots)
        slot->argument = draft->primals.items[slot->primal->number - 1];
    const Forecast *forecast = make_forecast(&wrapper);
    require_pointers_apart(forecast);
    require_no_overlap(forecast);
}

Value *fill_from_blocks(const SparseCall *call, const BlockMethod *method) {
    Draft *draft = call->draft;
    Builder *b = &draft->b;
    Module *module = b->module;
    const Sides *sides = &call->sides;
    Value *plan = call->plan;
    require_apart(call, method);
    Value *tape = ir_new_tape(b, "shadows");
    ValueList arguments = entry_arguments(method, draft, sides, tape);
    Value *log = ir_call_helper(b, "adc_start_blocks", plan->type, ARGUMENTS(plan));
    PUSH(module->context, arguments, ir_named(log, "blocks"));
    add_firsts(method, b, sides, true, &arguments);
    add_firsts(method, b, sides, is_hessian(method), &arguments);
    const Op *logged = ir_call(b, method->built.function, arguments);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);

    Value *values = draft->passed[RESULT_NUMBER].as[PARAMETER_MATRIX];
    Value *is_whole = ir_call_typed_helper(
        b, (HelperName){"adc_sum_blocks", values->type->element}, ir_type(b, TYPE_INT),
        ARGUMENTS(log, ir_size(module, method->built.space_count),
                  ir_size(module, method->built.name_count), values));
    ir_fail_if(b, ir_compare_with_zero(b, OP_EQ, is_whole),
               "an entry lies outside the pattern, as a table, a size or a subscript has changed "
               "since that was made",
               format(module->context, "make one for these arguments with %s_%s", call->asked->name,
                      sparse_suffixes[0]));
    return call_result(logged);
}
