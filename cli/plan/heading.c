/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A title is a word for a column, with a word for an end before or after it: "Source Port",
 * "side_b_device", "Port A". Only letters and digits count.
 */
#include "heading.h"

#include <ctype.h>
#include <string.h>

static const char *const own_names[COLUMNS] = {
	"name",	     "port",	     "guid",  "adapter", "peer_name", "peer_port",
	"peer_guid", "peer_adapter", "width", "speed",	 "state",     "cable_recent_errors",
};

/* Each word has a space on both sides. */
static const char *const column_words[COLUMNS] = {
	[NAME] = (" name device devicename node nodename nodedesc nodedescription host hostname"
		  " server servername switch switchname system systemname "),
	[PORT] = (" port portnumber portnum portno portname portlabel interface interfacename"
		  " termination hostport serverport switchport deviceport nodeport "),
	[GUID] = " guid nodeguid ",
	[ADAPTER] = " adapter adaptername hca hcaname hcaport nic ",
	[WIDTH] = " width linkwidth lanes ",
	[SPEED] = " speed linkspeed ",
};

static const char *const end_words[] = {
	[FIRST_END] = " a 1 sidea aside enda aend terminationa start source src from local near ",
	[SECOND_END] = (" b z 2 sideb bside sidez zside endb bend endz zend terminationb end peer"
			" destination dest dst target to remote far neighbor neighbour "),
};

const char *column_name(enum column column)
{
	return own_names[column];
}

/* A title with "%" is that of a figure, so that sign counts too. */
static const char *next_letter(const char *text)
{
	while (*text && !isalnum((unsigned char)*text) && *text != '%')
		text++;
	return text;
}

bool same_title(const char *a, const char *b)
{
	for (;; a++, b++) {
		a = next_letter(a);
		b = next_letter(b);
		if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return !*a && !*b;
	}
}

static bool has_word(const char *words, const char *word, size_t size)
{
	for (const char *at = words; at && size; at = strchr(at + 1, ' '))
		if (!strncmp(at + 1, word, size) && at[1 + size] == ' ')
			return true;
	return false;
}

/* An empty word for the end leaves that open. */
static bool read_words(struct title *title, const char *column, size_t column_size, const char *end,
		       size_t end_size)
{
	title->end = has_word(end_words[FIRST_END], end, end_size)  ? FIRST_END :
		     has_word(end_words[SECOND_END], end, end_size) ? SECOND_END :
								      NO_END;
	if (end_size && title->end == NO_END)
		return false;
	title->says_name = has_word(" name ", column, column_size);
	for (title->column = NAME; title->column < COLUMNS; title->column++)
		if (has_word(column_words[title->column], column, column_size))
			return title->column < PEER_NAME || !end_size;
	return false;
}

static bool read_title(struct title *title, const char *text)
{
	char word[sizeof(title->text)];
	size_t size = 0;

	for (enum column column = NAME; column < COLUMNS; column++) {
		if (!same_title(text, own_names[column]))
			continue;
		/* Beside our own titles, a column about adapters may hold anything. */
		title->own = column != ADAPTER && column != PEER_ADAPTER;
		title->column = column;
		if (column >= WIDTH)
			return true;
	}
	for (text = next_letter(text); *text && size < sizeof(word); text = next_letter(text + 1))
		word[size++] = (char)tolower((unsigned char)*text);
	for (size_t cut = 0; !*text && cut < size; cut++)
		if (read_words(title, word + cut, size - cut, word, cut) ||
		    read_words(title, word, size - cut, word + size - cut, cut))
			return true;

	/* "Source" alone heads the names. A mere "A" or "1" says too little. */
	bool is_end = size > 1 && read_words(title, "node", strlen("node"), word, size);

	return !*text && is_end;
}

void heading_add_cell(struct heading *heading, const char *text, uint32_t place)
{
	struct title title = { .place = place };

	if (heading->count == MOST_TITLES || !read_title(&title, text))
		return;
	/* It goes into messages, which are one line of valid text. */
	for (size_t i = 0; text[i] && i < sizeof(title.text) - 1; i++)
		title.text[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : ' ');
	heading->titles[heading->count++] = title;
}

