/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "ticket.h"

#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/fabric/panel.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/report/ber_text.h"
#include "osmperfmgr/signal/residual.h"

/* Codes of the firmware's advice. */
enum {
	CLOSED_BY_COMMAND = 1,
	BAD_SIGNAL = 15,
	STUCK_BUS = 1026,
	BAD_EEPROM,
	UNSUPPORTED = 1029,
	TOO_HOT,
	OVER_POWER_BUDGET = 1032
};

static void label(FILE *out, const char *text)
{
	fprintf(out, "    %-12s ", text);
}

static const char *or_unknown(const char *text)
{
	return text && *text ? text : "unknown";
}

/* Begins the line. False, with the line ended, if there is nothing to add to it. */
static bool begin_line(FILE *out, const char *name, bool known,
		       const struct pm_register_reply *reply)
{
	label(out, name);
	if (!known)
		fprintf(out, "unknown: %s\n", why_unknown(reply));
	return known;
}

static void write_figures(FILE *out, const char *name, const int16_t *figures, uint32_t count,
			  struct pm_limits limits, const char *unit)
{
	bool outside = false;

	if (*figures == PM_NO_FIGURE)
		return;
	label(out, name);
	for (uint32_t i = 0; i < count && figures[i] != PM_NO_FIGURE; i++) {
		bool marked = pm_outside_limits(figures[i], limits, 0);

		fprintf(out, "%.1f%s ", pm_figure_value(figures[i]), marked ? "!" : "");
		outside |= marked;
	}
	fputs(unit, out);
	if (limits.low != PM_NO_FIGURE && limits.high != PM_NO_FIGURE)
		fprintf(out, ", %s its limits of %.1f to %.1f", outside ? "OUTSIDE" : "within",
			pm_figure_value(limits.low), pm_figure_value(limits.high));
	fputc('\n', out);
}

static void write_module(FILE *out, const struct end *end)
{
	const struct pm_module *module = &end->module;

	if (!begin_line(out, "module", module->type || *module->serial, &end->page[PM_PAGE_MODULE]))
		return;
	fputs(or_unknown(pm_module_type_name(module->type)), out);
	if (module->length_dm)
		fprintf(out, ", %g m", module->length_dm / 10.0);
	if (module->type != PM_UNPLUGGED)
		fprintf(out, ", %s %s, serial %s", or_unknown(module->vendor),
			or_unknown(module->part), or_unknown(module->serial));
	fputc('\n', out);
	write_figures(out, "temperature", &module->heat.now, 1, module->heat.limits, "C");
	write_figures(out, "rx power", module->rx.lane, end->lanes, module->rx.limits, "dBm");
	write_figures(out, "tx power", module->tx.lane, end->lanes, module->tx.limits, "dBm");
}

static void write_errors(FILE *out, const struct pm_port_view *view)
{
	const char *separator = "";

	if (!view->recent_errors && view->raw_ber < 0)
		return;
	label(out, "errors");
	PM_FOR_EACH_BIT(id, PM_ERROR_SET) {
		if (!view->recent[id])
			continue;
		fprintf(out, "%s%s %s", separator, pm_counters[id].name,
			pm_human_count(view->recent[id], true,
				       pm_recent_lower_bounds(view) & PM_BIT(id))
				.text);
		separator = ", ";
	}
	fprintf(out, "%s in %s", *separator ? "" : "none",
		pm_duration_text(view->db->stat[PM_STAT_ALERT_WINDOW_MS]).text);
	if (view->raw_ber >= 0)
		fprintf(out, "; raw BER %s", pm_human_ber(view).text);
	if (pm_port_effective_ber(view->port) > 0)
		fprintf(out, ", effective BER %.1e (inferred)", pm_port_effective_ber(view->port));
	fputc('\n', out);
}

static void write_end(FILE *out, const struct end *end, bool raw)
{
	struct pm_label_text panel = pm_port_label(end->view.node, end->view.number);

	fprintf(out, "  %s%s%s%s\n", pm_human_end(&end->view).text, *panel.text ? ", " : "",
		panel.text, *panel.text ? " on the panel" : "");
	if (end->age_ms > 0)
		fprintf(out, "    as the manager read it %s ago:\n",
			pm_human_age(end->age_ms).text);
	else if (begin_line(out, "device", *end->device.model, &end->page[PM_PAGE_DEVICE]))
		fprintf(out, "%s, PSID %s, firmware %s\n", end->device.model,
			or_unknown(end->device.psid), or_unknown(end->device.firmware));
	/* The same reason would follow on every line. */
	if (*end->device.model || end->age_ms > 0)
		write_module(out, end);
	write_errors(out, &end->view);
	if ((end->device.offers_registers || end->down.reason) &&
	    begin_line(out, "last down",
		       end->down.reason || end->page[PM_PAGE_DOWN].outcome == PM_ANSWERED,
		       &end->page[PM_PAGE_DOWN]))
		fprintf(out, "%s\n",
			end->down.reason ? pm_last_down_text(end->down).text : "never");
	if (end->device.offers_registers &&
	    begin_line(out, "advice", *end->advice.text, &end->page[PM_PAGE_ADVICE]))
		fprintf(out, "%s (code %u)\n", end->advice.text, end->advice.code);
	for (uint32_t page = 0; raw && page < END_PAGES; page++)
		write_raw(out, page, &end->page[page]);
}

