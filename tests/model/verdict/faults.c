/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "faults.h"

#include "../world/random.h"

/* So that even the slowest fault has had the time to reach its threshold. */
#define LAST_START (TICKS / 2)
#define SICK_CABLES 5

const char *const kind_names[KINDS] = {
	"lost switches",   "sick switches",   "dead cables",	    "bad cables",
	"flapping cables", "unstable cables", "bursts of errors",   "dead adapters",
	"swapped rails",   "lost standbys",   "losses of every SM",
};

uint32_t between(struct life *life, uint32_t least, uint32_t most)
{
	return least + (uint32_t)random_below(&life->random, most - least + 1);
}

bool fault_is_at(const struct fault *fault, uint64_t guid, uint32_t number)
{
	const struct model_port *port = &fault->node->ports[fault->number];

	if (!fault->number)
		return guid == fault->node->guid || (fault->other && guid == fault->other->guid);
	return (guid == fault->node->guid && number == fault->number) ||
	       (guid == port->peer->guid && number == port->peer_number);
}

static bool touches(const struct fault *fault, const struct model_node *node, uint32_t number)
{
	const struct model_port *port = &node->ports[number];

	return fault->node && port->peer &&
	       (fault_is_at(fault, node->guid, number) ||
		fault_is_at(fault, port->peer->guid, port->peer_number));
}

static bool is_taken(const struct life *life, const struct model_node *node, uint32_t number)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (touches(&life->faults[kind], node, number))
			return true;
	return false;
}

static bool choose_switch(struct life *life, struct fault *fault, uint32_t last)
{
	uint32_t index = between(life, 0, last);
	struct model_node *node = life->cluster.switches[index];

	for (uint32_t number = 1; number <= node->last_number; number++)
		if (is_taken(life, node, number))
			return false;
	fault->node = node;
	/* The manager itself is on the leaf that follows the rails'. */
	return index != life->cluster.shape.rails;
}

/* A rail's leaf has its hosts on its first ports, and then two uplinks. */
static bool choose_cable(struct life *life, struct fault *fault, bool to_host, bool to_switch)
{
	const struct shape *shape = &life->cluster.shape;
	struct model_node *leaf = life->cluster.switches[between(life, 0, shape->rails - 1)];
	uint32_t number =
		between(life, to_host ? 1 : shape->hosts + 1, shape->hosts + (to_switch ? 2 : 0));
	bool free = !is_taken(life, leaf, number);

	fault->node = leaf;
	fault->number = number;
	return free;
}

static bool choose_swap(struct life *life, struct fault *fault)
{
	const struct shape *shape = &life->cluster.shape;
	const struct host *host = &life->cluster.hosts[between(life, 0, shape->hosts - 1)];
	uint32_t first = between(life, 0, shape->rails - 1),
		 second = between(life, 0, shape->rails - 1);

	fault->node = host->adapters[first];
	fault->other = host->adapters[second];
	return first != second && !is_taken(life, fault->node, 1) &&
	       !is_taken(life, fault->other, 1);
}

