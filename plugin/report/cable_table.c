/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/cable_table.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/last_clear.h"
#include "osmperfmgr/fabric/cluster.h"
#include "osmperfmgr/fabric/panel.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/report/wait_text.h"

/* The most that the columns other than the two names can take. */
#define FIGURES_WIDTH 53

static bool each_cable(const void *source, pm_row_fn *visit, void *context)
{
	const struct pm_ranking *ranking = source;
	struct pm_cable cable;

	for (uint32_t i = 0; i < ranking->count; i++) {
		pm_cable_view(&cable, ranking, i);
		visit(context, &cable);
	}
	return true;
}

static enum pm_tone cable_cells(struct pm_short_text *cells, const void *row)
{
	const struct pm_cable *cable = row;
	const struct pm_port_view *near = &cable->end[0], *far = &cable->end[1];
	bool known = (near->known | far->known) & PM_ERROR_SET;
	bool lower_bound = (near->lower_bound | far->lower_bound) & PM_ERROR_SET;
	bool filled = pm_recent_lower_bounds(near) | pm_recent_lower_bounds(far);

	cells[PM_COLUMN_PORT] = pm_human_end(near);
	cells[PM_COLUMN_PEER] = pm_human_peer(near);
	cells[PM_COLUMN_LINK] = pm_human_link(&near->port->link);
	cells[PM_COLUMN_LOAD] =
		pm_human_share(cable->utilisation, near->data_filled || far->data_filled);
	cells[PM_COLUMN_WAIT] = cable->sort == PM_BY_BER ?
					pm_human_ber(pm_cable_noisier_end(cable)) :
					pm_human_cable_wait(near, far);
	cells[PM_COLUMN_RECENT] = pm_human_count(cable->recent, known || cable->recent, filled);
	cells[PM_COLUMN_TOTAL] = pm_human_count(cable->total, known, lower_bound);
	cells[PM_COLUMN_STATE] = pm_short_text("%s", pm_condition_name(cable->condition));
	if (cable->condition >= PM_CABLE_ERRORS)
		return PM_TONE_BAD;
	return cable->condition == PM_CABLE_OK ? PM_TONE_PLAIN : PM_TONE_WARNING;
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
		pm_footnote_add(note, "alert %s", pm_alert_name(alert));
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
	if (cable->in_switch_errors &&
	    !((cable->alerts.active | cable->alerts.silenced) & PM_BIT(PM_ALERT_SWITCH_ERRORS)))
		pm_footnote_add(note, "part of its switch's switch_errors");
	if (cable->swapped &&
	    !((cable->alerts.active | cable->alerts.silenced) & PM_BIT(PM_ALERT_WRONG_RAIL)))
		pm_footnote_add(note, "part of its host's wrong_rail");
	if (cable->trouble_silenced && !cable->alerts.silenced)
		pm_footnote_add(note, "silenced");
	if (cable->lost &&
	    !((cable->alerts.active | cable->alerts.silenced) & PM_BIT(PM_ALERT_SWITCH_LOST)))
		pm_footnote_add(note, "lost with a switch");
}

/* After a repair, the traffic carried since the clear shows how well the cable has been tried. */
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

static void note_labels(struct pm_footnote *note, const struct pm_cable *cable)
{
	for (const struct pm_port_view *end = cable->end; end != cable->end + 2 && end->db; end++) {
		struct pm_label_text label = pm_port_label(end->node, end->number);

		if (*label.text)
			pm_footnote_add(note, "%s is %s on the panel", pm_human_end(end).text,
					label.text);
	}
	pm_footnote_end(note);
}

/* Whoever replaces this cable must know. One that is alone by design is noted only if bad. */
static void note_last_uplink(struct pm_footnote *note, const struct pm_port_view *end, bool ok)
{
	const struct pm_db *db = end->db;
	uint32_t hosts = 0;

	if (!db || !(end->port->flags & PM_PORT_LINKED) ||
	    !pm_port_is_uplink(db, end->node, end->port))
		return;

	struct pm_cable_count uplinks = pm_switch_uplinks(db, end->node);

	if (uplinks.up > 1 || (ok && uplinks.expected == 1))
		return;
	PM_FOR_EACH_PORT(port, db, end->node)
		hosts += port->flags & PM_PORT_LINKED &&
			 pm_node_is_adapter(db, &db->nodes[port->peer]);
	pm_footnote_add(note, "the last uplink of %s", end->name);
	if (hosts)
		pm_footnote_add(note, "%u host%s on it", hosts, hosts == 1 ? " hangs" : "s hang");
	pm_footnote_end(note);
}

