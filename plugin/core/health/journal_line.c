/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "journal_line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/util/text.h"

enum { GUID, NUMBER, NODE_TYPE, NAME, PORT_FIELDS };
enum {
	TIME,
	EVENT,
	ALERT,
	SEVERITY,
	SILENCED,
	VALUE,
	PORTS,
	DESCRIPTION = PORTS + 2 * PORT_FIELDS,
	FIELDS
};

/* In bytes. Together with the names and the numbers they fit a line. */
#define LONGEST_WORD 63
#define LONGEST_DESCRIPTION 2047

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

/* As pm_name_clean(), for any length. That stops at a whole character, and moves no byte. */
static void clean(char *text)
{
	char piece[PM_NAME_MAX + 1];

	while (*text) {
		pm_name_clean(piece, text);
		text = mempcpy(text, piece, strlen(piece));
	}
}

/* These two add a field with its tab, and return the new end. */
static char *put_text(char *end, const char *text, size_t longest)
{
	char *field = stpcpy(end, "\t");

	end = text ? mempcpy(field, text, strnlen(text, longest)) : field;
	*end = '\0';
	clean(field);
	return end;
}

static char *put_port(char *end, const struct pm_journal_port *port)
{
	end += sprintf(end, "\t0x%" PRIx64 "\t%u", port->guid, port->number);
	return put_text(put_text(end, port->node_type, LONGEST_WORD), port->name, PM_NAME_MAX);
}

void pm_journal_line_format(char line[PM_JOURNAL_LINE_SIZE], const struct pm_journal_entry *entry)
{
	char *end = line + sprintf(line, "%" PRIu64, entry->time_ms);

	end = put_text(end, entry->event, LONGEST_WORD);
	end = put_text(end, entry->alert, LONGEST_WORD);
	end = put_text(end, entry->severity, LONGEST_WORD);
	end += sprintf(end, "\t%d\t%" PRIu64, entry->silenced, entry->value);
	end = put_port(put_port(end, &entry->end[0]), &entry->end[1]);
	put_text(end, entry->description, LONGEST_DESCRIPTION);
}

uint64_t pm_journal_line_time(const char *line)
{
	return strtoull(line, NULL, 10);
}

static bool parse_port(char *const *field, struct pm_journal_port *port)
{
	uint64_t number;

	if (!pm_parse_number(field[GUID], &port->guid) || !pm_parse_number(field[NUMBER], &number))
		return false;
	port->number = (uint8_t)number;
	port->node_type = or_null(field[NODE_TYPE]);
	port->name = port->guid ? field[NAME] : NULL;
	return number <= UINT8_MAX;
}

/* A later release may add fields at the end. */
bool pm_journal_line_parse(char *line, struct pm_journal_entry *entry)
{
	char *field[FIELDS];

	for (uint32_t i = 0; i < FIELDS; i++) {
		field[i] = strsep(&line, "\t");
		if (!field[i])
			return false;
		clean(field[i]);
	}
	entry->event = field[EVENT];
	entry->alert = or_null(field[ALERT]);
	entry->severity = or_null(field[SEVERITY]);
	entry->silenced = !strcmp(field[SILENCED], "1");
	entry->description = field[DESCRIPTION];
	return *entry->event && pm_parse_number(field[TIME], &entry->time_ms) &&
	       pm_parse_number(field[VALUE], &entry->value) &&
	       parse_port(field + PORTS, &entry->end[0]) &&
	       parse_port(field + PORTS + PORT_FIELDS, &entry->end[1]);
}
