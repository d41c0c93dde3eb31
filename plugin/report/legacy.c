/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The built-in PerfMgr's two formats. Scripts parse them, so they never change. */
#include <string.h>
#include <time.h>

#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/db/view.h"
#include "osmperfmgr/report/formats.h"

/* The built-in keeps this much of a name. */
#define NAME_BYTES 64
#define LABEL_WIDTH 21

/* Times repeat from port to port, and ctime_r() is slow. */
struct stamp {
	time_t time;
	char text[64];
};

/* One port's text is built here: printf() would take most of a dump's time. */
struct page {
	struct stamp reset, read;
	char *end;
	char text[4096];
};

static void put(struct page *page, const char *text)
{
	page->end = stpcpy(page->end, text);
}

static void put_decimal(struct page *page, uint64_t value)
{
	char digits[20];
	size_t count = 0;

	do
		digits[count++] = (char)('0' + value % 10);
	while (value /= 10);
	while (count)
		*page->end++ = digits[--count];
}

static void put_guid(struct page *page, uint64_t guid)
{
	put(page, "0x");
	for (int32_t shift = (63 - __builtin_clzll(guid | 1)) & ~3; shift >= 0; shift -= 4)
		*page->end++ = "0123456789abcdef"[guid >> shift & 0xf];
}

static void put_name(struct page *page, const char *name)
{
	size_t size = strnlen(name, NAME_BYTES);

	/* Never half a character. */
	while ((name[size] & 0xc0) == 0x80)
		size--;
	page->end = mempcpy(page->end, name, size);
}

static void put_time(struct page *page, struct stamp *stamp, time_t time)
{
	if (stamp->time != time || !stamp->text[0]) {
		stamp->time = time;
		if (!ctime_r(&time, stamp->text))
			stamp->text[0] = '\0';
		stamp->text[strcspn(stamp->text, "\n")] = '\0';
	}
	put(page, stamp->text);
}

static void flush(struct page *page, FILE *out)
{
	fwrite(page->text, 1, (size_t)(page->end - page->text), out);
	page->end = page->text;
}

static const char *active(const struct pm_node *node)
{
	return node->flags & PM_NODE_ABSENT ? "FALSE" : "TRUE";
}

static void put_row(struct page *page, const struct pm_db *db, const struct pm_node *node,
		    const struct pm_port *port)
{
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, port);
	put_name(page, pm_node_name(db, node));
	put(page, "\t");
	put_guid(page, node->guid);
	put(page, "\t");
	put(page, active(node));
	put(page, "\t");
	put_decimal(page, pm_port_number(db, node, port));
	put(page, "\t");
	put_time(page, &page->reset, node->reset_s);
	for (uint32_t column = 0; column < 2; column++) {
		put(page, "\t");
		put_time(page, &page->read, port->read_ms / 1000);
	}
	for (uint32_t id = 0; id < PM_LEGACY_COUNTERS; id++) {
		*page->end++ = '\t';
		put_decimal(page, pm_ledger_total(&ledger, id));
	}
	put(page, "\n");
}

void pm_format_mach(FILE *out, const struct pm_db *db)
{
	struct page page = { .end = page.text }, header = { .end = header.text };

	put(&header, "\nName\tGUID\tActive\tPort\tLast Reset\tLast Error Update\tLast Data Update");
	for (uint32_t id = 0; id < PM_LEGACY_COUNTERS; id++) {
		put(&header, "\t");
		put(&header, pm_counters[id].name);
	}
	put(&header, "\n");
	PM_FOR_EACH_NODE(node, db) {
		if (!pm_node_listed(db, node) || ferror(out))
			continue;
		fputs(header.text, out);
		PM_FOR_EACH_PORT(port, db, node) {
			if (port->flags & PM_PORT_SOURCES) {
				put_row(&page, db, node, port);
				flush(&page, out);
			}
		}
	}
}

static void put_label(struct page *page, const char *label)
{
	put(page, "     ");
	put(page, label);
	for (size_t size = strlen(label); size < LABEL_WIDTH; size++)
		*page->end++ = ' ';
	put(page, ": ");
}

/* In single precision, and with the unit chosen before words become bytes, as the built-in does. */
static void put_scaled(struct page *page, uint64_t total, bool words)
{
	static const char *const prefixes[] = { "", "K", "M", "G", "T", "P", "E" };
	uint32_t power = (uint32_t)(63 - __builtin_clzll(total | 1)) / 10;
	float scaled = (float)total * (float)(words ? PM_WORD_BYTES : 1) /
		       (float)(UINT64_C(1) << 10 * power);

	if (words && scaled > 1024) {
		scaled /= 1024;
		power++;
	}
	page->end += snprintf(page->end, 32, " (%5.3f%s%s)", (double)scaled, prefixes[power],
			      words ? "B" : "");
}

static void put_counter(struct page *page, uint32_t id, uint64_t total)
{
	const struct pm_counter *counter = &pm_counters[id];

	put_label(page, counter->label ? counter->label : counter->name);
	put_decimal(page, total);
	if (PM_DATA_SET & PM_BIT(id))
		put_scaled(page, total, counter->unit == PM_UNIT_WORDS);
	put(page, "\n");
}

static void put_time_line(struct page *page, const char *label, struct stamp *stamp, time_t time)
{
	put_label(page, label);
	put_time(page, stamp, time);
	put(page, "\n");
}

static void put_block(struct page *page, const struct pm_db *db, const struct pm_node *node,
		      const struct pm_port *port, bool errors_only)
{
	pm_set shown = errors_only ? 0 : PM_BIT(PM_LEGACY_COUNTERS) - 1;
	struct pm_ledger ledger;

	pm_ledger_load(&ledger, db, port);
	for (uint32_t id = 0; id < PM_XMIT_DATA; id++)
		if (pm_ledger_total(&ledger, id))
			shown |= PM_BIT(id);
	if (!shown)
		return;
	put(page, "\"");
	put_name(page, pm_node_name(db, node));
	put(page, "\" ");
	put_guid(page, node->guid);
	put(page, " active ");
	put(page, active(node));
	put(page, " port ");
	put_decimal(page, pm_port_number(db, node, port));
	put(page, "\n");
	put_time_line(page, "Last Reset", &page->reset, node->reset_s);
	put_time_line(page, "Last Error Update", &page->read, port->read_ms / 1000);
	PM_FOR_EACH_BIT(id, shown) {
		if (id == PM_XMIT_DATA)
			put_time_line(page, "Last Data Update", &page->read, port->read_ms / 1000);
		put_counter(page, id, pm_ledger_total(&ledger, id));
	}
}

void pm_format_text_ports(FILE *out, const struct pm_db *db, const bool *chosen, bool errors_only)
{
	struct page page = { .end = page.text };

	PM_FOR_EACH_NODE(node, db) {
		if (!pm_node_listed(db, node) || ferror(out))
			continue;
		PM_FOR_EACH_PORT(port, db, node) {
			if (port->flags & PM_PORT_SOURCES &&
			    (!chosen || chosen[port - db->ports])) {
				put_block(&page, db, node, port, errors_only);
				flush(&page, out);
			}
		}
	}
}

void pm_format_text(FILE *out, const struct pm_db *db)
{
	pm_format_text_ports(out, db, NULL, false);
}
