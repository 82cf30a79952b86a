// statements.c: writes the ops that stand alone and have no regions.
#include "analysis/memory/escape.h"
#include "emit/dialect.h"
#include "emit/emit.h"
#include "emit/helpers.h"
#include "emit/printer.h"
#include "ir/product.h"

static void add_line(Printer *p, const char *text) { add_statement(p, STATEMENT_SIMPLE, text); }

// Assigns the op's first result, or evaluates the expression for its effect.
static void give_result(Printer *p, const Op *op, const Expression *expression) {
    const Value *result = op->code == OP_IF ? needed_result(p->plan, op) : op_result(op);
    Variable *variable = variable_for(p, result);
    if (variable)
        assign_variable(p, variable, expression);
    else
        add_line(p,
                 format(p->context, "(void)%s", text_at(p->unit, expression, PRECEDENCE_PREFIX)));
}

// ---- Objects ----

// Whether a COPY or FILL covers exactly the object that its first operand points to.
static bool covers_object(const Op *op) {
    const Type *type = op_operand(op, 0)->type->element;
    return is_aggregate(type) && type_size(type) > 0 &&
           ir_is_integer(op_operand(op, 2), type_size(type));
}

// C cannot assign an array.
static bool is_assignment(const Op *copy) {
    const Type *type = op_operand(copy, 0)->type->element;
    return covers_object(copy) && type->kind != TYPE_ARRAY &&
           op_operand(copy, 1)->type->element == type;
}

static bool returns_aggregate(const Op *call) {
    return call_signature(call) && is_aggregate(call_signature(call)->element);
}

// Whether the use sets the whole of an object, in a way that its declaration could.
static bool is_initialisation(const Use *use) {
    const Op *op = use->user;
    switch (op->code) {
    case OP_STORE:
        return use->position == 0;
    case OP_COPY:
        return use->position == 0 && is_assignment(op);
    case OP_FILL:
        return covers_object(op) && ir_is_integer(op_operand(op, 1), 0) &&
               !type_holds_union(use->value->type->element);
    default:
        return op->code == OP_CALL && use->position == 1 && returns_aggregate(op);
    }
}

static bool is_initialised_later(const Printer *p, const Op *op) {
    const Use *first = NULL;
    int ties = 0;
    FOR_EACH_USE (use, op_result(op)) {
        if (op_plan(p->plan, use->user)->placement == PLACED_NOWHERE)
            continue;
        if (!first || use->user->index < first->user->index) {
            first = use;
            ties = 0;
        } else {
            ties += use->user == first->user;
        }
    }
    return first && !ties && first->user->parent == op->parent && is_initialisation(first);
}

static const Type *object_type(const Printer *p, const Value *pointer) {
    FOR_EACH_USE (use, pointer)
        if (use->user->code != OP_FORGET && !(use->user->flags & OP_VOLATILE))
            return pointer->type->element;
    return type_qualified(p->unit->types, pointer->type->element, QUALIFIER_VOLATILE);
}

// A small object starts as zero: that is nearly free, and compilers cannot always see it being set.
static void print_variable(Printer *p, const Op *op) {
    enum { LARGEST_ZEROED = 128 };
    Variable *variable = variable_for(p, op_result(op));
    variable->is_object = true;
    if (is_initialised_later(p, op))
        return;
    const Type *type = object_type(p, op_result(op));
    const char *zero =
        is_aggregate(type) || is_lanes(type) ? words_of(p->unit)->zeroed_aggregate : "0";
    bool is_small = type_size(type) > 0 && type_size(type) <= LARGEST_ZEROED;
    declare_variable(p, variable, type, is_small ? zero : NULL);
}

static bool awaits_declaration(const Printer *p, const Value *pointer) {
    return ir_defined_by(pointer, OP_VARIABLE) && !variable_for(p, pointer)->type;
}

static const Expression *written_lvalue(Printer *p, const Op *op, int position) {
    const Expression *lvalue = accessed_lvalue(p, op, position);
    if (lvalue->object) // Compilers do not count this as a use.
        lvalue->object->read_count--;
    return lvalue;
}

static bool has_const_member(CUnit *unit, const Type *type) {
    if (type->kind != TYPE_RECORD)
        return type->kind == TYPE_ARRAY && has_const_member(unit, type->element);
    FOR_EACH (Field *, field, type->record->fields)
        if ((qualifiers_of(field_type(unit, *field)) & QUALIFIER_CONST) ||
            has_const_member(unit, (*field)->declared))
            return true;
    return false;
}

