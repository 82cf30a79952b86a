// parse.c: builds a module from the IR's text form, by recursive descent.
//
// Records and functions come into being when they are first mentioned. What follows the type in a
// declaration is read last, as it may mention what is declared later.
#include "ir/parse.h"

#include "ir/builder.h"
#include "ir/scan.h"
#include "ir/words.h"
#include "support/hash.h"

#include <stdlib.h>

// What a label, sigil and all, stands for: a record's type, a value, or a label of scratch memory.
typedef struct {
    const Type *type;
    Value *value;
    const Op *scratch;
    UT_hash_handle hh;
} Binding;

typedef struct {
    const Value *address; // Of the global or function that is declared.
    Scanner start;
} Pending;

typedef struct {
    Context *context;
    Module *module;
    Scanner *in;
    Binding *symbols, *locals;
    ARRAY(Pending) pending;
} IrParser;

// A result or an argument, before it has a value.
typedef struct {
    const char *label;
    const Type *type;
    bool is_shadow;
} NamedValue;

typedef ARRAY(NamedValue) DefinitionList;

// ---- Labels ----

static Binding *binding_of(Context *context, Binding **table, const char *label) {
    Binding *binding = NULL;
    HASH_FIND_STR(*table, label, binding);
    if (!binding) {
        binding = NEW(context, Binding);
        HASH_ADD_KEYPTR(hh, *table, label, strlen(label), binding);
    }
    return binding;
}

static bool is_number(const char *word) { return strspn(word, "0123456789") == strlen(word); }

static const char *name_in(Context *context, const char *label) {
    const char *name = label + 1;
    const char *dot = strrchr(name, '.');
    if (dot && is_number(dot + 1))
        name = format(context, "%.*s", (int)(dot - name), name);
    return is_number(name) ? NULL : name;
}

static const char *parse_label(IrParser *parser, char sigil) {
    if (scan_peek(parser->in) != sigil)
        scan_fail(parser->in, format(parser->context, "'%c' and a name", sigil));
    return scan_word(parser->in);
}

static const Type *parse_record_name(IrParser *parser) {
    const char *label = parse_label(parser, '$');
    Binding *binding = binding_of(parser->context, &parser->symbols, label);
    if (!binding->type)
        binding->type =
            type_new_record(parser->module->types, name_in(parser->context, label), false);
    return binding->type;
}

static Value *symbol_address(IrParser *parser, const char *label) {
    Binding *binding = binding_of(parser->context, &parser->symbols, label);
    if (!binding->value) {
        const char *name = name_in(parser->context, label);
        Function *function = module_add_function(parser->module, name, LINKAGE_INTERNAL, NULL);
        function->origin = ORIGIN_SOURCE_FILE;
        binding->value = ir_function_address(parser->module, function);
    }
    return binding->value;
}

// ---- Types ----

static const Type *parse_type(IrParser *parser);

static const Type *parse_parameters(IrParser *parser, const Type *result) {
    TypeList parameters = {0};
    bool is_variadic = false;
    while (!scan_accept(parser->in, ")")) {
        if (parameters.count)
            scan_expect(parser->in, ",");
        if (scan_accept(parser->in, "..."))
            is_variadic = true;
        else
            PUSH(parser->context, parameters, parse_type(parser));
    }
    return type_function(parser->module->types, result, parameters, is_variadic);
}

// A length, an offset or a size, which has to leave room for laying out types.
static int64_t parse_extent(IrParser *parser) {
    Scanner start = *parser->in;
    int64_t extent = scan_integer(parser->in);
    if (extent > INT64_C(1) << 48)
        scan_fail(&start, "a smaller number");
    return extent;
}

static const Type *parse_sequence(IrParser *parser, TypeKind kind, const Type *element) {
    TypeTable *types = parser->module->types;
    char next = scan_peek(parser->in);
    if (next == '"') {
        Text length = scan_string(parser->in);
        element = type_variable_array(types, element, text_string(&length));
    } else {
        int64_t length = next == ']' ? UNKNOWN_LENGTH : parse_extent(parser);
        element = type_sequence(types, kind, element, length);
    }
    scan_expect(parser->in, kind == TYPE_ARRAY ? "]" : ">");
    return element;
}

