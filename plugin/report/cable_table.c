/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/cable_table.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/wait_text.h"

#define CONSOLE_WIDTH 80

/* More than the notes of any one cable take. */
#define MOST_NOTES 16384

/* The most of a row that is not names. */
#define FIGURES_WIDTH 53

const struct pm_column pm_cable_columns[PM_CABLE_COLUMNS] = {
	[PM_COLUMN_PORT] = { "PORT", PM_NAMES },     [PM_COLUMN_PEER] = { "PEER", PM_NAMES },
	[PM_COLUMN_LINK] = { "LINK", PM_WORDS },     [PM_COLUMN_LOAD] = { "LOAD", PM_FIGURES },
	[PM_COLUMN_WAIT] = { "WAIT", PM_FIGURES },   [PM_COLUMN_RECENT] = { "RECENT", PM_FIGURES },
	[PM_COLUMN_TOTAL] = { "TOTAL", PM_FIGURES }, [PM_COLUMN_STATE] = { "STATE", PM_WORDS },
};

struct pm_column pm_cable_column(enum pm_cable_column id, enum pm_cable_sort sort)
{
	return id == PM_COLUMN_WAIT && sort == PM_BY_BER ? (struct pm_column){ "BER", PM_FIGURES } :
							   pm_cable_columns[id];
}

void pm_cable_cells(struct pm_short_text cells[PM_CABLE_COLUMNS], const struct pm_cable *cable)
{
	const struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	bool known = (near->known | far->known) & PM_ERROR_SET;
	bool lower_bound = (near->lower_bound | far->lower_bound) & PM_ERROR_SET;
	bool filled = pm_recent_lower_bounds(near) | pm_recent_lower_bounds(far);
	struct pm_builder cell[PM_CABLE_COLUMNS];

	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++)
		cell[i] = pm_builder_of(&cells[i]);
	pm_build_end(&cell[PM_COLUMN_PORT], near->node, near->name, near->number);
	pm_build_end(&cell[PM_COLUMN_PEER], near->peer_node, near->peer_name, near->peer_number);
	pm_build_link(&cell[PM_COLUMN_LINK], &near->port->link);
	pm_build_share(&cell[PM_COLUMN_LOAD], cable->utilisation,
		       near->data_filled || far->data_filled);
	if (cable->sort == PM_BY_BER)
		cells[PM_COLUMN_WAIT] = pm_human_ber(pm_cable_noisier_end(cable));
	else
		pm_build_cable_wait(&cell[PM_COLUMN_WAIT], near, far);
	pm_build_count(&cell[PM_COLUMN_RECENT], cable->recent, known || cable->recent, filled);
	pm_build_count(&cell[PM_COLUMN_TOTAL], cable->total, known, lower_bound);
	pm_build_text(&cell[PM_COLUMN_STATE], pm_condition_name(cable->condition));
}

static bool name_may_be_cut(const struct pm_port_view *end, uint32_t width)
{
	return end->name && 2 * strlen(pm_human_end(end).text) + FIGURES_WIDTH > width;
}

static void note_alerts(struct pm_footnote *note, const struct pm_cable *cable)
{
	pm_set silenced = cable->alerts.silenced;
	struct pm_silence silence;

	PM_FOR_EACH_BIT(alert, cable->alerts.active)
		pm_footnote_add_text(note, "alert ", pm_alert_name(alert));
	for (const struct pm_port_view *end = cable->end; end != cable->end + 2 && end->db; end++) {
		PM_FOR_EACH_BIT(alert, silenced) {
			if (!pm_silence_find(&silence, end->db, end->node,
					     PM_BIT(alert) & PM_NODE_ALERTS ? NULL : end->port,
					     alert))
				continue;
			/* The history does not keep a silence's end. */
			pm_footnote_add(note, "%s silenced %s", pm_alert_name(alert),
					end->db->of_span ? "in the span" :
							   pm_human_until(silence.until_ms).text);
			silenced &= ~PM_BIT(alert);
		}
	}
	if (cable->trouble_silenced && !cable->alerts.silenced)
		pm_footnote_add(note, "silenced");
	if (cable->lost &&
	    !((cable->alerts.active | cable->alerts.silenced) & PM_BIT(PM_ALERT_SWITCH_LOST)))
		pm_footnote_add(note, "lost with a switch");
}

/* A repair is proved by traffic with no errors. */
static void note_clear(struct pm_footnote *note, const struct pm_port_view *end)
{
	struct pm_last_clear clear = pm_last_clear(end->db, end->port);
	double words = (double)end->total[PM_XMIT_DATA] + (double)end->total[PM_RCV_DATA];

	if (!clear.own)
		return;
	pm_footnote_add(note, "cleared %s", pm_human_time((uint64_t)clear.wall_ms).text);
	if (end->known & PM_BIT(PM_XMIT_DATA))
		pm_footnote_add(note, "%s%s carried since",
				end->lower_bound & PM_DATA_SET ? ">=" : "",
				pm_human_scaled(words * PM_WORD_BYTES, "B").text);
}

