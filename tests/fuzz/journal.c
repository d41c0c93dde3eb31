/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A journal's file. Whatever is read from it must be clean, and must read back whole. */
#include <string.h>

#include "osmperfmgr/health/journal_events.h"
#include "target.h"

struct tally {
	uint64_t count, seq;
};

static bool count_entry(void *context, const struct pm_journal_entry *entry)
{
	struct tally *tally = context;

	REQUIRE(entry->seq > tally->seq && *entry->event);
	REQUIRE(!strpbrk(entry->description, "\t\n\x1b"));
	pm_journal_print(fuzz_sink(), "", entry);
	*tally = (struct tally){ tally->count + 1, entry->seq };
	return true;
}

static struct pm_journal *copy_of(const struct pm_journal *journal)
{
	struct pm_error error;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	pm_journal_write_heading(out, journal);
	pm_journal_write_after(out, journal, 0);
	fputs(PM_JOURNAL_END, out);
	fclose(out);

	struct pm_journal *copy = pm_journal_decode(text, size, &error);

	free(text);
	REQUIRE(copy && pm_journal_next(copy) == pm_journal_next(journal));
	return copy;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *in = fuzz_stream(data, size);
	struct tally before = { 0 }, after = { 0 };
	struct pm_error error;
	bool whole, renumber = size % 2;
	struct pm_journal *journal = pm_journal_read(in, &whole, &error);

	fclose(in);
	if (!journal)
		return 0;
	pm_journal_each(journal, count_entry, &before);
	pm_journal_absorb(journal, copy_of(journal), renumber);
	pm_journal_each(journal, count_entry, &after);
	REQUIRE(after.count == before.count * (renumber ? 2 : 1));
	pm_journal_destroy(journal);
	return 0;
}