// C cannot assign a record that has a const member, but can make an array of it.
static void copy_record(Printer *p, const Expression *lvalue, const Expression *source) {
    const char *type = spell_type(p->unit, lvalue->type->plain);
    unit_include(p->unit, "<string.h>");
    add_line(p, format(p->context,
                       "memcpy(" OPEN "%s," BREAK "(%s[]){%s}," BREAK "sizeof(%s)" CLOSE ")",
                       make_address(p->unit, lvalue)->text, type, source->text, type));
}

static void store(Printer *p, const Op *op, int position, const Expression *source) {
    const Value *pointer = op_operand(op, position);
    if (!awaits_declaration(p, pointer) && has_const_member(p->unit, pointer->type->element)) {
        copy_record(p, accessed_lvalue(p, op, position), source);
        return;
    }
    if (!awaits_declaration(p, pointer)) {
        assign_lvalue(p, written_lvalue(p, op, position), source);
        return;
    }
    const Type *type = object_type(p, pointer);
    declare_variable(p, variable_for(p, pointer), type,
                     make_assignable(p->unit, type, source)->text);
}

static void print_accumulate(Printer *p, const Op *op) {
    if ((op->flags & OP_ATOMIC) && is_on_device(p->unit)) {
        add_line(p, atomic_sum(p, op)->text);
        return;
    }
    const Expression *lvalue = written_lvalue(p, op, 0), *term = loose_value(p, op_operand(op, 1));
    const Expression *negated = is_float(lane_type(term->type)) ? negated_operand(term) : NULL;
    Statement *sum = add_statement(p, STATEMENT_SIMPLE,
                                   format(p->context, "%s %s %s", lvalue->text,
                                          negated ? "-=" : "+=", (negated ? negated : term)->text));
    if (op->flags & OP_ATOMIC)
        sum->directive = format(p->context, "%s(omp atomic)", use_helper(p->unit, "ADC_OMP", NULL));
}

static void print_block_move(Printer *p, const Op *op) {
    const Value *target = op_operand(op, 0);
    if (op->code == OP_COPY && is_assignment(op))
        store(p, op, 0, make_dereference(p->unit, exact_value(p, op_operand(op, 1))));
    else if (awaits_declaration(p, target))
        declare_variable(p, variable_for(p, target), target->type->element, "{0}");
    else
        add_line(p, library_expression(p, op)->text);
}

static void print_stack_array(Printer *p, const Op *op) {
    const Value *count = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    const Type *element =
        type->element->kind == TYPE_VOID ? basic_type(p, TYPE_CHAR) : type->element;
    Variable *variable = variable_for(p, op_result(op));
    const Expression *length = equal_value(p, count), *one = plain_number(p, 1);
    require_complete(p->unit, element);
    // Untyped storage has to be aligned for anything, as only alloca's is.
    if (type_size(element) == 1 || may_outlive_region(p->context, op)) {
        assign_variable(p, variable,
                        make_expression(p->unit, PRECEDENCE_POSTFIX, type,
                                        "__builtin_alloca(%s * sizeof(%s))",
                                        text_at(p->unit, length, PRECEDENCE_PRODUCT),
                                        spell_type(p->unit, element)));
        return;
    }
    if (count->kind != VALUE_INTEGER || count->integer < 1) {
        const Expression *test = make_binary(p->unit, basic_type(p, TYPE_BOOL), length, ">", one);
        length = make_conditional(p->unit, length->type, test, length, one);
    }
    variable->is_object = variable->is_array = true;
    const char *length_text = copy_string(p->unit->context, length->text);
    declare_variable(p, variable, type_variable_array(p->unit->types, element, length_text), NULL);
}

static const char *spell_product_mode(const Printer *p, int64_t mode) {
    return format(p->context, "%s%s%s", mode & PRODUCT_SUBTRACTS ? "ADC_SUBTRACT" : "ADC_ADD",
                  mode & PRODUCT_GUARDS_LEFT ? " | ADC_GUARD_LEFT" : "",
                  mode & PRODUCT_GUARDS_RIGHT ? " | ADC_GUARD_RIGHT" : "");
}