static bool choose_place(struct life *life, struct fault *fault, enum kind kind)
{
	const struct cluster *cluster = &life->cluster;

	switch (kind) {
	case LOST_SWITCH:
		fault->alert = PM_ALERT_SWITCH_LOST;
		return choose_switch(life, fault, cluster->switch_count - 1);
	case SICK_SWITCH:
		fault->alert = PM_ALERT_SWITCH_ERRORS;
		return choose_switch(life, fault, cluster->shape.rails - 1);
	case DEAD_CABLE:
		fault->alert = PM_ALERT_LINK_DOWN;
		return choose_cable(life, fault, false, true);
	case BAD_CABLE:
		fault->alert = RANDOM_CHOICE(&life->random, uint32_t, PM_ALERT_SYMBOL_ERR,
					     PM_ALERT_RCV_ERR, PM_ALERT_LINK_RECOVER);
		return choose_cable(life, fault, true, true);
	case FLAPPING_CABLE:
		fault->alert = PM_ALERT_FLAPS;
		fault->pace = PM_MAX(fault->pace, 3);
		return choose_cable(life, fault, true, true);
	case UNSTABLE_CABLE:
		fault->alert = PM_ALERT_UNSTABLE;
		fault->pace = 100;
		fault->end = fault->start + 3 * fault->pace - 1;
		return choose_cable(life, fault, true, true);
	case BURST:
		fault->alert = PM_ALERT_SYMBOL_ERR;
		fault->end = fault->start;
		return choose_cable(life, fault, false, true);
	case DEAD_ADAPTER:
		fault->alert = PM_ALERT_ADAPTER_DOWN;
		/* A host whose only other rail is lost is simply off. */
		return choose_cable(life, fault, true, false) &&
		       cluster->shape.rails > 1U + !!life->faults[LOST_SWITCH].node +
						      !!life->faults[FLAPPING_CABLE].node;
	case SWAPPED_RAILS:
		fault->alert = PM_ALERT_WRONG_RAIL;
		return choose_swap(life, fault);
	case LOST_STANDBY:
		fault->alert = PM_ALERT_STANDBY_LOST;
		fault->node = cluster->sm_ports[1];
		return true;
	default:
		fault->alert = PM_ALERT_NO_MASTER;
		fault->node = cluster->sm_ports[0];
		return !life->faults[LOST_STANDBY].node;
	}
}

bool fault_plant(struct life *life, enum kind kind)
{
	for (uint32_t tries = 0; tries < 20; tries++) {
		struct fault fault = { .start = between(life, 60, LAST_START),
				       .pace = between(life, 1, 20) };

		fault.end = random_one_in(&life->random, 2) ? TICKS :
							      fault.start + between(life, 180, 300);
		if (choose_place(life, &fault, kind)) {
			life->faults[kind] = fault;
			return true;
		}
	}
	return false;
}

static void flap(struct life *life, const struct fault *fault, uint32_t age)
{
	bool of_host = fault->node->ports[fault->number].peer->type == PM_NODE_CA;

	if (age % fault->pace == 0)
		site_unplug(fault->node, fault->number);
	/* Between switches, a down that the SM sees is an alert of its own, so these are brief. */
	if (age % fault->pace == of_host || life->tick == fault->end)
		site_plug(fault->node, fault->number);
	life->changed |= of_host;
}

/* Its own counter grows fastest. The others pass their thresholds later, at both ends. */
static void damage(struct life *life, const struct fault *fault)
{
	static const uint32_t alerts[] = { PM_ALERT_SYMBOL_ERR, PM_ALERT_RCV_ERR,
					   PM_ALERT_LINK_RECOVER };
	const struct model_port *port = &fault->node->ports[fault->number];

	if (!model_linked(fault->node, fault->number))
		return;
	for (size_t i = 0; i < PM_ARRAY_SIZE(alerts); i++) {
		const struct pm_alert_kind *kind = &pm_alert_kinds[alerts[i]];

		model_count(fault->node, fault->number, kind->counter,
			    kind->preset / (alerts[i] == fault->alert ? 5 : 10));
		model_count(port->peer, port->peer_number, kind->counter, kind->preset / 10);
	}
	/* Later hops count the packets that it has spoiled. */
	for (uint32_t i = 0; i < life->cluster.switch_count; i++)
		if (!life->cluster.switches[i]->absent)
			model_count(life->cluster.switches[i], 1, PM_RCV_REMOTE_ERR, 5);
}