// Null if nothing follows `type`.
static const Type *parse_type_suffix(IrParser *parser, const Type *type) {
    TypeTable *types = parser->module->types;
    if (scan_accept(parser->in, "*"))
        return type_pointer(types, type);
    if (scan_accept(parser->in, "["))
        return parse_sequence(parser, TYPE_ARRAY, type);
    if (scan_accept(parser->in, "<"))
        return parse_sequence(parser, TYPE_VECTOR, type);
    if (scan_accept(parser->in, "lanes"))
        return type_lanes(types, type, (int)scan_integer(parser->in));
    if (scan_accept(parser->in, "complex"))
        return type_sequence(types, TYPE_COMPLEX, type, 2);
    if (scan_accept_adjacent(parser->in, '('))
        return parse_parameters(parser, type);
    int bit = scan_choice(parser->in, qualifier_words, COUNT_OF(qualifier_words));
    return bit < 0 ? NULL : type_qualified(types, type, 1U << bit);
}

static const Type *parse_type(IrParser *parser) {
    int kind = scan_choice(parser->in, basic_type_words, COUNT_OF(basic_type_words));
    if (kind < 0 && scan_peek(parser->in) != '$')
        scan_fail(parser->in, "a type");
    const Type *type =
        kind < 0 ? parse_record_name(parser) : type_basic(parser->module->types, (TypeKind)kind);
    for (const Type *outer = type; outer; outer = parse_type_suffix(parser, type))
        type = outer;
    return type;
}

static const Type *parse_annotation(IrParser *parser) {
    scan_expect(parser->in, ":");
    return parse_type(parser);
}

// ---- Values ----

static Value *parse_number(IrParser *parser) {
    Module *module = parser->module;
    Scanner start = *parser->in;
    const char *word = scan_word(parser->in);
    char *end = NULL;
    long double real = strtold(word, &end);
    if (*end)
        scan_fail(&start, "a value");
    const Type *type =
        type_basic(module->types, is_number(word + (*word == '-')) ? TYPE_INT : TYPE_DOUBLE);
    if (scan_accept(parser->in, ":"))
        type = parse_type(parser)->plain;
    return is_float(lane_type(type)) ? ir_real(module, type, real)
                                     : ir_integer(module, type, scan_integer(&start));
}

static Value *parse_local(IrParser *parser) {
    Scanner start = *parser->in;
    Value *value = binding_of(parser->context, &parser->locals, scan_word(parser->in))->value;
    if (!value)
        scan_fail(&start, "a value that has been defined");
    return value;
}

static Value *parse_value(IrParser *parser) {
    static const char *const truths[] = {"false", "true"};
    if (scan_peek(parser->in) == '%')
        return parse_local(parser);
    if (scan_peek(parser->in) == '@')
        return symbol_address(parser, scan_word(parser->in));
    if (scan_accept(parser->in, "undefined"))
        return ir_undefined(parser->module, parse_annotation(parser)->plain);
    int truth = scan_choice(parser->in, truths, COUNT_OF(truths));
    return truth < 0 ? parse_number(parser) : ir_bool(parser->module, truth);
}

static DefinitionList parse_definitions(IrParser *parser, bool needs_types) {
    DefinitionList definitions = {0};
    bool has_more = scan_peek(parser->in) == '%';
    for (; has_more; has_more = scan_accept(parser->in, ",")) {
        NamedValue definition = {.label = parse_label(parser, '%')};
        if (needs_types || scan_peek(parser->in) == ':')
            definition.type = parse_annotation(parser);
        definition.is_shadow = scan_accept(parser->in, "shadow");
        PUSH(parser->context, definitions, definition);
    }
    return definitions;
}

static void bind_local(IrParser *parser, const char *label, Value *value) {
    value->name = name_in(parser->context, label);
    binding_of(parser->context, &parser->locals, label)->value = value;
}

// ---- Ops ----

static void parse_block(IrParser *parser, Region *region);

static void parse_arguments(IrParser *parser, Region *region) {
    if (!scan_accept(parser->in, "("))
        return;
    DefinitionList arguments = parse_definitions(parser, true);
    FOR_EACH (NamedValue, argument, arguments) {
        Value *value = region_add_argument(parser->module, region, argument->type->plain, NULL);
        value->declared = region->owner ? NULL : argument->type;
        value->is_shadow = argument->is_shadow;
        bind_local(parser, argument->label, value);
    }
    scan_expect(parser->in, ")");
}

