/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/view.h"
#include "osmperfmgr/util/text.h"

#define ANY_PORT UINT64_MAX

/* What opensm keeps of a node description. */
#define DESCRIPTION_MAX 63

enum kind { BY_NAME, BY_DESCRIPTION, BY_GUID, BY_PORT_GUID, BY_LID, BY_GLOB, KINDS };

struct query {
	char text[PM_NAME_MAX + 1];
	char description[DESCRIPTION_MAX + 1];
	uint64_t number;
	bool numeric;
	uint64_t port;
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

static bool node_matches(const struct query *query, enum kind kind, const struct pm_node *node,
			 const char *name)
{
	switch (kind) {
	case BY_NAME:
		return !strcmp(name, query->text);
	case BY_DESCRIPTION:
		return same_but_for_ends(name, query->description);
	case BY_GUID:
		return query->numeric && node->guid == query->number;
	case BY_GLOB:
		return !fnmatch(query->text, name, 0);
	default:
		return false;
	}
}

static bool port_matches(const struct query *query, enum kind kind, const struct pm_node *node,
			 const struct pm_port *port)
{
	return query->numeric &&
	       ((kind == BY_PORT_GUID && pm_port_guid(node, port) == query->number) ||
		(kind == BY_LID && port->lid && port->lid == query->number));
}

/* Returns whether a node matched, and sets *any if it also has the port. */
static bool choose(const struct pm_db *db, const struct query *query, enum kind kind, bool *chosen,
		   bool *any)
{
	bool found = false;

	PM_FOR_EACH_NODE(node, db) {
		if (!pm_node_listed(db, node))
			continue;

		bool whole = node_matches(query, kind, node, pm_node_name(db, node));

		PM_FOR_EACH_PORT(port, db, node) {
			if (!whole && !port_matches(query, kind, node, port))
				continue;
			found = true;
			if (query->port == ANY_PORT ||
			    query->port == pm_port_number(db, node, port))
				*any = chosen[port - db->ports] = true;
		}
	}
	return found;
}

static bool search(const struct pm_db *db, const char *pattern, bool *chosen,
		   struct pm_error *error)
{
	const char *colon = strrchr(pattern, ':');
	char shown[PM_NAME_MAX + 1];
	struct query whole, split;
	uint64_t port = 0;
	bool any = false;
	bool has_port = colon && pm_parse_number(colon + 1, &port) && port != ANY_PORT;

	make_query(&whole, pattern, strlen(pattern), ANY_PORT);
	if (colon)
		make_query(&split, pattern, (size_t)(colon - pattern), port);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		/* A name may itself end in a colon and digits, so the whole goes first. */
		bool whole_was_cut =
			kind == BY_DESCRIPTION && has_port && strlen(pattern) > DESCRIPTION_MAX;

		if (!whole_was_cut && choose(db, &whole, kind, chosen, &any))
			return true;
		if (!colon || !choose(db, &split, kind, chosen, &any))
			continue;
		if (any && has_port)
			return true;
		pm_name_clean(shown, colon + 1);
		return pm_fail(error, "\"%s\" is not a valid port of that node", shown);
	}
	pm_name_clean(shown, has_port ? split.text : pattern);
	return pm_fail(error, "Node %s not found", shown);
}

bool *pm_select(const struct pm_db *db, const char *pattern, struct pm_error *error)
{
	bool *chosen = calloc((size_t)db->port_count + 1, sizeof(*chosen));

	if (!chosen) {
		pm_fail(error, "out of memory");
	} else if (!pattern || !*pattern) {
		PM_FOR_EACH_NODE(node, db)
			memset(chosen + node->ports, pm_node_listed(db, node),
			       pm_node_port_count(node));
	} else if (!search(db, pattern, chosen, error)) {
		free(chosen);
		return NULL;
	}
	return chosen;
}