// The sizes come first, and then each matrix with its strides.
static void print_product(Printer *p, const Op *op) {
    IntList order = {0};
    for (int i = PRODUCT_SIZES; i < PRODUCT_STRIDES; i++)
        PUSH(p->context, order, i);
    for (int role = 0; role < MATRIX_COUNT; role++) {
        PUSH(p->context, order, role);
        for (int i = 0; i < 2; i++)
            PUSH(p->context, order, PRODUCT_STRIDES + 2 * role + i);
    }
    StringList arguments = {0};
    FOR_EACH (const int, position, order) {
        const Value *value = op_operand(op, *position);
        const Expression *argument =
            *position == MATRIX_OUT ? assigned_value(p, value, value->type) : loose_value(p, value);
        PUSH(p->context, arguments, argument->text);
    }
    PUSH(p->context, arguments, spell_product_mode(p, op_operand(op, PRODUCT_MODE)->integer));
    const char *helper =
        use_helper(p->unit, op_info[op->code].spelling, op_operand(op, MATRIX_OUT)->type->element);
    add_line(p, make_call(p->unit, NULL, helper, arguments)->text);
}

// ---- Tapes ----

int *tape_stack_bytes(const Module *module, const Op *create) {
    static const MemoTable sizes = {sizeof(int)};
    return side_record(module, &sizes, create);
}

// Gives the initialiser of a tape that lives on the stack.
static const char *declare_tape_storage(Printer *p, const Op *create) {
    const char *storage = names_claim_local(&p->unit->names, "room");
    add_line(p, format(p->context, "_Alignas(16) char %s[%d]", storage,
                       *tape_stack_bytes(p->unit->module, create)));
    return format(p->context, "{%s, sizeof %s, sizeof %s}", storage, storage, storage);
}

static void print_tape_create(Printer *p, const Op *op) {
    Variable *variable = variable_for(p, op_result(op));
    bool is_on_stack = p->unit->module->is_freestanding;
    variable->is_object = true;
    declare_variable(p, variable, op_result(op)->type,
                     is_on_stack ? declare_tape_storage(p, op) : "{0}");
    variable->declaration->text =
        format(p->context, "%s %s", is_on_stack ? "adc_stack_tape" : "adc_tape", variable->name);
}

static const char *take_helper(const Printer *p, const Op *take) {
    if (p->unit->module->is_freestanding)
        return take->flags & OP_ZEROED ? "adc_stack_take_zeroed" : "adc_stack_take";
    return take->flags & OP_ZEROED ? "adc_take_zeroed" : "adc_take";
}

// Vectors need no alignment, but are faster if none straddles two cache lines.
static int best_alignment(const CUnit *unit, const Type *type) {
    int most = unit->vector_bytes ? unit->vector_bytes : VECTOR_BYTES;
    for (int bytes = most; bytes >= VECTOR_BYTES && type_holds_lanes(type); bytes /= 2)
        if (type_size(type) % bytes == 0)
            return bytes;
    return type_alignment(type);
}

// Blocks from the heap are aligned to two words, and so is what follows their headers.
static int tape_alignment(const Module *module) {
    return module->is_freestanding ? 16 : 2 * machine_of(module->types)->pointer_size;
}

static void print_tape_take(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    Variable *variable = variable_for(p, op_result(op));
    if (!variable->name)
        name_variable(p, variable);
    require_complete(p->unit, type->element);
    int alignment = best_alignment(p->unit, type->element);
    bool needs_more = alignment > tape_alignment(p->unit->module);
    const char *tape = loose_value(p, op_operand(op, 0))->text;
    const char *count = text_at(p->unit, loose_value(p, op_operand(op, 1)), PRECEDENCE_SUM);
    const char *size =
        type->element->kind == TYPE_VOID ? "1" : format(p->context, "sizeof *%s", variable->name);
    const char *take = format(p->context, "%s(" OPEN "%s," BREAK "%s%s," BREAK "%s" CLOSE ")",
                              use_helper(p->unit, take_helper(p, op), NULL), tape, count,
                              needs_more ? " + 1" : "", size);
    if (needs_more)
        take = format(p->context, "%s(%s, %d)", use_helper(p->unit, "adc_align", NULL), take,
                      alignment);
    assign_variable(p, variable, make_expression(p->unit, PRECEDENCE_POSTFIX, type, "%s", take));
}

