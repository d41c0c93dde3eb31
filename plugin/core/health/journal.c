/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/health/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <zlib.h>

#include "journal_line.h"
#include "open_alerts.h"
#include "osmperfmgr/util/text.h"

#define MAGIC "osmperfmgr-events"
#define FORMAT 1

/* Any further kinds share the last. */
#define MOST_KINDS 96

/* Programs that keep JSON's numbers as doubles are exact up to here. */
#define HIGHEST_SEQ (UINT64_C(1) << 53)

struct item {
	TAILQ_ENTRY(item) by_seq, in_kind;
	uint64_t seq;
	struct kind *kind;
	uint32_t size;
	char line[];
};

TAILQ_HEAD(items, item);

/* The events with the same name and alert. */
struct kind {
	struct kind *next;
	struct items items;
	uint32_t key; /* a hash of the two */
	uint32_t bytes;
};

struct pm_journal {
	struct items items;
	uint64_t next, bytes, dropped_ms;
	struct kind *kinds;
	struct pm_open_alerts open;
};

struct pm_journal *pm_journal_create(uint64_t next_seq)
{
	struct pm_journal *journal = calloc(1, sizeof(*journal));

	if (!journal)
		return NULL;
	TAILQ_INIT(&journal->items);
	pm_open_alerts_init(&journal->open);
	journal->next = next_seq;
	return journal;
}

void pm_journal_destroy(struct pm_journal *journal)
{
	if (!journal)
		return;
	for (struct item *item = TAILQ_FIRST(&journal->items), *next; item; item = next) {
		next = TAILQ_NEXT(item, by_seq);
		free(item);
	}
	for (struct kind *kind = journal->kinds, *next; kind; kind = next) {
		next = kind->next;
		free(kind);
	}
	pm_open_alerts_free(&journal->open);
	free(journal);
}

struct pm_open_alerts *pm_journal_open_alerts(struct pm_journal *journal)
{
	return &journal->open;
}

uint64_t pm_journal_next(const struct pm_journal *journal)
{
	return journal->next;
}

uint64_t pm_journal_dropped_ms(const struct pm_journal *journal)
{
	return journal->dropped_ms;
}

void pm_journal_skip_to(struct pm_journal *journal, uint64_t seq)
{
	journal->next = PM_MAX(journal->next, seq);
}

/* NULL if memory is short. */
static struct kind *kind_with(struct pm_journal *journal, uint32_t key)
{
	struct kind **place = &journal->kinds;

	for (uint32_t count = 1; *place; place = &(*place)->next, count++)
		if ((*place)->key == key || count == MOST_KINDS)
			return *place;
	*place = calloc(1, sizeof(**place));
	if (*place) {
		(*place)->key = key;
		TAILQ_INIT(&(*place)->items);
	}
	return *place;
}

static void drop(struct pm_journal *journal, struct item *item)
{
	struct kind *kind = item->kind;

	TAILQ_REMOVE(&journal->items, item, by_seq);
	TAILQ_REMOVE(&kind->items, item, in_kind);
	journal->bytes -= item->size;
	kind->bytes -= item->size;
	free(item);
}

static struct kind *largest_kind(struct pm_journal *journal)
{
	struct kind *largest = journal->kinds;

	for (struct kind *kind = largest; kind; kind = kind->next)
		if (kind->bytes > largest->bytes)
			largest = kind;
	return largest;
}

static void make_room(struct pm_journal *journal, size_t size)
{
	while (journal->bytes + size > PM_JOURNAL_BYTES) {
		struct item *oldest = TAILQ_FIRST(&largest_kind(journal)->items);

		journal->dropped_ms =
			PM_MAX(journal->dropped_ms, pm_journal_line_time(oldest->line));
		drop(journal, oldest);
	}
}

static void append(struct pm_journal *journal, uint32_t key, const char *line)
{
	size_t size = sizeof(struct item) + strlen(line) + 1;
	struct kind *kind = kind_with(journal, key);
	struct item *item = kind ? malloc(size) : NULL;
	uint64_t seq = journal->next++;

	if (!item)
		return;
	make_room(journal, size);
	item->seq = seq;
	item->kind = kind;
	item->size = (uint32_t)size;
	memcpy(item->line, line, size - sizeof(*item));
	TAILQ_INSERT_TAIL(&journal->items, item, by_seq);
	TAILQ_INSERT_TAIL(&kind->items, item, in_kind);
	journal->bytes += size;
	kind->bytes += item->size;
}

static uint32_t hash_onto(uint32_t hash, const char *text)
{
	return text ? (uint32_t)crc32_z(hash, (const uint8_t *)text, strlen(text)) : hash;
}

void pm_journal_add(struct pm_journal *journal, const struct pm_journal_entry *entry)
{
	char line[PM_JOURNAL_LINE_SIZE];

	pm_open_alerts_follow(&journal->open, entry);
	pm_journal_line_format(line, entry);
	append(journal, hash_onto(hash_onto(0, entry->event), entry->alert), line);
}

/* The oldest item above this seq. A follower asks for the last few, so the search starts there. */
static struct item *first_after(const struct pm_journal *journal, uint64_t seq)
{
	struct item *item, *first = NULL;

	TAILQ_FOREACH_REVERSE(item, &journal->items, items, by_seq)
	{
		if (item->seq <= seq)
			break;
		first = item;
	}
	return first;
}

static bool follow_alert(void *journal, const struct pm_journal_entry *entry)
{
	pm_open_alerts_follow(&((struct pm_journal *)journal)->open, entry);
	return true;
}

