/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cable_list.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define DELIMITERS ",;\t|"

#define NO_PLACE UINT32_MAX
#define GUID_DIGITS 16

enum column {
	NAME,
	PORT,
	GUID,
	PEER_NAME,
	PEER_PORT,
	PEER_GUID,
	WIDTH,
	SPEED,
	/* Only "osmperf links" writes the second, and only then does the first count. */
	STATE,
	RECENT_ERRORS,
	COLUMNS
};

static const char *const column_names[COLUMNS] = {
	"name",	     "port",  "guid",  "peer_name", "peer_port",
	"peer_guid", "width", "speed", "state",	    "cable_recent_errors",
};

/* What people put in a cell that has no value. */
static const char *const blanks[] = { "-",     "--",	"n/a",	  "#n/a", "na", "none",
				      "empty", "spare", "unused", "null", "" };

struct reader {
	struct plan *plan;
	uint32_t place[COLUMNS], last_place; /* among a row's cells */
	uint32_t heading_line;		     /* 0 until it is found */

	/* Of the likeliest heading so far. */
	uint32_t best_line;
	pm_set best_columns;

	/* Of the present row. */
	uint32_t line, cell_count;
	bool row_begun;
	bool unsplit; /* its first cell holds what looks like a whole row */
	pm_set repeated, garbled;
	struct pm_short_text cell[COLUMNS];
};

/* "Peer Name" and "peer-name" are "peer_name". */
static bool names_column(const char *cell, const char *name)
{
	for (;; cell++, name++) {
		while (*cell && !isalnum((unsigned char)*cell) && *cell != '%')
			cell++;
		name += *name == '_';
		if (tolower((unsigned char)*cell) != *name || !*name)
			return !*cell && !*name;
	}
}

static void take_heading_cell(struct reader *reader, const char *text, uint32_t place)
{
	for (uint32_t column = 0; column < COLUMNS; column++) {
		if (!names_column(text, column_names[column]))
			continue;
		if (reader->place[column] != NO_PLACE)
			reader->repeated |= PM_BIT(column);
		reader->place[column] = reader->last_place = place;
	}
}

/* A legacy code page would turn a name into another, which is then missing. */
static bool is_garbled(const char *text)
{
	char clean[PM_NAME_MAX + 1];

	pm_name_clean(clean, text);
	for (size_t i = 0; clean[i]; i++)
		if (text[i] != clean[i] && text[i] & 0x80 && text[i] != '\xa0')
			return true;
	return false;
}

/* Two numbers and two other values, with one kind of delimiter between them. */
static bool looks_like_row(const char *text)
{
	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		uint32_t numbers = 0, others = 0;

		for (const char *at = text, *end; *at; at = end + (*end != '\0')) {
			end = strchrnul(at, *delimiter);
			if (at + strspn(at, "0123456789 \"") < end)
				others++;
			else if (at + strspn(at, " \"") < end)
				numbers++;
		}
		if (numbers >= 2 && others >= 2)
			return true;
	}
	return false;
}

static void take_cell(void *text, size_t size, void *context)
{
	struct reader *reader = context;
	uint32_t place = reader->cell_count++;

	if (!size)
		return;
	if (!reader->heading_line) {
		take_heading_cell(reader, text, place);
		return;
	}
	if (!place)
		reader->unsplit = looks_like_row(text);
	for (uint32_t column = 0; place <= reader->last_place && column < COLUMNS; column++) {
		if (reader->place[column] != place)
			continue;
		reader->cell[column] = plan_tidy(text);
		if (is_garbled(text))
			reader->garbled |= PM_BIT(column);
	}
}

/* COLUMNS if it lacks none. A GUID will do for a name. */
static enum column lacking_column(pm_set columns)
{
	for (enum column end = NAME; end <= PEER_NAME; end += PEER_NAME) {
		if (!(columns & (PM_BIT(end + NAME) | PM_BIT(end + GUID))))
			return end + NAME;
		if (!(columns & PM_BIT(end + PORT)))
			return end + PORT;
	}
	return COLUMNS;
}

static void try_as_heading(struct reader *reader)
{
	pm_set columns = 0;

	for (uint32_t column = 0; column < COLUMNS; column++)
		columns |= reader->place[column] == NO_PLACE ? 0 : PM_BIT(column);
	if (lacking_column(columns) == COLUMNS) {
		reader->heading_line = reader->line;
		reader->plan->recorded = columns & PM_BIT(RECENT_ERRORS);
		PM_FOR_EACH_BIT(column, reader->repeated & (PM_BIT(STATE) - 1))
			plan_complain(reader->plan, reader->line, "two columns are headed \"%s\"",
				      column_names[column]);
		return;
	}
	if (pm_set_count(columns) > pm_set_count(reader->best_columns)) {
		reader->best_columns = columns;
		reader->best_line = reader->line;
	}
	memset(reader->place, 0xff, sizeof(reader->place));
}

static bool is_blank(const struct reader *reader, enum column column)
{
	for (size_t i = 0; i < PM_ARRAY_SIZE(blanks); i++)
		if (!strcasecmp(reader->cell[column].text, blanks[i]))
			return true;
	return false;
}

static bool refuse(struct reader *reader, enum column column, const char *cause)
{
	if (*reader->cell[column].text)
		plan_complain(reader->plan, reader->line, "%s \"%s\" %s", column_names[column],
			      reader->cell[column].text, cause);
	else
		plan_complain(reader->plan, reader->line, "%s is empty; fill it in on every row",
			      column_names[column]);
	return false;
}

