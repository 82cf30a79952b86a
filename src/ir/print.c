// print.c: writes IR as text.
//
// Whatever the text names is labelled when it is first mentioned, so equal IR gives equal text.
// The bodies are written first, to learn which declarations must go above them.
#include "ir/print.h"

#include "ir/words.h"
#include "support/hash.h"
#include "support/pointer_map.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    UT_hash_handle hh;
} Spelling;

typedef struct {
    Context *context;
    Text text;
    const Op *marked;
    PointerMap *values, *symbols; // To their labels.
    Spelling *spellings;          // The labels that symbols have taken.
    int value_count, renamed_count;
    ARRAY(const Record *) records; // These three are in order of first mention.
    ARRAY(const Global *) globals;
    ARRAY(const Function *) functions;
} IrPrinter;

static void put(IrPrinter *printer, const char *string) { text_append(&printer->text, string); }

static void put_separator(IrPrinter *printer, int position) { put(printer, position ? ", " : ""); }

static void put_word_if(IrPrinter *printer, bool condition, const char *word) {
    if (condition)
        text_format(&printer->text, " %s", word);
}

static void put_number_if(IrPrinter *printer, bool condition, const char *word, int64_t number) {
    if (condition)
        text_format(&printer->text, " %s %" PRId64, word, number);
}

static void put_string_byte(IrPrinter *printer, unsigned char byte) {
    bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    text_format(&printer->text, is_plain ? "%c" : "\\%02x", byte);
}

static void put_string(IrPrinter *printer, const char *string) {
    put(printer, "\"");
    for (; *string; string++)
        put_string_byte(printer, (unsigned char)*string);
    put(printer, "\"");
}

// ---- Labels ----

static const char *unique_spelling(IrPrinter *printer, char sigil, const char *name) {
    const char *text = format(printer->context, "%c%s", sigil, name ? name : "");
    const Spelling *taken = NULL;
    HASH_FIND_STR(printer->spellings, text, taken);
    if (name && *name && !taken && !strchr(name, '.'))
        return text;
    return format(printer->context, "%s.%d", text, ++printer->renamed_count);
}

// Returns whether this is the first mention of `object`.
static bool put_symbol(IrPrinter *printer, const void *object, char sigil, const char *name) {
    Context *context = printer->context;
    const char *label = pointer_map_find(printer->symbols, object);
    bool is_new = !label;
    if (is_new) {
        label = unique_spelling(printer, sigil, name);
        pointer_map_set(context, &printer->symbols, object, (void *)label);
        Spelling *spelling = NEW(context, Spelling);
        HASH_ADD_KEYPTR(hh, printer->spellings, label, strlen(label), spelling);
    }
    put(printer, label);
    return is_new;
}

static void put_record_name(IrPrinter *printer, const Record *record) {
    if (put_symbol(printer, record, '$', record->tag ? record->tag : record->typedef_name))
        PUSH(printer->context, printer->records, record);
}

static void put_global_name(IrPrinter *printer, const Global *global) {
    if (put_symbol(printer, global, '@', global->name))
        PUSH(printer->context, printer->globals, global);
}

static void put_function_name(IrPrinter *printer, const Function *function) {
    if (put_symbol(printer, function, '@', function->name))
        PUSH(printer->context, printer->functions, function);
}

static void put_local_name(IrPrinter *printer, const Value *value) {
    Context *context = printer->context;
    const char *label = pointer_map_find(printer->values, value);
    if (!label) {
        int number = printer->value_count++;
        label = value->name ? format(context, "%%%s.%d", value->name, number)
                            : format(context, "%%%d", number);
        pointer_map_set(context, &printer->values, value, (void *)label);
    }
    put(printer, label);
}

// ---- Types ----

static void put_type(IrPrinter *printer, const Type *type);

static void put_types(IrPrinter *printer, TypeList types) {
    for (int i = 0; i < types.count; i++) {
        put_separator(printer, i);
        put_type(printer, types.items[i]);
    }
}

static void put_array_length(IrPrinter *printer, const Type *type) {
    put(printer, "[");
    if (type->length_text)
        put_string(printer, type->length_text);
    else if (type->length != UNKNOWN_LENGTH)
        text_format(&printer->text, "%" PRId64, type->length);
    put(printer, "]");
}

static void put_parameters(IrPrinter *printer, const Type *type) {
    put(printer, "(");
    put_types(printer, type->parameters);
    if (type->is_variadic)
        put(printer, type->parameters.count ? ", ..." : "...");
    put(printer, ")");
}

