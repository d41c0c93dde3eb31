/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "actions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "action_line.h"
#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/db/redirect.h"
#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/forget.h"
#include "osmperfmgr/health/phy.h"
#include "osmperfmgr/health/silences.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/report/silence_list.h"
#include "osmperfmgr/state/clear_counters.h"
#include "store/event_queue.h"
#include "store/journal.h"
#include "store/readers.h"
#include "sweep_control.h"

/* For the sweep before a clear: half of the time that a client waits for its answer. */
#define SWEEP_WAIT_MS 5000

/* The console, and opensm's exit, may be waiting for the command. */
#define SAVE_WAIT_MS 1000

struct action {
	const char *name;
	/* Runs with the lock held. If it fails it has changed nothing. */
	bool (*change)(struct action *action);
	pm_set options; /* of enum pm_action_option */
	bool sweeps_first;

	struct pm_action_line line; /* no pattern is the whole fabric */
	struct pm_error *error;
	struct pm_error sweep_error; /* why the sweep before it failed, or "" */

	/* Set for change(). Both arrays are per port, or NULL for the whole fabric. */
	struct pm_db *db;
	const struct pm_config *config;
	uint8_t *chosen;
	bool *ends; /* the same as "chosen", as bools */
	struct pm_time now;
	const struct pm_observer *observer;

	enum pm_journal_action journal_as; /* set by change() if the journal is to record it */
	uint32_t count;
	struct pm_short_text outcome;
	char unmatched[PM_NAME_MAX + 1];
};

static const char *plural(uint32_t count)
{
	return count == 1 ? "" : "s";
}

static bool choose_in_live_db(struct action *action, const struct pm_db *copy,
			      const uint8_t *chosen)
{
	action->chosen = pm_choose_again(action->db, copy, chosen);
	action->ends = calloc((size_t)action->db->port_count + 1, sizeof(*action->ends));
	if (!action->chosen || !action->ends)
		return pm_fail(action->error, "out of memory");
	for (uint32_t i = 0; i < action->db->port_count; i++)
		action->ends[i] = action->chosen[i];
	return true;
}

/* With the lock held. Waits for the save, so that a confirmed change survives a kill. */
static void save_and_wait(struct pm_manager *manager)
{
	uint64_t save = manager->saving.saves_begun + 1;
	int64_t deadline_us = pm_in_ms(SAVE_WAIT_MS);

	pm_save_soon(manager);
	while (manager->saving.last_good_save < save && pm_job_busy(manager, PM_JOB_STATE) &&
	       pm_cond_wait(&manager->progress, &manager->lock, deadline_us))
		;
}

/* It has its own event queue: the sweep thread's is private, and is gone while disabled. */
static bool change_db(struct pm_manager *manager, struct action *action, const struct pm_db *copy,
		      const uint8_t *chosen)
{
	struct pm_event_log log = { .config = &manager->config, .caught_up = true };
	struct pm_event_queue events;

	pm_event_queue_open(&events, manager, &log);
	action->observer = &events.observer;
	pm_lock(manager);
	action->db = manager->db;
	action->config = &manager->config;
	action->now = pm_now();
	action->now.wall_ms = pm_db_now(action->db, action->now);

	bool done = (!chosen || choose_in_live_db(action, copy, chosen)) && action->change(action);

	if (done) {
		struct pm_journal_order order = { .action = action->journal_as,
						  .pattern = action->line.pattern,
						  .chosen = action->chosen,
						  .silence = &action->line.silence,
						  .for_ms = action->line.for_ms };

		pm_journal_note_order(manager, &order, action->now.wall_ms);
		save_and_wait(manager);
	}
	if (!log.caught_up)
		manager->event_log.caught_up = false;
	pm_unlock(manager);
	pm_event_queue_flush(&events);
	action->observer = NULL;
	free(action->chosen);
	free(action->ends);
	return done;
}

