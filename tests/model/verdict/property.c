/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Two hours in the life of a site, for each seed. Hosts reboot and healthy counters grow, while
 * faults are planted. The manager is restarted, killed, finds its file late, or hands over to a
 * standby. In the journals, each fault must be raised once and then cleared, and nothing else may.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/journal_events.h"
#include "osmperfmgr/report/humanize.h"
#include "osmperfmgr/util/text.h"

#include "../world/random.h"
#include "site.h"

#define QUICK_SEEDS 40
#define TICK_S 10
#define TICKS (2 * 3600 / TICK_S)

/* So that even the slowest fault has had the time to reach its threshold. */
#define LAST_START (TICKS / 2)

enum kind { LOST_SWITCH, DEAD_CABLE, BAD_CABLE, FLAPPING_CABLE, BURST, KINDS };

enum upset { RESTART, KILL, LATE_FILE, FAILOVER, UPSETS };

static const char *const kind_names[KINDS] = { "lost switches", "dead cables", "bad cables",
					       "flapping cables", "bursts of errors" };

struct fault {
	struct model_node *node; /* NULL if this run has none of the kind */
	uint32_t number;
	uint32_t alert;
	uint32_t start, end; /* ticks */
	uint32_t pace;	     /* ticks between two flaps, or two bursts of errors */
	uint32_t alerts;     /* that a master has raised */
	bool told;	     /* by any manager */
	bool open[WORLD_MANAGERS];
};

struct boot {
	uint32_t steps_left; /* the power goes off and on in turn */
	uint32_t next;	     /* tick */
};

struct run {
	struct site site;
	uint64_t random;
	uint32_t tick;
	uint32_t reboot_odds;
	bool looks_at_once; /* else it takes a topology only before each sweep */
	bool changed;
	uint32_t late_sweeps; /* until the state file is there */
	uint64_t seen_seq[WORLD_MANAGERS];
	uint32_t journal; /* the one that is being read */
	struct fault faults[KINDS];
	struct boot boots[SITE_HOSTS];
};

static struct {
	uint64_t planted[KINDS], once, missed, repeated, false_alerts, wrong_verdicts, reboots;
	uint64_t upsets[UPSETS], left_open;
} tally;

static uint32_t between(struct run *run, uint32_t least, uint32_t most)
{
	return least + (uint32_t)random_below(&run->random, most - least + 1);
}

static bool is_on_cable(const struct fault *fault, uint64_t guid, uint32_t number)
{
	const struct model_port *port = &fault->node->ports[fault->number];

	return (guid == fault->node->guid && number == fault->number) ||
	       (guid == port->peer->guid && number == port->peer_number);
}

/* To a standby that was away, the cable's worst counter may have filled and look less bad. */
static bool may_alert_as(const struct fault *fault, uint32_t alert)
{
	return fault->alert == alert || (fault->told && PM_BIT(fault->alert) & PM_DAMAGE_ALERTS &&
					 PM_BIT(alert) & PM_DAMAGE_ALERTS);
}

static struct fault *fault_of(struct run *run, const struct pm_journal_entry *entry)
{
	for (struct fault *fault = run->faults; fault != run->faults + KINDS; fault++)
		if (fault->node && may_alert_as(fault, pm_alert_find(entry->alert)) &&
		    run->tick >= fault->start &&
		    (fault->number ? is_on_cable(fault, entry->end[0].guid, entry->end[0].number) :
				     entry->end[0].guid == fault->node->guid))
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
		printf("seed %" PRIu64 ", tick %u: a false %s\n", run->site.world->seed, run->tick,
		       entry->description);
		return true;
	}
	/* A standby that sees a fault for itself tells of it too. */
	fault->alerts += raised && (!fault->told ||
				    run->site.listeners[run->journal].manager == run->site.sm);
	fault->told |= raised;
	fault->open[run->journal] = strcmp(entry->event, PM_CLEARED_EVENT) != 0;
	return true;
}