static void act_out(struct life *life, enum kind kind)
{
	const struct fault *fault = &life->faults[kind];
	uint32_t age = life->tick - fault->start;
	bool begins = !age, turns = begins || life->tick == fault->end,
	     due = age % fault->pace == 0;

	life->changed |= turns;
	if (kind == LOST_SWITCH && turns)
		(begins ? site_power_off : site_power_on)(fault->node);
	else if ((kind == DEAD_CABLE || kind == DEAD_ADAPTER) && turns)
		(begins ? site_unplug : site_plug)(fault->node, fault->number);
	else if (kind == BAD_CABLE && due)
		damage(life, fault);
	else if (kind == FLAPPING_CABLE || kind == UNSTABLE_CABLE)
		flap(life, fault, age);
	else if (kind == BURST)
		model_count(fault->node, fault->number, PM_SYMBOL_ERR, 30000);
	else if (kind == SWAPPED_RAILS && turns)
		cluster_swap(fault->node, fault->other);
	else if ((kind == LOST_STANDBY || kind == NO_SM) && turns)
		cluster_run_sms(&life->cluster, &life->site, !begins || kind == LOST_STANDBY,
				!begins);
	for (uint32_t number = 1; kind == SICK_SWITCH && due && number <= SICK_CABLES; number++)
		model_count(fault->node, number, PM_SYMBOL_ERR, 150);
}

void faults_act(struct life *life)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		const struct fault *fault = &life->faults[kind];

		if (fault->node && life->tick >= fault->start && life->tick <= fault->end)
			act_out(life, kind);
	}
}

/* A reboot would be a second cause of what the fault does, so it waits for its alert, or for its
 * end. */
static bool may_reboot(const struct life *life, const struct host *host)
{
	for (uint32_t i = 0; i < host->adapter_count; i++) {
		const struct model_node *adapter = host->adapters[i];

		if (adapter == life->cluster.sm_ports[0] || adapter == life->cluster.sm_ports[1])
			return false;
		for (enum kind kind = SICK_SWITCH; kind < KINDS; kind++) {
			const struct fault *fault = &life->faults[kind];

			if (touches(fault, adapter, 1) &&
			    (!fault->told || (kind < DEAD_ADAPTER && life->tick <= fault->end)))
				return false;
		}
	}
	return true;
}

/* The adapters go one by one, come back one by one with their factory names, and are named. */
static void take_boot_step(struct life *life, const struct host *host, struct boot *boot)
{
	uint32_t count = host->adapter_count, step = boot->step++;

	life->changed = true;
	if (step < count) {
		site_power_off(host->adapters[step]);
		if (step + 1 == count)
			boot->next += random_one_in(&life->random, 20) ? between(life, 60, 200) :
									 between(life, 1, 12);
	} else if (step < 2 * count) {
		cluster_start_adapter(host, step - count,
				      random_one_in(&life->random, 2) ? life->training_errors : 0);
		boot->next += between(life, 0, 2);
	} else {
		for (uint32_t i = 0; i < count; i++)
			cluster_name_adapter(host, i, true);
		boot->step = 0;
		boot->next += --boot->cycles ? between(life, 1, 12) : 30;
	}
}

static void boot_host(struct life *life, const struct host *host, struct boot *boot)
{
	if (!boot->cycles && life->tick >= boot->next && may_reboot(life, host) &&
	    random_one_in(&life->random, life->reboot_odds)) {
		*boot = (struct boot){ .cycles = between(life, 1, 4), .next = life->tick };
		life->reboots++;
	}
	while (boot->cycles && life->tick >= boot->next)
		take_boot_step(life, host, boot);
}

void life_goes_on(struct life *life)
{
	struct cluster *cluster = &life->cluster;
	struct model_node *leaf = cluster->switches[between(life, 0, cluster->shape.rails - 1)];
	uint32_t number = between(life, 1, cluster->shape.hosts + 2);

	for (uint32_t i = 0; i < cluster->host_count; i++)
		boot_host(life, &cluster->hosts[i], &life->boots[i]);
	site_carry(&life->site, between(life, 1000, 1000000));
	model_count(leaf, number, PM_RCV_RELAY_ERR, between(life, 0, 3000));
	model_count(leaf, number, PM_VL15_DROPPED, between(life, 0, 200));
	model_count(leaf, number, PM_SYMBOL_ERR, between(life, 0, 1));
	if (!model_linked(leaf, number))
		model_count(leaf, number, PM_XMIT_DISCARDS, between(life, 0, 5000));
}

void life_finish_boot(struct life *life, uint32_t host)
{
	while (life->boots[host].step)
		take_boot_step(life, &life->cluster.hosts[host], &life->boots[host]);
}
