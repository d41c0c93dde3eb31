/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Two hours in the life of a cluster, for each seed. Hosts reboot and healthy counters grow, while
 * faults are planted. The manager is restarted, killed, finds its file late, or hands over to a
 * standby. In the journals, each fault must be raised once and then cleared, and nothing else may.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/journal_events.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/util/text.h"

#include "../world/random.h"
#include "faults.h"

#define QUICK_SEEDS 40
enum upset { RESTART, KILL, LATE_FILE, FAILOVER, UPSETS };

struct run {
	struct life life;
	bool looks_at_once; /* else it takes a topology only before each sweep */
	bool has_late_files;
	uint32_t late_sweeps; /* until the state file is there */
	uint64_t seen_seq[WORLD_MANAGERS];
	uint32_t journal; /* the one that is being read */
};

static struct {
	uint64_t planted[KINDS], once, missed, repeated, false_alerts, wrong_verdicts, reboots;
	uint64_t upsets[UPSETS], left_open;
} tally;

/*
 * A cable that flaps is link_unstable until link_flaps takes that alert's place. To a standby that
 * was away, a cable's worst counter may have filled and look less bad.
 */
static bool may_alert_as(const struct fault *fault, uint32_t alert)
{
	if (fault->alert == PM_ALERT_FLAPS && alert == PM_ALERT_UNSTABLE)
		return true;
	return fault->alert == alert || (fault->told && PM_BIT(fault->alert) & PM_DAMAGE_ALERTS &&
					 PM_BIT(alert) & PM_DAMAGE_ALERTS);
}

static struct fault *fault_of(struct run *run, const struct pm_journal_entry *entry)
{
	for (struct fault *fault = run->life.faults; fault != run->life.faults + KINDS; fault++)
		if (fault->node && may_alert_as(fault, pm_alert_find(entry->alert)) &&
		    run->life.tick >= fault->start &&
		    fault_is_at(fault, entry->end[0].guid, entry->end[0].number))
			return fault;
	return NULL;
}

static bool read_event(void *context, const struct pm_journal_entry *entry)
{
	struct run *run = context;

	if (entry->seq <= run->seen_seq[run->journal] || !entry->severity)
		return true;

	struct fault *fault = fault_of(run, entry);
	bool raised = !strcmp(entry->event, PM_RAISED_EVENT);

	if (!fault) {
		tally.false_alerts++;
		printf("seed %" PRIu64 ", tick %u: a false %s\n", run->life.site.world->seed,
		       run->life.tick, entry->description);
		return true;
	}
	if (pm_alert_find(entry->alert) == PM_ALERT_UNSTABLE && fault->alert == PM_ALERT_FLAPS) {
		fault->unstable[run->journal] = strcmp(entry->event, PM_CLEARED_EVENT) != 0;
		/* It must not come back after link_flaps, of which only the state file tells. */
		fault->alerts +=
			raised && fault->told && !run->late_sweeps &&
			run->life.site.listeners[run->journal].manager == run->life.site.sm &&
			fault->open[run->journal];
		return true;
	}
	/* A standby that sees a fault for itself tells of it too. */
	fault->alerts +=
		raised && (!fault->told ||
			   run->life.site.listeners[run->journal].manager == run->life.site.sm);
	fault->told |= raised;
	fault->open[run->journal] = strcmp(entry->event, PM_CLEARED_EVENT) != 0;
	return true;
}

static void read_journals(struct run *run)
{
	for (run->journal = 0; run->journal < WORLD_MANAGERS; run->journal++) {
		const struct pm_journal *journal = run->life.site.listeners[run->journal].journal;

		if (pm_journal_next(journal) - 1 > run->seen_seq[run->journal])
			pm_journal_each(journal, read_event, run);
		run->seen_seq[run->journal] = pm_journal_next(journal) - 1;
	}
}

/* Once errors have been told of, the alert window keeps them for most of an hour. */
static bool needs_a_person(const struct run *run, enum kind kind)
{
	const struct fault *fault = &run->life.faults[kind];

	if (kind == BURST)
		return fault->told && run->life.tick < fault->start + 3300 / TICK_S;
	return run->life.tick < fault->end &&
	       (kind == LOST_SWITCH || kind == DEAD_CABLE || kind == LOST_STANDBY || fault->told);
}

