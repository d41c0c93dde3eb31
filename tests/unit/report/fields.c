/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* --fields, and fields that are lists. */
#include "../suite.h"

#include "osmperfmgr/report/records.h"

static void fields(struct pm_records *records, const void *item)
{
	static const char *const texts[] = { "=a", "b \"c\"" };
	static const uint64_t numbers[] = { 1, 2 };

	pm_field_text(records, "name", item);
	pm_field_guid(records, "guid", 0x10);
	pm_field_texts(records, "texts", texts, 2);
	pm_field_numbers(records, "numbers", numbers, 2);
	records->prefix = "peer_";
	pm_field_text(records, "name", NULL);
	pm_field_texts(records, "texts", NULL, 0);
}

static const struct {
	enum pm_syntax syntax;
	const char *list, *output, *error;
} cases[] = {
	{ PM_CSV, "name", "name\nx\n", "" },
	{ PM_CSV, "peer_name, guid,name,guid", "peer_name,guid,name\n,0x0000000000000010,x\n", "" },
	{ PM_CSV, "texts,peer_texts,numbers",
	  "texts,peer_texts,numbers\n\"'=a,b \"\"c\"\"\",,\"1,2\"\n", "" },
	{ PM_JSON, "numbers,texts,peer_texts",
	  "[\n{\"numbers\":[1,2],\"texts\":[\"=a\",\"b \\\"c\\\"\"],\"peer_texts\":[]}\n]\n", "" },
	{ PM_JSON_LINES, "peer_name,guid", "{\"peer_name\":null,\"guid\":\"0x0000000000000010\"}\n",
	  "" },
	{ PM_JSON, "name,nam", "",
	  "unknown field \"nam\"; the first line of --format csv names them all" },
	{ PM_CSV, ",", "", "the list of fields is empty" },
};

START_TEST(chosen_fields_come_in_their_order_or_nothing_does)
{
	struct pm_field_choice choice;
	struct pm_error error = { "" };
	struct pm_records records;
	char output[256] = "";
	FILE *out = fmemopen(output, sizeof(output), "w");

	if (pm_fields_choose(&choice, fields, cases[_i].list, &error)) {
		pm_records_begin(&records, out, cases[_i].syntax, fields, &choice);
		pm_records_add(&records, "x");
		pm_records_end(&records);
	}
	fclose(out);
	ck_assert_str_eq(output, cases[_i].output);
	ck_assert_str_eq(error.text, cases[_i].error);
}
END_TEST

void add_field_tests(TCase *tests)
{
	tcase_add_loop_test(tests, chosen_fields_come_in_their_order_or_nothing_does, 0,
			    PM_ARRAY_SIZE(cases));
}