void pm_journal_absorb(struct pm_journal *journal, struct pm_journal *newer, bool renumber)
{
	struct item *first = TAILQ_FIRST(&newer->items);
	uint64_t lowest = first ? first->seq : newer->next;

	for (struct item *item = renumber ? NULL : first_after(journal, lowest - 1), *next; item;
	     item = next) {
		next = TAILQ_NEXT(item, by_seq);
		drop(journal, item);
	}

	uint64_t shift = renumber ? journal->next - lowest : 0;

	for (struct item *item = first; item; item = TAILQ_NEXT(item, by_seq)) {
		journal->next = item->seq + shift;
		append(journal, item->kind->key, item->line);
	}
	pm_journal_each(newer, follow_alert, journal);
	journal->next = newer->next + shift;
	journal->dropped_ms = PM_MAX(journal->dropped_ms, newer->dropped_ms);
	pm_journal_destroy(newer);
}

bool pm_journal_each(const struct pm_journal *journal, pm_entry_fn *visit, void *context)
{
	for (struct item *item = TAILQ_FIRST(&journal->items); item;
	     item = TAILQ_NEXT(item, by_seq)) {
		struct pm_journal_entry entry = { .seq = item->seq };
		char line[PM_JOURNAL_LINE_SIZE];

		memcpy(line, item->line, item->size - sizeof(*item));
		if (pm_journal_line_parse(line, &entry) && !visit(context, &entry))
			return false;
	}
	return true;
}

uint64_t pm_journal_before_last(const struct pm_journal *journal, uint64_t count)
{
	struct item *item = TAILQ_LAST(&journal->items, items);

	for (; item && count; count--)
		item = TAILQ_PREV(item, items, by_seq);
	return item ? item->seq : 0;
}

void pm_journal_write_heading(FILE *out, const struct pm_journal *journal)
{
	fprintf(out, MAGIC " %d %" PRIu64 " %" PRIu64 "\n", FORMAT, journal ? journal->next : 0,
		journal ? journal->dropped_ms : 0);
}

void pm_journal_write_after(FILE *out, const struct pm_journal *journal, uint64_t seq)
{
	for (struct item *item = first_after(journal, seq); item; item = TAILQ_NEXT(item, by_seq))
		fprintf(out, "%" PRIu64 "\t%s\n", item->seq, item->line);
}

static bool parse_heading(char *line, uint64_t *next, uint64_t *dropped_ms, struct pm_error *error)
{
	uint64_t version;

	if (strcmp(pm_next_word(&line), MAGIC) != 0 ||
	    !pm_parse_number(pm_next_word(&line), &version))
		return pm_fail(error, "not a journal of events");
	if (version != FORMAT)
		return pm_fail(error, "a journal of format %" PRIu64 ", and this release reads %d",
			       version, FORMAT);
	return (pm_parse_number(pm_next_word(&line), next) && *next <= HIGHEST_SEQ &&
		pm_parse_number(pm_next_word(&line), dropped_ms)) ||
	       pm_fail(error, "the journal's first line is damaged");
}

static bool read_event(struct pm_journal *journal, char *line)
{
	char *newline = strchr(line, '\n');
	struct pm_journal_entry entry;

	if (!newline)
		return false;
	*newline = '\0';
	if (!pm_parse_number(strsep(&line, "\t"), &entry.seq) || !line ||
	    entry.seq < journal->next || entry.seq >= HIGHEST_SEQ ||
	    !pm_journal_line_parse(line, &entry))
		return false;
	journal->next = entry.seq;
	pm_journal_add(journal, &entry);
	return true;
}

struct pm_journal *pm_journal_read(FILE *in, bool *whole, struct pm_error *error)
{
	char line[2 * PM_JOURNAL_LINE_SIZE] = ""; /* with room for a later release's fields */
	bool damaged = false, ended = false;
	struct pm_journal *journal = NULL;
	uint64_t next = 0, dropped_ms = 0;

	if ((fgets(line, sizeof(line), in) || !ferror(in)) &&
	    !parse_heading(line, &next, &dropped_ms, error)) {
		errno = EBADMSG;
		return NULL;
	}
	if (!ferror(in))
		journal = pm_journal_create(1);
	while (journal && fgets(line, sizeof(line), in)) {
		ended = !strcmp(line, PM_JOURNAL_END);
		damaged |= !ended && !read_event(journal, line);
	}
	if (!journal || ferror(in)) {
		pm_fail(error, "%s", strerror(errno));
		pm_journal_destroy(journal);
		return NULL;
	}
	pm_journal_skip_to(journal, next);
	journal->dropped_ms = PM_MAX(journal->dropped_ms, dropped_ms);
	*whole = ended && !damaged;
	return journal;
}

struct pm_journal *pm_journal_decode(char *text, size_t size, struct pm_error *error)
{
	FILE *in = fmemopen(text, size, "r");
	bool whole = false;

	if (!in) {
		pm_fail(error, "out of memory");
		return NULL;
	}

	struct pm_journal *journal = pm_journal_read(in, &whole, error);

	fclose(in);
	if (!journal || whole)
		return journal;
	pm_fail(error, "the list of events was cut short");
	pm_journal_destroy(journal);
	return NULL;
}

bool pm_journal_path(char *path, size_t size, const char *state_file)
{
	const char *dot = strrchr(state_file, '.');
	size_t stem =
		dot && !strcmp(dot, ".state") ? (size_t)(dot - state_file) : strlen(state_file);

	return (size_t)snprintf(path, size, "%.*s" PM_JOURNAL_SUFFIX, (int)stem, state_file) < size;
}
