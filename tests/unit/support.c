// Tests the arena, unwinding, arrays, bit sets, text and diagnostics.
#include "unit.h"

#include "support/array.h"
#include "support/bitset.h"
#include "support/pointer_map.h"

static void memory_is_zeroed_and_aligned(Context *context) {
    for (size_t size = 1; size < 2000000; size = size * 3 + 1) {
        unsigned char *bytes = allocate(context, size, 1);
        assert_int_equal((uintptr_t)NEW(context, long double) % _Alignof(long double), 0);
        assert_null(memchr(bytes, 1, size));
        memset(bytes, 1, size);
    }
}

static void scratch_is_zeroed_each_time(Context *context) {
    static const size_t sizes[] = {100, 10, 200, 300000, 100};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        Context *scratch = scratch_open(context);
        unsigned char *bytes = allocate(scratch, sizes[i], 1);
        assert_null(memchr(bytes, 1, sizes[i]));
        memset(bytes, 1, sizes[i]);
        scratch_close(scratch);
    }
}

static void closed_scratch_is_used_again_and_open_scratch_is_not(Context *context) {
    Context *outer = scratch_open(context), *inner = scratch_open(outer);
    const char *kept = format(outer, "kept"), *first = format(inner, "first");
    scratch_close(inner);
    assert_ptr_equal(format(scratch_open(context), "second"), first);
    assert_string_equal(kept, "kept");
}

static void a_pointer_map_keeps_its_entries_as_it_grows(Context *context) {
    enum { COUNT = 50000 };
    char *keys = NEW_ARRAY(context, char, COUNT + 1);
    PointerMap *map = NULL;
    for (int i = 0; i < COUNT; i += 2)
        pointer_map_set(context, &map, keys + i, keys + i + 1);
    for (int i = 0; i < COUNT; i++)
        assert_ptr_equal(pointer_map_find(map, keys + i), i % 2 ? NULL : keys + i + 1);
    pointer_map_discard(&map);
    assert_true(pointer_set_add(context, &map, keys));
    assert_false(pointer_set_add(context, &map, keys));
}

static void a_bit_set_grows_at_both_ends(Context *context) {
    BitSet set = {0}, low = {0};
    bitset_add(context, &set, 7000);
    bitset_add(context, &low, 3);
    assert_false(bitset_intersects(&set, &low));
    assert_true(bitset_unite(context, &set, &low));
    bitset_add(context, &set, 90000);
    assert_true(bitset_is_subset(&low, &set));
    assert_int_equal(bitset_next(&set, 0), 3);
    assert_int_equal(bitset_next(&set, 4), 7000);
    assert_int_equal(bitset_next(&set, 7001), 90000);
    assert_int_equal(bitset_next(&set, 90001), -1);
    bitset_add(context, &low, 8000);
    bitset_add(context, &low, 90000);
    assert_int_equal(bitset_next_common(&set, &low, 4), 90000);
    bitset_subtract(&set, &low);
    assert_int_equal(bitset_next(&set, 0), 7000);
    assert_int_equal(bitset_next(&set, 7001), -1);
}

static void allocate_too_much(void *context) { allocate(context, SIZE_MAX / 2, 4); }

static void an_overflowing_size_unwinds(Context *context) {
    assert_false(context_try(context, allocate_too_much, context));
    assert_true(context->out_of_memory);
}

static void fail_plainly(void *context) { fail(context, (Location){0}, "number %d", 1); }

static void a_failure_in_scratch_is_its_owners(Context *context) {
    assert_false(context_try(context, fail_plainly, scratch_open(context)));
    assert_string_equal(render_diagnostics(context), "adc: error: number 1\n");
}

static void fail_after_catching(void *context) {
    assert_false(context_try(context, fail_plainly, context));
    fail(context, (Location){0}, "number %d", 2);
}

static void unwinding_stops_at_the_innermost_try(Context *context) {
    assert_false(context_try(context, fail_after_catching, context));
    assert_string_equal(render_diagnostics(context),
                        "adc: error: number 1\nadc: error: number 2\n");
}

static void double_it(void *number) { *(int *)number *= 2; }
static void add_one(void *number) { *(int *)number += 1; }

