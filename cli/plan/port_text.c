/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "port_text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "scan.h"

static bool read_number(const char *text, uint8_t *number)
{
	uint8_t value = take_small_number(&text);

	if (!value || *text)
		return false;
	*number = value;
	return true;
}

/* What follows any "Port" or "P". */
static char *after_port_word(char *text)
{
	if (!take_any_case(&text, "port"))
		take_any_case(&text, "p");
	return text + strspn(text, " -_#");
}

/* "1/2". A switch's own software calls that "IB1/1/2" or "sw1p2". */
static bool read_label(struct plan_end *end, char *text)
{
	struct pm_label label = { 0 };
	char *at = text;

	if (take_any_case(&at, "ib") && take(&at, "1/"))
		return pm_label_parse(at, &end->label);
	if (!take_any_case(&at, "sw"))
		return pm_label_parse(after_port_word(text), &end->label);
	if (!take_port(&at, &label.cage) || !take_any_case(&at, "p") ||
	    !read_number(at, &label.port))
		return false;
	end->label = label;
	return true;
}

/* "gpu01" becomes "gpu01 mlx5_0", unless it is that already. */
static void add_to_name(struct plan_end *end, const char *part)
{
	const char *space = strrchr(end->name, ' ');

	if (!*end->name || (space && !strcasecmp(space + 1, part)))
		return;

	struct pm_short_text whole = pm_short_text("%s %s", end->name, part);

	end->host_size = (uint8_t)strlen(end->name);
	pm_name_clean(end->name, whole.text);
}

/* "Blade 16_Port 2/20" is port 20 of chip 2 on blade 16 of a director. So is "L16/U2/P20". */
static bool read_chip_port(struct plan_end *end, char *text)
{
	uint8_t blade, chip;

	if (!(take_any_case(&text, "blade") || take_any_case(&text, "l")) ||
	    !take_port(&text, &blade) ||
	    !(take_any_case(&text, "_port") || take_any_case(&text, "/u")) ||
	    !take_port(&text, &chip) || !take(&text, "/") ||
	    !read_number(after_port_word(text), &end->port))
		return false;
	add_to_name(end, pm_short_text("L%02u/U%u", blade, chip).text);
	return true;
}

/* "U2/P1" is port 1 of a host's second adapter. */
static bool read_unit_port(struct plan_end *end, char *text)
{
	uint8_t unit;

	if (!take_any_case(&text, "u") || !take_port(&text, &unit) || !take(&text, "/") ||
	    !read_number(after_port_word(text), &end->port))
		return false;
	end->adapter = unit;
	return true;
}

/* "mlx5_0", perhaps after the host's name, and before a port as in "mlx5_0/P2" or "mlx5_0:2". */
static bool read_adapter(struct plan_end *end, char *text)
{
	size_t host_size = strcspn(end->name, " ");

	if (!strncasecmp(text, end->name, host_size) && text[host_size] == ' ')
		text += host_size + 1;

	int size = (int)strcspn(text, "/: ");
	struct pm_short_text adapter = pm_short_text("%.*s", size, text);
	char *port = text + size + strspn(text + size, "/: ");

	/* "Port 0" and "P300" are bad numbers, and no adapters. */
	if (!isalpha((unsigned char)*text) || isdigit((unsigned char)*after_port_word(text)) ||
	    !strpbrk(adapter.text, "0123456789"))
		return false;
	end->port = 1;
	if (text[size] && !read_number(after_port_word(port), &end->port))
		return false;
	add_to_name(end, adapter.text);
	return true;
}

bool port_text_read(struct plan_end *end, char *text)
{
	return read_number(after_port_word(text), &end->port) || read_label(end, text) ||
	       read_chip_port(end, text) || read_unit_port(end, text) || read_adapter(end, text);
}

bool adapter_text_read(struct plan_end *end, char *text)
{
	return read_number(text, &end->adapter) || port_text_read(end, text);
}
