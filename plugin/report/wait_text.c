/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/wait_text.h"

#include "osmperfmgr/health/view.h"

struct pm_short_text pm_human_wait(const struct pm_port_view *view)
{
	if (view->stall >= 0)
		return pm_human_share(view->stall, view->wait_filled);
	return pm_short_text(
		"%s%s", pm_bound_mark(view->wait_filled),
		pm_human_scaled(view->wait_ticks, view->wait_ticks > 0 ? "/s" : "").text);
}

struct pm_short_text pm_human_cable_wait(const struct pm_port_view *near,
					 const struct pm_port_view *far)
{
	const struct pm_port_view *end = pm_waiting_rank(far) > pm_waiting_rank(near) ? far : near;

	if (pm_waiting_rank(end) > 0)
		return pm_short_text("%s %s", end == near ? "port" : "peer",
				     pm_human_wait(end).text);
	return pm_human_wait(end);
}

void pm_footnote_wait(struct pm_footnote *note, const struct pm_port_view *view)
{
	if (view->wait_ticks >= 0)
		pm_footnote_add(note, "waits %s%s ticks/s", pm_bound_mark(view->wait_filled),
				pm_human_scaled(view->wait_ticks, "").text);
	if (view->stall >= 0)
		pm_footnote_add(note, "stalled %s of the time", pm_human_wait(view).text);
}
