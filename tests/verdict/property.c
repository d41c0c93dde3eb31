/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Two hours in the life of a site, for each seed. Hosts reboot, healthy counters grow and the
 * manager restarts, while faults are planted. Each fault must alert once, and nothing else may.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/util/text.h"

#include "../model/random.h"
#include "site.h"

#define QUICK_SEEDS 40
#define TICK_S 10
#define TICKS (2 * 3600 / TICK_S)

/* So that even the slowest fault has had the time to reach its threshold. */
#define LAST_START (TICKS / 2)

enum kind { LOST_SWITCH, DEAD_CABLE, BAD_CABLE, FLAPPING_CABLE, KINDS };

static const char *const kind_names[KINDS] = { "lost switches", "dead cables", "bad cables",
					       "flapping cables" };

struct fault {
	struct model_node *node; /* NULL if this run has none of the kind */
	uint32_t number;
	uint32_t alert;
	uint32_t start, end; /* ticks */
	uint32_t pace;	     /* ticks between two flaps, or two bursts of errors */
	uint32_t alerts;
};

struct boot {
	uint32_t steps_left; /* the power goes off and on in turn */
	uint32_t next;	     /* tick */
};

struct run {
	struct site site; /* first, so that its callback finds the run */
	uint64_t random;
	uint32_t tick;
	uint32_t reboot_odds;
	bool looks_at_once; /* else it takes a topology only before each sweep */
	bool changed;
	struct fault faults[KINDS];
	struct boot boots[SITE_HOSTS];
};

static struct {
	uint64_t planted[KINDS], once, missed, repeated, false_alerts, wrong_verdicts, reboots;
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

static void on_alert(struct site *site, const struct pm_event *event)
{
	struct run *run = (struct run *)site;

	for (struct fault *fault = run->faults; fault != run->faults + KINDS; fault++) {
		if (!fault->node || fault->alert != event->alert || run->tick < fault->start)
			continue;
		if (fault->number ? is_on_cable(fault, event->guid, event->number) :
				    event->guid == fault->node->guid) {
			fault->alerts++;
			return;
		}
	}
	tally.false_alerts++;
	printf("seed %" PRIu64 ", tick %u: a false %s at %s:%u\n", site->world->seed, run->tick,
	       pm_alert_name(event->alert),
	       pm_node_name(site->sm->db, pm_db_find(site->sm->db, event->guid)), event->number);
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

/* It is OK until a fault begins, and not OK while a switch or a cable is gone. */
static void check_verdict(struct run *run)
{
	bool ok = site_severity(run->site.sm) == PM_OK, any_began = false, gone = false;

	for (enum kind kind = 0; kind < KINDS; kind++) {
		const struct fault *fault = &run->faults[kind];
		bool began = fault->node && run->tick >= fault->start;

		any_began |= began;
		gone |= began && kind <= DEAD_CABLE && run->tick < fault->end;
	}
	if (ok ? !gone : any_began)
		return;
	tally.wrong_verdicts++;
	printf("seed %" PRIu64 ", tick %u: wrongly %s\n", run->site.world->seed, run->tick,
	       ok ? "OK" : "not OK");
}

static void sweep(struct run *run)
{
	struct manager *sm = run->site.sm;

	if (random_one_in(&run->random, 40)) {
		manager_stop(sm);
		manager_start(sm);
	} else {
		site_look(&run->site);
	}
	manager_begin(sm);
	manager_finish(sm);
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

static void count_alerts(const struct run *run)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		const struct fault *fault = &run->faults[kind];

		if (!fault->node)
			continue;
		tally.once += fault->alerts == 1;
		tally.missed += fault->alerts == 0;
		tally.repeated += fault->alerts > 1;
		if (fault->alerts != 1)
			printf("seed %" PRIu64 ": one of the %s, at %s:%u, alerted %u times\n",
			       run->site.world->seed, kind_names[kind], fault->node->name,
			       fault->number, fault->alerts);
	}
}

static void play(uint64_t seed, bool with_log)
{
	struct run run = { .random = ~seed };
	struct site *site = &run.site;

	site_build(site, seed);
	site->raised = on_alert;
	site->world->unjudged = true;
	site->sm->config.log_errors = false;
	site->sm->config.period_ms = RANDOM_CHOICE(&run.random, uint64_t, 30000, 60000, 180000);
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
	for (run.tick = 1; run.tick < TICKS; run.tick++)
		play_tick(&run);
	count_alerts(&run);
	if (with_log && !fflush(site->sm->log_stream))
		fputs(site->sm->log, stdout);
	world_destroy(site->world);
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
	printf("\n%" PRIu64 " faults alerted once, %" PRIu64 " never and %" PRIu64
	       " again; %" PRIu64 " false alerts, %" PRIu64 " wrong verdicts\n",
	       tally.once, tally.missed, tally.repeated, tally.false_alerts, tally.wrong_verdicts);
	return tally.missed || tally.repeated || tally.false_alerts || tally.wrong_verdicts;
}
