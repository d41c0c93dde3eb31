/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/ber_text.h"

#include "osmperfmgr/config/alert_kinds.h"
#include "osmperfmgr/signal/residual.h"

/* Healthy rates wander by about this factor. */
#define SAME_WITHIN 2

struct pm_ber pm_view_ber(const struct pm_port_view *view)
{
	return view->raw_ber >= 0 ? pm_port_ber(view->db, view->port) :
				    (struct pm_ber)PM_UNKNOWN_BER;
}

static struct pm_short_text rate_text(double ber, bool lower_bound)
{
	if (ber <= 0)
		return pm_short_text("%s", ber < 0 ? "-" : "0");
	return pm_short_text("%s%.1e", pm_bound_mark(lower_bound), ber);
}

struct pm_short_text pm_human_ber(const struct pm_port_view *view)
{
	return rate_text(view->raw_ber, pm_view_ber(view).lower_bound);
}

struct pm_short_text pm_human_worst_lane(const struct pm_port_view *view)
{
	return view->worst_lane == PM_NO_LANE ? pm_short_text("-") :
						pm_short_text("%d", view->worst_lane);
}

bool pm_ber_notable(const struct pm_port_view *view)
{
	return view->alerts & PM_BER_ALERTS ||
	       pm_ber_has_risen(view->raw_ber, pm_view_ber(view).earlier);
}

/* A lower bound cannot show that a rate is near another, or below it. */
static void note_comparison(struct pm_footnote *note, struct pm_ber ber, double other,
			    const char *what)
{
	struct pm_short_text theirs = rate_text(other, false);

	if (other < 0)
		return;
	if (other > 0 && ber.raw >= other * SAME_WITHIN)
		pm_footnote_add(note, "%s%.0fx %s of %s", pm_bound_mark(ber.lower_bound),
				ber.raw / other, what, theirs.text);
	else if (ber.raw > other * SAME_WITHIN)
		pm_footnote_add(note, "above %s of %s", what, theirs.text);
	else if (!ber.lower_bound)
		pm_footnote_add(note, "%s %s of %s",
				ber.raw * SAME_WITHIN < other ? "below" : "near", what,
				theirs.text);
}

void pm_footnote_ber(struct pm_footnote *note, const struct pm_port_view *view)
{
	struct pm_ber ber = pm_view_ber(view);
	double symbol = view->db ? pm_port_symbol_ber(view->db, view->port) : -1;

	if (symbol > 0)
		pm_footnote_add(note, "symbol BER %.1e", symbol);
	if (pm_port_effective_ber(view->port) > 0)
		pm_footnote_add(note, "effective BER %.1e (inferred)",
				pm_port_effective_ber(view->port));
	if (ber.raw < 0)
		return;
	pm_footnote_add(note, "raw BER %s", pm_human_ber(view).text);
	if (ber.worst_lane != PM_NO_LANE)
		pm_footnote_add(note, "worst lane %d%s", ber.worst_lane,
				ber.lopsided ? " (10x the next or more)" : "");
	note_comparison(note, ber, ber.median,
			pm_short_text("the %s median", pm_speed_name(view->port->link.speed)).text);
	note_comparison(note, ber, ber.earlier, "its earlier level");
}
