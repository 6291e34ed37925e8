#include <json-c/json.h>

#include <wakeflame/bytes.h>
#include <wakeflame/json.h>
#include <wakeflame/profile.h>
#include <wakeflame/text.h>

#include "unit.h"

struct square {
	uint64_t key, value;
};

static void table_keeps_rows_and_ids_as_it_grows(void **state)
{
	WF_TABLE(struct square) table = { 0 };
	const uint64_t count = 100000;

	for (uint64_t i = 0; i < count; i++)
		wf_table_put(&table, &i)->value = i * i;
	for (uint64_t i = 0; i < count; i++) {
		struct square *row = wf_table_get(&table, &i);

		assert_int_equal(row ? row->value : 1, i * i);
		assert_int_equal(wf_table_id(&table, row), i + 1);
	}
	assert_null(wf_table_get(&table, &count));
	wf_table_free(&table);
}

static void a_tree_gives_the_ids_that_a_table_does(void **state)
{
	WF_TABLE(struct square) table = { 0 }, tree = { 0 };
	uint32_t parent = 0;
	unsigned int seed = 1;

	for (int i = 0; i < 200000; i++) {
		uint64_t key = (uint64_t)parent << 32 | (uint32_t)rand_r(&seed) % 3;
		const struct square *row = wf_table_put(&table, &key);
		const struct square *node = wf_tree_put(&tree, parent, &key);

		assert_int_equal(wf_table_id(&tree, node), wf_table_id(&table, row));
		parent = rand_r(&seed) % 12 ? wf_table_id(&tree, node) : 0;
	}
	assert_true(tree.index.size < table.index.size);
	wf_table_free(&table);
	wf_table_free(&tree);
}

static void pool_tells_apart_strings_that_share_a_prefix(void **state)
{
	struct wf_pool pool = { 0 };

	assert_int_equal(wf_pool_intern(&pool, "", 0), 0);
	assert_int_equal(wf_pool_intern(&pool, "ab\0c", 4), 1);
	assert_int_equal(wf_pool_intern(&pool, "ab\0c", 2), 2);
	assert_int_equal(wf_pool_intern(&pool, "ab", 2), 2);
	assert_string_equal(wf_pool_text(&pool, 2), "ab");
	wf_pool_free(&pool);
}

static void a_failed_allocation_is_reported_once(void **state)
{
	WF_VEC(uint64_t) numbers = { 0 };

	assert_false(wf_vec_reserve(&numbers, SIZE_MAX / 2));
	assert_fails(wf_memory_check(), WF_ERR_MEMORY);
	assert_succeeds(wf_memory_check());
}

static void varints_round_trip_and_a_cut_one_overruns(void **state)
{
	const uint64_t values[] = { 0, 127, 128, UINT32_MAX, UINT64_MAX };
	struct wf_buffer buffer = { 0 };

	for (size_t i = 0; i < WF_COUNT(values); i++)
		wf_buffer_add_varint(&buffer, values[i]);

	struct wf_cursor whole = wf_cursor_over(buffer.items, buffer.count);
	struct wf_cursor cut = wf_cursor_over(buffer.items, buffer.count - 1);

	for (size_t i = 0; i < WF_COUNT(values); i++) {
		assert_int_equal(wf_cursor_varint(&whole), values[i]);
		wf_cursor_varint(&cut);
	}
	assert_false(whole.overrun);
	assert_true(cut.overrun);
	wf_vec_free(&buffer);
}

static void scaling_is_exact_beyond_64_bits(void **state)
{
	assert_int_equal(wf_scale(UINT64_MAX, UINT64_MAX - 1, UINT64_MAX), UINT64_MAX - 1);
	assert_int_equal(wf_scale(UINT64_C(10000000000000), UINT64_C(30000000000000), 70000000000),
			 UINT64_C(4285714285714285));
}

static void portions_add_up_and_the_largest_remainders_gain(void **state)
{
	struct wf_portion portions[] = { { .weight = 14, .id = 0 },
					 { .weight = 27, .id = 1 },
					 { .weight = 19, .id = 2 } };
	const uint64_t expected[] = { 1, 3, 2 };

	wf_apportion(portions, WF_COUNT(portions), 6, 1, 10);
	for (size_t i = 0; i < WF_COUNT(portions); i++)
		assert_int_equal(portions[i].value, expected[portions[i].id]);
}

static void cleaning_escapes_exactly_the_bad_bytes(void **state)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xf0\x9f\x94\xa5", "caf\xc3\xa9 \xf0\x9f\x94\xa5" },
		{ "cut\xc3", "cut\\xc3" },
		{ "\xc0\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\t\x7f", "\\x09\\x7f" },
	};

	for (size_t i = 0; i < WF_COUNT(cases); i++) {
		char *clean = wf_text_clean(cases[i][0]);

		assert_string_equal(clean, cases[i][1]);
		free(clean);
	}
}

static void columns_are_those_of_a_terminal(void **state)
{
	assert_int_equal(wf_text_columns("caf\xc3\xa9"), 4);
	assert_int_equal(wf_text_columns("cafe\xcc\x81"), 4); /* a combining accent */
	assert_int_equal(wf_text_columns("\xe7\x81\xab\xf0\x9f\x94\xa5"), 4); /* two wide ones */
}

static void json_holds_clean_names_and_no_markup(void **state)
{
	WF_SCOPED(wf_drop_memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	struct json_object *object = json_object_new_object();

	wf_json_set_text(object, "name", "</a>&\"\x1b\xff");
	wf_json_set_text(object, "none", NULL);
	wf_json_write(out, object, false);
	fclose(out);
	assert_string_equal(
		text, "{\"name\":\"\\u003c/a\\u003e\\u0026\\\"\\\\x1b\\\\xff\",\"none\":null}\n");
	assert_succeeds(wf_memory_check());
	wf_json_append(NULL, wf_json_text("lost"));
	assert_fails(wf_memory_check(), WF_ERR_MEMORY);
}

static void times_and_sizes_are_parsed_exactly(void **state)
{
	static const char *const bad[] = {
		"", "s", "-1", "1.2.3", "5 ms", "1e3", "99999999999999999h"
	};
	uint64_t value;

	assert_succeeds(wf_parse_duration("1.000000001", &value));
	assert_int_equal(value, WF_SECOND + 1);
	assert_succeeds(wf_parse_duration(".5ms", &value));
	assert_int_equal(value, 500 * WF_US);
	assert_succeeds(wf_parse_size("1.5M", &value));
	assert_int_equal(value, 3 << 19);
	for (size_t i = 0; i < WF_COUNT(bad); i++)
		assert_fails(wf_parse_duration(bad[i], &value), WF_ERR_USAGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_keeps_rows_and_ids_as_it_grows),
		cmocka_unit_test(a_tree_gives_the_ids_that_a_table_does),
		cmocka_unit_test(pool_tells_apart_strings_that_share_a_prefix),
		cmocka_unit_test(a_failed_allocation_is_reported_once),
		cmocka_unit_test(varints_round_trip_and_a_cut_one_overruns),
		cmocka_unit_test(scaling_is_exact_beyond_64_bits),
		cmocka_unit_test(portions_add_up_and_the_largest_remainders_gain),
		cmocka_unit_test(cleaning_escapes_exactly_the_bad_bytes),
		cmocka_unit_test(columns_are_those_of_a_terminal),
		cmocka_unit_test(json_holds_clean_names_and_no_markup),
		cmocka_unit_test(times_and_sizes_are_parsed_exactly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