/* It is OK until a fault begins, and not OK while one lasts. */
static void check_verdict(struct run *run)
{
	bool ok = site_severity(run->life.site.sm) == PM_OK, any_began = false, needed = false;

	read_journals(run);
	/* The manager then has a problem to show. */
	if (run->late_sweeps)
		return;
	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool began = run->life.faults[kind].node &&
			     run->life.tick >= run->life.faults[kind].start;

		any_began |= began;
		needed |= began && needs_a_person(run, kind);
	}
	if (ok ? !needed : any_began)
		return;
	tally.wrong_verdicts++;
	printf("seed %" PRIu64 ", tick %u: wrongly %s\n", run->life.site.world->seed,
	       run->life.tick, ok ? "OK" : "not OK");
}

static void sweep_now(struct manager *manager)
{
	manager_begin(manager);
	manager_finish(manager);
}

/* The standby has just started, so it has missed all that came before. */
static void fail_over(struct run *run)
{
	struct site *site = &run->life.site;

	read_journals(run);
	manager_start(site->standby);
	manager_save(site->standby);
	site_look_as(site, site->standby);
	if (random_one_in(&run->life.random, 2))
		sweep_now(site->standby);
	(random_one_in(&run->life.random, 2) ? manager_stop : manager_crash)(site->sm);
	/* Again, since the standby's watch goes on while the master stops. */
	read_journals(run);
	site_fail_over(site);
	site_look(site);
}

/* Both state files are on one shared disk. */
static void set_late(struct run *run, uint32_t sweeps)
{
	run->late_sweeps = sweeps;
	run->life.site.sm->own_file.out_of_reach = run->life.site.standby->own_file.out_of_reach =
		sweeps;
}

static void upset(struct run *run)
{
	struct manager *sm = run->life.site.sm;
	enum upset upset = between(&run->life, 0, UPSETS - 1);

	if (upset == LATE_FILE && !run->has_late_files)
		upset = RESTART;

	tally.upsets[upset]++;
	if (upset == FAILOVER) {
		fail_over(run);
		return;
	}
	/* The kill comes before the save of what the last sweep has found. */
	sm->disk_full = upset == KILL;
	if (upset == KILL)
		sweep_now(sm);
	(upset == KILL ? manager_crash : manager_stop)(sm);
	sm->disk_full = false;
	set_late(run, upset == LATE_FILE ? between(&run->life, 1, 3) : 0);
	manager_start(sm);
	site_look(&run->life.site);
}

static void sweep(struct run *run)
{
	if (run->late_sweeps) {
		set_late(run, run->late_sweeps - 1);
		site_look(&run->life.site);
	} else if (random_one_in(&run->life.random, 15)) {
		upset(run);
	} else {
		site_look(&run->life.site);
	}
	sweep_now(run->life.site.sm);
	check_verdict(run);
}

static void play_tick(struct run *run)
{
	bool due =
		(uint64_t)run->life.tick * TICK_S * 1000 % run->life.site.sm->config.period_ms == 0;

	world_wait(run->life.site.world, UINT64_C(1000) * TICK_S);
	run->life.changed = false;
	faults_act(&run->life);
	life_goes_on(&run->life);
	if (due) {
		sweep(run);
	} else if (run->life.changed && run->looks_at_once) {
		site_look(&run->life.site);
		check_verdict(run);
	}
}

/* All is mended, and both managers see days go by. */
static void wind_down(struct run *run)
{
	struct site *site = &run->life.site;

	faults_act(&run->life);
	for (uint32_t i = 0; i < run->life.cluster.host_count; i++)
		life_finish_boot(&run->life, i);
	set_late(run, 0);
	manager_start(site->standby);
	for (uint32_t i = 0; i < 3; i++) {
		site_look(site);
		sweep_now(site->sm);
		site_look_as(site, site->standby);
		sweep_now(site->standby);
		world_wait(site->world, PM_UNSTABLE_MS);
	}
	read_journals(run);
}

static void count_alerts(const struct run *run)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		const struct fault *fault = &run->life.faults[kind];

		if (!fault->node)
			continue;
		tally.once += fault->alerts == 1;
		tally.missed += fault->alerts == 0;
		tally.repeated += fault->alerts > 1;
		if (fault->open[0] || fault->open[1] || fault->unstable[0] || fault->unstable[1]) {
			tally.left_open++;
			printf("seed %" PRIu64 ": one of the %s was never cleared\n",
			       run->life.site.world->seed, kind_names[kind]);
		}
		if (fault->alerts != 1)
			printf("seed %" PRIu64 ": one of the %s, at %s:%u, alerted %u times\n",
			       run->life.site.world->seed, kind_names[kind], fault->node->name,
			       fault->number, fault->alerts);
	}
}

static bool print_event(void *context, const struct pm_journal_entry *entry)
{
	const struct site_listener *listener = context;

	printf("manager %td: ", listener - listener->site->listeners);
	pm_journal_print(stdout, pm_short_text("%" PRIu64, entry->time_ms / 1000 % 100000).text,
			 entry);
	return true;
}