/* After "0x", or in all its 16 digits, which may have colons between them. */
static bool parse_guid(const char *text, uint64_t *guid)
{
	char number[sizeof("0x") + GUID_DIGITS] = "0x";
	size_t size = strlen(number);

	if (!strncasecmp(text, number, size))
		return pm_parse_number(text, guid);
	for (; *text && size < sizeof(number) - 1; text++)
		if (*text != ':')
			number[size++] = *text;
	return !*text && size == sizeof(number) - 1 && pm_parse_number(number, guid);
}

/* "first" is the end's column of names. */
static bool read_end(struct reader *reader, enum column first, struct plan_end *end)
{
	const char *port = reader->cell[first + PORT].text;

	end->name = reader->cell[first].text;
	/* Our own CSV has this before what a spreadsheet would take for a formula. */
	if (end->name[0] == '\'' && end->name[1] && strchr(" =+-@", end->name[1]))
		end->name++;
	if (reader->garbled & PM_BIT(first))
		return refuse(reader, first, "is not UTF-8; save the file as CSV UTF-8");
	if (!is_blank(reader, first + GUID) &&
	    !parse_guid(reader->cell[first + GUID].text, &end->guid))
		return refuse(reader, first + GUID, "is not a GUID such as 0x0002c90300a1b2c0");
	if (!end->guid && parse_guid(end->name, &end->guid))
		*end->name = '\0';
	if (!*end->name && !end->guid)
		return refuse(reader, first, "is not a name");
	end->port = take_small_number(&port);
	return (end->port && !*port) ||
	       refuse(reader, first + PORT, "is not a port number from 1 to 254");
}

static bool read_rate(struct reader *reader, struct rate *rate)
{
	if (!is_blank(reader, WIDTH) && !rate_parse(rate, reader->cell[WIDTH].text))
		return refuse(reader, WIDTH, "is not 1x, 2x, 4x, 8x or 12x");
	return is_blank(reader, SPEED) || rate_parse(rate, reader->cell[SPEED].text) ||
	       refuse(reader, SPEED,
		      "is not the name of a speed at that width, such as EDR or HDR");
}

/* A row with one end or none is an unused port, a title or a gap. */
static bool lacks_an_end(const struct reader *reader)
{
	for (enum column end = NAME; end <= PEER_NAME; end += PEER_NAME)
		if (is_blank(reader, end + PORT) && is_blank(reader, end) &&
		    is_blank(reader, end + GUID))
			return true;
	return false;
}

static void take_row(struct reader *reader)
{
	struct plan_cable cable = { .line = reader->line };

	/* Taken for a title, it would make its cable seem extra. */
	if (reader->unsplit && lacks_an_end(reader))
		plan_complain(reader->plan, reader->line,
			      "the row is all in one cell; separate its values as in the heading");
	/* Lists that were joined have the heading again. */
	if (lacks_an_end(reader) || names_column(reader->cell[PORT].text, column_names[PORT]))
		return;
	cable.optional = reader->plan->recorded &&
			 !strcmp(reader->cell[STATE].text, pm_link_state_name(PM_LINK_DOWN));
	if (read_end(reader, NAME, &cable.end[0]) && read_end(reader, PEER_NAME, &cable.end[1]) &&
	    read_rate(reader, &cable.rate))
		plan_add(reader->plan, cable);
}

static void end_row(int terminator, void *context)
{
	struct reader *reader = context;

	(void)terminator;
	if (reader->heading_line)
		take_row(reader);
	else
		try_as_heading(reader);
	for (uint32_t column = 0; column < COLUMNS; column++)
		*reader->cell[column].text = '\0';
	reader->cell_count = 0;
	reader->repeated = reader->garbled = 0;
	reader->row_begun = reader->unsplit = false;
}

/* A line at a time, since libcsv does not count them. */
static void read_rows(struct reader *reader, const char *text, char delimiter, uint32_t too_late)
{
	struct csv_parser parser;
	uint32_t line = 1;

	memset(reader->place, 0xff, sizeof(reader->place));
	csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char)delimiter);
	csv_set_blk_size(&parser, 1 << 16);
	for (size_t size; *text && (reader->heading_line || line < too_late);
	     text += size, line++) {
		size = plan_line_size(text);
		if (!reader->row_begun)
			reader->line = line;
		reader->row_begun = true;
		reader->plan->full |=
			csv_parse(&parser, text, size, take_cell, end_row, reader) != size;
	}
	csv_set_opts(&parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
	if (csv_fini(&parser, take_cell, end_row, reader) && reader->heading_line)
		plan_complain(reader->plan, reader->line, "a quote is not closed");
	csv_free(&parser);
}

bool cable_list_read(struct plan *plan, const char *text, uint32_t too_late, struct pm_error *error)
{
	struct reader reader = { 0 };

	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		reader = (struct reader){ .plan = plan,
					  .best_line = reader.best_line,
					  .best_columns = reader.best_columns };
		read_rows(&reader, text, *delimiter, too_late);
		if (reader.heading_line)
			return true;
	}
	if (!reader.best_columns)
		return pm_fail(error, "it has no heading with name, port, peer_name and peer_port");
	return pm_fail(error,
		       "line %" PRIu32
		       " has no column \"%s\"; a heading needs name, port, peer_name and peer_port",
		       reader.best_line, column_names[lacking_column(reader.best_columns)]);
}
