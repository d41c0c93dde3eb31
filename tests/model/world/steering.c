/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "steering.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "osmperfmgr/ib/link.h"
#include "umad_io.h"

#define LIDS 0xc000
#define PORTS 256
#define QKEY_WHEN_REDIRECTED 0x1234

enum verb {
	CAPABILITIES,
	SERVICE,
	SILENCE,
	COUNT,
	PLAN,
	UNCLEARABLE,
	REDIRECT,
	UNPLUG,
	LOCAL_PORT,
	DRAW_BERS,
	BER,
	FEC_COUNT
};

static struct model_steering steering;
static struct model_node *nodes[LIDS];
static uint64_t orders_done;

/* The rate comes in parts per 10^18. */
static void set_ber(struct model_port *port, const uint64_t *argument)
{
	model_fec_run(&port->fec, model_link(port), model_now_us());
	port->fec.ber = (double)argument[1] / 1e18;
	port->fec.weak_lane = (uint8_t)argument[2];
}

static void obey(struct model_node *node, uint16_t lid, const struct model_order *order)
{
	const uint64_t *argument = order->argument;

	switch (order->verb) {
	case CAPABILITIES:
		node->capabilities = (uint32_t)argument[0];
		break;
	case SERVICE:
		node->service_us = (uint32_t)argument[0];
		break;
	case SILENCE:
		node->silent = argument[0] && lid % argument[0] == 0;
		break;
	case COUNT:
		model_count(node, argument[0] % PORTS, argument[1] % MODEL_COUNTERS, argument[2]);
		break;
	case PLAN:
		node->plan = (struct model_plan){ .fault = (enum model_fault)argument[0],
						  .method = (uint32_t)argument[1],
						  .attribute = (uint32_t)argument[2],
						  .count = (uint32_t)argument[3] };
		break;
	case UNCLEARABLE:
		node->unclearable = (uint32_t)argument[0];
		break;
	case DRAW_BERS:
		node->draws_bers = true;
		break;
	case BER:
		set_ber(&node->ports[argument[0] % PORTS], argument);
		break;
	case FEC_COUNT:
		model_fec_correct(&node->ports[argument[0] % PORTS].fec, argument[1] % MODEL_LANES,
				  argument[2]);
		model_fec_lose(&node->ports[argument[0] % PORTS].fec, argument[3]);
		break;
	case REDIRECT:
		node->redirect = (struct pm_address){ .qp = (uint32_t)argument[0],
						      .qkey = QKEY_WHEN_REDIRECTED,
						      .lid = lid,
						      .pkey = PM_DEFAULT_PKEY };
		break;
	}
}

/* Not from the heap, whose size the benchmark reads. Only the ports in use take memory. */
static struct model_node *create_node(uint16_t lid)
{
	struct model_node *node =
		mmap(NULL, sizeof(*node) + PORTS * sizeof(*node->ports), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (node == MAP_FAILED)
		err(EXIT_FAILURE, "model: a node");
	node->ports = (struct model_port *)(node + 1);
	node->guid = lid;
	node->last_number = PORTS - 2;
	node->capabilities = MODEL_LEGACY;
	for (uint64_t i = 0; i < orders_done; i++)
		if (!steering.board->order[i].lid || steering.board->order[i].lid == lid)
			obey(node, lid, &steering.board->order[i]);
	return node;
}

static struct model_node *route(struct model_subnet *subnet, const struct pm_address *to)
{
	(void)subnet;
	if (to->lid >= LIDS)
		return NULL;
	if (steering.port_state &&
	    (steering.port_state != PM_LINK_ACTIVE ||
	     (steering.pkeys[to->pkey_index % 2] | 0x8000) != PM_DEFAULT_PKEY))
		return NULL;
	if (!nodes[to->lid])
		nodes[to->lid] = create_node(to->lid);

	struct model_node *node = nodes[to->lid];

	if (to->qp == PM_DEFAULT_QP)
		return node;
	return to->qp == node->redirect.qp && to->qkey == node->redirect.qkey ? node : NULL;
}

static void open_board(void)
{
	const char *path = getenv("OSMPERF_MODEL");
	int file = open(path ? path : "", O_RDWR | O_CLOEXEC);

	steering.board =
		mmap(NULL, sizeof(*steering.board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (steering.board == MAP_FAILED)
		errx(EXIT_FAILURE, "model: OSMPERF_MODEL must name the file that steers it");
	close(file);
	steering.subnet.route = route;
}

struct model_steering *model_steer(void)
{
	if (!steering.board)
		open_board();
	for (; orders_done < steering.board->order_count; orders_done++) {
		const struct model_order *order = &steering.board->order[orders_done];

		if (order->verb == UNPLUG) {
			steering.unplugged = order->argument[0];
			steering.removals += steering.unplugged;
		} else if (order->verb == LOCAL_PORT) {
			steering.port_state = (uint32_t)order->argument[0];
			steering.pkeys[0] = (uint16_t)order->argument[1];
			steering.pkeys[1] = (uint16_t)order->argument[2];
		}
		for (uint16_t lid = 1; lid < LIDS; lid++)
			if (nodes[lid] && (!order->lid || order->lid == lid))
				obey(nodes[lid], lid, order);
	}
	return &steering;
}
