// Tests that random functions compute in C what their IR computes in an interpreter.
//
// They are tangles of carried values, exits, loads and calls with few names between them, which is
// where moving an op or sharing a variable can go wrong. ADC_SEED picks other functions.
#include "compiled.h"

#include "emit/emit.h"
#include "ir/builder.h"
#include "ir/verify.h"

#include <stdlib.h>

enum { FUNCTION_COUNT = 150, CELL_COUNT = 4, DEEPEST = 3, ROUNDS = 4 };

// ---- The generator. Every number is a size_t, so that overflow is defined. ----

typedef struct {
    Context *context;
    uint64_t state;
    Function *stir; // Changes the first cell, and returns what that held.
    Value *cells;
    ValueList visible;
} Generator;

static int choose(Generator *g, int count) {
    g->state = g->state * 6364136223846793005U + 1442695040888963407U;
    return (int)((g->state >> 33) % (unsigned)count);
}

static Value *pick(Generator *g, Builder *b) {
    if (choose(g, 8) == 0)
        return ir_size(b->module, 1 + choose(g, 3));
    int reach = choose(g, 2) && g->visible.count > 2 ? 2 : g->visible.count;
    return g->visible.items[g->visible.count - 1 - choose(g, reach)];
}

static void offer(Generator *g, Value *value) {
    static const char *const names[] = {"x", "y", "x", NULL, NULL, NULL};
    value->name = names[choose(g, COUNT_OF(names))];
    PUSH(g->context, g->visible, value);
}

static Value *below(Generator *g, Builder *b, int limit) {
    return ir_binary(b, OP_REM, pick(g, b), ir_size(b->module, limit));
}

static Value *make_test(Generator *g, Builder *b) {
    Value *x = below(g, b, 5);
    Value *test = ir_binary(b, choose(g, 2) ? OP_LT : OP_NE, x, ir_size(b->module, 2));
    if (choose(g, 4) == 0)
        test = ir_binary(b, choose(g, 2) ? OP_AND : OP_OR, test, make_test(g, b));
    return choose(g, 4) ? test : ir_unary(b, OP_NOT, test);
}

static void fill(Generator *g, Builder *b, int depth);

static Op *make_if(Generator *g, Builder *b, Value *test, int depth) {
    Op *branch = ir_if(b, test);
    int count = choose(g, 4), visible = g->visible.count;
    Value *yielded[2][4];
    for (int arm = 0; arm < 2; arm++) {
        Builder inner = builder_within(b, branch->regions[arm]);
        if (choose(g, 3))
            fill(g, &inner, depth + 1);
        for (int i = 0; i < count; i++)
            yielded[arm][i] = pick(g, &inner);
        g->visible.count = visible;
    }
    for (int i = 0; i < count; i++)
        offer(g, ir_if_result(b->module, branch, yielded[0][i], yielded[1][i]));
    return branch;
}

// A condition that is false once `round` has grown, in each of the shapes that an exit can have.
static Value *make_exit(Generator *g, Builder *b, Value *round, int depth) {
    Value *again = ir_binary(b, OP_LT, round, ir_size(b->module, 1 + choose(g, ROUNDS)));
    int shape = choose(g, 4);
    if (shape == 0)
        return again;
    Op *branch = make_if(g, b, shape == 1 ? ir_unary(b, OP_NOT, again) : again, depth);
    if (shape < 3)
        return again;
    Builder arm = builder_within(b, branch->regions[0]);
    g->visible.count -= branch->results.count;
    Value *test = make_test(g, &arm);
    g->visible.count += branch->results.count;
    return ir_if_result(b->module, branch, test, ir_bool(b->module, false));
}

static Op *start_for(Generator *g, Builder *b) {
    Value *lower = below(g, b, 2);
    Op *loop = ir_for(b, lower, below(g, b, ROUNDS), NULL);
    loop->flags = choose(g, 2) ? OP_DOWNWARD : 0;
    return loop;
}

static void make_loop(Generator *g, Builder *b, int depth) {
    Op *loop = choose(g, 2) ? start_for(g, b) : ir_loop(b);
    Region *body = loop->regions[0];
    int count = choose(g, 4), visible = g->visible.count;
    for (int i = 0; i < count; i++)
        loop_add_carried(b->module, loop, pick(g, b), NULL);
    FOR_EACH (Value *, argument, body->arguments)
        offer(g, *argument);
    Builder inner = builder_within(b, body);
    fill(g, &inner, depth + 1);
    if (loop->code == OP_LOOP) {
        Value *round = loop_add_carried(b->module, loop, ir_size(b->module, 0), "round").argument;
        Value *next = ir_add(&inner, round, ir_size(b->module, 1));
        op_set_operand(body->last, count, next);
        loop_set_condition(loop, make_exit(g, &inner, choose(g, 2) ? round : next, depth));
    }
    for (int i = 0; i < count; i++)
        op_set_operand(body->last, i, pick(g, &inner));
    g->visible.count = visible;
    for (int i = 0; i < count; i++)
        offer(g, loop->results.items[i]);
}

