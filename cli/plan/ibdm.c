/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A line has the type and the name of a system, and those under it have its cables:
 *
 *   MQM9700 leaf1
 *      P1 -> HCA_2 gpu01 mlx5_0/P1
 *      P2 -4x-100G-> HCA_2 gpu02 U1/P1
 */
#include "ibdm.h"

#include <string.h>

#include "port_text.h"
#include "scan.h"

enum word { OWN_PORT, ARROW, PEER_TYPE, PEER, PEER_PORT, CABLE_WORDS };
enum { SYSTEM_NAME = 1, SYSTEM_OPTIONS };

/* Leaves out any comment. Returns how many words there are, up to one more than a cable has. */
static uint32_t split(char *line, char *words[CABLE_WORDS + 1])
{
	uint32_t count = 0;

	line[strcspn(line, "#")] = '\0';
	for (uint32_t i = 0; i <= CABLE_WORDS; i++) {
		words[i] = pm_next_word(&line);
		count += *words[i] != '\0';
	}
	return count;
}

static bool is_arrow(const char *word)
{
	return *word == '-' && word[strlen(word) - 1] == '>';
}

/* "->", "-4x->" or "-4x-25G->", where the figure is the rate of a lane. */
static bool read_arrow(char *arrow, struct rate *rate)
{
	arrow[strlen(arrow) - 1] = '\0';
	for (char *part; (part = strsep(&arrow, "-"));) {
		uint8_t speed = strchr(part, 'G') ? rate_speed_of_lane(part) : 0;

		if (speed ? !rate_add(rate, (struct rate){ .speed = speed }) :
			    !rate_parse(rate, part))
			return false;
	}
	return true;
}

/* "name" has room for the end's. */
static bool read_end(struct plan *plan, uint32_t line, struct plan_end *end,
		     struct pm_short_text *name, const char *port)
{
	struct pm_short_text text = plan_tidy(port);
	char *at = name->text;
	uint64_t guid;

	end->name = name->text;
	/* ibdiagnet calls a switch that has no name of its own by "S" and its GUID. */
	if (strlen(at) == strlen("S0002c90200000010") && take(&at, "S") &&
	    take_number(&at, 16, &guid) && guid && !*at) {
		end->guid = guid;
		*end->name = '\0';
	}
	if (port_text_read(end, text.text))
		return true;
	plan_complain(plan, line, "\"%s\" is not " PORT_EXAMPLES, text.text);
	return false;
}

static void read_cable(struct plan *plan, uint32_t line, const char *system, char **words)
{
	struct pm_short_text names[2] = { plan_tidy(system), plan_tidy(words[PEER]) };
	struct plan_cable cable = { .line = line };

	if (!read_arrow(words[ARROW], &cable.rate))
		plan_complain(plan, line, "the arrow is not such as -> or -4x-25G->");
	else if (read_end(plan, line, &cable.end[0], &names[0], words[OWN_PORT]) &&
		 read_end(plan, line, &cable.end[1], &names[1], words[PEER_PORT]))
		plan_add(plan, cable);
}

bool ibdm_recognises(char *line)
{
	char *words[CABLE_WORDS + 1];

	return split(line, words) == CABLE_WORDS && is_arrow(words[ARROW]) &&
	       strchr(words[OWN_PORT], 'P') && strchr(words[PEER_PORT], 'P');
}

void ibdm_read(struct plan *plan, char *text)
{
	const char *system = NULL;
	uint32_t number = 0;

	for (char *line; (line = take_line(&text));) {
		char *words[CABLE_WORDS + 1];
		uint32_t count = split(line, words);
		bool has_arrow = is_arrow(words[ARROW]);

		number++;
		if (has_arrow && count == CABLE_WORDS && system)
			read_cable(plan, number, system, words);
		else if (!has_arrow &&
			 (count == SYSTEM_OPTIONS || take(&words[SYSTEM_OPTIONS], "CFG")))
			system = words[SYSTEM_NAME];
		else if (has_arrow || (count && system))
			plan_complain(plan, number,
				      "expected TYPE NAME, and under it PORT -> TYPE NAME PORT");
	}
}
