// function.c: gives a function its body, or the reason why it cannot have one.
#include "frontend/lower/lowering.h"

#include "frontend/clang/clang.h"
#include "frontend/device/device.h"
#include "frontend/frontend.h"

// Some later passes take time that grows with the square of the depth.
enum { DEEPEST_NESTING = 2500, DEEPEST_LOOPS = 64 };

typedef struct {
    Lowering lowering;
    Function *function;
    const Type *signature;
} FunctionDefinition;

static ValueList add_arguments(Lowering *lowering, TypeList types) {
    ValueList arguments = {0};
    FOR_EACH (const Type *, type, types)
        PUSH(lowering->context, arguments,
             region_add_argument(lowering->module, lowering->prologue.region, *type, NULL));
    return arguments;
}

// Sets where the result goes, and returns the arguments that stand for the parameters.
static Value **begin_body(Lowering *lowering, const Type *signature) {
    ValueList arguments =
        add_arguments(lowering, signature_argument_types(lowering->module, signature));
    int first = is_aggregate(signature->element);
    FOR_EACH (Value *const, argument, arguments) {
        if ((*argument)->position >= first) {
            (*argument)->declared = signature->parameters.items[(*argument)->position - first];
        } else {
            lowering->result = *argument;
            lowering->result->name = "result";
        }
    }
    if (!first && signature->element->kind != TYPE_VOID)
        lowering->result = new_variable(lowering, signature->element->plain, "result");
    lowering->exit = new_block(lowering);
    return first ? arguments.items + 1 : arguments.items;
}

static void limit_nesting(Lowering *lowering, const Region *region, int depth, int loop_depth) {
    FOR_EACH_OP (op, region) {
        int loops = loop_depth + op_is_loop(op);
        if (depth > DEEPEST_NESTING || loops > DEEPEST_LOOPS) {
            lowering->b.location = op->location;
            refuse(lowering, "split the function", "%s are nested more than %d deep",
                   loops > DEEPEST_LOOPS ? "loops" : "branches",
                   loops > DEEPEST_LOOPS ? DEEPEST_LOOPS : DEEPEST_NESTING);
        }
        for (int i = 0; i < op->region_count; i++)
            limit_nesting(lowering, op->regions[i], depth + 1, loops);
    }
}

static void end_body(Lowering *lowering, Function *function) {
    fall_into(lowering, lowering->exit);
    finish_computed_gotos(lowering);
    finish_blocks(lowering);
    lowering->b.location = function->location;
    ValueList results = {0};
    if (function->results.count)
        PUSH(lowering->context, results, ir_load(&lowering->b, lowering->result));
    ir_yield(&lowering->b, results);
    limit_nesting(lowering, lowering->b.region, 0, 0);
    function->body = lowering->b.region;
}

// ---- The program's functions ----

static CXCursor body_of(Lowering *lowering) {
    CXCursor body = cursor_child(lowering->context, lowering->declaration, CXCursor_CompoundStmt);
    if (clang_Cursor_isNull(body))
        refuse(lowering, "call the function that it stands for", "an alias is not supported");
    return body;
}

static void lower_body(void *state) {
    FunctionDefinition *definition = state;
    Lowering *lowering = &definition->lowering;
    const Type *signature = definition->signature;
    if (cursor_is_cxx(lowering->declaration))
        require_c_subset(lowering);
    CXCursor body = body_of(lowering);
    Value **arguments = begin_body(lowering, signature);
    if (lowering->variant)
        lowering->extra_arguments = add_arguments(
            lowering, variant_extra_types(lowering->program, signature, lowering->variant));
    for (int i = 0; i < signature->parameters.count; i++)
        declare_parameter(lowering, clang_Cursor_getArgument(lowering->declaration, (unsigned)i),
                          arguments[i]);
    // A K&R definition may take an array before its length.
    for (int i = 0; i < signature->parameters.count; i++)
        evaluate_lengths(lowering, clang_Cursor_getArgument(lowering->declaration, (unsigned)i));
    lowering->clauses = function_clauses(lowering->program, lowering->declaration);
    if (lowering->variant && lowering->variant->is_for_team)
        lower_team_body(lowering, body);
    else
        lower_statement(lowering, body);
    stop_if_refused(lowering);
    end_body(lowering, definition->function);
}

