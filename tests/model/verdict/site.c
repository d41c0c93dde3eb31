/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "site.h"

#include <stdlib.h>

#include "osmperfmgr/db/clock.h"
#include "osmperfmgr/health/alerts.h"
#include "osmperfmgr/health/figures.h"
#include "osmperfmgr/health/journal_events.h"
#include "osmperfmgr/health/subnet_managers.h"
#include "osmperfmgr/report/humanize.h"

static void hear(void *context, struct pm_db *db, const struct pm_event *event)
{
	struct site_listener *listener = context;

	listener->witness.event(listener->witness.context, db, event);
	if (event->type < PM_ARRAY_SIZE(listener->site->events))
		listener->site->events[event->type]++;
	pm_journal_record(listener->journal, db, event);
	if (event->type == PM_EVENT_SWEEP_ENDED)
		pm_journal_match_alerts(listener->journal, db, event->time.wall_ms,
					pm_saving_caught_up(&listener->manager->saving));
}

static struct model_node *add(struct site *site, const char *kind, uint32_t index, uint8_t type,
			      uint8_t ports)
{
	return model_add(&site->world->fabric, pm_short_text("%s%u", kind, index + 1).text, type,
			 ports, MODEL_LEGACY);
}

void site_open(struct site *site, uint64_t seed)
{
	*site = (struct site){ .world = world_create(seed) };
	site->sm = &site->world->manager[0];
	site->standby = &site->world->manager[1];
	for (uint32_t i = 0; i < WORLD_MANAGERS; i++) {
		struct manager *manager = &site->world->manager[i];

		site->listeners[i] = (struct site_listener){ site, manager, manager->observer,
							     pm_journal_create(1) };
		manager->observer = (struct pm_observer){ hear, &site->listeners[i] };
	}
}

void site_build(struct site *site, uint64_t seed)
{
	site_open(site, seed);
	for (uint32_t i = 0; i < SITE_SPINES; i++)
		site->spine[i] = add(site, "spine", i, PM_NODE_SWITCH, SITE_LEAVES);
	for (uint8_t i = 0; i < SITE_LEAVES; i++) {
		site->leaf[i] = add(site, "leaf", i, PM_NODE_SWITCH, SITE_SPARE);
		for (uint8_t up = 0; up < SITE_SPINES; up++)
			model_cable(site->leaf[i], SITE_UPLINK + up, site->spine[up], i + 1);
	}
	for (uint8_t i = 0; i < SITE_HOSTS; i++) {
		site->host[i] = add(site, "host", i, PM_NODE_CA, 1);
		model_cable(site->host[i], 1, site->leaf[i / SITE_HOSTS_PER_LEAF],
			    i % SITE_HOSTS_PER_LEAF + 1);
	}
}

void site_destroy(struct site *site)
{
	world_destroy(site->world);
	for (uint32_t i = 0; i < WORLD_MANAGERS; i++)
		pm_journal_destroy(site->listeners[i].journal);
}

void site_fail_over(struct site *site)
{
	struct manager *old = site->sm;

	site->sm = site->standby;
	site->standby = old;
	site->sm->is_master = true;
	old->is_master = false;
}

void site_look_as(struct site *site, struct manager *sm)
{
	struct pm_time now = site->world->now;

	manager_look(sm);
	now.wall_ms = pm_db_now(sm->db, now);
	sm->db->stat[PM_STAT_PORT_GUID] = site->own_port_guid;
	pm_alerts_review_topology(sm->db, &sm->config, now, &sm->observer);
	pm_sms_review(sm->db, &(struct pm_topology){ .sms = site->sms }, now, &sm->observer);
	pm_schedule_wake_by(&sm->schedule, 0);
}

void site_look(struct site *site)
{
	site_look_as(site, site->sm);
}

void site_carry(struct site *site, uint64_t words)
{
	struct model_fabric *fabric = &site->world->fabric;

	for (struct model_node *node = fabric->nodes; node != fabric->nodes + fabric->node_count;
	     node++)
		for (uint32_t number = 1; number <= node->last_number; number++)
			PM_FOR_EACH_BIT(id, model_linked(node, number) ? PM_DATA_SET : 0)
				model_count(node, number, id, words);
}

static void count_down(struct model_node *node, uint32_t number)
{
	const struct model_port *port = &node->ports[number];

	if (!model_linked(node, number))
		return;
	model_count(node, number, PM_LINK_DOWNED, 1);
	model_count(port->peer, port->peer_number, PM_LINK_DOWNED, 1);
}

void site_unplug(struct model_node *node, uint32_t number)
{
	count_down(node, number);
	node->ports[number].unplugged = true;
}

void site_plug(struct model_node *node, uint32_t number)
{
	node->ports[number].unplugged = false;
}

void site_power_off(struct model_node *node)
{
	for (uint32_t number = 1; number <= node->last_number; number++)
		count_down(node, number);
	node->absent = true;
}

void site_power_on(struct model_node *node)
{
	for (uint32_t number = 1; number <= node->last_number; number++)
		model_wipe(node, number, MODEL_COUNTER_SET);
	node->absent = false;
}

struct pm_db *site_snapshot(struct manager *manager)
{
	int64_t now_ms = pm_db_now(manager->db, manager->world->now);
	struct pm_db *db = pm_db_copy(manager->db);

	if (!db)
		abort();
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)now_ms;
	db->stat[PM_STAT_PERIOD_MS] = manager->config.period_ms;
	db->stat[PM_STAT_ENABLED] = db->stat[PM_STAT_BOUND] = db->stat[PM_STAT_HIDE_ABSENT] = 1;
	pm_verdict_prepare(db);
	pm_figures(db, db->stat);
	return db;
}

enum pm_severity site_severity(struct manager *manager)
{
	struct pm_db *db = site_snapshot(manager);
	struct pm_judgement judgement;

	if (!pm_judge(&judgement, db, NULL, NULL))
		abort();
	free(judgement.alerts);
	pm_db_destroy(db);
	return judgement.severity;
}
