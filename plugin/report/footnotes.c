/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/footnotes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "osmperfmgr/report/humanize.h"

#define FIRST_INDENT "  "
#define NEXT_INDENT "      "
#define ITEM_SIZE (sizeof(struct pm_short_text) + 32)

static void put(struct pm_footnote *note, const char *text)
{
	fputs(text, note->out);
	note->column += strlen(text);
}

/* After a space, or on a new line if the text and a comma would not fit. */
static void put_wrapped(struct pm_footnote *note, const char *text)
{
	if (note->column + strlen(" ,") + strlen(text) <= note->width) {
		put(note, " ");
	} else {
		pm_footnote_end(note);
		put(note, NEXT_INDENT);
	}
	put(note, text);
}

/* Many nodes may share a name, so the address comes too. */
static void put_subject(struct pm_footnote *note, const struct pm_port_view *view)
{
	put(note, pm_human_port(view->name, view->number).text);
	if (view->port->lid && !(view->node->flags & (PM_NODE_ABSENT | PM_NODE_NAME_SHARED)))
		put_wrapped(note, pm_short_text("(lid %u):", view->port->lid).text);
	else
		put_wrapped(note, pm_short_text("(0x%016" PRIx64 "):", view->node->guid).text);
}

void pm_footnote_add(struct pm_footnote *note, const char *format, ...)
{
	bool first = !note->column;
	va_list arguments;
	char item[ITEM_SIZE];

	va_start(arguments, format);
	vsnprintf(item, sizeof(item), format, arguments);
	va_end(arguments);
	put(note, first ? FIRST_INDENT : ",");
	if (first && note->subject)
		put_subject(note, note->subject);
	if (first && !note->subject)
		put(note, item);
	else
		put_wrapped(note, item);
}

void pm_footnote_end(struct pm_footnote *note)
{
	if (note->column)
		fputc('\n', note->out);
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
	const char *unit = pm_counters[id].unit == PM_UNIT_WORDS ? " words" :
			   pm_counters[id].unit == PM_UNIT_TICKS ? " ticks" :
								   "";
	struct pm_short_text recent = { "" };

	if (view->recent[id])
		recent = pm_short_text(" (%s%" PRIu64 " recent)", pm_bound_mark(filled),
				       view->recent[id]);
	pm_footnote_add(note, "%s %s%" PRIu64 "%s%s", pm_counters[id].name,
			pm_bound_mark(view->lower_bound & PM_BIT(id)), view->total[id], unit,
			recent.text);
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

	/* In a span of history, a total may have been cleared to 0 after its recent errors. */
	PM_FOR_EACH_BIT(id, PM_ERROR_SET)
		if (view->total[id] | view->recent[id])
			mask |= PM_BIT(id);
	return mask;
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
	PM_FOR_EACH_BIT(id, PM_DETAIL_SET)
		if (view->total[id])
			pm_footnote_add(note, "%s %s%" PRIu64, pm_counters[id].name,
					pm_bound_mark(view->total[id] == pm_narrow_max(id)),
					view->total[id]);
}