static void put_type_constructor(IrPrinter *printer, const Type *type) {
    switch (type->kind) {
    case TYPE_POINTER:
        put(printer, "*");
        break;
    case TYPE_ARRAY:
        put_array_length(printer, type);
        break;
    case TYPE_VECTOR:
        text_format(&printer->text, "<%" PRId64 ">", type->length);
        break;
    case TYPE_LANES:
        text_format(&printer->text, " lanes %d", lane_count(type));
        break;
    case TYPE_COMPLEX:
        put(printer, " complex");
        break;
    case TYPE_RECORD:
        put_record_name(printer, type->record);
        break;
    case TYPE_FUNCTION:
        put_parameters(printer, type);
        break;
    default:
        for (const char *letter = basic_type_words[type->kind]; *letter; letter++)
            text_format(&printer->text, "%c", tolower(*letter));
    }
}

static void put_type(IrPrinter *printer, const Type *type) {
    if (!type) {
        put(printer, "<null>");
        return;
    }
    if (type->element)
        put_type(printer, type->element);
    put_type_constructor(printer, type);
    for (int bit = 0; bit < COUNT_OF(qualifier_words); bit++)
        put_word_if(printer, type->qualifiers & (1U << bit), qualifier_words[bit]);
}

static void put_annotation(IrPrinter *printer, const Type *type) {
    put(printer, ": ");
    put_type(printer, type);
}

// ---- Values ----

static bool reads_back(const char *text, const Value *value) {
    long double real = strtold(text, NULL);
    if (is_long_float(lane_type(value->type)))
        return real == value->real;
    return (lane_type(value->type)->kind == TYPE_DOUBLE ? (double)real : (float)real) ==
           value->real;
}

// As few digits as give the value back.
static void put_real(IrPrinter *printer, const Value *value) {
    int digits = FLT_DIG;
    const char *text = format(printer->context, "%.*Lg", digits, value->real);
    while (isfinite(value->real) && digits < LDBL_DECIMAL_DIG && !reads_back(text, value))
        text = format(printer->context, "%.*Lg", ++digits, value->real);
    put(printer, text);
    put(printer, strpbrk(text, ".en") ? "" : ".0");
}

static void put_type_unless(IrPrinter *printer, const Value *constant, TypeKind usual) {
    if (constant->type->kind == usual)
        return;
    put(printer, ":");
    put_type(printer, constant->type);
}

static void put_integer(IrPrinter *printer, const Value *value) {
    if (value->type->kind == TYPE_BOOL) {
        put(printer, value->integer ? "true" : "false");
        return;
    }
    text_format(&printer->text, "%" PRId64, value->integer);
    put_type_unless(printer, value, TYPE_INT);
}

static void put_value(IrPrinter *printer, const Value *value) {
    if (!value) {
        put(printer, "<null>");
        return;
    }
    switch (value->kind) {
    case VALUE_RESULT:
    case VALUE_ARGUMENT:
        put_local_name(printer, value);
        break;
    case VALUE_INTEGER:
        put_integer(printer, value);
        break;
    case VALUE_FLOAT:
        put_real(printer, value);
        put_type_unless(printer, value, TYPE_DOUBLE);
        break;
    case VALUE_UNDEFINED:
        put(printer, "undefined:");
        put_type(printer, value->type);
        break;
    case VALUE_GLOBAL:
        put_global_name(printer, value->global);
        break;
    case VALUE_FUNCTION:
        put_function_name(printer, value->function);
        break;
    }
}

static void put_definitions(IrPrinter *printer, ValueList values, bool with_types) {
    for (int i = 0; i < values.count; i++) {
        const Value *value = values.items[i];
        put_separator(printer, i);
        put_value(printer, value);
        if (with_types)
            put_annotation(printer, value->declared && value->declared->plain == value->type
                                        ? value->declared
                                        : value->type);
        put_word_if(printer, value->is_shadow, "shadow");
    }
}

// ---- Ops ----

static void put_block(IrPrinter *printer, const Region *region, int depth);

static void put_field_name(IrPrinter *printer, const Field *field) {
    if (field->name) {
        put(printer, field->name);
        return;
    }
    for (int i = 0; i < field->record->fields.count; i++)
        if (field->record->fields.items[i] == field)
            text_format(&printer->text, "%d", i);
}

