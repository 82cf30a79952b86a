// truncate.c: the entries that make a truncated function, and those that encode and expand a value.
#include "transform/truncate/truncate.h"

#include "enzyme/expansion.h"
#include "ir/clone.h"

static int take_constant(Adapter *adapter, const char *what) {
    return constant_operand(adapter, take_argument(adapter, what), what);
}

static const Type *take_width(Adapter *adapter, const char *what) {
    int bits = take_constant(adapter, what);
    if (bits != 16 && bits != 32 && bits != 64)
        fail(adapter->context, adapter->rest.items[adapter->next - 1]->location,
             "%s is 16, 32 or 64, not %d", what, bits);
    TypeKind wide = bits == 32 ? TYPE_FLOAT : TYPE_DOUBLE;
    return ir_type(&adapter->b, bits == 16 ? TYPE_HALF : wide);
}

// A width, or the bits of the exponent and of the significand.
static Format take_format(Adapter *adapter) {
    if (adapter->rest.count - adapter->next < 2)
        return format_of(take_width(adapter, "the target width"));
    Format format = {.exponent_bits = take_constant(adapter, "the exponent's width")};
    format.mantissa_bits = take_constant(adapter, "the significand's width");
    if (format.exponent_bits < 2 || format.mantissa_bits < 1)
        fail(adapter->context, adapter->site->location,
             "a format has at least 2 exponent bits and 1 significand bit");
    return format;
}

// Its type to narrow is TYPE_VOID if the two formats are the same.
static Truncation take_truncation(Adapter *adapter, TruncateMode mode) {
    const Type *from = take_width(adapter, "the source width");
    Format to = take_format(adapter);
    finish_arguments(adapter);
    if (!format_fits(to, format_of(from)))
        fail(adapter->context, adapter->site->location,
             "cannot truncate %s to %d exponent and %d significand bits, which is wider",
             type_basic_spelling(from->kind), to.exponent_bits, to.mantissa_bits);
    Truncation truncation = {.rounding = {to, ROUND_NEAREST}, .from = from->kind, .mode = mode};
    if (is_same_format(to, format_of(from)))
        truncation.from = TYPE_VOID;
    else if (mode == TRUNCATE_MEMORY)
        check_slots(adapter->context, &truncation, adapter->site->location);
    return truncation;
}

void adapt_truncate_function(Adapter *adapter) {
    const EnzymeSite *site = adapter->site;
    Module *module = adapter->b.module;
    Logic *logic = adapter->expansion->logic;
    sort_arguments(adapter, 0);
    Truncation truncation = take_truncation(
        adapter, site->entry == ENTRY_TRUNCATE_MEM_FUNC ? TRUNCATE_MEMORY : TRUNCATE_OPERATIONS);
    if (truncation.from == TYPE_VOID)
        fail(adapter->context, site->location, "the target format is the same as the source's");
    withdraw_rules(adapter->expansion);
    Function *truncated = truncate_program(logic, adapter->target, &truncation);
    choose_rules(adapter->expansion, RULES_REVERSE);
    if (site->product) {
        site->product->body = clone_body(module, truncated->body);
        truncated = site->product;
    }
    Value *address = ir_function_address(module, truncated);
    give_result(adapter, ir_variable_with(&adapter->b, address->type, address, NULL));
}

void adapt_truncate_value(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, 0);
    const SiteArgument *argument = take_argument(adapter, "the value");
    const Type *type = take_width(adapter, "the source width");
    adapter->next--;
    Truncation truncation = take_truncation(adapter, TRUNCATE_MEMORY);
    Value *value = argument_as(adapter, argument, type, "the value");
    if (truncation.from != TYPE_VOID)
        value = (adapter->site->entry == ENTRY_EXPAND_MEM_VALUE ? expand_value : encode_value)(
            b, &truncation, value);
    give_result(adapter, ir_variable_with(b, type, value, NULL));
}
