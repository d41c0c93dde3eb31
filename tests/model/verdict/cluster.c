/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "cluster.h"

#include <stdio.h>

#include "osmperfmgr/report/humanize.h"

#define SPINES 2

static uint8_t free_port(const struct model_node *node)
{
	uint8_t number = 1;

	while (node->ports[number].peer)
		number++;
	return number;
}

static void join(struct model_node *a, struct model_node *b)
{
	model_cable(a, free_port(a), b, free_port(b));
}

static struct model_node *add_switch(struct cluster *cluster, struct site *site, const char *kind,
				     uint32_t number, uint32_t ports)
{
	struct model_fabric *fabric = &site->world->fabric;
	bool aggregates = cluster->shape.has_aggregation;
	struct model_node *node =
		model_add(fabric, pm_short_text("%s%u", kind, number).text, PM_NODE_SWITCH,
			  (uint8_t)(ports + aggregates), MODEL_LEGACY);

	if (aggregates)
		model_cable(node, node->last_number,
			    model_add(fabric, "Mellanox Technologies Aggregation Node", PM_NODE_CA,
				      1, MODEL_LEGACY),
			    1);
	return cluster->switches[cluster->switch_count++] = node;
}

void cluster_name_adapter(const struct host *host, uint32_t index, bool booted)
{
	struct model_node *adapter = host->adapters[index];

	if (booted && *host->name)
		snprintf(adapter->name, sizeof(adapter->name), "%.15s mlx5_%u", host->name, index);
	else
		snprintf(adapter->name, sizeof(adapter->name), "%s",
			 booted ? "localhost HCA-1" : "MT4123 ConnectX6 Mellanox Technologies");
}

static struct host *add_host(struct cluster *cluster, struct site *site, const char *name,
			     uint32_t adapters, uint8_t ports)
{
	struct host *host = &cluster->hosts[cluster->host_count++];

	snprintf(host->name, sizeof(host->name), "%.15s", name);
	for (; host->adapter_count < adapters; host->adapter_count++) {
		host->adapters[host->adapter_count] =
			model_add(&site->world->fabric, "", PM_NODE_CA, ports, MODEL_LEGACY);
		cluster_name_adapter(host, host->adapter_count, true);
	}
	return host;
}

/* With three tiers, the leaves are in two pods, whose spines meet at two cores. */
static void add_upper_tiers(struct cluster *cluster, struct site *site)
{
	uint32_t leaves = cluster->switch_count, pods = cluster->shape.tiers - 1;

	for (uint32_t i = 0; i < pods * SPINES; i++) {
		struct model_node *spine =
			add_switch(cluster, site, "spine", i + 1, leaves / pods + 5);

		for (uint32_t leaf = i / SPINES; leaf < leaves; leaf += pods)
			join(cluster->switches[leaf], spine);
	}
	for (uint32_t i = 0; pods > 1 && i < SPINES; i++) {
		struct model_node *core = add_switch(cluster, site, "core", i + 1, pods * SPINES);

		for (uint32_t spine = 0; spine < pods * SPINES; spine++)
			join(cluster->switches[leaves + spine], core);
	}
}

void cluster_build(struct cluster *cluster, struct site *site, struct shape shape)
{
	*cluster = (struct cluster){ .shape = shape };
	for (uint32_t rail = 0; rail < shape.rails; rail++)
		add_switch(cluster, site, "leaf", rail, shape.hosts + SPINES + 1);

	struct model_node *service = add_switch(cluster, site, "service", 1, 4 + SPINES);

	for (uint32_t i = 0; i < shape.hosts; i++) {
		struct host *host = add_host(cluster, site, pm_short_text("gpu%02u", i + 1).text,
					     shape.rails, 1);

		for (uint32_t rail = 0; rail < shape.rails; rail++)
			join(host->adapters[rail], cluster->switches[rail]);
	}
	for (uint32_t i = 0; i < 2; i++) {
		cluster->sm_ports[i] =
			add_host(cluster, site, pm_short_text("sm%u", i + 1).text, 1, 1)
				->adapters[0];
		join(cluster->sm_ports[i], service);
		join(add_host(cluster, site, "", 1, 1)->adapters[0], service);
	}
	add_upper_tiers(cluster, site);
	for (uint32_t i = 0; i < 2; i++) {
		struct host *host =
			add_host(cluster, site, pm_short_text("nas%u", i + 1).text, 1, SPINES);

		for (uint32_t spine = 0; spine < SPINES; spine++)
			join(host->adapters[0], cluster->switches[shape.rails + 1 + spine]);
	}
	site->own_port_guid = cluster->sm_ports[0]->guid + 1;
	cluster_run_sms(cluster, site, true, true);
}

void cluster_start_adapter(const struct host *host, uint32_t index, uint64_t training_errors)
{
	struct model_node *adapter = host->adapters[index];

	cluster_name_adapter(host, index, false);
	site_power_on(adapter);
	for (uint32_t number = 1; number <= adapter->last_number; number++) {
		const struct model_port *port = &adapter->ports[number];

		if (!model_linked(adapter, number))
			continue;
		model_count(adapter, number, PM_SYMBOL_ERR, training_errors);
		model_count(port->peer, port->peer_number, PM_SYMBOL_ERR, training_errors);
	}
}

void cluster_swap(struct model_node *a, struct model_node *b)
{
	struct model_port first = a->ports[1], second = b->ports[1];

	model_cable(a, 1, second.peer, second.peer_number);
	model_cable(b, 1, first.peer, first.peer_number);
}

void cluster_run_sms(const struct cluster *cluster, struct site *site, bool first, bool second)
{
	site->sms = (struct pm_sm_list){ .known = true };
	for (uint32_t i = 0; i < 2; i++) {
		if (!(i ? second : first))
			continue;
		site->sms.sm[site->sms.count] = (struct pm_topology_sm){
			.guid = cluster->sm_ports[i]->guid,
			.number = 1,
			.state = site->sms.count ? PM_SM_STANDBY : PM_SM_MASTER,
		};
		site->sms.count++;
	}
}
