/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cursor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

#define MAGIC "osmperf-cursor"

static bool failure(const char *verb, const char *path, struct pm_error *error)
{
	return pm_fail(error, "cannot %s %s: %s", verb, path,
		       errno == EWOULDBLOCK ? "another process is using it" : pm_file_cause(errno));
}

static bool write_position(FILE *out, const void *context)
{
	const struct position *at = context;

	return fprintf(out, MAGIC " %" PRIu64 " %" PRIu64 "\n", at->seq, at->time_ms) > 0;
}

static bool replace(struct cursor *cursor, struct position at, struct pm_error *error)
{
	/* Someone may have removed it. */
	if (!pm_held_file_is_current(&cursor->file)) {
		FILE *in = pm_held_file_take(&cursor->file);

		if (in)
			fclose(in);
	}
	if (!pm_held_file_replace(&cursor->file, write_position, &at))
		return failure("write", cursor->file.path, error);
	cursor->saved = at;
	return true;
}

static bool parse(char *text, struct position *at)
{
	return !strcmp(pm_next_word(&text), MAGIC) &&
	       pm_parse_number(pm_next_word(&text), &at->seq) &&
	       pm_parse_number(pm_next_word(&text), &at->time_ms) && !*text;
}

bool cursor_open(struct cursor *cursor, const char *path, struct position *at,
		 struct pm_error *error)
{
	char text[128] = "";
	size_t size = 0;

	*cursor = NO_CURSOR;
	cursor->file.path = path;
	if (!path)
		return true;

	FILE *in = pm_held_file_take(&cursor->file);

	if (in) {
		size = fread(text, 1, sizeof(text) - 1, in);
		fclose(in);
	} else if (errno != ENOENT) {
		return failure("read", path, error);
	}
	if (in && cursor->file.status.st_size && (!size || !parse(text, at)))
		return pm_fail(error, "%s is not a cursor that osmperf wrote; it is left as it is",
			       path);
	/* Find out now, and not after the first hook, if it cannot be written. */
	return replace(cursor, *at, error);
}

bool cursor_save(struct cursor *cursor, struct position at, struct pm_error *error)
{
	bool moved = at.seq != cursor->saved.seq || at.time_ms != cursor->saved.time_ms;

	return !cursor->file.path || !moved || replace(cursor, at, error);
}

void cursor_close(struct cursor *cursor)
{
	pm_held_file_release(&cursor->file);
}
