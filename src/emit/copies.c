// copies.c: turns the simultaneous assignments of a yield, or of a loop's entry, into statements.
#include "emit/printer.h"

typedef struct {
    Variable *target;
    const Expression *source;
    int first_read, end_read; // The part of `Printer.reads` that the source makes.
} Copy;

typedef ARRAY(Copy) CopyList;

// An undefined value needs no assignment, as long as compilers can see that something is there.
static void leave_undefined(Printer *p, Variable *target, const Value *source) {
    if (!target->type)
        assign_variable(p, target, loose_value(p, source));
    else if (target->declaration && !target->declaration->initializer)
        target->declaration->initializer = copy_string(p->context, loose_value(p, source)->text);
}

static void add_copy(Printer *p, CopyList *copies, Variable *target, const Value *source) {
    if (target == variable_for(p, source))
        return;
    if (source->kind == VALUE_UNDEFINED) {
        leave_undefined(p, target, source);
        return;
    }
    Copy copy = {.target = target, .first_read = p->reads.count};
    copy.source = loose_value(p, source);
    copy.end_read = p->reads.count;
    PUSH(p->context, *copies, copy);
}

static bool is_among_reads(const Printer *p, const Variable *variable, int first, int end) {
    for (int i = first; i < end; i++)
        if (p->reads.items[i] == variable)
            return true;
    return false;
}

static bool is_read_by_other(const Printer *p, const CopyList *copies, const Copy *copy) {
    FOR_EACH (Copy, other, *copies)
        if (other != copy && is_among_reads(p, copy->target, other->first_read, other->end_read))
            return true;
    return false;
}

// Every target is still to be read, so one source has to wait in a variable of its own.
static void break_cycle(Printer *p, CopyList *copies) {
    Copy *copy = copies->items;
    while (copy->first_read == copy->end_read)
        copy++;
    copy->source = save_in_variable(p, format(p->context, "next_%s", copy->target->name),
                                    copy->target->value->type, copy->source);
    copy->end_read = copy->first_read;
}

static void perform(Printer *p, CopyList copies) {
    while (copies.count) {
        int ready = 0;
        while (ready < copies.count && is_read_by_other(p, &copies, &copies.items[ready]))
            ready++;
        if (ready == copies.count) {
            break_cycle(p, &copies);
            continue;
        }
        assign_variable(p, copies.items[ready].target, copies.items[ready].source);
        copies.count--;
        memmove(&copies.items[ready], &copies.items[ready + 1],
                (size_t)(copies.count - ready) * sizeof *copies.items);
    }
}

void copy_initial_values(Printer *p, const Op *loop) {
    CopyList copies = {0};
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        if (variable_for(p, carried.result))
            add_copy(p, &copies, variable_for(p, carried.result), carried.initial);
    }
    perform(p, copies);
}

static bool is_read_later(const Printer *p, const Value *result, Heading heading) {
    if (heading == GOING_EITHER_WAY || result->op->code != OP_LOOP)
        return true;
    const Value *argument = loop_carried(result->op, result->position).argument;
    return value_plan(p->plan, heading == GOING_OUT ? result : argument)->use_count > 0;
}

void copy_yielded_values(Printer *p, const Op *yield, Heading heading) {
    CopyList copies = {0};
    FOR_EACH (Value *, result, yield->parent->owner->results) {
        Variable *target = variable_for(p, *result);
        if (target && target->set_for != yield && is_read_later(p, *result, heading))
            add_copy(p, &copies, target, op_operand(yield, (*result)->position));
    }
    perform(p, copies);
}

bool yield_changes_reads(const Printer *p, const Op *yield, int first) {
    FOR_EACH (Value *, result, yield->parent->owner->results) {
        const Variable *target = variable_for(p, *result);
        if (target && target != variable_for(p, op_operand(yield, (*result)->position)) &&
            is_among_reads(p, target, first, p->reads.count))
            return true;
    }
    return false;
}