// Any op on a tape but its creation and a take.
static void print_tape_call(Printer *p, const Op *op) {
    bool is_on_stack = p->unit->module->is_freestanding;
    if (is_on_stack && op->code == OP_TAPE_DESTROY) // Leaving its scope is all that it takes.
        return;
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const Value *value = op_operand(op, i);
        const Expression *argument = assigned_value(p, value, value->type);
        PUSH(p->context, arguments, argument->text);
    }
    const char *helper =
        is_on_stack && op->code == OP_TAPE_CLEAR ? "adc_stack_clear" : op_info[op->code].spelling;
    if (op->results.count)
        give_result(p, op, helper_call(p, op_result(op)->type, helper, arguments));
    else
        add_line(p, helper_call(p, NULL, helper, arguments)->text);
}

static void print_failure(Printer *p, const Op *op) {
    use_helper(p->unit, p->unit->module->is_freestanding ? "ADC_TRAP" : "ADC_FAIL", NULL);
    const char *message = loose_value(p, op_operand(op, 0))->text;
    add_line(p, make_call(p->unit, NULL, "ADC_FAIL", STRINGS(message))->text);
}

// ---- Calls ----

// Compilers know which of the library's functions have no effect but their result.
static bool may_be_pure(const Function *callee) {
    if (!callee || !is_system_symbol(callee->linking) || callee->signature->is_variadic)
        return false;
    FOR_EACH (const Type *, parameter, callee->signature->parameters)
        if (is_pointer(*parameter) && !qualifiers_of((*parameter)->element))
            return false;
    return true;
}

static void print_call(Printer *p, const Op *call) {
    for (int i = 1; i < call->results.count; i++) {
        const Value *result = call->results.items[i];
        declare_variable(p, variable_for(p, result), result->type, NULL);
    }
    const Expression *expression = call_expression(p, call);
    if (returns_aggregate(call))
        store(p, call, 1, expression);
    else if (call->results.count &&
             (may_be_pure(op_callee(call)) || variable_for(p, op_result(call))))
        give_result(p, call, expression);
    else
        add_line(p, expression->text);
}

static void print_complex(Printer *p, const Op *op) {
    const Expression *number = complex_expression(p, op);
    number = save_in_variable(p, "z", number->type, number);
    FOR_EACH (Value *, part, op->results) {
        if (!variable_for(p, *part))
            continue;
        assign_variable(p, variable_for(p, *part),
                        make_expression(p->unit, PRECEDENCE_POSTFIX, (*part)->type, "%s%s(%s)",
                                        (*part)->position ? "cimag" : "creal",
                                        type_libm_suffix((*part)->type), number->text));
    }
}

static void print_computation(Printer *p, const Op *op) {
    if (op->code == OP_YIELD || (op->region_count && !is_conditional(p->plan, op)))
        print_control(p, op);
    else if (op_class(op) == CLASS_TAPE)
        print_tape_call(p, op);
    else if (op_class(op) == CLASS_COMPLEX)
        print_complex(p, op);
    else if (op->results.count)
        give_result(p, op, op_expression(p, op));
    else
        add_line(p, op_expression(p, op)->text);
}

void print_statement(Printer *p, const Op *op) {
    switch (op->code) {
    case OP_VARIABLE:
        print_variable(p, op);
        break;
    case OP_STACK_ARRAY:
        print_stack_array(p, op);
        break;
    case OP_SHARED:
        print_shared(p, op);
        break;
    case OP_BARRIER:
        print_barrier(p);
        break;
    case OP_STORE:
    case OP_STORE_BITS:
        store(p, op, 0, loose_value(p, op_operand(op, 1)));
        break;
    case OP_ACCUMULATE:
        print_accumulate(p, op);
        break;
    case OP_COPY:
    case OP_FILL:
        print_block_move(p, op);
        break;
    case OP_ADD_PRODUCT:
        print_product(p, op);
        break;
    case OP_TAPE_CREATE:
        print_tape_create(p, op);
        break;
    case OP_TAPE_TAKE:
        print_tape_take(p, op);
        break;
    case OP_FAIL:
        print_failure(p, op);
        break;
    case OP_CALL:
        print_call(p, op);
        break;
    default:
        print_computation(p, op);
    }
}
