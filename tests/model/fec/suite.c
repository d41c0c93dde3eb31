/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "suite.h"

#include "../world/runner.h"
#include "osmperfmgr/config/alert_kinds.h"

struct world *world;
struct manager *sm, *other_sm;
struct model_node *leaf, *spine, *host;
struct model_fec *fec;

struct pm_port_view seen(void)
{
	return manager_view(sm, leaf, 1);
}

struct pm_ber seen_ber(void)
{
	return pm_port_ber(sm->db, seen().port);
}

bool alerting(void)
{
	return seen().alerts & PM_BIT(PM_ALERT_RAW_BER);
}

void set_ber(double ber)
{
	model_fec_run(fec, model_link(&leaf->ports[1]), world->now.mono_us);
	fec->ber = ber;
}

void set_link(uint8_t lanes, uint8_t speed)
{
	leaf->ports[1].link = host->ports[1].link =
		(struct pm_link){ .lanes = lanes, .speed = speed };
}

static struct model_node *add_node(const char *name, uint8_t type, uint8_t ports)
{
	struct model_node *node =
		model_add(&world->fabric, name, type, ports, MODEL_MODERN | MODEL_FEC);

	for (uint32_t number = 1; number <= ports; number++) {
		node->ports[number].link.speed = PM_NDR;
		node->ports[number].fec.ber = HEALTHY_BER;
		model_count(node, number, PM_RCV_DATA, 1000);
	}
	return node;
}

struct model_node *add_switch(uint8_t ports)
{
	struct model_node *node = add_node("switch", PM_NODE_SWITCH, ports);

	for (uint8_t number = 1; number < ports; number += 2)
		model_cable(node, number, node, number + 1);
	return node;
}

void sweeps(uint32_t count)
{
	if (!sm->db)
		manager_start(sm);
	while (count--)
		manager_sweep(sm);
}

static void set_up(void)
{
	world = world_create(0);
	sm = &world->manager[0];
	other_sm = &world->manager[1];
	leaf = add_node("leaf", PM_NODE_SWITCH, 2);
	spine = add_node("spine", PM_NODE_SWITCH, 1);
	host = add_node("host", PM_NODE_CA, 1);
	model_cable(leaf, 1, host, 1);
	model_cable(leaf, 2, spine, 1);
	fec = &leaf->ports[1].fec;
}

static void tear_down(void)
{
	world_destroy(world);
}

int main(void)
{
	TCase *tests = tcase_create("fec");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	add_rate_tests(tests);
	add_residual_tests(tests);
	add_total_tests(tests);
	add_device_tests(tests);
	add_stall_tests(tests);
	add_output_tests(tests);
	return run_tests(tests);
}