static void cable_notes(struct pm_footnote *note, const void *row)
{
	const struct pm_cable *cable = row;

	pm_footnote_degraded(note, cable->end[0].db, &cable->end[0]);
	pm_footnote_flaps(note, cable->end[0].db, cable->flaps);
	pm_footnote_end(note);
	for (const struct pm_port_view *end = cable->end; end != cable->end + 2; end++) {
		note->subject = end;
		if (pm_ber_notable(end) ||
		    (cable->sort == PM_BY_BER && end == pm_cable_noisier_end(cable)))
			pm_footnote_ber(note, end);
		pm_footnote_port(note, end, pm_notable_counters(end));
		/*
		 * A note starts with the whole name, which the row may have cut and a repair needs.
		 */
		if (!note->column && cable->condition != PM_CABLE_OK &&
		    name_may_be_cut(end, note->width))
			pm_footnote_add(note, "%s", end->known ? "no errors" : "not read");
		pm_footnote_end(note);
	}
	note->subject = NULL;
	note_alerts(note, cable);
	pm_footnote_end(note);
	for (uint32_t side = 0; side < 2; side++)
		note_last_uplink(note, &cable->end[side], cable->condition == PM_CABLE_OK);
	note_clear(note, &cable->end[0]);
	pm_footnote_end(note);
	if (cable->condition != PM_CABLE_OK)
		note_labels(note, cable);
}

/* Whoever asks about one cable may be on the way to it, even if it is sound. */
static void only_cable_notes(struct pm_footnote *note, const void *row)
{
	const struct pm_cable *cable = row;

	cable_notes(note, cable);
	if (cable->condition == PM_CABLE_OK)
		note_labels(note, cable);
}

struct pm_rows pm_cable_rows(const struct pm_ranking *ranking)
{
	return (struct pm_rows){
		.source = ranking,
		.each = each_cable,
		.cells = cable_cells,
		.notes = ranking->count == 1 ? only_cable_notes : cable_notes,
		.columns = {
			[PM_COLUMN_PORT] = { "PORT", PM_NAMES },
			[PM_COLUMN_PEER] = { "PEER", PM_NAMES },
			[PM_COLUMN_LINK] = { "LINK", PM_WORDS },
			[PM_COLUMN_LOAD] = { "LOAD", PM_FIGURES },
			[PM_COLUMN_WAIT] = { ranking->sort == PM_BY_BER ? "BER" : "WAIT", PM_FIGURES },
			[PM_COLUMN_RECENT] = { "RECENT", PM_FIGURES },
			[PM_COLUMN_TOTAL] = { "TOTAL", PM_FIGURES },
			[PM_COLUMN_STATE] = { "STATE", PM_WORDS },
		},
	};
}

static bool shows_waiting(const struct pm_ranking *ranking)
{
	struct pm_cable cable;

	for (uint32_t i = 0; i < ranking->count && ranking->sort != PM_BY_BER; i++) {
		pm_cable_view(&cable, ranking, i);
		if (cable.end[0].wait_ticks > 0 || cable.end[1].wait_ticks > 0)
			return true;
	}
	return false;
}

void pm_cables_footer(FILE *out, const struct pm_ranking *ranking)
{
	const struct pm_db *db = ranking->db;
	uint64_t now_ms = db->stat[PM_STAT_TAKEN_MS], window_ms = db->stat[PM_STAT_ALERT_WINDOW_MS];
	uint32_t unshown = ranking->bad;

	for (uint32_t i = 0; i < ranking->count; i++)
		unshown -= ranking->worst[i].condition != PM_CABLE_OK;
	fprintf(out, "%u of %u cables. ", ranking->count, ranking->cables);
	if (db->of_span)
		fprintf(out, "Rates are means.\nRECENT is the errors from %s to %s.\n",
			pm_human_time(now_ms - window_ms).text, pm_human_time(now_ms).text);
	else
		fprintf(out, "RECENT is the errors in the %s up to %s.\n",
			pm_duration_text(window_ms).text, pm_human_time(now_ms).text);
	if (shows_waiting(ranking))
		fputs("WAIT is the end that waits to send: its share of the time, or its ticks.\n",
		      out);
	if (ranking->folded)
		fprintf(out, "%u more went down with a lost switch; a limit of 0 lists them.\n",
			ranking->folded);
	if (unshown)
		fprintf(out, "%u more %s not ok.\n", unshown, unshown == 1 ? "is" : "are");
}

bool pm_cables_write(FILE *out, const struct pm_db *db, const char *sort, uint32_t limit,
		     struct pm_error *error)
{
	struct pm_cable_query query = { .limit = limit, .fold_lost = limit };
	struct pm_ranking ranking;

	if (!pm_cable_sort_parse(sort, &query.sort, error) ||
	    !pm_cables_find(&ranking, db, &query, error))
		return false;

	struct pm_rows rows = pm_cable_rows(&ranking);

	pm_table_write(out, &rows, (struct pm_screen){ 0 });
	pm_cables_footer(out, &ranking);
	free(ranking.worst);
	return true;
}
