/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/footnotes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "osmperfmgr/report/humanize.h"

#define FIRST_INDENT "  "
#define NEXT_INDENT "      "
#define ITEM_SIZE (sizeof(struct pm_short_text) + 32)

/* The subject and the item. Each may need a new line as well. */
#define MOST_TEXT (3 * ITEM_SIZE)
#define MOST_WRAPPED (MOST_TEXT + 2 * strlen(NEXT_INDENT))

/* An item is built in its place on the page. */
struct item {
	struct pm_builder text;
	char *start;
};

static void leave_gap(struct item *item)
{
	pm_build_char(&item->text, ' ');
	item->start = item->text.at;
}

/* The gap becomes a new line if what follows it and a comma do not fit. */
static void wrap(struct pm_footnote *note, struct item *item)
{
	size_t size = (size_t)(item->text.at - item->start), indent = strlen(NEXT_INDENT);

	note->column += strlen(" ") + size;
	if (note->column + strlen(",") <= note->width)
		return;
	memmove(item->start + indent, item->start, size);
	item->start[-1] = '\n';
	memset(item->start, ' ', indent);
	item->text.at += indent;
	item->text.last += indent;
	note->column = indent + size;
}

/* Many nodes may share a name, so the address comes too. */
static void build_subject(struct pm_footnote *note, struct item *item)
{
	const struct pm_port_view *view = note->subject;

	pm_build_port(&item->text, view->name, view->number);
	note->column += (size_t)(item->text.at - item->start);
	leave_gap(item);
	if (view->port->lid && !(view->node->flags & (PM_NODE_ABSENT | PM_NODE_NAME_SHARED))) {
		pm_build_text(&item->text, "(lid ");
		pm_build_number(&item->text, view->port->lid);
	} else {
		pm_build_char(&item->text, '(');
		pm_build_guid(&item->text, view->node->guid);
	}
	pm_build_text(&item->text, "):");
	wrap(note, item);
}

static bool begin_item(struct pm_footnote *note, struct item *item)
{
	char *room = pm_page_room(note->out, MOST_WRAPPED);

	if (!room)
		return false;
	item->text = pm_builder_on(room, MOST_TEXT);
	if (note->column) {
		pm_build_char(&item->text, ',');
		note->column++;
	} else {
		pm_build_text(&item->text, FIRST_INDENT);
		item->start = item->text.at;
		if (!note->subject)
			return true;
		note->column = strlen(FIRST_INDENT);
		build_subject(note, item);
	}
	leave_gap(item);
	return true;
}

static void end_item(struct pm_footnote *note, struct item *item)
{
	if (note->column)
		wrap(note, item);
	else
		note->column = strlen(FIRST_INDENT) + (size_t)(item->text.at - item->start);
	pm_page_keep(note->out, item->text.at);
}

void pm_footnote_add_text(struct pm_footnote *note, const char *start, const char *rest)
{
	struct item item;

	if (!begin_item(note, &item))
		return;
	pm_build_text(&item.text, start);
	pm_build_text(&item.text, rest);
	end_item(note, &item);
}

void pm_footnote_add(struct pm_footnote *note, const char *format, ...)
{
	va_list arguments;
	char item[ITEM_SIZE];

	va_start(arguments, format);
	vsnprintf(item, sizeof(item), format, arguments);
	va_end(arguments);
	pm_footnote_add_text(note, item, "");
}

void pm_footnote_end(struct pm_footnote *note)
{
	if (note->column)
		pm_page_add_text(note->out, "\n");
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
	struct item item;

	if (!begin_item(note, &item))
		return;
	pm_build_text(&item.text, pm_counters[id].name);
	pm_build_char(&item.text, ' ');
	pm_build_bound(&item.text, view->lower_bound & PM_BIT(id));
	pm_build_number(&item.text, view->total[id]);
	if (pm_counters[id].unit == PM_UNIT_WORDS)
		pm_build_text(&item.text, " words");
	else if (pm_counters[id].unit == PM_UNIT_TICKS)
		pm_build_text(&item.text, " ticks");
	if (view->recent[id]) {
		pm_build_text(&item.text, " (");
		pm_build_bound(&item.text, filled);
		pm_build_number(&item.text, view->recent[id]);
		pm_build_text(&item.text, " recent)");
	}
	end_item(note, &item);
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
