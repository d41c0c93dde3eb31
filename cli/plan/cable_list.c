/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cable_list.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "heading.h"
#include "port_text.h"
#include "scan.h"

#define DELIMITERS ",;\t|"
#define GUID_DIGITS 16

/* What people put in a cell that has no value. */
static const char *const blanks[] = { "-",     "--",	"n/a",	  "#n/a", "na", "none",
				      "empty", "spare", "unused", "null", "" };

/* The row that came nearest to being a heading. */
struct near_miss {
	uint32_t line, titles;
	struct pm_short_text cause;
};

struct reader {
	struct plan *plan;
	struct heading heading;
	uint32_t heading_line; /* 0 until it is found */
	struct near_miss near_miss;

	/* Of the present row. */
	uint32_t line, cell_count;
	bool row_begun;
	bool unsplit; /* its first cell holds what looks like a whole row */
	pm_set garbled;
	struct pm_short_text cell[COLUMNS];
};

/* Text in a legacy code page would be read as another name, and that node reported missing. */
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
		heading_add_cell(&reader->heading, text, place);
		return;
	}
	if (!place)
		reader->unsplit = looks_like_row(text);
	for (uint32_t column = 0; column < COLUMNS; column++) {
		const struct title *title = reader->heading.of[column];

		if (!title || title->place != place)
			continue;
		reader->cell[column] = plan_tidy(text);
		if (is_garbled(text))
			reader->garbled |= PM_BIT(column);
	}
}

static struct pm_short_text clash_text(const struct heading *heading)
{
	const struct title *a = heading->clash[0], *b = heading->clash[1];

	return pm_short_text(
		"columns %" PRIu32 " and %" PRIu32
		", \"%s\" and \"%s\", seem to hold the same; say which end each is about, as in port and peer_port",
		a->place + 1, b->place + 1, a->text, b->text);
}

static void try_as_heading(struct reader *reader)
{
	struct heading *heading = &reader->heading;
	enum column lacking = heading_resolve(heading);

	if (lacking == COLUMNS) {
		reader->heading_line = reader->line;
		reader->plan->recorded = heading->of[RECENT_ERRORS];
		if (heading->clash[0])
			plan_complain(reader->plan, reader->line, "%s", clash_text(heading).text);
		return;
	}
	/* One title is no sign of a heading: "host1" may be a name. */
	if (heading->count > PM_MAX(reader->near_miss.titles, 1))
		reader->near_miss = (struct near_miss){
			reader->line, heading->count,
			heading->clash[0] ?
				pm_short_text("is unclear: %s", clash_text(heading).text) :
				pm_short_text(
					"has no column \"%s\"; a heading needs name, port, peer_name and peer_port",
					column_name(lacking))
		};
	*heading = (struct heading){ 0 };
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
	const struct title *title = reader->heading.of[column];
	const char *name = title ? title->text : column_name(column);

	if (*reader->cell[column].text)
		plan_complain(reader->plan, reader->line, "%s \"%s\" %s", name,
			      reader->cell[column].text, cause);
	else
		plan_complain(reader->plan, reader->line, "%s is empty; fill it in on every row",
			      name);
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

/* A number in the port's column is then the port of that adapter. */
static bool read_adapter(struct reader *reader, enum column first, struct plan_end *end)
{
	if (!adapter_text_read(end, reader->cell[first + ADAPTER].text))
		return refuse(reader, first + ADAPTER,
			      "is not an adapter such as mlx5_0, or its number counted from 1");
	if (is_blank(reader, first + PORT))
		return true;

	struct plan_end on_adapter = { .name = (struct pm_short_text){ "" }.text };

	if (!port_text_read(&on_adapter, reader->cell[first + PORT].text) || !on_adapter.port ||
	    end->label.cage)
		return refuse(reader, first + PORT, "is not the number of a port on that adapter");
	end->port = on_adapter.port;
	return true;
}

static bool read_port(struct reader *reader, enum column first, struct plan_end *end)
{
	if (!is_blank(reader, first + ADAPTER) || !reader->heading.of[first + PORT])
		return read_adapter(reader, first, end);
	return port_text_read(end, reader->cell[first + PORT].text) ||
	       refuse(reader, first + PORT, "is not " PORT_EXAMPLES DATE_HINT);
}

/* "first" is NAME or PEER_NAME. */
static bool read_end(struct reader *reader, enum column first, struct plan_end *end)
{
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
	return read_port(reader, first, end);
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
		    is_blank(reader, end + GUID) && is_blank(reader, end + ADAPTER))
			return true;
	return false;
}

/* Lists that were joined have the heading again. */
static bool repeats_heading(const struct reader *reader)
{
	enum column column = reader->heading.of[PORT] ? PORT : ADAPTER;

	return same_title(reader->cell[column].text, reader->heading.of[column]->text) &&
	       same_title(reader->cell[NAME].text,
			  reader->heading.of[NAME] ? reader->heading.of[NAME]->text : "");
}

static void take_row(struct reader *reader)
{
	struct plan_cable cable = { .line = reader->line };

	/* If it were passed over like a title, its cable would be reported as extra. */
	if (reader->unsplit && lacks_an_end(reader))
		plan_complain(reader->plan, reader->line,
			      "the row is all in one cell; separate its values as in the heading");
	if (lacks_an_end(reader) || repeats_heading(reader))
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
	reader->garbled = 0;
	reader->row_begun = reader->unsplit = false;
}

/* A line at a time, since libcsv does not count them. */
static void read_rows(struct reader *reader, const char *text, char delimiter, uint32_t limit)
{
	struct csv_parser parser;
	uint32_t line = 1;

	csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
	csv_set_delim(&parser, (unsigned char)delimiter);
	csv_set_blk_size(&parser, 1 << 16);
	for (size_t size; *text && (reader->heading_line || line < limit); text += size, line++) {
		size = line_size(text);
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

bool cable_list_read(struct plan *plan, const char *text, uint32_t limit, struct pm_error *error)
{
	struct reader reader = { 0 };

	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		reader = (struct reader){ .plan = plan, .near_miss = reader.near_miss };
		read_rows(&reader, text, *delimiter, limit);
		if (reader.heading_line)
			return true;
	}
	if (!reader.near_miss.titles)
		return pm_fail(error, "it has no heading with name, port, peer_name and peer_port");
	return pm_fail(error, "line %" PRIu32 " %s", reader.near_miss.line,
		       reader.near_miss.cause.text);
}
