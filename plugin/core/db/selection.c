/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/view.h"
#include "osmperfmgr/util/hostlist.h"
#include "osmperfmgr/util/text.h"

#define ANY_PORT UINT64_MAX

/* What opensm keeps of a node description. */
#define DESCRIPTION_MAX 63

/* A managed switch calls itself "MF0;ib1:SX6036/U1". */
#define SWITCH_PREFIX "MF0;"

enum kind { BY_NAME, BY_DESCRIPTION, BY_GUID, BY_PORT_GUID, BY_LID, BY_SHORT_NAME, BY_GLOB, KINDS };

struct query {
	char text[PM_NAME_MAX + 1];
	char description[DESCRIPTION_MAX + 1];
	uint64_t number;
	bool numeric;
	uint64_t port;
};

/* Of a hostlist. */
struct item {
	const char *text;
	struct pm_hostlist_item *names;
	uint64_t guid; /* 0 if it is not a number */
	uint64_t port;
	bool used;
};

struct pm_pattern {
	struct query whole, split; /* as NODE, and as NODE:PORT */
	char port_text[PM_NAME_MAX + 1];
	bool empty, has_colon, has_port, has_numbers;
	bool overlong; /* for a description */
	char *list;
	uint32_t item_count;
	struct item items[];
};

static void make_query(struct query *query, const char *text, size_t size, uint64_t port)
{
	*query = (struct query){ .port = port };
	memcpy(query->text, text, PM_MIN(size, PM_NAME_MAX));
	query->numeric = pm_parse_number(query->text, &query->number);
	/* opensm cuts a host's own name, and blanks every byte of it that is not ASCII. */
	for (size_t i = 0; i < PM_MIN(size, DESCRIPTION_MAX); i++)
		query->description[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : ' ');
}

static bool parse_port(const char *colon, uint64_t *port)
{
	return colon && pm_parse_number(colon + 1, port) && *port != ANY_PORT;
}

/* An item may have a port of its own. Those that have none take the last item's. */
static bool split_list(struct pm_pattern *pattern)
{
	for (char *next = pattern->list; next;) {
		char *text = next, *end = text + pm_hostlist_item_size(text);
		struct item *item = &pattern->items[pattern->item_count++];

		next = *end ? end + 1 : NULL;
		*end = '\0';
		text = pm_trim(text);

		char *colon = strrchr(text, ':');

		if (colon && parse_port(colon, &item->port))
			*colon = '\0';
		else
			item->port = pattern->has_port ? pattern->split.port : ANY_PORT;
		if (!pm_parse_number(text, &item->guid))
			item->guid = 0;
		item->text = text;
		item->names = pm_hostlist_item_parse(text);
		if (!item->names)
			return false;
	}
	return true;
}

struct pm_pattern *pm_pattern_parse(const char *text, struct pm_error *error)
{
	text = text ? text : "";

	const char *colon = strrchr(text, ':');
	size_t size = strlen(text), commas = 0;
	uint64_t port = 0;

	if (size > PM_PATTERN_MAX) {
		pm_fail(error, "the pattern is longer than %d bytes", PM_PATTERN_MAX);
		return NULL;
	}
	if (!pm_hostlist_check(text, error))
		return NULL;
	for (size_t i = 0; i < size; i++)
		commas += text[i] == ',';

	struct pm_pattern *pattern =
		calloc(1, sizeof(*pattern) + (commas + 1) * sizeof(struct item));

	if (!pattern) {
		pm_fail(error, "out of memory");
		return NULL;
	}
	pattern->empty = !size;
	pattern->overlong = size > DESCRIPTION_MAX;
	pattern->has_colon = colon;
	pattern->has_port = parse_port(colon, &port);
	pattern->has_numbers = pm_hostlist_has_numbers(text);
	make_query(&pattern->whole, text, size, ANY_PORT);
	if (colon) {
		make_query(&pattern->split, text, (size_t)(colon - text), port);
		pm_name_clean(pattern->port_text, colon + 1);
	}
	pattern->list = strdup(text);
	if (pattern->list && (!(commas || pattern->has_numbers) || split_list(pattern)))
		return pattern;
	pm_pattern_free(pattern);
	pm_fail(error, "out of memory");
	return NULL;
}

