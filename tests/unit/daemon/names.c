/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The tests of the node name map. With a file, prints what it holds instead. */
#include <check.h>
#include <inttypes.h>
#include <stdlib.h>

#include "../../../daemon/name_map.h"
#include "osmperfmgr/ib/topology.h"

static struct pm_error complaint;
static struct name_map map;

static void complain(void *context, uint32_t line, const char *cause)
{
	(void)context;
	pm_fail(&complaint, "%" PRIu32 ": %s", line, cause);
}

static bool read_and_close(FILE *in)
{
	name_map_free(&map);

	bool good = name_map_read(&map, in, complain, NULL);

	fclose(in);
	return good;
}

static bool parse(const char *text, size_t size)
{
	return read_and_close(fmemopen((char *)text, size, "r"));
}

static const char *const spellings[] = {
	"0x00000000000000a1 \"rack 1\"\n0x2 \"Z\u00fcrich #2\"\n",
	"\ufeff# map\r\n\r\n0X00A1\t\"rack 1\" # top\r\n  2 \"Z\u00fcrich #2\"",
	"0x2\"Z\u00fcrich #2\"\r0xa1 rack 1 # bare\r",
	"0xa1\u00a0rack 1\u00a0\n0x2 \"Z\u00fcrich #2\"\u00a0\n0xa1 \"a second line for it\"\n",
};

START_TEST(any_spelling_gives_the_same)
{
	ck_assert_msg(parse(spellings[_i], strlen(spellings[_i])), "%s", complaint.text);
	ck_assert_uint_eq(map.count, 2);
	ck_assert_str_eq(name_map_find(&map, 0xa1), "rack 1");
	ck_assert_str_eq(name_map_find(&map, 2), "Z\u00fcrich #2");
	ck_assert_ptr_null(name_map_find(&map, 3));
}
END_TEST

static const char *const mistakes[][2] = {
	{ "0x2", "2: the GUID has no name" },
	{ "0x2 \"\"", "2: the GUID has no name" },
	{ "0x2 \"leaf", "2: the quote is not closed" },
	{ "0x2 \"leaf\" 2", "2: text follows the closing quote" },
	{ "0x2 \u201cleaf\u201d", "2: put the whole name in straight double quotes" },
	{ "0x2 'leaf'", "2: put the whole name in straight double quotes" },
	{ "0x2 = \"leaf\"", "2: put the whole name in straight double quotes" },
	{ "0002000300001000 \"leaf\"", "2: \"0002000300001000\" is not a GUID" },
	{ "0x10002c90300a1b2c0 \"leaf\"", "is not a GUID" },
	{ "leaf 0x2", "2: \"leaf\" is not a GUID" },
};

START_TEST(a_bad_line_is_named_and_the_others_are_taken)
{
	char text[200];

	snprintf(text, sizeof(text), "0x1 a\n%s\n0x3 c\n", mistakes[_i][0]);
	ck_assert(!parse(text, strlen(text)));
	ck_assert_msg(strstr(complaint.text, mistakes[_i][1]), "%s", complaint.text);
	ck_assert_uint_eq(map.count, 2);
	ck_assert_str_eq(name_map_find(&map, 3), "c");
}
END_TEST

START_TEST(limits_are_refused_by_name)
{
	static char text[(NAME_MAP_MAX_MIB << 20) + 1];
	size_t size = 0;

	memset(text, '1', sizeof(text));
	ck_assert(!parse(text, sizeof(text)));
	ck_assert_str_eq(complaint.text, "0: the file is larger than 32 MiB");
	text[1] = ' ';
	ck_assert(parse(text, 2 + 255));
	ck_assert(!parse(text, 2 + 256));
	ck_assert_str_eq(complaint.text, "1: the name is longer than 255 bytes");
	ck_assert(!parse("0\0x\0", 4));
	ck_assert_ptr_nonnull(strstr(complaint.text, "UTF-16"));
	for (uint32_t guid = 1; guid <= PM_MAX_NODES + 1; guid++)
		size += (size_t)snprintf(text + size, sizeof(text) - size, "%u n\n", guid);
	ck_assert(!parse(text, size));
	ck_assert_str_eq(complaint.text, "262145: the file has more than 262144 names");
	ck_assert_str_eq(name_map_find(&map, PM_MAX_NODES), "n");
}
END_TEST

START_TEST(any_bytes_give_names_that_can_be_found)
{
	static const char *const pieces[] = { "0x1", "2", " ",	    "\"",   "#",   "\n",
					      "\r",  "a", "\u00a0", "\xc2", "\n3 " };
	uint16_t seed[3] = { 1, 2, 3 };

	for (uint32_t round = 0; round < 200; round++) {
		char text[1024], *end = text;

		for (uint32_t i = 0; i < 200; i++)
			end = stpcpy(end, pieces[nrand48(seed) % PM_ARRAY_SIZE(pieces)]);
		parse(text, strlen(text));
		for (size_t i = 0; i < map.count; i++) {
			const char *name = name_map_find(&map, map.entries[i].guid);

			ck_assert(name == map.entries[i].name && *name && !strpbrk(name, "\"\r\n"));
		}
	}
}
END_TEST

static int print_file(const char *path)
{
	FILE *in = fopen(path, "r");

	if (!in || !read_and_close(in)) {
		fprintf(stderr, "%s:%s\n", path, in ? complaint.text : " cannot be opened");
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < map.count; i++)
		printf("0x%016" PRIx64 " \"%s\"\n", map.entries[i].guid, map.entries[i].name);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return print_file(argv[1]);

	Suite *suite = suite_create("names");
	TCase *tests = tcase_create("names");
	SRunner *runner = srunner_create(suite);

	tcase_add_loop_test(tests, any_spelling_gives_the_same, 0, PM_ARRAY_SIZE(spellings));
	tcase_add_loop_test(tests, a_bad_line_is_named_and_the_others_are_taken, 0,
			    PM_ARRAY_SIZE(mistakes));
	tcase_add_test(tests, limits_are_refused_by_name);
	tcase_add_test(tests, any_bytes_give_names_that_can_be_found);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_NORMAL);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