static bool has_db(struct pm_manager *manager)
{
	pm_lock(manager);

	bool exists = manager->db;

	pm_unlock(manager);
	return exists;
}

/* The pattern is matched on a copy of the DB, so that a slow one cannot hold the lock. */
static bool act(const struct pm_call *call, struct action *action)
{
	action->error = call->error;
	if (!has_db(call->manager))
		return pm_fail(call->error, "there are no totals before the first enable");
	if (!action->line.pattern)
		return change_db(call->manager, action, NULL, NULL);

	struct pm_db *copy = pm_reader_copy(call->manager, true, call->error);
	uint8_t *chosen = copy ? pm_choose_and_check(copy, action->line.pattern, action->unmatched,
						     call->error) :
				 NULL;

	if (chosen && action->sweeps_first)
		pm_sweep_request(call->manager, SWEEP_WAIT_MS, &action->sweep_error);

	bool done = chosen && change_db(call->manager, action, copy, chosen);

	free(chosen);
	pm_reader_copy_free(copy);
	return done;
}

/* Parses the line, acts, and tells both the log and the caller what was done. */
static bool run(const struct pm_call *call, struct action *action)
{
	char shown[PM_NAME_MAX + 1];

	if (!pm_action_line_parse(&action->line, call->argument, action->options, call->error) ||
	    !act(call, action))
		return false;
	pm_name_clean(shown, action->line.pattern);
	pm_log(call->manager, PM_LOG_INFO, "%s %s: %s", action->name, shown, action->outcome.text);
	fprintf(call->out, "%s\n", action->outcome.text);
	/* Only a warning: a site's hostlist may include hosts that have no adapter. */
	if (*action->unmatched)
		fprintf(call->out, "nothing matches \"%s\"\n", action->unmatched);
	if (*action->sweep_error.text)
		fprintf(call->out, "errors since the last sweep will still count: %s\n",
			action->sweep_error.text);
	return true;
}

static uint32_t count_cables(const struct action *action)
{
	const struct pm_db *db = action->db;
	uint32_t count = 0;

	for (uint32_t i = 0; i < db->port_count; i++) {
		const struct pm_port *far = pm_port_far_end(db, &db->ports[i]);

		count += action->ends[i] && far && far >= &db->ports[i];
	}
	return count;
}

/* An alert that has been ended or silenced may have stood for a module's alarm. */
static void uncover_alarms(const struct action *action)
{
	struct pm_db *db = action->db;

	for (uint32_t i = 0;
	     action->config->vendor_queries == PM_VENDOR_ALWAYS && i < db->phy.count; i++)
		pm_phy_review(db, action->config, pm_side_at(&db->phy, i), action->now,
			      action->observer);
}

static bool clear(struct action *action)
{
	struct pm_db *db = action->db;

	action->journal_as = PM_JOURNAL_CLEAR;
	if (!(action->chosen ? pm_db_reset_ports(db, action->chosen, action->now.wall_ms) :
			       pm_db_reset(db, action->now.wall_ms)))
		return pm_fail(action->error, "out of memory");
	pm_alerts_end(db, action->ends, action->now, action->observer);
	uncover_alarms(action);
	if (!action->chosen)
		return true;

	uint32_t cables = count_cables(action), ports = 0;

	for (uint32_t i = 0; i < db->port_count; i++)
		ports += action->ends[i];
	action->outcome = pm_short_text("cleared %" PRIu32 " cable%s (%" PRIu32 " port%s)", cables,
					plural(cables), ports, plural(ports));
	return true;
}

/* Sweep first, so that errors of a replaced cable are not blamed on the new one. */
bool pm_run_clear(const struct pm_call *call)
{
	return run(call, &(struct action){ "clear", clear, .options = PM_BIT(PM_OPTION_REASON),
					   .sweeps_first = true });
}

bool pm_run_clear_counters(const struct pm_call *call)
{
	return act(call, &(struct action){ .change = clear });
}

