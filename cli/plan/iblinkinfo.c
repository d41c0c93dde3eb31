/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The usual form has a line for each node, and under it one for each port, with LIDs and numbers:
 *
 *   Switch: 0x0002c90200000010 leaf1:
 *      2 1[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 1 1[  ] "host1" ( )
 *   CA: host1:
 *      0x0002c90300000011 1 1[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 2 1[  ] "leaf1" ( )
 *
 * That of --line has only the ports' lines. Each starts with a GUID and a name in quotes, and has
 * the peer's GUID after the arrow. All GUIDs are those of ports.
 */
#include "iblinkinfo.h"

#include <stdlib.h>
#include <string.h>

#include "scan.h"

#define ARROW_START "==("
#define ARROW_END "==>"

/* "Switch: 0x0002c90200000010 leaf1:" or "CA: host1:". Old versions have no colon after Switch. */
static bool read_node_line(struct plan_end *node, char *at)
{
	uint64_t guid = 0;

	if (take(&at, "Switch")) {
		take(&at, ":");
		if (!take_guid(&at, &guid))
			return false;
	} else if (!take(&at, "CA:") && !take(&at, "Router:")) {
		return false;
	}

	char *colon = strrchr(at, ':');

	if (colon)
		*colon = '\0';
	*node = (struct plan_end){ .name = at, .guid = guid };
	return true;
}

/* A name may have quotes of its own. */
static bool take_name(char **at, struct plan_end *end)
{
	char *close = take(at, "\"") ? strrchr(*at, '"') : NULL;

	if (!close)
		return false;
	*close = '\0';
	end->name = *at;
	*at = close + 1;
	return true;
}

/* "2 1[  ]". The brackets may hold the number on a chassis. */
static bool take_address(char **at, struct plan_end *end)
{
	uint64_t lid;

	if (!take_number(at, 10, &lid) || !take_port(at, &end->port) || !take(at, "["))
		return false;
	end->lid = (uint16_t)lid;
	*at += strcspn(*at, "]");
	return take(at, "]");
}

/* "4X 25.78125 Gbps Active/ LinkUp)". A speed that iblinkinfo could not name is not checked. */
static struct rate read_rate(char *at)
{
	struct rate rate = { 0 };

	rate_parse(&rate, pm_next_word(&at));
	rate.speed = rate_speed_of_lane(at);
	return rate;
}

static bool read_port_line(struct plan *plan, struct plan_cable cable, char *line)
{
	char *link = strstr(line, ARROW_START), *peer = link ? strstr(link, ARROW_END) : NULL;

	if (!peer)
		return false;
	*link = *peer = '\0';
	link += strlen(ARROW_START);
	peer += strlen(ARROW_END);
	/* The port is down, or its peer did not answer. */
	if (take(&peer, "[") || take(&peer, "\"Port not available\""))
		return true;
	if (take_guid(&line, &cable.end[0].guid))
		take_name(&line, &cable.end[0]);
	take_guid(&peer, &cable.end[1].guid);
	if (!cable.end[0].name || !cable.end[0].guid || !take_address(&line, &cable.end[0]) ||
	    !take_address(&peer, &cable.end[1]) || !take_name(&peer, &cable.end[1]))
		return false;
	cable.rate = read_rate(link);
	plan_add(plan, cable);
	return true;
}

static int order_ends(const struct plan_end *a, const struct plan_end *b)
{
	int order = a->lid != b->lid ? a->lid - b->lid : a->port - b->port;

	return order ? order : strcmp(a->name, b->name);
}

static int by_ends(const void *left, const void *right)
{
	const struct plan_cable *a = left, *b = right;
	int order = order_ends(&a->end[0], &b->end[0]);

	return order ? order : order_ends(&a->end[1], &b->end[1]);
}

/*
 * The usual form has a peer's GUID only in the peer's own line for the same cable. Where no SM has
 * given out LIDs, several lines may look like that one, and the peer has only its name.
 */
static void find_peer_guids(struct plan *plan)
{
	struct plan_cable *first = plan->cables, *last = first + plan->count - 1;

	qsort(first, plan->count, sizeof(*first), by_ends);
	for (struct plan_cable *cable = first; cable <= last; cable++) {
		const struct plan_cable key = { .end = { cable->end[1], cable->end[0] } };
		const struct plan_cable *back =
			cable->end[1].guid ?
				NULL :
				bsearch(&key, first, plan->count, sizeof(*first), by_ends);

		if (back && (back == first || by_ends(back - 1, back)) &&
		    (back == last || by_ends(back + 1, back)))
			cable->end[1].guid = back->end[0].guid;
	}
}

bool iblinkinfo_recognises(char *line)
{
	char *at = line;
	uint64_t guid;

	return strstr(line, "] " ARROW_START) || (take(&at, "Switch:") && take_guid(&at, &guid));
}

/* Even one that is cut short before its arrow. */
static bool is_port_line(char *line)
{
	struct plan_end end;

	return strstr(line, ARROW_START) || take_guid(&line, &end.guid) ||
	       take_address(&line, &end);
}

void iblinkinfo_read(struct plan *plan, char *text)
{
	struct plan_cable cable = { 0 };

	plan->recorded = plan->port_guids = true;
	for (char *line; (line = take_line(&text));) {
		cable.line++;
		if (!read_node_line(&cable.end[0], line) && is_port_line(line) &&
		    !read_port_line(plan, cable, line))
			plan_complain(plan, cable.line, "the port's line is cut short or damaged");
	}
	if (plan->count)
		find_peer_guids(plan);
}