static void read_journals(struct run *run)
{
	for (run->journal = 0; run->journal < WORLD_MANAGERS; run->journal++) {
		const struct pm_journal *journal = run->site.listeners[run->journal].journal;

		if (pm_journal_next(journal) - 1 > run->seen_seq[run->journal])
			pm_journal_each(journal, read_event, run);
		run->seen_seq[run->journal] = pm_journal_next(journal) - 1;
	}
}

static bool is_taken(const struct run *run, const struct model_node *node, uint32_t number)
{
	const struct model_node *lost = run->faults[LOST_SWITCH].node;

	for (enum kind kind = DEAD_CABLE; kind < KINDS; kind++)
		if (run->faults[kind].node && is_on_cable(&run->faults[kind], node->guid, number))
			return true;
	return node == lost || node->ports[number].peer == lost;
}

/* Each fault has a cable to itself, so that each is a cause of its own. */
static void choose_cable(struct run *run, struct fault *fault, uint32_t first_number)
{
	struct model_node *node;
	uint32_t number;

	do {
		node = run->site.leaf[between(run, 0, SITE_LEAVES - 1)];
		number = between(run, first_number, SITE_SPARE - 1);
	} while (is_taken(run, node, number));
	fault->node = node;
	fault->number = number;
}

static void plant(struct run *run, enum kind kind)
{
	struct fault *fault = &run->faults[kind];
	struct site *site = &run->site;

	fault->start = between(run, 30, LAST_START);
	fault->end = random_one_in(&run->random, 2) ? TICKS : fault->start + between(run, 180, 300);
	switch (kind) {
	case LOST_SWITCH:
		fault->alert = PM_ALERT_SWITCH_LOST;
		fault->node = RANDOM_CHOICE(&run->random, struct model_node *, site->leaf[1],
					    site->leaf[2], site->spine[0]);
		break;
	case DEAD_CABLE:
		fault->alert = PM_ALERT_LINK_DOWN;
		choose_cable(run, fault, SITE_UPLINK);
		break;
	case BAD_CABLE:
		fault->alert = RANDOM_CHOICE(&run->random, uint32_t, PM_ALERT_SYMBOL_ERR,
					     PM_ALERT_RCV_ERR, PM_ALERT_LINK_RECOVER);
		fault->pace = between(run, 1, 20);
		choose_cable(run, fault, 1);
		break;
	case BURST:
		fault->alert = PM_ALERT_SYMBOL_ERR;
		fault->end = fault->start;
		choose_cable(run, fault, SITE_UPLINK);
		break;
	default:
		fault->alert = PM_ALERT_FLAPS;
		fault->pace = between(run, 3, 20);
		choose_cable(run, fault, 1);
	}
	tally.planted[kind]++;
}

static void flap(struct run *run, const struct fault *fault, uint32_t age)
{
	bool of_host = fault->number < SITE_UPLINK;

	if (age % fault->pace == 0)
		site_unplug(fault->node, fault->number);
	/* Between switches, a down that the SM sees is an alert of its own, so these are brief. */
	if (age % fault->pace == of_host || run->tick == fault->end)
		site_plug(fault->node, fault->number);
	run->changed |= of_host;
}

/* Its own counter grows fastest. The others pass their thresholds later, at both ends. */
static void damage(const struct fault *fault)
{
	static const uint32_t alerts[] = { PM_ALERT_SYMBOL_ERR, PM_ALERT_RCV_ERR,
					   PM_ALERT_LINK_RECOVER };
	const struct model_port *port = &fault->node->ports[fault->number];

	for (size_t i = 0; i < PM_ARRAY_SIZE(alerts); i++) {
		const struct pm_alert_kind *kind = &pm_alert_kinds[alerts[i]];

		model_count(fault->node, fault->number, kind->counter,
			    kind->preset / (alerts[i] == fault->alert ? 5 : 10));
		model_count(port->peer, port->peer_number, kind->counter, kind->preset / 10);
	}
}

