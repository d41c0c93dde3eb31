/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "plan_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/state/snapshot.h"

#include "cable_list.h"
#include "ibdm.h"
#include "iblinkinfo.h"
#include "ibnetdiscover.h"
#include "scan.h"

/* Titles and notes may come before a cable list's heading. */
#define MOST_LINES_ABOVE 100

/* The kinds of text that have no heading. */
static const struct format {
	bool (*recognises)(char *line);
	void (*read)(struct plan *plan, char *text);
} formats[] = {
	{ ibnetdiscover_recognises, ibnetdiscover_read },
	{ iblinkinfo_recognises, iblinkinfo_read },
	{ ibdm_recognises, ibdm_read },
};

/* A NUL follows the bytes. */
struct contents {
	char *bytes;
	size_t size;
};

static bool starts_with(const struct contents *contents, const char *text)
{
	return !strncmp(contents->bytes, text, strlen(text));
}

/* All of it, because a pipe cannot be read again once its kind is known. */
static bool read_all(struct contents *contents, FILE *in, struct pm_error *error)
{
	const size_t most = (size_t)PLAN_MOST_MIB << 20;

	for (size_t room = 1 << 16;; room = PM_MIN(2 * room, most + 1)) {
		char *larger = realloc(contents->bytes, room + 1);

		if (!larger) {
			pm_fail(error, "out of memory");
			return false;
		}
		contents->bytes = larger;
		contents->size += fread(larger + contents->size, 1, room - contents->size, in);
		larger[contents->size] = '\0';
		if (contents->size < room)
			return !ferror(in) || pm_fail(error, "%m");
		if (contents->size > most)
			return pm_fail(error, "it is larger than %d MiB", PLAN_MOST_MIB);
	}
}

static bool convert_utf16(struct contents *contents, struct pm_error *error)
{
	size_t unread = contents->size, room = 2 * contents->size;
	char *from = contents->bytes, *converted = calloc(room + 1, 1), *to = converted;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool opened = (intptr_t)converter != -1;
	bool done = opened && converted && iconv(converter, &from, &unread, &to, &room) != SIZE_MAX;

	if (!done)
		pm_fail(error, "cannot read it as UTF-16: %m");
	if (opened)
		iconv_close(converter);
	free(contents->bytes);
	*contents = (struct contents){ converted, (size_t)(to - converted) };
	return done;
}

/* Text that was pasted from a web page has them between its words. */
static void blank_no_break_spaces(char *text)
{
	static const char space[] = "\u00a0";

	while ((text = strstr(text, space)))
		memset(text, ' ', strlen(space));
}

/* The format of the first line that has one, or NULL. *line becomes its number, at most "most". */
static const struct format *find_format(const char *text, uint32_t most, uint32_t *line)
{
	for (*line = 1; *text && *line < most; ++*line, text += line_size(text)) {
		for (size_t i = 0; i < PM_ARRAY_SIZE(formats); i++) {
			char start[2 * PM_NAME_MAX];
			size_t size = PM_MIN(strcspn(text, "\r\n"), sizeof(start) - 1);

			memcpy(start, text, size);
			start[size] = '\0';
			if (formats[i].recognises(start))
				return &formats[i];
		}
	}
	return NULL;
}

static bool read_text(struct plan *plan, struct contents *contents, struct pm_error *error)
{
	static const char mark[] = "\ufeff";
	struct pm_error no_heading;
	uint32_t line;

	if ((starts_with(contents, "\xff\xfe") || starts_with(contents, "\xfe\xff")) &&
	    !convert_utf16(contents, error))
		return false;
	if (strlen(contents->bytes) != contents->size)
		return pm_fail(error, "it is not text; save a spreadsheet as CSV UTF-8");

	char *text = contents->bytes + (starts_with(contents, mark) ? strlen(mark) : 0);

	blank_no_break_spaces(text);
	/* A node's name in a tool's output could pass for a heading, so look only above that. */
	find_format(text, MOST_LINES_ABOVE + 2, &line);
	if (cable_list_read(plan, text, line, &no_heading))
		return true;

	const struct format *format = find_format(text, UINT32_MAX, &line);

	if (!format)
		return pm_fail(
			error,
			"%s. Nor is it a snapshot, a topology file, or from ibnetdiscover or iblinkinfo",
			no_heading.text);
	format->read(plan, text);
	return true;
}

static struct plan_end end_of(const struct pm_db *db, const struct pm_node *node, uint8_t port)
{
	return (struct plan_end){ .name = db->names + node->name,
				  .guid = node->guid,
				  .port = port };
}

static void add_cables(struct plan *plan, const struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db) {
		PM_FOR_EACH_PORT(port, db, node) {
			const struct pm_port *far = pm_port_far_end(db, port);

			if (!far || far <= port)
				continue;
			plan_add(
				plan,
				(struct plan_cable){
					.end = { end_of(db, node, pm_port_number(db, node, port)),
						 end_of(db, &db->nodes[port->peer],
							port->peer_number) },
					.rate = { port->link.lanes, port->link.speed },
					.optional = !(port->flags & far->flags & PM_PORT_LINKED) });
		}
	}
}

static bool read_snapshot(struct plan *plan, struct contents *contents, struct pm_error *error)
{
	FILE *in = fmemopen(contents->bytes, contents->size, "r");

	if (!in)
		return pm_fail(error, "out of memory");

	struct pm_db *db = pm_snapshot_read(in, error);

	fclose(in);
	if (!db)
		return false;
	plan->recorded = true;
	add_cables(plan, db);
	pm_db_destroy(db);
	return true;
}

bool plan_read(struct plan *plan, FILE *in, struct pm_error *error)
{
	struct contents contents = { 0 };
	struct pm_error cause;
	bool done = read_all(&contents, in, &cause) &&
		    (starts_with(&contents, "OSMPERF\n") ? read_snapshot(plan, &contents, &cause) :
							   read_text(plan, &contents, &cause));

	free(contents.bytes);
	if (!done)
		return pm_fail(error, "%s: %s", plan->path, cause.text);
	return plan_is_sound(plan, error) &&
	       (plan->count || pm_fail(error, "%s lists no cables", plan->path));
}
