/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"
#include "../support/run_tests.h"
#include "osmperfmgr/state/snapshot.h"

#define LARGEST_FILE 65536

char *read_source_file(const char *path, size_t *size)
{
	char full[1024], *text = calloc(LARGEST_FILE + 1, 1);

	snprintf(full, sizeof(full), "%s/%s", SOURCE_DIR, path);

	FILE *in = fopen(full, "r");

	ck_assert_msg(in && text, "cannot read %s", full);
	*size = fread(text, 1, LARGEST_FILE, in);
	fclose(in);
	return text;
}

struct pm_port_view view_of(const struct pm_db *db, const char *name, uint8_t number)
{
	struct pm_port_view view = { 0 };

	PM_FOR_EACH_NODE(node, db)
		if (!strcmp(pm_node_name(db, node), name))
			pm_port_view(&view, db, node, pm_node_port(db, node, number));
	ck_assert_ptr_nonnull(view.port);
	return view;
}

uint8_t *choose(const struct pm_db *db, const char *pattern)
{
	struct pm_error error;
	uint8_t *chosen = pm_choose(db, pattern, &error);

	if (!chosen)
		ck_abort_msg("%s: %s", pattern, error.text);
	return chosen;
}

struct pm_db *saved_copy(const struct pm_db *db)
{
	struct pm_error error;
	char *bytes;
	size_t size;
	FILE *file = open_memstream(&bytes, &size);

	ck_assert(pm_snapshot_write(file, db) && !fclose(file));
	file = fmemopen(bytes, size, "r");

	struct pm_db *copy = pm_snapshot_read(file, &error);

	ck_assert_msg(copy, "%s", error.text);
	fclose(file);
	free(bytes);
	return copy;
}

void add_event(struct pm_journal *journal, const char *event, uint64_t time_ms)
{
	pm_journal_add(journal, &(struct pm_journal_entry){ .event = event, .time_ms = time_ms });
}

void add_long_events(struct pm_journal *journal, uint64_t count, uint64_t time_ms)
{
	char text[2001] = "";
	struct pm_journal_entry entry = { .event = "long",
					  .time_ms = time_ms,
					  .description = text };

	memset(text, 'x', sizeof(text) - 1);
	while (count--)
		pm_journal_add(journal, &entry);
}

void write_journal(FILE *out, const struct pm_journal *journal, uint64_t after)
{
	pm_journal_write_heading(out, journal);
	if (journal)
		pm_journal_write_after(out, journal, after);
	fputs(PM_JOURNAL_END, out);
}

int main(void)
{
	TCase *tests = tcase_create("unit");

	add_alert_tests(tests);
	add_booking_tests(tests);
	add_cell_tests(tests);
	add_config_tests(tests);
	add_feed_tests(tests);
	add_field_tests(tests);
	add_hostlist_tests(tests);
	add_journal_tests(tests);
	add_line_tests(tests);
	add_link_tests(tests);
	add_module_tests(tests);
	add_moment_tests(tests);
	add_pair_tests(tests);
	add_selection_tests(tests);
	add_silence_tests(tests);
	add_snapshot_tests(tests);
	add_steady_tests(tests);
	add_text_tests(tests);
	return run_tests("unit", tests);
}