enum step { PLUG_IN, ENABLE, COOL, REPLACE_MODULE, REPLACE_LASER, CLEAN, STEPS };

/* What one end's own data point to. No power is judged on a link that is down. */
static bool calls_for(const struct end *end, enum step step)
{
	const struct pm_module *module = &end->module;
	uint16_t code = end->advice.code;
	bool up = end->view.port->link.state > PM_LINK_DOWN;

	switch (step) {
	case PLUG_IN:
		return module->type == PM_UNPLUGGED;
	case ENABLE:
		return !up && code == CLOSED_BY_COMMAND;
	case COOL:
		return code == TOO_HOT ||
		       pm_outside_limits(
			       module->heat.now,
			       (struct pm_limits){ PM_NO_FIGURE, module->heat.limits.high }, 0);
	case REPLACE_MODULE:
		return code == STUCK_BUS || code == BAD_EEPROM || code == UNSUPPORTED ||
		       code == OVER_POWER_BUDGET;
	case REPLACE_LASER:
		return up && pm_lane_outside(&module->tx, end->lanes, 0) >= 0;
	default:
		return up && pm_lane_outside(&module->rx, end->lanes, 0) >= 0;
	}
}

static void write_step(FILE *out, const struct end *end, enum step step)
{
	struct pm_short_text at = pm_human_end(&end->view);
	bool detaches =
		end->module.type != PM_ACTIVE_CABLE && end->module.type != PM_PASSIVE_COPPER;

	if (step == PLUG_IN)
		fprintf(out, "plug the cable in at %s\n", at.text);
	else if (step == ENABLE)
		fprintf(out, "enable %s, which was closed by a command\n", at.text);
	else if (step == COOL)
		fprintf(out, "check the airflow at %s, whose module is too hot\n", at.text);
	else if (step == REPLACE_MODULE)
		fprintf(out,
			"reseat the module at %s, which the firmware rejects; then replace it\n",
			at.text);
	else if (step == REPLACE_LASER)
		fprintf(out, "replace the %s at %s, whose lane %d sends the wrong power\n",
			detaches ? "module" : "cable", at.text,
			pm_lane_outside(&end->module.tx, end->lanes, 0));
	else
		fprintf(out, "%s: lane %d arrives at %s with the wrong power\n",
			detaches ? "clean the fibre's connectors at both ends" :
				   "replace the cable",
			pm_lane_outside(&end->module.rx, end->lanes, 0), at.text);
}

static void write_first_step(FILE *out, const struct end *ends, uint32_t count, pm_set alerts)
{
	bool in_trouble = alerts & (PM_DAMAGE_ALERTS | PM_BER_ALERTS | PM_BIT(PM_ALERT_UNSTABLE)),
	     has_fibre = false;

	fputs("  Try first: ", out);
	for (enum step step = 0; step < STEPS; step++) {
		for (const struct end *end = ends; end != ends + count; end++) {
			if (calls_for(end, step)) {
				write_step(out, end, step);
				return;
			}
		}
	}
	for (const struct end *end = ends; end != ends + count; end++) {
		const struct pm_port_view *view = &end->view;

		in_trouble |= view->degraded || end->advice.code == BAD_SIGNAL ||
			      pm_cable_flaps(view->db, view->port) ||
			      pm_recent_growth_of_all(view->port,
						      PM_PHYSICAL_SET & ~PM_BIT(PM_LINK_DOWNED));
		has_fibre |= end->module.type == PM_TRANSCEIVER;
	}
	if (pm_cable_in_switch_errors(ends->view.db, ends->view.port))
		fputs("look at the switch, since several of its cables have errors\n", out);
	else if (in_trouble)
		fprintf(out, "reseat both ends%s; then replace the cable\n",
			has_fibre ? ", and clean the connectors" : "");
	else if (ends->view.port->link.state <= PM_LINK_DOWN)
		fputs("see that the far end is on and plugged in; then reseat both ends\n", out);
	else
		fputs("nothing; no fault of the cable shows\n", out);
}

void ticket_write(FILE *out, const struct end *ends, uint32_t count, bool raw)
{
	const struct pm_link *link = &ends->view.port->link;
	const char *separator = "; alert ";
	pm_set alerts = 0;

	fprintf(out, "Cable from %s to %s: %s", pm_human_end(&ends->view).text,
		count > 1 ? pm_human_end(&ends[1].view).text : "nothing known",
		pm_link_state_name(link->state));
	if (link->state > PM_LINK_DOWN)
		fprintf(out, ", %s%s", pm_human_link(link).text,
			ends->view.degraded ? ", degraded" : "");
	for (uint32_t i = 0; i < count; i++)
		alerts |= ends[i].view.alerts;
	PM_FOR_EACH_BIT(alert, alerts) {
		fprintf(out, "%s%s", separator, pm_alert_name(alert));
		separator = ", ";
	}
	fputc('\n', out);
	for (uint32_t i = 0; i < count; i++)
		write_end(out, &ends[i], raw);
	write_first_step(out, ends, count, alerts);
}
