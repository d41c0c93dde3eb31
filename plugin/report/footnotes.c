/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/footnotes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "osmperfmgr/report/humanize.h"

#define FIRST_INDENT "  "
#define NEXT_INDENT "      "
#define ITEM_SIZE (sizeof(struct pm_short_text) + 32)

/* A space, or a new line if so many more bytes and a comma would not fit. */
static void build_gap(struct pm_footnote *note, struct pm_builder *builder, size_t size)
{
	if (note->column + strlen(" ") + size + strlen(",") > note->width) {
		pm_build_text(builder, "\n" NEXT_INDENT);
		note->column = strlen(NEXT_INDENT) + size;
	} else {
		pm_build_char(builder, ' ');
		note->column += strlen(" ") + size;
	}
}

/* Many nodes may share a name, so the address comes too. */
static void build_subject(struct pm_footnote *note, struct pm_builder *builder)
{
	const struct pm_port_view *view = note->subject;
	const char *start = builder->at;
	char text[sizeof("(0x0123456789abcdef):")];
	struct pm_builder address = pm_builder_on(text, sizeof(text));

	pm_build_text(builder, FIRST_INDENT);
	pm_build_port(builder, view->name, view->number);
	note->column = (size_t)(builder->at - start);
	pm_build_char(&address, '(');
	if (view->port->lid && !(view->node->flags & (PM_NODE_ABSENT | PM_NODE_NAME_SHARED))) {
		pm_build_text(&address, "lid ");
		pm_build_number(&address, view->port->lid);
	} else {
		pm_build_guid(&address, view->node->guid);
	}
	pm_build_text(&address, "):");
	build_gap(note, builder, (size_t)(address.at - text));
	pm_build_bytes(builder, text, (size_t)(address.at - text));
}

static void add_item(struct pm_footnote *note, const char *item, size_t size)
{
	char text[3 * ITEM_SIZE]; /* the subject, the item, and what goes around them */
	struct pm_builder builder = pm_builder_on(text, sizeof(text));

	if (note->column) {
		pm_build_char(&builder, ',');
		note->column++;
		build_gap(note, &builder, size);
	} else if (note->subject) {
		build_subject(note, &builder);
		build_gap(note, &builder, size);
	} else {
		pm_build_text(&builder, FIRST_INDENT);
		note->column = strlen(FIRST_INDENT) + size;
	}
	pm_build_bytes(&builder, item, size);
	fwrite_unlocked(text, 1, (size_t)(builder.at - text), note->out);
}

void pm_footnote_add_text(struct pm_footnote *note, const char *item)
{
	add_item(note, item, strlen(item));
}

void pm_footnote_add(struct pm_footnote *note, const char *format, ...)
{
	va_list arguments;
	char item[ITEM_SIZE];

	va_start(arguments, format);
	vsnprintf(item, sizeof(item), format, arguments);
	va_end(arguments);
	pm_footnote_add_text(note, item);
}

void pm_footnote_end(struct pm_footnote *note)
{
	if (note->column)
		putc_unlocked('\n', note->out);
	note->column = 0;
}

void pm_footnote_degraded(struct pm_footnote *note, const struct pm_db *db,
			  const struct pm_port_view *view)
{
	const struct pm_port *peer = pm_port_peer(db, view->port);
	struct pm_link best;

	if (!view->degraded || !peer)
		return;
	best = pm_link_best(&view->port->link, &peer->link);
	best.state = view->port->link.state;
	pm_footnote_add(note, "degraded: both ends support %s", pm_human_link(&best).text);
}

void pm_footnote_flaps(struct pm_footnote *note, const struct pm_db *db, uint64_t flaps)
{
	if (!flaps)
		return;

	struct pm_short_text times =
		flaps == 1 ? pm_short_text("once") : pm_short_text("%" PRIu64 " times", flaps);

	if (db->of_span)
		pm_footnote_add(note, "went down %s in the span", times.text);
	else
		pm_footnote_add(note, "went down %s in the last %s", times.text,
				pm_duration_text(db->stat[PM_STAT_ALERT_WINDOW_MS]).text);
}

static void note_total(struct pm_footnote *note, const struct pm_port_view *view, uint32_t id,
		       bool filled)
{
	char item[ITEM_SIZE];
	struct pm_builder builder = pm_builder_on(item, sizeof(item));

	pm_build_text(&builder, pm_counters[id].name);
	pm_build_char(&builder, ' ');
	pm_build_bound(&builder, view->lower_bound & PM_BIT(id));
	pm_build_number(&builder, view->total[id]);
	if (pm_counters[id].unit == PM_UNIT_WORDS)
		pm_build_text(&builder, " words");
	else if (pm_counters[id].unit == PM_UNIT_TICKS)
		pm_build_text(&builder, " ticks");
	if (view->recent[id]) {
		pm_build_text(&builder, " (");
		pm_build_bound(&builder, filled);
		pm_build_number(&builder, view->recent[id]);
		pm_build_text(&builder, " recent)");
	}
	add_item(note, item, (size_t)(builder.at - item));
}

void pm_footnote_totals(struct pm_footnote *note, const struct pm_port_view *view, pm_set mask)
{
	pm_set filled = pm_recent_lower_bounds(view);

	PM_FOR_EACH_BIT(id, mask & view->known)
		note_total(note, view, id, filled & PM_BIT(id));
}

pm_set pm_notable_counters(const struct pm_port_view *view)
{
	pm_set mask = view->lower_bound & ~PM_FEC_SET;

	/* In a span, a clear may have taken the total of what is still recent. */
	PM_FOR_EACH_COUNTER(id, PM_ERROR_SET)
		if (view->total[id] | view->recent[id])
			mask |= PM_BIT(id);
	return mask;
}

static void note_detail(struct pm_footnote *note, uint32_t id, uint64_t value)
{
	pm_footnote_add(note, "%s %s%" PRIu64, pm_counters[id].name,
			value == pm_narrow_max(id) ? ">=" : "", value);
}

void pm_footnote_port(struct pm_footnote *note, const struct pm_port_view *view, pm_set mask)
{
	if (view->node->flags & PM_NODE_ABSENT)
		pm_footnote_add(note, "has left the fabric");
	else if (view->stale && view->age_ms < 0)
		pm_footnote_add(note, "stale: never read");
	else if (view->stale)
		pm_footnote_add(note, "stale: last read %s ago", pm_human_age(view->age_ms).text);
	pm_footnote_totals(note, view, mask);
	PM_FOR_EACH_COUNTER(id, PM_DETAIL_SET)
		if (view->total[id])
			note_detail(note, id, view->total[id]);
}