void pm_pattern_free(struct pm_pattern *pattern)
{
	if (!pattern)
		return;
	for (uint32_t i = 0; i < pattern->item_count; i++)
		free(pattern->items[i].names);
	free(pattern->list);
	free(pattern);
}

/* A command line cannot carry the spaces at the ends of a name. */
static bool same_but_for_ends(const char *a, const char *b)
{
	size_t size = 0;

	a += strspn(a, " ");
	b += strspn(b, " ");
	while (a[size] && a[size] == b[size])
		size++;
	return !a[size + strspn(a + size, " ")] && !b[size + strspn(b + size, " ")];
}

struct pm_short_name pm_short_name(const char *name)
{
	bool managed = !strncmp(name, SWITCH_PREFIX, strlen(SWITCH_PREFIX));

	name += managed ? strlen(SWITCH_PREFIX) : strspn(name, " ");

	size_t size = strcspn(name, managed ? ": " : " "), host_size = strcspn(name, ".");

	return (struct pm_short_name){ name, size, PM_MIN(size, host_size) };
}

/* A node, with all that it is called. */
struct names {
	uint64_t guid;
	const char *whole;
	size_t size;
	struct pm_short_name part;
};

static struct names names_of(uint64_t guid, const char *name)
{
	return (struct names){ guid, name, strnlen(name, PM_NAME_MAX), pm_short_name(name) };
}

typedef bool match_fn(const void *pattern, const char *name, size_t size);

static bool equals(const void *pattern, const char *name, size_t size)
{
	return !strncmp(pattern, name, size) && !((const char *)pattern)[size];
}

static bool globs(const void *pattern, const char *name, size_t size)
{
	char part[PM_NAME_MAX + 1];

	memcpy(part, name, size);
	part[size] = '\0';
	return !fnmatch(pattern, part, 0);
}

static bool lists(const void *item, const char *name, size_t size)
{
	return pm_hostlist_item_matches(item, name, size);
}

static bool short_name_matches(match_fn *matches, const void *pattern, const struct names *names)
{
	const struct pm_short_name *part = &names->part;

	return (part->size && matches(pattern, part->text, part->size)) ||
	       (part->host_size && part->host_size < part->size &&
		matches(pattern, part->text, part->host_size));
}

static bool any_name_matches(match_fn *matches, const void *pattern, const struct names *names)
{
	return matches(pattern, names->whole, names->size) ||
	       short_name_matches(matches, pattern, names);
}

static bool node_matches(const struct query *query, enum kind kind, const struct names *names)
{
	switch (kind) {
	case BY_NAME:
		return !strcmp(names->whole, query->text);
	case BY_DESCRIPTION:
		return same_but_for_ends(names->whole, query->description);
	case BY_GUID:
		return query->numeric && names->guid == query->number;
	case BY_SHORT_NAME:
		return short_name_matches(equals, query->text, names);
	case BY_GLOB:
		return any_name_matches(globs, query->text, names);
	default:
		return false;
	}
}

static bool item_matches(const struct item *item, const struct names *names)
{
	return (item->guid && item->guid == names->guid) ||
	       (*item->text && any_name_matches(lists, item->names, names));
}

/* To a glob, "[10-12]" would be one digit. */
static enum kind kinds_of(const struct pm_pattern *pattern)
{
	return pattern->has_numbers ? BY_GLOB : KINDS;
}

/* A name may itself end in a colon and digits, but not past the end of a description. */
static bool may_be_whole(const struct pm_pattern *pattern, enum kind kind)
{
	return !(kind == BY_DESCRIPTION && pattern->has_port && pattern->overlong);
}

static bool port_fits(uint64_t wanted, uint32_t number)
{
	return wanted == ANY_PORT || wanted == number;
}

