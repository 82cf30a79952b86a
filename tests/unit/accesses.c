// Tests what ops.def says of each op's use of memory.
#include "unit.h"

static const char head[] = "function @f(%p: double*, %q: float*, %v: void*, %n: unsigned_long)";

static const char *describe_bytes(Context *context, ByteCount bytes) {
    const char *text = format(context, "%d", (int)bytes.unit);
    for (int i = 0; i < 2 && bytes.factors[i]; i++)
        text = format(context, "%s*%s", text, bytes.factors[i]->name);
    return text;
}

static void assert_access(Context *context, OpAccess access, const char *pointer,
                          MemoryAction action, const char *bytes) {
    assert_string_equal(access.pointer->name, pointer);
    assert_int_equal(access.action, action);
    assert_string_equal(describe_bytes(context, access.bytes), bytes);
}

static void expect_one(Context *context, const char *text, const char *pointer, MemoryAction action,
                       const char *bytes) {
    OpAccesses accesses = op_accesses(parse_op(context, head, text));
    assert_int_equal(accesses.count, 1);
    assert_access(context, accesses.items[0], pointer, action, bytes);
}

static void ops_list_their_accesses(Context *context) {
    expect_one(context, "%x: float = load %q", "q", MEMORY_READ, "4");
    expect_one(context, "store %p, 1.0", "p", MEMORY_WRITE, "8");
    expect_one(context, "accumulate %p, 1.0", "p", MEMORY_ADD, "8");
    expect_one(context, "%x: double = fetch_add %p, 1.0", "p", MEMORY_UPDATE, "8");
    expect_one(context, "fill %q, 0, %n", "q", MEMORY_WRITE, "1*n");
    expect_one(context, "free %v", "v", MEMORY_FREE, "0");
    expect_one(context, "%x: void* = realloc %v, %n", "v", MEMORY_UPDATE, "0");
    expect_one(context, "%t: tape = tape_create; tape_free %t, %v", "v", MEMORY_FREE_LATER, "0");
    assert_int_equal(op_accesses(parse_op(context, head, "%x = index %p, %n")).count, 0);
}

static void a_copy_writes_one_block_and_reads_another(Context *context) {
    Op *copy = parse_op(context, head, "copy %p, %q, %n");
    OpAccesses accesses = op_accesses(copy);
    assert_int_equal(accesses.count, 2);
    assert_access(context, accesses.items[0], "p", MEMORY_WRITE, "1*n");
    assert_access(context, accesses.items[1], "q", MEMORY_READ, "1*n");
    assert_string_equal(op_written_pointer(copy)->name, "p");
    assert_string_equal(op_loaded_pointer(copy)->name, "q");
    assert_int_equal(use_action(copy->operands.items[2]), MEMORY_NONE);
}

static void a_sum_reads_but_is_no_load(Context *context) {
    Op *sum = parse_op(context, head, "accumulate %p, 1.0");
    assert_ptr_equal(op_read_pointer(sum), op_written_pointer(sum));
    assert_null(op_loaded_pointer(sum));
    assert_true(op_is_scalar_access(sum));
    assert_false(op_is_scalar_access(parse_op(context, head, "%x: double = fetch_add %p, 1.0")));
}

static void expect_allocation(Context *context, const char *text, Storage storage,
                              const char *bytes) {
    Op *op = parse_op(context, head, text);
    assert_int_equal(op_storage(op), storage);
    assert_string_equal(describe_bytes(context, op_allocated_bytes(op)), bytes);
}

static void allocations_give_their_sizes(Context *context) {
    expect_allocation(context, "%x: float[3]* = variable", STORAGE_STACK, "12");
    expect_allocation(context, "%x: double* = stack_array %n", STORAGE_STACK, "8*n");
    expect_allocation(context, "%x: void* = calloc %n, %n", STORAGE_HEAP, "1*n*n");
    expect_allocation(context, "%x: void* = aligned_alloc 64:unsigned_long, %n", STORAGE_HEAP,
                      "1*n");
    expect_allocation(context, "%t: tape = tape_create; %x: float* = tape_take %t, %n",
                      STORAGE_TAPE, "4*n");
}

// A memory op whose row says nothing would look harmless to every analysis.
static void every_memory_op_has_its_columns(Context *context) {
    (void)context;
    for (int code = 0; code < OP_COUNT; code++) {
        const OpInfo *info = &op_info[code];
        bool has_columns = info->actions[0] || info->actions[1] || info->storage;
        if (info->op_class != CLASS_TAPE && code != OP_BARRIER &&
            has_columns != (info->op_class == CLASS_MEMORY))
            fail_test("the columns of '%s' do not match its class\n", info->name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ops_list_their_accesses),         TEST(a_copy_writes_one_block_and_reads_another),
        TEST(a_sum_reads_but_is_no_load),      TEST(allocations_give_their_sizes),
        TEST(every_memory_op_has_its_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
