/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/fabric/selection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/links.h"
#include "pattern.h"

/* In steps of matching: about a tenth of a second, and several times what a real pattern needs. */
#define MOST_WORK 100000000

/* A node's name, or its short name where that begins further in. */
struct indexed_name {
	const char *text;
	const struct pm_node *node;
};

struct search {
	const struct pm_db *db;
	bool unlisted_too;
	char *unmatched; /* or NULL */
	uint8_t *chosen;
	uint32_t taken;		    /* times that a port has been chosen */
	struct indexed_name *index; /* sorted; NULL until a glob or a hostlist needs it */
	uint32_t index_size;
	uint64_t work;
	struct pm_error *error;
	bool failed;
	bool label_refused; /* by some node; "error" says why */
};

static bool in_scope(const struct search *search, const struct pm_node *node)
{
	return search->unlisted_too || pm_node_listed(search->db, node);
}

/* Passing over a switch would give a part of what was asked for, so that fails the search. */
static uint64_t number_on(struct search *search, const struct pm_node *node,
			  struct wanted_port wanted)
{
	const char *name = pm_node_name(search->db, node), *why_not;

	if (!wanted.label.cage)
		return wanted.number;

	uint8_t number = pm_label_port(node, wanted.label, &why_not);

	if (number)
		return number;
	if (!search->failed && (!search->label_refused || node->type == PM_NODE_SWITCH))
		pm_fail(search->error, "cannot find %s on %.*s: %s",
			pm_label_text(wanted.label).text, pm_text_fit(name, 80), name, why_not);
	search->label_refused = true;
	search->failed |= node->type == PM_NODE_SWITCH;
	return NO_PORT;
}

static void take(struct search *search, const struct pm_node *node, uint64_t number)
{
	const struct pm_db *db = search->db;

	search->work += pm_node_port_count(node);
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
		take(search, node, number_on(search, node, query->port));
		return true;
	}
	PM_FOR_EACH_PORT(port, search->db, node) {
		uint8_t number = pm_port_number(search->db, node, port);

		if (port_matches(query, kind, node, port) && port_fits(query->port.number, number))
			take(search, node, number);
	}
	return count;
}

static void name_item(char name[PM_NAME_MAX + 1], const struct item *item)
{
	char text[PM_NAME_MAX + 1];

	if (item->port.label.cage)
		snprintf(text, sizeof(text), "%.80s:%s", item->text,
			 pm_label_text(item->port.label).text);
	else
		snprintf(text, sizeof(text),
			 item->port.number == ANY_PORT ? "%.80s" : "%.80s:%" PRIu64, item->text,
			 item->port.number);
	pm_name_clean(name, text);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(((const struct indexed_name *)left)->text,
		      ((const struct indexed_name *)right)->text);
}

static bool make_index(struct search *search)
{
	search->index = calloc(2 * (size_t)search->db->node_count + 1, sizeof(*search->index));
	if (!search->index)
		return pm_fail(search->error, "out of memory");
	PM_FOR_EACH_NODE(node, search->db) {
		const char *name = pm_node_name(search->db, node), *part = pm_short_name(name).text;

		if (!in_scope(search, node))
			continue;
		search->index[search->index_size++] = (struct indexed_name){ name, node };
		if (part != name)
			search->index[search->index_size++] = (struct indexed_name){ part, node };
	}
	qsort(search->index, search->index_size, sizeof(*search->index), by_text);
	return true;
}

/* The first name that begins with this, or else where it would be. */
static uint32_t first_with(const struct search *search, const char *prefix, size_t size)
{
	uint32_t low = 0, high = search->index_size;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (strncmp(search->index[middle].text, prefix, size) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void refuse_ambiguous(struct search *search, const struct item *item,
			     const char *as_hostlist, const char *as_glob)
{
	char shown[PM_NAME_MAX + 1];

	name_item(shown, item);
	pm_fail(search->error,
		"%s is \"%s\" as a hostlist, but \"%s\" as a glob; write the name, or the digits with commas",
		shown, as_hostlist, as_glob);
	search->failed = true;
}

/* These three return whether a node matched, even if it lacks the port. */
static bool take_by_glob(struct search *search, const struct item *item)
{
	size_t size = pm_hostlist_item_prefix_size(item->names);
	/* For each set of readings, a name that matches in just those. */
	const char *example[(PM_READ_AS_HOSTLIST | PM_READ_AS_GLOB) + 1] = { NULL };
	bool found = false;

	search->failed |= !search->index && !make_index(search);
	for (uint32_t i = first_with(search, item->text, size);
	     !search->failed && i < search->index_size &&
	     !strncmp(search->index[i].text, item->text, size);
	     i++) {
		const char *name = pm_node_name(search->db, search->index[i].node);
		uint32_t readings = pm_glob_matches(item->names, name, &search->work);

		if (readings)
			take(search, search->index[i].node,
			     number_on(search, search->index[i].node, item->port));
		found |= readings != 0;
		example[readings] = example[readings] ? example[readings] : name;
		search->work += 32 + strlen(name);
		if (search->work > MOST_WORK)
			search->failed = !pm_fail(
				search->error,
				"the pattern is too intricate for a fabric of this size; use fewer wildcards, or join its ranges");
	}
	if (example[PM_READ_AS_HOSTLIST] && example[PM_READ_AS_GLOB])
		refuse_ambiguous(search, item, example[PM_READ_AS_HOSTLIST],
				 example[PM_READ_AS_GLOB]);
	return found;
}

static bool take_by_query(struct search *search, const struct query *query, enum kind kind)
{
	bool found = false;

	if (kind == BY_GLOB)
		return query->glob && take_by_glob(search, &(struct item){ query->text, query->glob,
									   0, query->port });
	PM_FOR_EACH_NODE(node, search->db) {
		if (!in_scope(search, node))
			continue;
		if (pm_query_matches(query, kind, pm_node_name(search->db, node), node->guid)) {
			take(search, node, number_on(search, node, query->port));
			found = true;
		} else if (query->numeric) {
			found |= take_by_address(search, query, kind, node);
		}
	}
	return found;
}

static bool take_by_list(struct search *search, const struct pm_pattern *pattern)
{
	bool found = false;

	/* Backwards, so that the first item that matches nothing is named last. */
	for (const struct item *item = pattern->items + pattern->item_count;
	     item-- != pattern->items;) {
		const struct pm_node *node = item->guid ? pm_db_find(search->db, item->guid) : NULL;
		uint32_t taken = search->taken;

		if (node && in_scope(search, node)) {
			take(search, node, number_on(search, node, item->port));
			found = true;
		}
		found |= *item->text && take_by_glob(search, item);
		if (search->unmatched && search->taken == taken && *item->text)
			name_item(search->unmatched, item);
	}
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
	for (enum kind kind = 0; kind < KINDS; kind++) {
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
	struct pm_error refusal;

	if (!pattern)
		return NULL;
	search.chosen = calloc((size_t)search.db->port_count + 1, 1);

	search.error = &refusal;

	bool done = search.chosen ? find(&search, pattern, error) : pm_fail(error, "out of memory");

	pm_pattern_free(pattern);
	free(search.index);
	if (search.failed || (search.label_refused && !done))
		*error = refusal;
	else if (done)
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
