/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The usual form has a line for each node, and under it one for each of its cables:
 *
 *   Switch 36 "S-0002c90200000010"  # "leaf1" base port 0 lid 2 lmc 0
 *   [1] "H-0002c90300000010"[1](2c90300000011)  # "host1" lid 1 4xEDR
 *
 * That of -p has a line for each port, with the ports' GUIDs:
 *
 *   SW 2 1 0x0002c90200000010 4x EDR - CA 1 1 0x0002c90300000011 ( 'leaf1' - 'host1' )
 *
 * Both list each cable from both ends. Other lines, such as warnings, are passed over.
 */
#include "ibnetdiscover.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "scan.h"

struct reader {
	struct plan *plan;
	uint32_t line;
	struct plan_end node; /* of the last node's line; its name is NULL before the first */
};

/* "[3]", and any "[ext 12]" of a chassis or "(2c90300000011)" of a port's GUID. */
static bool take_bracketed_port(char **at, uint8_t *port)
{
	if (!take(at, "[") || !take_port(at, port) || !take(at, "]"))
		return false;
	*at += strcspn(*at, "\"#");
	return true;
}

/* "S-0002c90200000010" in quotes. A file that was written for ibsim may have a name there. */
static bool take_id(char **at, struct plan_end *end)
{
	char *close = take(at, "\"") ? strchr(*at, '"') : NULL, *id = *at;

	if (!close || close == id)
		return false;
	*close = '\0';
	*at = close + 1;
	end->name = id;
	end->guid = 0;
	if (close - id == sizeof("S-0002c90200000010") - 1 && id[1] == '-' &&
	    !id[2 + strspn(id + 2, "0123456789abcdefABCDEF")])
		end->guid = strtoull(id + 2, NULL, 16);
	if (end->guid)
		end->name = close;
	return true;
}

/* A description may have quotes of its own. */
static void take_description(char **at, struct plan_end *end)
{
	char *open = strchr(*at, '"'), *close = strrchr(*at, '"');

	if (open == close)
		return;
	*close = '\0';
	*at = close + 1;
	if (end->guid)
		end->name = open + 1;
}

/* "4xEDR" among other words. A speed that ibnetdiscover could not name is not checked. */
static struct rate find_rate(char *words)
{
	struct rate rate = { 0 };

	for (const char *word; !rate.lanes && *(word = pm_next_word(&words));)
		if (isdigit((unsigned char)*word) && strchr(word, 'x'))
			rate_parse(&rate, word);
	return rate;
}

/* "Switch 36", of the type and the number of ports. */
static bool take_node_type(char **at)
{
	uint64_t ports;

	return (take(at, "Switch") || take(at, "Ca") || take(at, "Hca") || take(at, "Rt")) &&
	       take_number(at, 10, &ports);
}

static void read_node_line(struct reader *reader, char *at)
{
	if (take_id(&at, &reader->node))
		take_description(&at, &reader->node);
	else
		plan_complain(reader->plan, reader->line,
			      "the node's line is cut short or damaged");
}

static bool read_cable_line(struct reader *reader, char *at)
{
	struct plan_cable cable = { .end[0] = reader->node, .line = reader->line };

	if (!take_bracketed_port(&at, &cable.end[0].port) || !take_id(&at, &cable.end[1]) ||
	    !take_bracketed_port(&at, &cable.end[1].port))
		return false;
	take_description(&at, &cable.end[1]);
	cable.rate = find_rate(at);
	plan_add(reader->plan, cable);
	return true;
}

/* "SW 2 1", of the type, the LID and the port. */
static bool take_address(char **at, struct plan_end *end)
{
	uint64_t lid;

	return (take(at, "SW") || take(at, "CA") || take(at, "RT")) && take_number(at, 10, &lid) &&
	       take_port(at, &end->port);
}

static bool take_names(char *at, struct plan_cable *cable)
{
	static const char between[] = "' - '";
	char *middle = take(&at, "(") && take(&at, "'") ? strstr(at, between) : NULL;
	char *close = middle ? strrchr(middle + strlen(between), '\'') : NULL;

	if (!close)
		return false;
	*middle = *close = '\0';
	cable->end[0].name = at;
	cable->end[1].name = middle + strlen(between);
	return true;
}

/* What follows the first address. A port with no cable has no dash before its name. */
static bool read_port_line(struct reader *reader, char *at, struct plan_cable *cable)
{
	if (!take_guid(&at, &cable->end[0].guid))
		return false;
	rate_parse(&cable->rate, pm_next_word(&at));
	rate_parse(&cable->rate, pm_next_word(&at));
	if (!take(&at, "-"))
		return strchr(at, '\'');
	if (!take_address(&at, &cable->end[1]) || !take_guid(&at, &cable->end[1].guid) ||
	    !take_names(at, cable))
		return false;
	plan_add(reader->plan, *cable);
	return true;
}

static void read_line(struct reader *reader, char *line)
{
	struct plan_cable cable = { .line = reader->line };
	char *at = line + strspn(line, BLANKS);
	bool whole = true;

	if (*at == '[' && reader->node.name) {
		whole = read_cable_line(reader, at);
	} else if (take_address(&at, &cable.end[0])) {
		reader->plan->port_guids = true;
		whole = read_port_line(reader, at, &cable);
	} else if (take_node_type(&line)) {
		read_node_line(reader, line);
	}
	if (!whole)
		plan_complain(reader->plan, reader->line,
			      "the port's line is cut short or damaged");
}

bool ibnetdiscover_recognises(char *line)
{
	char *as_node = line, *as_port = line;
	struct plan_end end;

	return (take_node_type(&as_node) && take(&as_node, "\"")) ||
	       (take_address(&as_port, &end) && take_guid(&as_port, &end.guid));
}

static int by_first_guid(const void *left, const void *right)
{
	const struct plan_cable *a = left, *b = right;

	return (a->end[0].guid > b->end[0].guid) - (a->end[0].guid < b->end[0].guid);
}

/* A peer's name in a cable's line is only a comment. Take it from the peer's own line. */
static void name_peers(struct plan *plan)
{
	qsort(plan->cables, plan->count, sizeof(*plan->cables), by_first_guid);
	for (uint32_t i = 0; i < plan->count; i++) {
		struct plan_end *peer = &plan->cables[i].end[1];
		const struct plan_cable *own =
			bsearch(&(struct plan_cable){ .end[0] = *peer }, plan->cables, plan->count,
				sizeof(*plan->cables), by_first_guid);
		char *name = peer->guid && own && strcmp(own->end[0].name, peer->name) != 0 ?
				     strdup(own->end[0].name) :
				     NULL;

		if (name) {
			free(peer->name);
			peer->name = name;
		}
	}
}

void ibnetdiscover_read(struct plan *plan, char *text)
{
	struct reader reader = { .plan = plan };

	for (char *line; (line = take_line(&text));) {
		reader.line++;
		read_line(&reader, line);
	}
	if (plan->count && !plan->port_guids)
		name_peers(plan);
	plan->recorded = true;
}