bool pm_pattern_matches(const struct pm_pattern *pattern, const char *name, uint64_t guid,
			uint32_t port)
{
	char clean[PM_NAME_MAX + 1];

	pm_name_clean(clean, name ? name : "");

	const struct names names = names_of(guid, clean);

	for (enum kind kind = 0; kind < kinds_of(pattern); kind++)
		if ((may_be_whole(pattern, kind) && node_matches(&pattern->whole, kind, &names)) ||
		    (pattern->has_port && pattern->split.port == port &&
		     node_matches(&pattern->split, kind, &names)))
			return true;
	for (uint32_t i = 0; i < pattern->item_count; i++)
		if (port_fits(pattern->items[i].port, port) &&
		    item_matches(&pattern->items[i], &names))
			return true;
	return pattern->empty;
}

struct search {
	const struct pm_db *db;
	bool unlisted_too;
	char *unmatched; /* or NULL */
	uint8_t *chosen;
	uint32_t taken; /* times that a port has been chosen */
};

static bool in_scope(const struct search *search, const struct pm_node *node)
{
	return search->unlisted_too || pm_node_listed(search->db, node);
}

static void take(struct search *search, const struct pm_node *node, uint64_t number)
{
	const struct pm_db *db = search->db;

	PM_FOR_EACH_PORT(port, db, node) {
		if (!port_fits(number, pm_port_number(db, node, port)))
			continue;
		search->chosen[port - db->ports] |=
			number == ANY_PORT ? PM_CHOSEN_NODE : PM_CHOSEN_PORT;
		search->taken++;
	}
}

static bool port_matches(const struct query *query, enum kind kind, const struct pm_node *node,
			 const struct pm_port *port)
{
	return query->numeric &&
	       ((kind == BY_PORT_GUID && pm_port_guid(node, port) == query->number) ||
		(kind == BY_LID && port->lid && port->lid == query->number));
}

/* An address that all of a node's ports have, as a switch's, names the node. */
static bool take_by_address(struct search *search, const struct query *query, enum kind kind,
			    const struct pm_node *node)
{
	uint32_t count = 0;

	PM_FOR_EACH_PORT(port, search->db, node)
		count += port_matches(query, kind, node, port);
	if (count == pm_node_port_count(node)) {
		take(search, node, query->port);
		return true;
	}
	PM_FOR_EACH_PORT(port, search->db, node) {
		uint8_t number = pm_port_number(search->db, node, port);

		if (port_matches(query, kind, node, port) && port_fits(query->port, number))
			take(search, node, number);
	}
	return count;
}

static void name_item(char name[PM_NAME_MAX + 1], const struct item *item)
{
	char text[PM_NAME_MAX + 1];

	snprintf(text, sizeof(text), item->port == ANY_PORT ? "%.80s" : "%.80s:%" PRIu64,
		 item->text, item->port);
	pm_name_clean(name, text);
}

/* These two return whether a node matched, even if it lacks the port. */
static bool take_by_query(struct search *search, const struct query *query, enum kind kind)
{
	bool found = false;

	PM_FOR_EACH_NODE(node, search->db) {
		if (!in_scope(search, node))
			continue;

		const struct names names = names_of(node->guid, pm_node_name(search->db, node));

		if (node_matches(query, kind, &names)) {
			take(search, node, query->port);
			found = true;
		} else if (query->numeric) {
			found |= take_by_address(search, query, kind, node);
		}
	}
	return found;
}

static bool take_by_list(struct search *search, struct pm_pattern *pattern)
{
	struct item *end = pattern->items + pattern->item_count;
	bool found = false;

	PM_FOR_EACH_NODE(node, search->db) {
		const struct names names = names_of(node->guid, pm_node_name(search->db, node));

		for (struct item *item = pattern->items; item != end; item++) {
			uint32_t taken = search->taken;

			if (!item_matches(item, &names) || !in_scope(search, node))
				continue;
			take(search, node, item->port);
			item->used |= search->taken != taken;
			found = true;
		}
	}
	for (const struct item *item = end; item-- != pattern->items;)
		if (search->unmatched && !item->used && *item->text)
			name_item(search->unmatched, item);
	return found;
}

static bool no_such_port(const struct pm_pattern *pattern, struct pm_error *error)
{
	return pm_fail(error, "\"%s\" is not a valid port of that node", pattern->port_text);
}