static void make_memory_op(Generator *g, Builder *b) {
    int kind = choose(g, 5);
    Value *cell = kind ? ir_index(b, g->cells, below(g, b, CELL_COUNT)) : NULL;
    if (kind == 0)
        offer(g, op_result(ir_call(b, g->stir, (ValueList){&g->cells, 1, 1})));
    else if (kind == 1)
        ir_store(b, cell, pick(g, b));
    else
        offer(g, ir_load(b, cell));
    if (kind == 2) {
        Value *loaded = LAST(g->visible);
        ir_store(b, cell, ir_sub(b, loaded, pick(g, b)));
    }
}

static void fill(Generator *g, Builder *b, int depth) {
    static const Opcode operators[] = {OP_ADD, OP_SUB, OP_MUL, OP_ADD};
    for (int left = 1 + choose(g, depth ? 4 : 9); left > 0; left--) {
        int kind = choose(g, depth < DEEPEST ? 10 : 7);
        Value *x = pick(g, b), *y = pick(g, b);
        if (kind < 3 && !ir_is_constant(x))
            offer(g, ir_binary(b, operators[choose(g, COUNT_OF(operators))], x, y));
        else if (kind < 6)
            make_memory_op(g, b);
        else if (kind == 6)
            offer(g, ir_select(b, make_test(g, b), x, y));
        else if (kind == 7)
            make_if(g, b, make_test(g, b), depth);
        else
            make_loop(g, b, depth);
    }
}

static Function *make_function(Generator *g, Module *module, const char *name) {
    const Type *number = type_basic(module->types, TYPE_SIZE);
    const Type *types[] = {type_pointer(module->types, number), number, number};
    TypeList parameters = {0};
    for (int i = 0; i < COUNT_OF(types); i++)
        PUSH(g->context, parameters, types[i]);
    const Type *signature = type_function(module->types, number, parameters, false);
    Function *function = module_add_function(module, name, LINKAGE_EXPORTED, signature);
    function->body = region_new(module);
    g->cells = region_add_argument(module, function->body, types[0], "cells");
    g->visible.count = 0;
    for (int i = 1; i < COUNT_OF(types); i++)
        offer(g, region_add_argument(module, function->body, number, NULL));
    Builder b = builder_at_end(module, function->body);
    fill(g, &b, 0);
    Value *result = LAST(g->visible);
    for (int i = choose(g, 4); i > 0; i--)
        result = ir_add(&b, result, pick(g, &b));
    ir_yield(&b, (ValueList){&result, 1, 1});
    ir_verify(module, function, "the generator");
    return function;
}

// ---- The interpreter. A pointer is the index of a cell. ----

typedef struct {
    uint64_t *values;
    uint64_t cells[CELL_COUNT];
} Interpreter;

static uint64_t operand(const Interpreter *machine, const Op *op, int position) {
    if (position >= op->operands.count)
        return 0;
    const Value *value = op_operand(op, position);
    if (ir_is_constant(value))
        return value->kind == VALUE_INTEGER ? (uint64_t)value->integer : 0;
    return machine->values[value->index];
}

// Sets the last `count` of `targets` from the op's operands, starting at `first`.
static void pass(Interpreter *machine, const Op *op, int first, ValueList targets, int count) {
    uint64_t passed[8];
    for (int i = 0; i < count; i++)
        passed[i] = operand(machine, op, first + i);
    for (int i = 0; i < count; i++)
        machine->values[targets.items[targets.count - count + i]->index] = passed[i];
}

static void run_region(Interpreter *machine, const Region *region);

