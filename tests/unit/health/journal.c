/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The journal's bound, and its encoding. */
#include <errno.h>

#include "../suite.h"

#define NO_PORTS "\t\t\t0\t0\t0x0\t0\t\t\t0x0\t0\t\t\t"

static char *encoded(const struct pm_journal *journal)
{
	static char *text;
	size_t size;

	free(text);

	FILE *out = open_memstream(&text, &size);

	write_journal(out, journal, 0);
	fclose(out);
	return text;
}

static struct pm_journal *read_text(char *text, size_t size, bool *whole, struct pm_error *error)
{
	FILE *in = fmemopen(text, size, "r");
	struct pm_journal *journal = pm_journal_read(in, whole, error);
	int cause = errno;

	fclose(in);
	errno = cause;
	return journal;
}

static char *sample(void)
{
	static char text[4096];
	FILE *in = fopen(SOURCE_DIR "/tests/unit/health/version-1.events", "re");

	ck_assert_uint_gt(fread(text, 1, sizeof(text) - 1, in), 0);
	fclose(in);
	return text;
}

START_TEST(format_1_is_read_and_written_back_the_same)
{
	struct pm_error error;
	char *text = sample();
	struct pm_journal *journal = pm_journal_decode(text, strlen(text), &error);

	ck_assert_ptr_nonnull(journal);
	ck_assert_str_eq(encoded(journal), text);
	pm_journal_destroy(journal);
}

START_TEST(a_file_cut_anywhere_is_not_whole_and_keeps_its_whole_lines)
{
	char *text = sample();

	for (size_t size = strcspn(text, "\n") + 1, kept = size; size < strlen(text); size++) {
		struct pm_error error;
		bool whole;
		struct pm_journal *journal = read_text(text, size, &whole, &error);
		const char *again = encoded(journal);

		if (text[size - 1] == '\n')
			kept = size;
		ck_assert(!whole && !strncmp(again, text, kept));
		ck_assert_str_eq(again + kept, PM_JOURNAL_END);
		ck_assert_ptr_null(pm_journal_decode(text, size, &error));
		pm_journal_destroy(journal);
	}
}

START_TEST(damaged_lines_are_left_out_and_later_fields_are_passed_over)
{
	char text[] = "osmperfmgr-events 1 2 0 later\n"
		      "5\t10\tfirst" NO_PORTS "one\tlater\n"
		      "6\t10\ttoo few fields\n"
		      "5\t10\tbackwards" NO_PORTS "\n"
		      "8\t20\tlast" NO_PORTS "two\nend\n";
	struct pm_error error;
	bool whole;
	struct pm_journal *journal = read_text(text, strlen(text), &whole, &error);

	ck_assert(!whole);
	ck_assert_str_eq(encoded(journal), "osmperfmgr-events 1 9 0\n5\t10\tfirst" NO_PORTS
					   "one\n8\t20\tlast" NO_PORTS "two\nend\n");
	pm_journal_destroy(journal);
}

START_TEST(another_format_is_refused_by_name)
{
	char text[] = "osmperfmgr-events 2 1 0\nend\n";
	struct pm_error error;
	bool whole;

	ck_assert(!read_text(text, strlen(text), &whole, &error) && errno == EBADMSG);
	ck_assert_str_eq(error.text, "a journal of format 2, and this release reads 1");
}

START_TEST(no_text_can_forge_a_field_or_a_line)
{
	struct pm_journal *journal = pm_journal_create(7);

	pm_journal_add(journal, &(struct pm_journal_entry){
					.event = "e",
					.end = { { .name = "a\tb\x1b[2J", .guid = 1 } },
					.description = "x\nend\n\xff\xc3\xa9",
				});
	ck_assert_str_eq(encoded(journal), "osmperfmgr-events 1 8 0\n7\t0\te\t\t\t0\t0\t0x1\t0\t\t"
					   "a b [2J\t0x0\t0\t\t\tx end  \xc3\xa9\nend\n");
	pm_journal_destroy(journal);
}

START_TEST(a_flood_stays_within_the_bound_and_spares_other_kinds)
{
	struct pm_journal *journal = pm_journal_create(1);

	add_event(journal, "rare", 10);
	add_long_events(journal, FLOOD, 20);
	add_long_events(journal, FLOOD / 2, 30);

	const char *text = encoded(journal);

	ck_assert_uint_le(strlen(text), PM_JOURNAL_BYTES);
	ck_assert_uint_gt(strlen(text), PM_JOURNAL_BYTES * 9 / 10);
	ck_assert_ptr_nonnull(strstr(text, "\n1\t10\trare\t"));
	ck_assert_ptr_null(strstr(text, "\n2\t20\tlong\t"));
	ck_assert_uint_eq(pm_journal_dropped_ms(journal), 20);
	pm_journal_destroy(journal);
}

START_TEST(early_events_follow_the_saved_ones_or_keep_numbers_that_were_seen)
{
	struct pm_journal *saved = pm_journal_create(5), *early = pm_journal_create(100);
	bool renumber = _i;

	add_event(saved, "old", 1);
	add_event(early, "new", 2);
	pm_journal_absorb(saved, early, renumber);
	ck_assert_ptr_nonnull(strstr(encoded(saved), "\n5\t1\told\t"));
	ck_assert_ptr_nonnull(strstr(encoded(saved), renumber ? "\n6\t2\tnew" : "\n100\t2\tnew"));
	ck_assert_uint_eq(pm_journal_next(saved), renumber ? 7 : 101);
	pm_journal_destroy(saved);
}

void add_journal_tests(TCase *tests)
{
	tcase_add_test(tests, format_1_is_read_and_written_back_the_same);
	tcase_add_test(tests, a_file_cut_anywhere_is_not_whole_and_keeps_its_whole_lines);
	tcase_add_test(tests, damaged_lines_are_left_out_and_later_fields_are_passed_over);
	tcase_add_test(tests, another_format_is_refused_by_name);
	tcase_add_test(tests, no_text_can_forge_a_field_or_a_line);
	tcase_add_test(tests, a_flood_stays_within_the_bound_and_spares_other_kinds);
	tcase_add_loop_test(
		tests, early_events_follow_the_saved_ones_or_keep_numbers_that_were_seen, 0, 2);
}