static bool forget(struct action *action)
{
	struct pm_forgotten gone =
		pm_forget(action->db, action->ends, action->now, action->observer);

	action->outcome =
		pm_short_text("forgot %" PRIu32 " node%s and %" PRIu32 " cable%s", gone.nodes,
			      plural(gone.nodes), gone.cables, plural(gone.cables));
	if (gone.standbys)
		pm_append(action->outcome.text, sizeof(action->outcome.text),
			  ", and %" PRIu32 " standby SM%s", gone.standbys, plural(gone.standbys));
	return gone.nodes || gone.cables || gone.standbys ||
	       pm_fail(action->error, "nothing to forget: no node or cable is missing there");
}

bool pm_run_forget(const struct pm_call *call)
{
	return run(call, &(struct action){ "forget", forget, .options = 0 });
}

static bool remove_absent(struct action *action)
{
	pm_forget(action->db, NULL, action->now, action->observer);
	action->count = pm_forget_expired(action->db, INT64_MAX, (struct pm_time){ 0 }, NULL);
	return true;
}

bool pm_run_clear_inactive(const struct pm_call *call)
{
	struct action action = { .change = remove_absent };

	if (has_db(call->manager))
		act(call, &action);
	fprintf(call->out, "Removed %" PRIu32 " nodes from Database\n", action.count);
	return true;
}

static bool silence(struct action *action)
{
	struct pm_silence *wanted = &action->line.silence;

	action->journal_as = PM_JOURNAL_SILENCE;
	if (action->line.for_ms)
		wanted->until_ms = action->now.wall_ms + (int64_t)action->line.for_ms;

	uint32_t count = pm_silence_set(action->db, action->chosen, wanted, action->now.wall_ms,
					action->error),
		 cables = count_cables(action);

	if (count && wanted->alert != PM_EVERY_ALERT) {
		pm_alerts_uncover(action->db, action->config, action->now, action->observer);
		uncover_alarms(action);
	}
	action->outcome = pm_short_text(
		"set %" PRIu32 " silence%s on %" PRIu32 " cable%s, for %s", count, plural(count),
		cables, plural(cables),
		action->line.for_ms ? pm_duration_text(action->line.for_ms).text : "ever");
	return count;
}

bool pm_run_silence(const struct pm_call *call)
{
	if (*call->argument)
		return run(call, &(struct action){ "silence", silence,
						   .options = PM_BIT(PM_ACTION_OPTIONS) - 1 });

	struct pm_db *db = pm_reader_copy(call->manager, true, call->error);

	if (!db)
		return false;
	pm_silences_write(call->out, db);
	pm_reader_copy_free(db);
	return true;
}

static bool unsilence(struct action *action)
{
	struct pm_lifted lifted = pm_silence_lift(action->db, action->chosen,
						  action->line.silence.alert, action->now.wall_ms);

	action->journal_as = lifted.count ? PM_JOURNAL_UNSILENCE : PM_JOURNAL_NOTHING;
	action->outcome = pm_short_text(
		"ended %" PRIu32 " silence%s%s", lifted.count, plural(lifted.count),
		lifted.still_covered ? "; a wider one still holds there: see \"silence\"" : "");
	return true;
}

bool pm_run_unsilence(const struct pm_call *call)
{
	return run(call,
		   &(struct action){ "unsilence", unsilence, .options = PM_BIT(PM_OPTION_ALERT) });
}

static bool drop_redirects(struct action *action)
{
	for (uint32_t i = 0; i < action->db->port_count; i++)
		if (!action->chosen || action->chosen[i] & ~PM_CHOSEN_FAR_END)
			pm_redirect_drop(&action->db->ports[i]);
	return true;
}

bool pm_run_clear_redir(const struct pm_call *call)
{
	struct action action = { .change = drop_redirects,
				 .line.pattern = *call->argument ? call->argument : NULL };

	return !has_db(call->manager) || act(call, &action);
}