static enum column column_at(const struct title *title, bool second_end)
{
	return title->column + (second_end && title->column < PEER_NAME ? PEER_NAME : 0);
}

static void assign(struct heading *heading, const struct title *title, bool second_end)
{
	enum column column = column_at(title, second_end);

	if (!heading->of[column]) {
		heading->of[column] = title;
	} else if (!heading->clash[0] && column < STATE) {
		heading->clash[0] = heading->of[column];
		heading->clash[1] = title;
	}
}

/* A GUID will do for a name, and an adapter for a port. */
static enum column lacking_column(const struct heading *heading)
{
	for (enum column end = NAME; end <= PEER_NAME; end += PEER_NAME) {
		if (!heading->of[end + NAME] && !heading->of[end + GUID])
			return end + NAME;
		if (!heading->of[end + PORT] && !heading->of[end + ADAPTER])
			return end + PORT;
	}
	return COLUMNS;
}

static uint32_t count_titles(const struct heading *heading, uint32_t end, enum column column)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < heading->count; i++)
		count += heading->titles[i].end == end && heading->titles[i].column == column;
	return count;
}

/* In NetBox, "side_a_name" beside "side_a_device" is the name of the port. */
static void find_port_names(struct heading *heading)
{
	for (struct title *title = heading->titles; title != heading->titles + heading->count;
	     title++)
		if (title->says_name && title->end != NO_END &&
		    count_titles(heading, title->end, NAME) == 2 &&
		    !count_titles(heading, title->end, PORT))
			title->column = PORT;
}

/* Whether no column of ports or adapters comes after this place. */
static bool no_port_after(const struct heading *heading, uint32_t place)
{
	for (uint32_t i = 0; i < heading->count; i++) {
		const struct title *title = &heading->titles[i];

		if (title->place > place && (title->column == PORT || title->column == ADAPTER))
			return false;
	}
	return true;
}

/* A column goes with the name on its left, but with that on its right in "Port,Name,Port,Name". */
static bool goes_with_peer(const struct heading *heading, const struct title *title)
{
	const struct title *name = heading->of[NAME], *peer = heading->of[PEER_NAME];

	if (!name || !peer)
		return peer && peer->place < title->place;

	uint32_t left = PM_MIN(name->place, peer->place), right = PM_MAX(name->place, peer->place);
	bool with_right = title->place > (no_port_after(heading, right) ? left : right);

	return with_right == (peer->place == right);
}

/* For a title that names no end. It gives way to those that do. */
static void assign_by_place(struct heading *heading, const struct title *title)
{
	bool first_named = count_titles(heading, FIRST_END, title->column);
	bool second_named = count_titles(heading, SECOND_END, title->column);

	if (first_named != second_named)
		assign(heading, title, first_named);
	else if (!first_named)
		assign(heading, title,
		       title->column == NAME ? heading->of[NAME] != NULL :
					       goes_with_peer(heading, title));
}

enum column heading_resolve(struct heading *heading)
{
	const struct title *first = heading->titles, *end = first + heading->count;

	/* Where our own titles suffice, all others are the site's notes. */
	for (const struct title *title = first; title != end; title++)
		if (title->own)
			assign(heading, title, title->end == SECOND_END);
	if (lacking_column(heading) == COLUMNS)
		return COLUMNS;

	memset(heading->of, 0, sizeof(heading->of));
	heading->clash[0] = heading->clash[1] = NULL;
	find_port_names(heading);
	for (const struct title *title = first; title != end; title++)
		if (title->end != NO_END)
			assign(heading, title, title->end == SECOND_END);
	for (const struct title *title = first; title != end; title++)
		if (title->end == NO_END && title->column == NAME)
			assign_by_place(heading, title);
	for (const struct title *title = first; title != end; title++)
		if (title->end == NO_END && title->column != NAME)
			assign_by_place(heading, title);
	return lacking_column(heading);
}
