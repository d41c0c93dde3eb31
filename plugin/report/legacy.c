/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The built-in PerfMgr's dumps and redirection table. Scripts parse them, so they never change. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/health/view.h"
#include "osmperfmgr/report/formats.h"

/* The built-in keeps this much of a name. */
#define NAME_BYTES 64

#define LABEL "     %-21s: "

struct date {
	char text[64];
};

static struct date date_of(time_t time)
{
	struct date date;

	if (!ctime_r(&time, date.text))
		date.text[0] = '\0';
	date.text[strcspn(date.text, "\n")] = '\0';
	return date;
}

/* How many bytes of a name are shown: never half a character. */
static int shown_size(const char *name)
{
	size_t size = strnlen(name, NAME_BYTES);

	while ((name[size] & 0xc0) == 0x80)
		size--;
	return (int)size;
}

static const char *active(const struct pm_node *node)
{
	return node->flags & PM_NODE_ABSENT ? "FALSE" : "TRUE";
}

static void write_row(FILE *out, const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port)
{
	const char *name = pm_node_name(db, node);
	struct date read = date_of(port->read_ms / 1000);
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, port);
	fprintf(out, "%.*s\t0x%" PRIx64 "\t%s\t%u\t%s\t%s\t%s", shown_size(name), name, node->guid,
		active(node), pm_port_number(db, node, port), date_of(node->reset_s).text,
		read.text, read.text);
	for (uint32_t id = 0; id < PM_LEGACY_COUNTERS; id++)
		fprintf(out, "\t%" PRIu64, pm_ledger_total(&ledger, id));
	fputc('\n', out);
}

void pm_format_mach(FILE *out, const struct pm_db *db)
{
	PM_FOR_EACH_NODE(node, db) {
		if (!pm_node_listed(db, node) || ferror(out))
			continue;
		fputs("\nName\tGUID\tActive\tPort\tLast Reset\tLast Error Update\tLast Data Update",
		      out);
		for (uint32_t id = 0; id < PM_LEGACY_COUNTERS; id++)
			fprintf(out, "\t%s", pm_counters[id].name);
		fputc('\n', out);
		PM_FOR_EACH_PORT(port, db, node)
			if (port->flags & PM_PORT_SOURCES)
				write_row(out, db, node, port);
	}
}

/* In single precision, and with the unit chosen before words become bytes, as the built-in does. */
static void write_scaled(FILE *out, uint64_t total, bool words)
{
	static const char *const prefixes[] = { "", "K", "M", "G", "T", "P", "E" };
	uint32_t power = (uint32_t)(63 - __builtin_clzll(total | 1)) / 10;
	float scaled = (float)total * (float)(words ? PM_WORD_BYTES : 1) /
		       (float)(UINT64_C(1) << 10 * power);

	if (words && scaled > 1024) {
		scaled /= 1024;
		power++;
	}
	fprintf(out, " (%5.3f%s%s)", (double)scaled, prefixes[power], words ? "B" : "");
}

static void write_counter(FILE *out, uint32_t id, uint64_t total)
{
	const struct pm_counter *counter = &pm_counters[id];

	fprintf(out, LABEL "%" PRIu64, counter->label ? counter->label : counter->name, total);
	if (PM_DATA_SET & PM_BIT(id))
		write_scaled(out, total, counter->unit == PM_UNIT_WORDS);
	fputc('\n', out);
}

static void write_block(FILE *out, const struct pm_db *db, const struct pm_node *node,
			const struct pm_port *port, bool errors_only)
{
	pm_set shown = errors_only ? 0 : PM_BIT(PM_LEGACY_COUNTERS) - 1;
	const char *name = pm_node_name(db, node);
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, port);
	for (uint32_t id = 0; id < PM_XMIT_DATA; id++)
		if (pm_ledger_total(&ledger, id))
			shown |= PM_BIT(id);
	if (!shown)
		return;

	struct date read = date_of(port->read_ms / 1000);

	fprintf(out, "\"%.*s\" 0x%" PRIx64 " active %s port %u\n", shown_size(name), name,
		node->guid, active(node), pm_port_number(db, node, port));
	fprintf(out, LABEL "%s\n", "Last Reset", date_of(node->reset_s).text);
	fprintf(out, LABEL "%s\n", "Last Error Update", read.text);
	PM_FOR_EACH_BIT(id, shown) {
		if (id == PM_XMIT_DATA)
			fprintf(out, LABEL "%s\n", "Last Data Update", read.text);
		write_counter(out, id, pm_ledger_total(&ledger, id));
	}
}

void pm_format_text_ports(FILE *out, const struct pm_db *db, const bool *chosen, bool errors_only)
{
	PM_FOR_EACH_NODE(node, db) {
		if (!pm_node_listed(db, node) || ferror(out))
			continue;
		PM_FOR_EACH_PORT(port, db, node)
			if (port->flags & PM_PORT_SOURCES && (!chosen || chosen[port - db->ports]))
				write_block(out, db, node, port, errors_only);
	}
}

void pm_format_text(FILE *out, const struct pm_db *db)
{
	pm_format_text_ports(out, db, NULL, false);
}

static void write_redirects(FILE *out, const struct pm_db *db, const struct pm_node *node,
			    const bool *chosen)
{
	bool any = false;

	PM_FOR_EACH_PORT(port, db, node) {
		struct pm_address to;

		if (!chosen[port - db->ports] || !pm_redirect_get(port, &to))
			continue;
		if (!any)
			fprintf(out,
				"   Node GUID       ESP0   Name\n"
				"   ---------       ----   ----\n"
				"   0x%" PRIx64 " %d      %s\n\n"
				"   Port Valid  LIDs     PKey  QP    PKey Index\n"
				"   ---- -----  ----     ----  --    ----------\n",
				node->guid, node->first_number == 0, pm_node_name(db, node));
		any = true;
		fprintf(out, "   %u    1      %u->%u  0x%x 0x%" PRIx32 "   %u\n",
			pm_port_number(db, node, port), port->lid, to.lid, to.pkey, to.qp,
			to.pkey_index);
	}
	if (any)
		fputc('\n', out);
}

void pm_format_redirects(FILE *out, const struct pm_db *db, const bool *chosen)
{
	fputs("\nRedirection Table\n-----------------\n", out);
	PM_FOR_EACH_NODE(node, db)
		write_redirects(out, db, node, chosen);
}