static void put_operation(IrPrinter *printer, const Op *op) {
    put(printer, op_info[op->code].name);
    for (int bit = 0; bit < COUNT_OF(flag_words); bit++)
        if (op->flags & (1U << bit))
            text_format(&printer->text, ".%s", flag_words[bit]);
    if (op->provenance)
        text_format(&printer->text, ".%s", provenance_words[op->provenance]);
    for (int i = 0; i < op->operands.count; i++) {
        put(printer, i ? ", " : " ");
        put_value(printer, op_operand(op, i));
    }
    if (op->field) {
        put(printer, " .");
        put_field_name(printer, op->field);
    }
    FOR_EACH (const Op *const, label, op_scratch(op)) {
        put(printer, " ");
        put_symbol(printer, *label, '^', NULL);
    }
}

static void put_region(IrPrinter *printer, const Region *region, int depth) {
    if (region->arguments.count) {
        put(printer, " (");
        put_definitions(printer, region->arguments, true);
        put(printer, ")");
    }
    put_block(printer, region, depth);
}

static void put_op(IrPrinter *printer, const Op *op, int depth) {
    text_format(&printer->text, "%-*s", 2 * depth, op == printer->marked ? ">>" : "");
    put_definitions(printer, op->results, op_info[op->code].result == RESULT_GIVEN);
    put(printer, op->results.count ? " = " : "");
    put_operation(printer, op);
    for (int i = 0; i < op->region_count; i++) {
        put_word_if(printer, i > 0, "else");
        put_region(printer, op->regions[i], depth);
    }
    put(printer, "\n");
}

static void put_block(IrPrinter *printer, const Region *region, int depth) {
    put(printer, " {\n");
    for (const Op *op = region->first; op; op = op->next)
        put_op(printer, op, depth + 1);
    text_format(&printer->text, "%*s}", 2 * depth, "");
}

static void put_function(IrPrinter *printer, const Function *function) {
    printer->values = NULL;
    printer->value_count = 0;
    put(printer, "\nfunction ");
    put_function_name(printer, function);
    put(printer, "(");
    put_definitions(printer, function->body->arguments, true);
    put(printer, function->results.count ? ") -> " : ")");
    put_types(printer, function->results);
    put_block(printer, function->body, 0);
    put(printer, "\n");
}

// ---- Declarations ----

static bool is_string(const Initializer *initializer) {
    FOR_EACH (Initializer *const, part, initializer->parts) {
        const Value *value = *part ? (*part)->value : NULL;
        if (!value || value->kind != VALUE_INTEGER || value->type->kind != TYPE_CHAR)
            return false;
    }
    return initializer->parts.count > 0;
}

static void put_initializer(IrPrinter *printer, const Initializer *initializer) {
    if (!initializer) {
        put(printer, "zero");
    } else if (initializer->value) {
        put_value(printer, initializer->value);
        put_number_if(printer, initializer->offset, "plus", initializer->offset);
    } else if (is_string(initializer)) {
        put(printer, "\"");
        FOR_EACH (Initializer *const, part, initializer->parts)
            put_string_byte(printer, (unsigned char)(*part)->value->integer);
        put(printer, "\"");
    } else {
        put(printer, "{");
        for (int i = 0; i < initializer->parts.count; i++) {
            put_separator(printer, i);
            put_initializer(printer, initializer->parts.items[i]);
        }
        put(printer, "}");
    }
}

static void put_attributes(IrPrinter *printer, const void *object, const Attribute *attribute) {
    for (; attribute->word; attribute++) {
        const void *member = (const char *)object + attribute->offset;
        if (attribute->kind == ATTRIBUTE_BOOL) {
            put_word_if(printer, *(const bool *)member, attribute->word);
        } else if (attribute->kind == ATTRIBUTE_STRING && *(const char *const *)member) {
            text_format(&printer->text, " %s ", attribute->word);
            put_string(printer, *(const char *const *)member);
        } else if (attribute->kind == ATTRIBUTE_FUNCTION && *(Function *const *)member) {
            text_format(&printer->text, " %s ", attribute->word);
            put_function_name(printer, *(Function *const *)member);
        }
    }
}

static void put_linking_and_refusal(IrPrinter *printer, Linking linking, const Refusal *refusal) {
    if (linking.header) {
        put(printer, linking.header->is_system ? " system_header " : " header ");
        put_string(printer, linking.header->include ? linking.header->include : "");
    }
    put_attributes(printer, &linking, linking_attributes);
    if (refusal) {
        put(printer, " refused ");
        put_string(printer, refusal->message);
    }
}