// Takes `word` off the front of `*rest`, along with the dot that ends it.
static bool take_part(const char **rest, const char *word) {
    size_t length = strcspn(*rest, ".");
    if (length != strlen(word) || strncmp(*rest, word, length) != 0)
        return false;
    *rest += length + ((*rest)[length] == '.');
    return true;
}

static Opcode parse_opcode(IrParser *parser, unsigned *flags, Provenance *provenance) {
    Scanner start = *parser->in;
    const char *rest = scan_word(parser->in);
    int code = 0;
    while (code < OP_COUNT && !take_part(&rest, op_info[code].name))
        code++;
    for (int bit = 0; bit < COUNT_OF(flag_words); bit++)
        *flags |= (unsigned)take_part(&rest, flag_words[bit]) << bit;
    for (int i = 0; i < COUNT_OF(provenance_words); i++)
        *provenance = take_part(&rest, provenance_words[i]) ? (Provenance)i : *provenance;
    if (code == OP_COUNT || *rest)
        scan_fail(&start, "an op");
    return (Opcode)code;
}

static ValueList parse_operands(IrParser *parser, Opcode code) {
    ValueList operands = {0};
    bool has_more = !strchr("\n({^", scan_peek(parser->in));
    for (; has_more; has_more = scan_accept(parser->in, ","))
        PUSH(parser->context, operands, parse_value(parser));
    if (operands.count == 0 && op_info[code].operand_count > 0)
        scan_fail(parser->in, "an operand");
    return operands;
}

static const Field *parse_field_name(IrParser *parser, const Op *op) {
    Scanner start = *parser->in;
    const char *name = scan_word(parser->in);
    const Type *pointee = op->operands.count ? op_operand(op, 0)->type->element : NULL;
    for (int i = 0; pointee && pointee->record && i < pointee->record->fields.count; i++) {
        const Field *field = pointee->record->fields.items[i];
        if (strcmp(name, field->name ? field->name : format(parser->context, "%d", i)) == 0)
            return field;
    }
    scan_fail(&start, "a field of the first operand's record");
}

static void bind_results(IrParser *parser, Op *op, DefinitionList results) {
    for (int i = 0; i < results.count; i++) {
        const NamedValue *result = &results.items[i];
        if (i == op->results.count && !result->type)
            fail(parser->context, op->location, "expected a type for '%s'", result->label);
        if (i == op->results.count)
            op_add_result(parser->module, op, result->type->plain, NULL);
        else if (result->type)
            op->results.items[i]->type = result->type->plain;
        bind_local(parser, result->label, op->results.items[i]);
    }
}

static void parse_scratch(IrParser *parser, Op *op) {
    ConstOpList labels = {0};
    while (scan_peek(parser->in) == '^') {
        Binding *binding = binding_of(parser->context, &parser->symbols, scan_word(parser->in));
        if (!binding->scratch)
            binding->scratch = op_new(parser->module, OP_VARIABLE, op->location);
        PUSH(parser->context, labels, binding->scratch);
    }
    op_set_scratch(parser->module, op, labels);
}

static void parse_op(IrParser *parser, Region *region) {
    Builder b = {.module = parser->module, .region = region, .location = scan_location(parser->in)};
    DefinitionList results = parse_definitions(parser, false);
    if (results.count)
        scan_expect(parser->in, "=");
    unsigned flags = 0;
    Provenance provenance = PROVENANCE_UNKNOWN;
    Opcode code = parse_opcode(parser, &flags, &provenance);
    ValueList operands = parse_operands(parser, code);
    Op *op = ir_op(&b, code, operands.count, operands.items);
    op->flags = flags;
    op->provenance = provenance;
    if (scan_accept(parser->in, "."))
        op->field = parse_field_name(parser, op);
    parse_scratch(parser, op);
    for (int i = 0; i < (code == OP_IF ? 2 : op_is_loop(op)); i++) {
        if (i > 0)
            scan_expect(parser->in, "else");
        Region *inner = op_add_region(parser->module, op);
        parse_arguments(parser, inner);
        parse_block(parser, inner);
    }
    bind_results(parser, op, results);
}

static void parse_block(IrParser *parser, Region *region) {
    scan_expect(parser->in, "{");
    for (scan_end_line(parser->in); !scan_accept(parser->in, "}"); scan_end_line(parser->in))
        parse_op(parser, region);
}