static void act_out(struct run *run, enum kind kind)
{
	const struct fault *fault = &run->faults[kind];
	uint32_t age = run->tick - fault->start;
	bool begins = !age, ends = run->tick == fault->end;

	if (!fault->node || run->tick < fault->start || run->tick > fault->end)
		return;
	run->changed |= begins || ends;
	if (kind == LOST_SWITCH && (begins || ends))
		(begins ? site_power_off : site_power_on)(fault->node);
	else if (kind == DEAD_CABLE && (begins || ends))
		(begins ? site_unplug : site_plug)(fault->node, fault->number);
	else if (kind == BAD_CABLE && age % fault->pace == 0)
		damage(fault);
	else if (kind == FLAPPING_CABLE)
		flap(run, fault, age);
	else if (kind == BURST)
		model_count(fault->node, fault->number, PM_SYMBOL_ERR, 30000);
}

/* A boot takes the link down up to four times, and the adapter is reset at each. */
static void boot_host(struct run *run, uint32_t index)
{
	const struct fault *flapping = &run->faults[FLAPPING_CABLE];
	struct model_node *host = run->site.host[index];
	struct boot *boot = &run->boots[index];

	if (run->tick < boot->next || (flapping->node && is_on_cable(flapping, host->guid, 1)))
		return;
	if (!boot->steps_left) {
		if (!random_one_in(&run->random, run->reboot_odds))
			return;
		boot->steps_left = 2 * between(run, 1, 4);
		tally.reboots++;
	}
	(host->absent ? site_power_on : site_power_off)(host);
	run->changed = true;
	boot->next = run->tick + (--boot->steps_left ? between(run, 1, 12) : 30);
}

static void make_noise(struct run *run)
{
	struct model_node *leaf = run->site.leaf[between(run, 0, SITE_LEAVES - 1)];
	uint32_t number = between(run, 1, SITE_SPARE - 1);

	site_carry(&run->site, between(run, 1000, 1000000));
	model_count(leaf, number, PM_RCV_RELAY_ERR, between(run, 0, 3000));
	model_count(leaf, number, PM_VL15_DROPPED, between(run, 0, 200));
	model_count(leaf, number, PM_SYMBOL_ERR, between(run, 0, 1));
	if (!model_linked(leaf, number))
		model_count(leaf, number, PM_XMIT_DISCARDS, between(run, 0, 5000));
}

/* Once errors have been told of, the alert window keeps them for most of an hour. */
static bool needs_a_person(const struct run *run, enum kind kind)
{
	const struct fault *fault = &run->faults[kind];

	if (kind == BURST)
		return fault->told && run->tick < fault->start + 3300 / TICK_S;
	return run->tick < fault->end && (kind <= DEAD_CABLE || fault->told);
}

/* It is OK until a fault begins, and not OK while one lasts. */
static void check_verdict(struct run *run)
{
	bool ok = site_severity(run->site.sm) == PM_OK, any_began = false, needed = false;

	read_journals(run);
	/* The manager then has a problem to show. */
	if (run->late_sweeps)
		return;
	for (enum kind kind = 0; kind < KINDS; kind++) {
		bool began = run->faults[kind].node && run->tick >= run->faults[kind].start;

		any_began |= began;
		needed |= began && needs_a_person(run, kind);
	}
	if (ok ? !needed : any_began)
		return;
	tally.wrong_verdicts++;
	printf("seed %" PRIu64 ", tick %u: wrongly %s\n", run->site.world->seed, run->tick,
	       ok ? "OK" : "not OK");
}

static void sweep_now(struct manager *manager)
{
	manager_begin(manager);
	manager_finish(manager);
}

/* The standby has just started, so it has missed all that came before. */
static void fail_over(struct run *run)
{
	struct site *site = &run->site;

	manager_start(site->standby);
	if (random_one_in(&run->random, 2))
		sweep_now(site->standby);
	read_journals(run);
	(random_one_in(&run->random, 2) ? manager_stop : manager_crash)(site->sm);
	site_fail_over(site);
	manager_look(site->sm);
}

