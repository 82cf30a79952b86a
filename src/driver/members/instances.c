// instances.c: builds the loads, loops and tests for null that lead from a parameter to a member.
#include "driver/members/members.h"

#include "opt/fold.h"
#include "transform/derive/shadow.h"

Value *start_of_member(Builder *b, const Member *member, Value *argument) {
    if (member->parent) {
        argument = ir_field(b, start_of_member(b, member->parent, argument), member->field);
        argument = is_pointer(member->type) ? ir_load(b, argument) : argument;
    }
    return ir_cast_pointer(b, argument, member->element->plain);
}

static int width_of(const MemberShadows *shadows) { return shadows->wrapper->key.width; }

static Instance elements_of(const MemberShadows *shadows, Instance start, Value *count) {
    if (ir_is_integer(count, 1))
        return start;
    Op *loop = ir_for(&start.b, ir_size(start.b.module, 0), count, "i");
    Instance element = {.b = builder_within(&start.b, loop->regions[0])};
    Builder *b = &element.b;
    Value *index = loop_counter(loop);
    element.primal = start.primal ? ir_index(b, start.primal, index) : NULL;
    element.shadow = start.shadow ? shadow_index(b, start.shadow, index, width_of(shadows)) : NULL;
    element.number = folded_binary(b, OP_ADD, folded_binary(b, OP_MUL, start.number, count), index);
    return element;
}

Instance each_element(const MemberShadows *shadows, Instance start, const Member *member) {
    return elements_of(shadows, start, shadows->values[member->index].count);
}

static Instance field_of(const MemberShadows *shadows, Instance element, const Member *member) {
    if (member->field && element.primal)
        element.primal = ir_field(&element.b, element.primal, member->field);
    if (member->field && element.shadow)
        element.shadow = shadow_field(&element.b, element.shadow, member->field, width_of(shadows));
    return element;
}

static Instance as_elements(Instance instance, const Member *member) {
    const Type *element = member->element->plain;
    if (instance.primal)
        instance.primal = ir_cast_pointer(&instance.b, instance.primal, element);
    if (instance.shadow)
        instance.shadow = ir_cast_pointer(&instance.b, instance.shadow, element);
    return instance;
}

Instance each_address(const MemberShadows *shadows, Builder *b, const Member *member) {
    const Member *parent = member->parent;
    Instance start = each_start(shadows, b, parent);
    if (is_pointer(parent->type) && !shadows->plan->members.items[parent->index].is_hidden)
        start.shadow = NULL;
    return field_of(shadows, each_element(shadows, start, parent), member);
}

Builder where_followed(const MemberShadows *shadows, Builder *b, const Member *member,
                       Value *pointer) {
    Builder followed = builder_if(b, shadows->values[member->index].is_followed);
    return builder_if_nonzero(&followed, pointer);
}

Instance each_start(const MemberShadows *shadows, Builder *b, const Member *member) {
    const MemberValues *values = &shadows->values[member->index];
    Instance start = {*b, values->argument, values->shadow, ir_size(b->module, 0)};
    if (member->parent)
        start = each_address(shadows, b, member);
    if (member->parent && is_pointer(member->type)) {
        start.primal = ir_load(&start.b, start.primal);
        start.shadow = start.shadow ? ir_load(&start.b, start.shadow) : NULL;
    }
    if (is_pointer(member->type) && !shadows->plan->members.items[member->index].is_never_null)
        start.b = where_followed(shadows, &start.b, member, start.primal);
    return as_elements(start, member);
}

Instance each_hidden(const MemberShadows *shadows, Builder *b, const Member *member) {
    const Member *parent = member->parent;
    const MemberValues *values = &shadows->values[parent->index];
    Instance element =
        is_pointer(parent->type)
            ? elements_of(shadows, (Instance){*b, NULL, values->first, ir_size(b->module, 0)},
                          values->total)
            : each_element(shadows, as_elements(each_hidden(shadows, b, parent), parent), parent);
    return field_of(shadows, element, member);
}

Value *instance_count(const MemberShadows *shadows, Builder *b, const Member *member) {
    if (!member->parent)
        return ir_size(b->module, 1);
    return folded_binary(b, OP_MUL, instance_count(shadows, b, member->parent),
                         shadows->values[member->parent->index].count);
}
