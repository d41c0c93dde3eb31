/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/report/wait_text.h"

#include "osmperfmgr/db/waiting.h"

static void build_wait(struct pm_builder *builder, const struct pm_port_view *view)
{
	if (view->stall >= 0) {
		pm_build_share(builder, view->stall, view->wait_filled);
		return;
	}
	pm_build_bound(builder, view->wait_filled);
	pm_build_scaled(builder, view->wait_ticks, view->wait_ticks > 0 ? "/s" : "");
}

struct pm_short_text pm_human_wait(const struct pm_port_view *view)
{
	struct pm_short_text shown;
	struct pm_builder builder = pm_builder_of(&shown);

	build_wait(&builder, view);
	return shown;
}

void pm_build_cable_wait(struct pm_builder *builder, const struct pm_port_view *near,
			 const struct pm_port_view *far)
{
	const struct pm_port_view *end = pm_waiting_rank(far) > pm_waiting_rank(near) ? far : near;

	if (pm_waiting_rank(end) > 0)
		pm_build_text(builder, end == near ? "port " : "peer ");
	build_wait(builder, end);
}

void pm_footnote_wait(struct pm_footnote *note, const struct pm_port_view *view)
{
	if (view->wait_ticks >= 0)
		pm_footnote_add(note, "waits %s%s ticks/s", view->wait_filled ? ">=" : "",
				pm_human_scaled(view->wait_ticks, "").text);
	if (view->stall >= 0)
		pm_footnote_add(note, "stalled %s of the time", pm_human_wait(view).text);
}