static void parse_function(IrParser *parser) {
    Scanner start = *parser->in;
    const Value *address = symbol_address(parser, parse_label(parser, '@'));
    if (address->kind != VALUE_FUNCTION || address->function->body)
        scan_fail(&start, "a new name");
    Function *function = address->function;
    function->location = scan_location(&start);
    function->body = region_new(parser->module);
    function->results = (TypeList){0};
    parser->locals = NULL;
    parse_arguments(parser, function->body);
    for (bool more = scan_accept(parser->in, "->"); more; more = scan_accept(parser->in, ","))
        PUSH(parser->context, function->results, parse_type(parser)->plain);
    parse_block(parser, function->body);
}

// ---- Declarations ----

static int parse_number_after(IrParser *parser, const char *word) {
    return scan_accept(parser->in, word) ? (int)scan_integer(parser->in) : 0;
}

// A layout that is given replaces the one that `record_append` works out.
static void parse_field(IrParser *parser, Record *record) {
    const char *name = scan_word(parser->in);
    const Type *type = parse_annotation(parser);
    record_append(parser->module->types, record, is_number(name) ? NULL : name, type);
    Field *field = LAST(record->fields);
    if (scan_accept(parser->in, "at"))
        field->offset = parse_extent(parser);
    field->is_bit_field = scan_accept(parser->in, "bits");
    field->bit_width = field->is_bit_field ? (int)scan_integer(parser->in) : 0;
    field->alignment = parse_number_after(parser, "align");
}

static void parse_record(IrParser *parser, bool is_union) {
    Record *record = parse_record_name(parser)->record;
    record->is_union = is_union;
    record->is_complete = scan_accept(parser->in, "{");
    while (record->is_complete && !scan_accept(parser->in, "}")) {
        if (record->fields.count)
            scan_expect(parser->in, ",");
        parse_field(parser, record);
    }
    if (scan_accept(parser->in, "size")) {
        record->size = parse_extent(parser);
        scan_expect(parser->in, "align");
        record->alignment = (int)scan_integer(parser->in);
    }
    record->packing = parse_number_after(parser, "pack");
}

static Linkage parse_linkage(IrParser *parser) {
    int linkage = scan_choice(parser->in, linkage_words, COUNT_OF(linkage_words));
    if (linkage < 0)
        scan_fail(parser->in, "a linkage");
    return (Linkage)linkage;
}

static const char *parse_string(IrParser *parser) {
    Text text = scan_string(parser->in);
    return text_string(&text);
}

static Function *parse_function_name(IrParser *parser) {
    Scanner start = *parser->in;
    const Value *address = symbol_address(parser, parse_label(parser, '@'));
    if (address->kind != VALUE_FUNCTION)
        scan_fail(&start, "a function");
    return address->function;
}

static void parse_attributes(IrParser *parser, void *object, const Attribute *attribute) {
    for (; attribute->word; attribute++) {
        void *member = (char *)object + attribute->offset;
        if (!scan_accept(parser->in, attribute->word))
            continue;
        if (attribute->kind == ATTRIBUTE_BOOL)
            *(bool *)member = true;
        else if (attribute->kind == ATTRIBUTE_STRING)
            *(const char **)member = parse_string(parser);
        else
            *(Function **)member = parse_function_name(parser);
    }
}

static void parse_linking_and_refusal(IrParser *parser, Linking *linking, const Refusal **refusal) {
    bool is_system = scan_accept(parser->in, "system_header");
    if (is_system || scan_accept(parser->in, "header")) {
        Header *header = NEW(parser->context, Header);
        const char *include = parse_string(parser);
        *header = (Header){*include ? include : NULL, .is_system = is_system};
        linking->header = header;
    }
    parse_attributes(parser, linking, linking_attributes);
    if (scan_accept(parser->in, "refused")) {
        Refusal *reason = NEW(parser->context, Refusal);
        reason->message = parse_string(parser);
        *refusal = reason;
    }
}

static void declare(IrParser *parser, const char *label, Value *address) {
    binding_of(parser->context, &parser->symbols, label)->value = address;
    PUSH(parser->context, parser->pending, ((Pending){address, *parser->in}));
    scan_skip_rest(parser->in);
}

