/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/sweep/saving.h"

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/link_cells.h"
#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/state/inherit.h"

void pm_saving_ask(struct pm_saving *saving, enum pm_task task, int64_t mono_us)
{
	struct pm_task_state *state = &saving->tasks[task];

	if (!pm_saving_busy(saving, task))
		state->began_us = mono_us;
	saving->inherit_tried |= task == PM_TASK_INHERIT && saving->inherit_pending;
	state->asked = state->asked || saving->start(saving->context, task);
}

void pm_saving_save_soon(struct pm_saving *saving, int64_t mono_us)
{
	if (!saving->has_file)
		return;
	saving->unsaved = true;
	saving->asked_us = mono_us;
	pm_saving_ask(saving, PM_TASK_STATE, mono_us);
}

void pm_saving_set_enabled(struct pm_saving *saving, bool enabled, int64_t mono_us)
{
	saving->enabled = enabled;
	saving->file_current = saving->clears_may_follow = saving->may_clear =
		saving->inherit_pending = false;
	pm_saving_save_soon(saving, mono_us);
}

void pm_saving_follow_right(struct pm_saving *saving, const struct pm_db *db, bool may_clear,
			    int64_t mono_us)
{
	if (may_clear == saving->may_clear)
		return;
	saving->may_clear = may_clear;
	saving->inherit_pending = may_clear && pm_path_given(saving->config->inherit_file);
	saving->clears_at_takeover = db->stat[PM_STAT_CLEARS];
	saving->inherit_tried = false;
	/* Whoever clears next may be about to inherit our file. */
	if (!may_clear)
		pm_saving_save_soon(saving, mono_us);
}

enum pm_clear_policy pm_saving_clear_policy(const struct pm_saving *saving, bool may_clear)
{
	uint64_t clears = saving->config->clears;

	if (clears == PM_CLEARS_NEVER)
		return PM_CLEAR_NOTHING;
	if (clears == PM_CLEARS_MASTER && !(may_clear && saving->may_clear))
		return PM_CLEAR_BY_MASTER;
	if (!saving->has_file)
		return PM_CLEAR_AT_ONCE;
	return saving->file_current ? PM_CLEAR_AFTER_SAVE : PM_CLEAR_NOTHING;
}

bool pm_saving_task_begins(struct pm_saving *saving, enum pm_task task, int64_t mono_us)
{
	saving->tasks[task] = (struct pm_task_state){ .began_us = mono_us, .running = true };
	if (task == PM_TASK_STATE) {
		saving->writing = saving->unsaved;
		saving->unsaved = false;
		saving->saves_begun += saving->writing;
	}
	if (task == PM_TASK_INHERIT)
		saving->silences_only = !saving->inherit_pending;
	return task != PM_TASK_INHERIT || saving->inherit_pending || !saving->may_clear;
}

static void end_state_task(struct pm_saving *saving, struct pm_db *db, enum pm_task_outcome outcome,
			   int64_t mono_us)
{
	bool done = outcome == PM_TASK_DONE;

	saving->file_read = outcome != PM_TASK_UNREAD;
	saving->file_current &= saving->file_read;
	if (!saving->writing)
		return;
	db->stat[done ? PM_STAT_SAVES : PM_STAT_SAVE_FAILURES]++;
	saving->unsaved |= !done;
	if (done) {
		saving->file_current = saving->clears_may_follow;
		saving->last_good_save = saving->saves_begun;
		saving->took_us = mono_us - saving->tasks[PM_TASK_STATE].began_us;
	}
}

void pm_saving_task_ends(struct pm_saving *saving, struct pm_db *db, enum pm_task task,
			 enum pm_task_outcome outcome, int64_t mono_us)
{
	if (task == PM_TASK_STATE)
		end_state_task(saving, db, outcome, mono_us);
	else if (task == PM_TASK_INHERIT && outcome != PM_TASK_UNREAD && !saving->silences_only)
		saving->inherit_pending = false;
	saving->tasks[task].running = false;
	saving->tasks[task].began_us = mono_us;
}