static void run_loop(Interpreter *machine, const Op *loop, uint64_t lower, uint64_t upper) {
    const Region *body = loop->regions[0];
    int count = loop->results.count;
    pass(machine, loop, loop_first_initial(loop), loop->results, count);
    pass(machine, loop, loop_first_initial(loop), body->arguments, count);
    bool again = loop->code == OP_LOOP || lower < upper;
    for (uint64_t round = 0; again; round++) {
        if (loop->code == OP_FOR)
            machine->values[loop_counter(loop)->index] =
                loop->flags & OP_DOWNWARD ? upper - 1 - round : lower + round;
        run_region(machine, body);
        again =
            loop->code == OP_FOR ? lower + round + 1 < upper : operand(machine, body->last, count);
        pass(machine, body->last, 0, loop->results, count);
        pass(machine, body->last, 0, body->arguments, count);
    }
}

static uint64_t evaluate(Interpreter *machine, const Op *op, uint64_t x, uint64_t y) {
    switch (op->code) {
    case OP_ADD:
    case OP_INDEX:
        return x + y;
    case OP_SUB:
        return x - y;
    case OP_MUL:
        return x * y;
    case OP_REM:
        return y ? x % y : 0;
    case OP_AND:
        return x & y;
    case OP_OR:
        return x | y;
    case OP_NOT:
        return !x;
    case OP_LT:
        return x < y;
    case OP_NE:
        return x != y;
    case OP_SELECT:
        return x ? y : operand(machine, op, 2);
    case OP_LOAD:
        return machine->cells[x];
    default:
        assert_int_equal(op->code, OP_CALL);
        return machine->cells[0]++;
    }
}

static void run_region(Interpreter *machine, const Region *region) {
    for (const Op *op = region->first; op != region->last; op = op->next) {
        uint64_t x = operand(machine, op, 0), y = operand(machine, op, 1);
        if (op->code == OP_IF) {
            run_region(machine, op->regions[!x]);
            pass(machine, op->regions[!x]->last, 0, op->results, op->results.count);
        } else if (op_is_loop(op)) {
            run_loop(machine, op, x, y);
        } else if (op->code == OP_STORE) {
            machine->cells[x] = y;
        } else {
            machine->values[op_result(op)->index] = evaluate(machine, op, x, y);
        }
    }
}

// ---- The test ----

static void write_check(Generator *g, Text *out, Function *function) {
    Interpreter machine = {NEW_ARRAY(g->context, uint64_t, ir_number(function->body).value_count),
                           {7, 11, 13, 19}};
    int x = choose(g, 100), y = choose(g, 100);
    machine.values[1] = (uint64_t)x;
    machine.values[2] = (uint64_t)y;
    run_region(&machine, function->body);
    uint64_t digest = operand(&machine, function->body->last, 0);
    for (int i = 0; i < CELL_COUNT; i++)
        digest = 31 * digest + machine.cells[i];
    text_format(out, "    {\"%s\", %s, %d, %d, %lluu},\n", function->name, function->name, x, y,
                (unsigned long long)digest);
}

static const char checker[] =
    "};\n"
    "#include <stdio.h>\n"
    "size_t stir(size_t *cells) { return cells[0]++; }\n"
    "int main(void) {\n"
    "    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {\n"
    "        size_t cells[] = {7, 11, 13, 19}, digest = rows[i].f(cells, rows[i].x, rows[i].y);\n"
    "        for (int j = 0; j < 4; j++)\n"
    "            digest = 31 * digest + cells[j];\n"
    "        if (digest != rows[i].digest)\n"
    "            return printf(\"%s is wrong\\n\", rows[i].name);\n"
    "    }\n"
    "}\n";

static void check_seed(Context *context, uint64_t seed) {
    Module *module = module_new(context);
    const Type *number = type_basic(module->types, TYPE_SIZE);
    TypeList parameters = {0};
    PUSH(context, parameters, type_pointer(module->types, number));
    Generator g = {.context = context, .state = seed};
    g.stir = module_add_function(module, "stir", LINKAGE_EXTERNAL,
                                 type_function(module->types, number, parameters, false));
    FunctionList functions = {0};
    Text rows = {.context = context};
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        Function *function = make_function(&g, module, format(context, "f%d", i));
        PUSH(context, functions, function);
        for (int j = 0; j < 4; j++)
            write_check(&g, &rows, function);
    }
    assert_runs(context, "-O1",
                format(context,
                       "%sstruct { const char *name; size_t (*f)(size_t *, size_t, size_t), x, y, "
                       "digest; } rows[] = {\n%s%s",
                       emit_source(module, NULL, functions, "Random."), text_string(&rows),
                       checker));
}

static void output_agrees_with_interpreter(Context *context) {
    const char *seed = getenv("ADC_SEED");
    check_seed(context, seed ? strtoull(seed, NULL, 10) : 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(output_agrees_with_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