static struct shape draw_shape(struct life *life)
{
	struct shape shape = { .rails = RANDOM_CHOICE(&life->random, uint32_t, 1, 2, 4, 8) };

	shape.hosts = shape.rails == 8 ? 4 : between(life, 4, 6);
	shape.tiers = between(life, 2, 3);
	shape.has_aggregation = random_one_in(&life->random, 2);
	return shape;
}

static void play(uint64_t seed, bool with_log)
{
	struct run run = { .life.random = ~seed };
	struct site *site = &run.life.site;

	site_open(site, seed);
	cluster_build(&run.life.cluster, site, draw_shape(&run.life));
	site->world->unjudged = true;
	site->world->traced = with_log;
	site->sm->config.log_errors = false;
	site->sm->config.period_ms =
		RANDOM_CHOICE(&run.life.random, uint64_t, 30000, 60000, 180000);
	site->standby->config = site->sm->config;
	site->sm->watches = site->standby->watches = seed % 4 != 0;
	site->sm->inherits = &site->standby->own_file;
	site->standby->inherits = &site->sm->own_file;
	for (uint32_t i = 0; i < site->world->fabric.node_count; i++) {
		struct model_node *node = &site->world->fabric.nodes[i];

		node->capabilities =
			RANDOM_CHOICE(&run.life.random, uint32_t, MODEL_LEGACY, MODEL_MODERN);
		node->capabilities |= (seed + i) % 3 ? MODEL_ALL_PORTS : 0;
		/* Nobody knows whether real ones answer. */
		node->silent = strstr(node->name, "Aggregation") && seed % 2;
	}
	run.life.reboot_odds = RANDOM_CHOICE(&run.life.random, uint32_t, 10, 60, 300);
	run.looks_at_once = !random_one_in(&run.life.random, 3);
	/* Without its file a manager cannot know of a host's last boot, nor of the faults of the
	 * past. */
	run.has_late_files = random_one_in(&run.life.random, 4);
	run.life.training_errors = run.has_late_files ? 0 : 120;
	for (enum kind kind = 0; kind < KINDS; kind++)
		tally.planted[kind] +=
			!(run.has_late_files && (kind == SICK_SWITCH || kind == UNSTABLE_CABLE)) &&
			random_one_in(&run.life.random, 3) && fault_plant(&run.life, kind);
	site_carry(site, UINT64_C(1) << 40);
	manager_start(site->sm);
	site_look(site);
	manager_sweep(site->sm);
	manager_save(site->sm);
	for (run.life.tick = 1; run.life.tick < TICKS; run.life.tick++)
		play_tick(&run);
	wind_down(&run);
	count_alerts(&run);
	tally.reboots += run.life.reboots;
	for (uint32_t i = 0; with_log && i < WORLD_MANAGERS; i++)
		pm_journal_each(site->listeners[i].journal, print_event, &site->listeners[i]);
	site_destroy(site);
}

int main(int argc, char **argv)
{
	uint64_t seeds = QUICK_SEEDS, first_seed = 1;

	if (argc > 3 || (argc > 1 && !pm_parse_number(argv[1], &seeds)) ||
	    (argc > 2 && !pm_parse_number(argv[2], &first_seed))) {
		fprintf(stderr, "usage: %s [SEEDS [FIRST_SEED]]\n", argv[0]);
		return 2;
	}
	for (uint64_t i = 0; i < seeds; i++)
		play(first_seed + i, seeds == 1);
	printf("%" PRIu64 " seeds, with %" PRIu64 " reboots", seeds, tally.reboots);
	for (enum kind kind = 0; kind < KINDS; kind++)
		printf(", %" PRIu64 " %s", tally.planted[kind], kind_names[kind]);
	printf("\n%" PRIu64 " restarts, %" PRIu64 " kills, %" PRIu64 " late files, %" PRIu64
	       " failovers\n",
	       tally.upsets[RESTART], tally.upsets[KILL], tally.upsets[LATE_FILE],
	       tally.upsets[FAILOVER]);
	printf("%" PRIu64 " faults alerted once, %" PRIu64 " never and %" PRIu64 " again; %" PRIu64
	       " never cleared, %" PRIu64 " false alerts, %" PRIu64 " wrong verdicts\n",
	       tally.once, tally.missed, tally.repeated, tally.left_open, tally.false_alerts,
	       tally.wrong_verdicts);
	return tally.missed || tally.repeated || tally.left_open || tally.false_alerts ||
	       tally.wrong_verdicts;
}