// The addresses of the globals and functions that a definition names, among them the markers that
// adc's headers declare. Those functions get lowered too, so that what they change is seen.
static ValueList mentioned_addresses(SourceProgram *program, CXCursor definition) {
    CursorList names = cursor_descendants(program->context, definition, CXCursor_DeclRefExpr);
    ValueList addresses = {0};
    FOR_EACH (CXCursor, name, names) {
        CXCursor declaration = clang_getCursorReferenced(*name);
        if (is_host_declaration(program->context, declaration))
            continue;
        if (has_static_storage(declaration)) {
            Global *global = lower_global(program, program_symbol(program, declaration));
            PUSH(program->context, addresses, ir_global_address(program->module, global));
        } else if (declaration.kind == CXCursor_FunctionDecl && !cursor_is_cxx(declaration)) {
            Symbol *symbol = program_symbol(program, declaration);
            if (symbol_is_defined(symbol) || has_prefix(symbol->name, "adc_internal_"))
                PUSH(program->context, addresses,
                     ir_function_address(program->module, symbol_function(program, symbol)));
        }
    }
    return addresses;
}

const Refusal *refusal_of(SourceProgram *program, const Symbol *symbol, Refusal reason) {
    Refusal *refusal = NEW(program->context, Refusal);
    *refusal = reason;
    refusal->mentions = mentioned_addresses(program, symbol->definition);
    return refusal;
}

unsigned *source_assumptions(const Module *module, const Function *function) {
    static const MemoTable assumptions = {sizeof(unsigned)};
    return side_record(module, &assumptions, function);
}

static void define(SourceProgram *program, const Symbol *symbol, Function *function,
                   const Variant *variant) {
    FunctionDefinition definition = {lowering_new(program, symbol->definition), function,
                                     symbol->function->signature};
    definition.lowering.variant = variant;
    definition.lowering.cpu_features = function->cpu_features = symbol->function->cpu_features;
    *source_assumptions(program->module, function) = function_assumptions(symbol->definition);
    if (!lowering_try(&definition.lowering, lower_body, &definition))
        function->refusal = refusal_of(program, symbol, *definition.lowering.refusal);
}

void lower_variant(SourceProgram *program, const Symbol *symbol, const Variant *variant) {
    define(program, symbol, variant->function, variant);
}

void lower_function(SourceProgram *program, Symbol *symbol) {
    Function *function = symbol->function;
    if (!needs_variant(function->signature) || cursor_is_cxx(symbol->definition)) {
        define(program, symbol, function, NULL);
        return;
    }
    Refusal indirect = {
        .location = function->location,
        .message = "variable arguments are supported only in a direct call",
        .advice = "call it from a function with fixed parameters",
    };
    const Refusal *cause = slot_variant(program, symbol)->function->refusal;
    function->refusal = cause ? cause : refusal_of(program, symbol, indirect);
}

// ---- The C library's ----

static void lower_library_body(void *state) {
    FunctionDefinition *definition = state;
    Lowering *lowering = &definition->lowering;
    Function *function = definition->function;
    const Type *signature = function->signature;
    lowering->b.location = function->location;
    Value **arguments = begin_body(lowering, signature);
    Call call = {.name = function->name,
                 .result = signature->element->plain,
                 .is_from_system = is_system_symbol(function->linking)};
    for (int i = 0; i < signature->parameters.count; i++)
        PUSH(lowering->context, call.arguments,
             is_aggregate(signature->parameters.items[i]) ? load_operand(lowering, arguments[i])
                                                          : scalar_operand(arguments[i]));
    Operand result;
    if (!lower_library_call(lowering, &call, &result))
        return;
    if (lowering->result)
        store_operand(lowering, lowering->result, result);
    end_body(lowering, function);
}

void lower_library_function(SourceProgram *program, Function *function) {
    FunctionDefinition definition = {lowering_new(program, clang_getNullCursor()), function,
                                     function->signature};
    lowering_try(&definition.lowering, lower_library_body, &definition);
}