static bool find(struct search *search, struct pm_pattern *pattern, struct pm_error *error)
{
	char shown[PM_NAME_MAX + 1];

	if (pattern->empty) {
		PM_FOR_EACH_NODE(node, search->db)
			if (in_scope(search, node))
				take(search, node, ANY_PORT);
		return true;
	}
	for (enum kind kind = 0; kind < kinds_of(pattern); kind++) {
		if (may_be_whole(pattern, kind) && take_by_query(search, &pattern->whole, kind))
			return true;
		/* In "leaf1:1,leaf2" the colon is not the pattern's own. */
		if (pattern->has_colon && !strchr(pattern->port_text, ',') &&
		    take_by_query(search, &pattern->split, kind))
			return (search->taken && pattern->has_port) || no_such_port(pattern, error);
	}
	if (take_by_list(search, pattern))
		return search->taken || no_such_port(pattern, error);
	pm_name_clean(shown, pattern->has_port ? pattern->split.text : pattern->whole.text);
	return pm_fail(error, "Node %s not found", shown);
}

static uint8_t *choose(struct search search, const char *text, struct pm_error *error)
{
	struct pm_pattern *pattern = pm_pattern_parse(text, error);

	if (!pattern)
		return NULL;
	search.chosen = calloc((size_t)search.db->port_count + 1, 1);

	bool done = search.chosen ? find(&search, pattern, error) : pm_fail(error, "out of memory");

	pm_pattern_free(pattern);
	if (done)
		return search.chosen;
	free(search.chosen);
	return NULL;
}

static uint8_t *with_far_ends(const struct pm_db *db, uint8_t *chosen)
{
	for (uint32_t i = 0; chosen && i < db->port_count; i++) {
		const struct pm_port *far =
			chosen[i] & ~PM_CHOSEN_FAR_END ? pm_port_far_end(db, &db->ports[i]) : NULL;

		if (far)
			chosen[far - db->ports] |= PM_CHOSEN_FAR_END;
	}
	return chosen;
}

static bool *as_bools(const struct pm_db *db, uint8_t *chosen)
{
	_Static_assert(sizeof(bool) == sizeof(*chosen), "the array is converted in place");
	bool *bools = (bool *)chosen;

	for (uint32_t i = 0; chosen && i < db->port_count; i++)
		bools[i] = chosen[i] != 0;
	return bools;
}

bool *pm_select(const struct pm_db *db, const char *pattern, struct pm_error *error)
{
	return as_bools(db, choose((struct search){ .db = db }, pattern, error));
}

uint8_t *pm_choose_and_check(const struct pm_db *db, const char *pattern,
			     char unmatched[PM_NAME_MAX + 1], struct pm_error *error)
{
	const struct search search = { .db = db, .unlisted_too = true, .unmatched = unmatched };

	return with_far_ends(db, choose(search, pattern, error));
}

uint8_t *pm_choose(const struct pm_db *db, const char *pattern, struct pm_error *error)
{
	char unmatched[PM_NAME_MAX + 1];

	return pm_choose_and_check(db, pattern, unmatched, error);
}

bool *pm_select_cables(const struct pm_db *db, const char *pattern, struct pm_error *error)
{
	return as_bools(db, pm_choose(db, pattern, error));
}

bool *pm_select_and_check(const struct pm_db *db, const char *pattern,
			  char unmatched[PM_NAME_MAX + 1], struct pm_error *error)
{
	return as_bools(db, pm_choose_and_check(db, pattern, unmatched, error));
}

uint8_t *pm_choose_again(const struct pm_db *db, const struct pm_db *copy, const uint8_t *chosen)
{
	uint8_t *again = calloc((size_t)db->port_count + 1, 1);

	if (!again)
		return NULL;
	PM_FOR_EACH_NODE(old, copy) {
		const struct pm_node *node = pm_db_find(db, old->guid);

		if (!node)
			continue;
		PM_FOR_EACH_PORT(port, db, node) {
			const struct pm_port *was =
				pm_node_port(copy, old, pm_port_number(db, node, port));

			again[port - db->ports] =
				was ? chosen[was - copy->ports] & ~PM_CHOSEN_FAR_END :
				      chosen[old->ports] & PM_CHOSEN_NODE;
		}
	}
	return with_far_ends(db, again);
}