static void declare_global(IrPrinter *printer, const Global *global) {
    text_format(&printer->text, "global %s", linkage_words[global->linkage]);
    put_attributes(printer, global, global_attributes);
    put(printer, " ");
    put_global_name(printer, global);
    put_annotation(printer, global->declared);
    put_attributes(printer, global, late_global_attributes);
    put_linking_and_refusal(printer, global->linking, global->refusal);
    if (global->is_defined) {
        put(printer, " = ");
        put_initializer(printer, global->initializer);
    }
    put(printer, "\n");
}

static void declare_function(IrPrinter *printer, const Function *function) {
    bool is_from_file = function->origin == ORIGIN_SOURCE_FILE;
    if (!function->signature && is_from_file && !function->flags && !function->derivation)
        return;
    text_format(&printer->text, "declare %s", linkage_words[function->linkage]);
    put_word_if(printer, !is_from_file, origin_words[function->origin]);
    put_word_if(printer, function->derivation, derivation_words[function->derivation]);
    for (int bit = 0; bit < COUNT_OF(function_flag_words); bit++)
        put_word_if(printer, function->flags & (1U << bit), function_flag_words[bit]);
    put(printer, " ");
    put_function_name(printer, function);
    if (function->signature)
        put_annotation(printer, function->signature);
    put_linking_and_refusal(printer, function->linking, function->refusal);
    put_attributes(printer, function, function_attributes);
    if (function->rules)
        put_attributes(printer, function->rules, rule_attributes);
    put(printer, "\n");
}

static void declare_field(IrPrinter *printer, const Field *field) {
    put_field_name(printer, field);
    put_annotation(printer, field->declared);
    put_number_if(printer, true, "at", field->offset);
    put_number_if(printer, field->is_bit_field, "bits", field->bit_width);
    put_number_if(printer, field->alignment, "align", field->alignment);
}

static void declare_record(IrPrinter *printer, const Record *record) {
    put(printer, record->is_union ? "union " : "struct ");
    put_record_name(printer, record);
    if (record->is_complete) {
        put(printer, " {");
        for (int i = 0; i < record->fields.count; i++) {
            put_separator(printer, i);
            declare_field(printer, record->fields.items[i]);
        }
        put(printer, "}");
        put_number_if(printer, true, "size", record->size);
        put_number_if(printer, true, "align", record->alignment);
        put_number_if(printer, record->packing, "pack", record->packing);
    }
    put(printer, "\n");
}

static const char *take_text(IrPrinter *printer) {
    const char *string = text_string(&printer->text);
    printer->text = (Text){.context = printer->context};
    return string;
}

// Declaring one thing may mention more, so each list grows while it is walked.
static const char *with_declarations(IrPrinter *printer) {
    const char *bodies = take_text(printer);
    for (int i = 0; i < printer->globals.count; i++)
        declare_global(printer, printer->globals.items[i]);
    for (int i = 0; i < printer->functions.count; i++)
        declare_function(printer, printer->functions.items[i]);
    const char *symbols = take_text(printer);
    for (int i = 0; i < printer->records.count; i++)
        declare_record(printer, printer->records.items[i]);
    put(printer, symbols);
    put(printer, bodies + (*bodies && !printer->text.length)); // No blank line at the top.
    return take_text(printer);
}

static IrPrinter printer_new(const Module *module) {
    return (IrPrinter){.context = module->context, .text = {.context = module->context}};
}

static void mention_or_put(IrPrinter *printer, const Function *function) {
    if (function->body) {
        put_function(printer, function);
        return;
    }
    Text text = printer->text;
    printer->text = (Text){.context = printer->context};
    put_function_name(printer, function);
    printer->text = text;
}

const char *ir_print(Module *module, FunctionList functions) {
    IrPrinter printer = printer_new(module);
    FOR_EACH (Function *, function, functions)
        mention_or_put(&printer, *function);
    return with_declarations(&printer);
}

const char *ir_print_function(Module *module, const Function *function) {
    IrPrinter printer = printer_new(module);
    mention_or_put(&printer, function);
    return with_declarations(&printer);
}

const char *ir_print_marked(Module *module, const Function *function, const Op *op) {
    IrPrinter printer = printer_new(module);
    printer.marked = op;
    put_function(&printer, function);
    return take_text(&printer);
}