/* They have been raised once already, and our journal is not to raise them again. */
static void note_alerts_inherited(struct pm_db *saved)
{
	for (struct pm_port *port = saved->ports; port != saved->ports + saved->port_count; port++)
		PM_FOR_EACH_BIT(alert, pm_cells_ids(port->cells, PM_CELL_ALERT_SINCE))
			pm_cells_set(&port->cells, PM_CELL_ALERT_SINCE, (uint8_t)alert,
				     PM_RAISED_BY_OTHER_MANAGER);
}

static void drop_alerts(struct pm_db *saved)
{
	PM_FOR_EACH_NODE(node, saved) {
		node->flags &= ~(PM_NODE_ALERT | PM_NODE_ALERT_LOGGED);
		PM_FOR_EACH_PORT(port, saved, node)
			pm_cells_drop(port->cells,
				      PM_BIT(PM_CELL_ALERTS) | PM_BIT(PM_CELL_ALERT_SINCE),
				      UINT32_MAX);
	}
}

/* The other manager's alerts are taken over once, from a recent file, and after ours is read. */
static bool alerts_go_on(const struct pm_saving *saving, const struct pm_db *saved, int64_t wall_ms)
{
	return pm_saving_caught_up(saving) && wall_ms - (int64_t)saved->stat[PM_STAT_TAKEN_MS] <=
						      (int64_t)saving->config->alert_window_ms;
}

static bool is_of_known_port(const struct pm_side_row *row, const void *db)
{
	const struct pm_silence_record *record = (const struct pm_silence_record *)row;
	const struct pm_node *node = pm_db_find(db, row->guid);

	return node && (record->of_node || pm_node_port(db, node, record->number));
}

static bool take_silences(struct pm_db *db, struct pm_db *saved)
{
	pm_side_retain(&saved->silences, is_of_known_port, db);

	bool done = pm_silences_merge(db, &saved->silences);

	pm_db_destroy(saved);
	return done;
}

bool pm_saving_merge(struct pm_saving *saving, struct pm_db *db, enum pm_task task,
		     struct pm_db *saved, struct pm_time now)
{
	if (task == PM_TASK_INHERIT && saving->silences_only)
		return take_silences(db, saved);

	bool own = task == PM_TASK_STATE;
	/* The file is late if we have cleared the hardware since it should have been read. */
	bool late = own ? db->stat[PM_STAT_CLEARS] ||
				    (saving->restored && db->stat[PM_STAT_HARDWARE_CLEAR_MS]) :
			  db->stat[PM_STAT_CLEARS] != saving->clears_at_takeover;
	uint64_t *inherited_ms = &db->stat[PM_STAT_INHERITED_MS];

	saved->merged_before = !own && *inherited_ms == saved->stat[PM_STAT_TAKEN_MS];
	if (own) {
		*inherited_ms = *inherited_ms ? *inherited_ms : saved->stat[PM_STAT_INHERITED_MS];
	} else if (!saved->merged_before && alerts_go_on(saving, saved, pm_db_now(db, now))) {
		*inherited_ms = saved->stat[PM_STAT_TAKEN_MS];
		note_alerts_inherited(saved);
	} else {
		drop_alerts(saved);
	}

	bool done = pm_inherit(db, saved, pm_db_now(db, now), late);

	/* A manager that is off takes no readings. */
	if (!saving->enabled)
		pm_inherit_settle(db);
	saving->merging = own && db->inherited;
	if (own) {
		saving->restored = true;
		saving->file_current = false;
		saving->unsaved |= !saving->writing;
	}
	return done;
}

bool pm_saving_should_write(struct pm_saving *saving, struct pm_db *db)
{
	if (!saving->enabled)
		pm_inherit_settle(db);
	saving->merging &= db->inherited != NULL;
	if (saving->writing && saving->merging) {
		saving->writing = false;
		saving->unsaved = true;
	}
	saving->clears_may_follow = saving->enabled;
	return saving->writing;
}