/* Both state files are on one shared disk. */
static void set_late(struct run *run, uint32_t sweeps)
{
	run->late_sweeps = sweeps;
	run->site.sm->own_file.out_of_reach = run->site.standby->own_file.out_of_reach = sweeps;
}

static void upset(struct run *run)
{
	struct manager *sm = run->site.sm;
	enum upset upset = between(run, 0, UPSETS - 1);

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
	set_late(run, upset == LATE_FILE ? between(run, 1, 3) : 0);
	manager_start(sm);
}

static void sweep(struct run *run)
{
	if (run->late_sweeps) {
		set_late(run, run->late_sweeps - 1);
		site_look(&run->site);
	} else if (random_one_in(&run->random, 15)) {
		upset(run);
	} else {
		site_look(&run->site);
	}
	sweep_now(run->site.sm);
	check_verdict(run);
}

static void play_tick(struct run *run)
{
	bool due = (uint64_t)run->tick * TICK_S * 1000 % run->site.sm->config.period_ms == 0;

	world_wait(run->site.world, UINT64_C(1000) * TICK_S);
	run->changed = false;
	for (enum kind kind = 0; kind < KINDS; kind++)
		act_out(run, kind);
	for (uint32_t i = 0; i < SITE_HOSTS; i++)
		boot_host(run, i);
	make_noise(run);
	if (due) {
		sweep(run);
	} else if (run->changed && run->looks_at_once) {
		site_look(&run->site);
		check_verdict(run);
	}
}

/* All is mended, and both managers see an alert window go by. */
static void wind_down(struct run *run)
{
	struct site *site = &run->site;

	for (enum kind kind = 0; kind < KINDS; kind++)
		act_out(run, kind);
	set_late(run, 0);
	manager_start(site->standby);
	for (uint32_t i = 0; i < 3; i++) {
		site_look(site);
		sweep_now(site->sm);
		manager_sweep(site->standby);
		world_wait(site->world, site->sm->config.alert_window_ms);
	}
	read_journals(run);
}

static void count_alerts(const struct run *run)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		const struct fault *fault = &run->faults[kind];

		if (!fault->node)
			continue;
		tally.once += fault->alerts == 1;
		tally.missed += fault->alerts == 0;
		tally.repeated += fault->alerts > 1;
		if (fault->open[0] || fault->open[1]) {
			tally.left_open++;
			printf("seed %" PRIu64 ": one of the %s was never cleared\n",
			       run->site.world->seed, kind_names[kind]);
		}
		if (fault->alerts != 1)
			printf("seed %" PRIu64 ": one of the %s, at %s:%u, alerted %u times\n",
			       run->site.world->seed, kind_names[kind], fault->node->name,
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

static void play(uint64_t seed, bool with_log)
{
	struct run run = { .random = ~seed };
	struct site *site = &run.site;

	site_build(site, seed);
	site->world->unjudged = true;
	site->world->traced = with_log;
	site->sm->config.log_errors = false;
	site->sm->config.period_ms = RANDOM_CHOICE(&run.random, uint64_t, 30000, 60000, 180000);
	site->standby->config = site->sm->config;
	site->sm->inherits = &site->standby->own_file;
	site->standby->inherits = &site->sm->own_file;
	for (uint32_t i = 0; i < site->world->fabric.node_count; i++)
		site->world->fabric.nodes[i].capabilities =
			RANDOM_CHOICE(&run.random, uint32_t, MODEL_LEGACY, MODEL_MODERN);
	run.reboot_odds = RANDOM_CHOICE(&run.random, uint32_t, 10, 60, 300);
	run.looks_at_once = !random_one_in(&run.random, 3);
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (random_one_in(&run.random, 2))
			plant(&run, kind);
	site_carry(site, UINT64_C(1) << 40);
	manager_start(site->sm);
	manager_sweep(site->sm);
	manager_save(site->sm);
	for (run.tick = 1; run.tick < TICKS; run.tick++)
		play_tick(&run);
	wind_down(&run);
	count_alerts(&run);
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