static void cleanups_run_latest_first(Context *context) {
    int number = 1;
    context_defer(context, double_it, &number);
    context_defer(context, add_one, &number);
    assert_int_equal(number, 1);
    context_release(context);
    assert_int_equal(number, 4);
}

static void arrays_keep_their_items_as_they_grow(Context *context) {
    IntList list = {0};
    for (int i = 0; i < 1000; i++)
        PUSH(context, list, i);
    int expected = 0;
    FOR_EACH (int, item, list)
        assert_int_equal(*item, expected++);
    assert_int_equal(expected, 1000);
    assert_int_equal(POP(list), 999);
    assert_int_equal(LAST(list), 998);
}

static void bit_sets_cross_words(Context *context) {
    static const int members[] = {0, 63, 64, 700};
    BitSet set = {0};
    assert_true(bitset_is_empty(&set));
    for (int i = 0; i < COUNT_OF(members); i++)
        assert_true(bitset_add(context, &set, members[i]));
    assert_false(bitset_add(context, &set, 64));
    int count = 0;
    FOR_EACH_BIT (bit, &set)
        assert_int_equal(bit, members[count++ % COUNT_OF(members)]);
    assert_int_equal(count, COUNT_OF(members));
    assert_false(bitset_has(&set, 5000));
}

static void bit_sets_of_unequal_lengths_compare(Context *context) {
    BitSet small = {0};
    BitSet large = {0};
    bitset_add(context, &small, 3);
    bitset_add(context, &large, 300);
    assert_false(bitset_intersects(&small, &large));
    assert_true(bitset_unite(context, &large, &small));
    assert_false(bitset_unite(context, &large, &small));
    assert_true(bitset_is_subset(&small, &large));
    assert_false(bitset_is_subset(&large, &small));
    bitset_remove(&large, 300);
    assert_true(bitset_is_subset(&large, &small));
}

static void text_grows(Context *context) {
    Text text = {.context = context};
    assert_string_equal(text_string(&text), "");
    for (int i = 0; i < 5000; i++)
        text_format(&text, "%04d", i);
    assert_int_equal(strlen(text_string(&text)), 20000);
    assert_string_equal(text_string(&text) + 19992, "49984999");
}

static void the_caret_counts_characters_and_keeps_tabs(Context *context) {
    static const char contents[] = "first\r\n\t\xc3\xa9 = x;\r\n";
    const SourceFile file = {.path = "a.c", .contents = contents, .size = sizeof contents - 1};
    report(context, SEVERITY_WARNING, (Location){&file, 2, .column = 7}, "odd");
    assert_string_equal(render_diagnostics(context),
                        "a.c:2:7: warning: odd\n\t\xc3\xa9 = x;\n\t    ^\n");
}

static void inlined_calls_are_listed_innermost_first(Context *context) {
    const SourceFile file = {.path = "a.c"};
    const CallSite inner = {"leaf", {&file, 5, .column = 1}};
    const CallSite outer = {"middle", {&file, 9, .column = 1}};
    Location location = location_inlined(context, (Location){&file, 1, .column = 1}, &inner);
    report_inlined_calls(context, location_inlined(context, location, &outer));
    assert_string_equal(render_diagnostics(context),
                        "a.c:5:1: note: in the call to 'leaf' here\n"
                        "a.c:9:1: note: in the call to 'middle' here\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(memory_is_zeroed_and_aligned),
        TEST(scratch_is_zeroed_each_time),
        TEST(closed_scratch_is_used_again_and_open_scratch_is_not),
        TEST(a_failure_in_scratch_is_its_owners),
        TEST(a_pointer_map_keeps_its_entries_as_it_grows),
        TEST(a_bit_set_grows_at_both_ends),
        TEST(an_overflowing_size_unwinds),
        TEST(unwinding_stops_at_the_innermost_try),
        TEST(cleanups_run_latest_first),
        TEST(arrays_keep_their_items_as_they_grow),
        TEST(bit_sets_cross_words),
        TEST(bit_sets_of_unequal_lengths_compare),
        TEST(text_grows),
        TEST(the_caret_counts_characters_and_keeps_tabs),
        TEST(inlined_calls_are_listed_innermost_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