void pm_cable_notes(struct pm_page *out, uint32_t width, const struct pm_db *db,
		    const struct pm_cable *cable)
{
	struct pm_footnote note = { .out = out, .width = width };

	pm_footnote_degraded(&note, db, &cable->end[0]);
	pm_footnote_flaps(&note, db, cable->flaps);
	pm_footnote_end(&note);
	for (uint32_t i = 0; i < PM_ARRAY_SIZE(cable->end); i++) {
		note.subject = &cable->end[i];
		if (pm_ber_notable(note.subject) ||
		    (cable->sort == PM_BY_BER && note.subject == pm_cable_noisier_end(cable)))
			pm_footnote_ber(&note, note.subject);
		pm_footnote_port(&note, note.subject, pm_notable_counters(note.subject));
		/* Whoever goes to a bad cable needs the whole name of both ends. */
		if (!note.column && cable->condition != PM_CABLE_OK &&
		    name_may_be_cut(note.subject, width))
			pm_footnote_add_text(&note, note.subject->known ? "no errors" : "not read",
					     "");
		pm_footnote_end(&note);
	}
	note.subject = NULL;
	note_alerts(&note, cable);
	pm_footnote_end(&note);
	note_clear(&note, &cable->end[0]);
	pm_footnote_end(&note);
}

static bool any_waits(const struct pm_ranking *ranking)
{
	for (uint32_t i = 0; i < ranking->count && ranking->best[i].sort != PM_BY_BER; i++)
		if (ranking->best[i].waits)
			return true;
	return false;
}

void pm_cables_footer(FILE *out, const struct pm_db *db, const struct pm_ranking *ranking)
{
	uint64_t now_ms = db->stat[PM_STAT_TAKEN_MS], window_ms = db->stat[PM_STAT_ALERT_WINDOW_MS];
	uint32_t unshown = ranking->bad;

	for (uint32_t i = 0; i < ranking->count; i++)
		unshown -= ranking->best[i].condition != PM_CABLE_OK;
	fprintf(out, "%u of %u cables. ", ranking->count, ranking->cables);
	if (db->of_span)
		fprintf(out, "Rates are means.\nRECENT is the errors from %s to %s.\n",
			pm_human_time(now_ms - window_ms).text, pm_human_time(now_ms).text);
	else
		fprintf(out, "RECENT is the errors in the %s up to %s.\n",
			pm_duration_text(window_ms).text, pm_human_time(now_ms).text);
	if (any_waits(ranking))
		fputs("WAIT is the end that waits to send: its share of the time, or its ticks.\n",
		      out);
	if (unshown)
		fprintf(out, "%u more %s not ok.\n", unshown, unshown == 1 ? "is" : "are");
}

/* opensm sets no locale, so the nearest thing to a width is a count of UTF-8 characters. */
static uint32_t characters(const char *text)
{
	uint32_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static void write_row(FILE *out, const struct pm_short_text *cells, const uint32_t *widths)
{
	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++) {
		int padding = (int)(widths[i] - characters(cells[i].text));

		if (i == PM_CABLE_COLUMNS - 1)
			fprintf(out, "%s\n", cells[i].text);
		else if (pm_cable_columns[i].kind == PM_FIGURES)
			fprintf(out, "%*s%s ", padding, "", cells[i].text);
		else
			fprintf(out, "%s%*s ", cells[i].text, padding, "");
	}
}

static void widen(uint32_t *widths, const struct pm_short_text *cells)
{
	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++)
		widths[i] = PM_MAX(widths[i], characters(cells[i].text));
}

bool pm_cables_write(FILE *out, const struct pm_db *db, const char *sort, uint32_t limit,
		     struct pm_error *error)
{
	struct pm_short_text headings[PM_CABLE_COLUMNS], cells[PM_CABLE_COLUMNS];
	uint32_t widths[PM_CABLE_COLUMNS] = { 0 };
	struct pm_ranking ranking;
	enum pm_cable_sort order;
	struct pm_page notes = { 0 };
	struct pm_cable cable;

	if (!pm_cable_sort_parse(sort, &order, error) ||
	    !pm_cables_rank(&ranking, db, order, limit, error))
		return false;
	if (!pm_page_room(&notes, MOST_NOTES)) {
		free(ranking.best);
		return pm_fail(error, "out of memory");
	}
	for (uint32_t i = 0; i < PM_CABLE_COLUMNS; i++)
		headings[i] = pm_short_text("%s", pm_cable_column(i, order).heading);
	widen(widths, headings);
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, db, &ranking.best[i]);
		pm_cable_cells(cells, &cable);
		widen(widths, cells);
	}
	write_row(out, headings, widths);
	for (uint32_t i = 0; i < ranking.count; i++) {
		pm_cable_view(&cable, db, &ranking.best[i]);
		pm_cable_cells(cells, &cable);
		write_row(out, cells, widths);
		pm_cable_notes(&notes, CONSOLE_WIDTH, db, &cable);
		pm_page_print(&notes, out);
	}
	pm_cables_footer(out, db, &ranking);
	free(notes.bytes);
	free(ranking.best);
	return true;
}
