/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A pattern as it is parsed, and the ways in which it may match one node. */
#ifndef PLUGIN_CORE_FABRIC_PATTERN_H
#define PLUGIN_CORE_FABRIC_PATTERN_H

#include "osmperfmgr/fabric/panel.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/util/hostlist.h"

#define ANY_PORT UINT64_MAX
#define NO_PORT (UINT64_MAX - 1)

/* What follows the colon. With a label the number is NO_PORT, since it depends on the node. */
struct wanted_port {
	uint64_t number;
	struct pm_label label;
};

/* What opensm keeps of a node description. */
#define DESCRIPTION_MAX 63

/* In the order in which they are tried. */
enum kind { BY_NAME, BY_DESCRIPTION, BY_GUID, BY_PORT_GUID, BY_LID, BY_SHORT_NAME, BY_GLOB, KINDS };

struct query {
	char text[PM_NAME_MAX + 1];
	char description[DESCRIPTION_MAX + 1];
	struct pm_hostlist_item *glob; /* NULL if it can only be a hostlist */
	uint64_t number;
	bool numeric;
	struct wanted_port port;
};

/* Of a hostlist. */
struct item {
	const char *text;
	struct pm_hostlist_item *names;
	uint64_t guid; /* 0 if it is not a number */
	struct wanted_port port;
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

/* A name may itself end in a colon and digits, but not past the end of a description. */
static inline bool may_be_whole(const struct pm_pattern *pattern, enum kind kind)
{
	return !(kind == BY_DESCRIPTION && pattern->has_port && pattern->overlong);
}

static inline bool port_fits(uint64_t wanted, uint32_t number)
{
	return wanted == ANY_PORT || wanted == number;
}

/* False for the kinds that need a port. */
bool pm_query_matches(const struct query *query, enum kind kind, const char *name, uint64_t guid);

/* As pm_hostlist_item_matches(), for the whole name or a short one. */
uint32_t pm_glob_matches(const struct pm_hostlist_item *glob, const char *name, uint64_t *work);

#endif