static void parse_global(IrParser *parser) {
    Global *global = module_add_global(parser->module, NULL, parse_linkage(parser), NULL);
    parse_attributes(parser, global, global_attributes);
    const char *label = parse_label(parser, '@');
    global->name = name_in(parser->context, label);
    global->declared = parse_annotation(parser);
    declare(parser, label, ir_global_address(parser->module, global));
}

static void parse_prototype(IrParser *parser) {
    Linkage linkage = parse_linkage(parser);
    int origin = scan_choice(parser->in, origin_words, COUNT_OF(origin_words));
    int derivation = scan_choice(parser->in, derivation_words, COUNT_OF(derivation_words));
    unsigned flags = 0;
    for (int bit = 0; bit < COUNT_OF(function_flag_words); bit++)
        flags |= (unsigned)scan_accept(parser->in, function_flag_words[bit]) << bit;
    const char *label = parse_label(parser, '@');
    const Type *signature = scan_accept(parser->in, ":") ? parse_type(parser) : NULL;
    if (signature && signature->kind != TYPE_FUNCTION)
        scan_fail(parser->in, "parameters");
    Function *function =
        module_add_function(parser->module, name_in(parser->context, label), linkage, signature);
    function->origin = origin < 0 ? ORIGIN_SOURCE_FILE : (FunctionOrigin)origin;
    function->derivation = derivation < 0 ? DERIVE_FROM_BODY : (Derivation)derivation;
    function->flags = flags;
    declare(parser, label, ir_function_address(parser->module, function));
}

static void parse_characters(IrParser *parser, Initializer *initializer) {
    const Type *character = type_basic(parser->module->types, TYPE_CHAR);
    Text text = scan_string(parser->in);
    for (size_t i = 0; i < text.length; i++) {
        Initializer *part = NEW(parser->context, Initializer);
        part->value = ir_integer(parser->module, character, text.bytes[i]);
        PUSH(parser->context, initializer->parts, part);
    }
}

static Initializer *parse_initializer(IrParser *parser) {
    if (scan_accept(parser->in, "zero"))
        return NULL;
    Initializer *initializer = NEW(parser->context, Initializer);
    if (scan_peek(parser->in) == '"') {
        parse_characters(parser, initializer);
    } else if (scan_accept(parser->in, "{")) {
        while (!scan_accept(parser->in, "}")) {
            if (initializer->parts.count)
                scan_expect(parser->in, ",");
            PUSH(parser->context, initializer->parts, parse_initializer(parser));
        }
    } else {
        initializer->value = parse_value(parser);
        initializer->offset = scan_accept(parser->in, "plus") ? scan_integer(parser->in) : 0;
    }
    return initializer;
}

static void finish_global(IrParser *parser, Global *global) {
    parse_attributes(parser, global, late_global_attributes);
    parse_linking_and_refusal(parser, &global->linking, &global->refusal);
    global->is_defined = scan_accept(parser->in, "=");
    global->initializer = global->is_defined ? parse_initializer(parser) : NULL;
}

static void finish_prototype(IrParser *parser, Function *function) {
    parse_linking_and_refusal(parser, &function->linking, &function->refusal);
    parse_attributes(parser, function, function_attributes);
    if (function->derivation == DERIVE_BY_RULE) {
        function->rules = NEW(parser->context, Rules);
        parse_attributes(parser, function->rules, rule_attributes);
    }
}

static void parse_declaration(IrParser *parser) {
    if (scan_accept(parser->in, "function"))
        parse_function(parser);
    else if (scan_accept(parser->in, "declare"))
        parse_prototype(parser);
    else if (scan_accept(parser->in, "global"))
        parse_global(parser);
    else if (scan_accept(parser->in, "struct"))
        parse_record(parser, false);
    else if (scan_accept(parser->in, "union"))
        parse_record(parser, true);
    else if (scan_peek(parser->in) != '\n')
        scan_fail(parser->in, "a declaration");
}

Module *ir_parse(Context *context, const char *text) {
    Scanner scanner = scanner_new(context, text);
    IrParser parser = {.context = context, .module = module_new(context), .in = &scanner};
    for (; scan_peek(&scanner); scan_end_line(&scanner))
        parse_declaration(&parser);
    FOR_EACH (const Pending, pending, parser.pending) {
        scanner = pending->start;
        if (pending->address->kind == VALUE_GLOBAL)
            finish_global(&parser, pending->address->global);
        else
            finish_prototype(&parser, pending->address->function);
        scan_end_line(&scanner);
    }
    return parser.module;
}
