/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "flows.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "../world/random.h"
#include "osmperfmgr/ib/tick.h"

/* A step is the time of one packet on the fastest link. */
#define WARM_UP_STEPS 1500
#define MEASURED_STEPS 3000
#define BURST_PERIOD_STEPS 1500
#define PAUSE_STEPS 40

/* An application has only so much on its way. */
#define MOST_BACKLOG 8

#define MESSAGE_PACKETS 8
#define PACKET_BYTES 4096
#define PAYLOAD_SHARE 0.98 /* of a link's time, which the data counters see */

/* A buffer that is this full has its sender waiting, but for the moment of a returned credit. */
#define NEARLY_FULL (FLOWS_BUFFER - 2)
#define LONGEST_CHAIN 32

static uint32_t node_index(const struct flows *flows, const struct model_node *node)
{
	return (uint32_t)(node - flows->fabric->nodes);
}

struct flow_port *flows_port(struct flows *flows, const struct model_node *node, uint32_t number)
{
	return &flows->ports[node->ports + number - flows->fabric->ports];
}

static uint32_t number_of(const struct flows *flows, const struct flow_port *port)
{
	return (uint32_t)(flows->fabric->ports + (port - flows->ports) - port->node->ports);
}

static double link_rate(const struct model_node *node, uint32_t number)
{
	return pm_link_data_rate(&node->ports[number].link);
}

static double tick_bytes(const struct flows *flows, const struct model_node *node, uint32_t number)
{
	uint16_t tick = node->type == PM_NODE_SWITCH ? flows->switch_tick : flows->adapter_tick;

	return (tick & PM_TICK_BYTES) *
	       (tick & PM_TICK_WHOLE_PORT ? 1 : node->ports[number].link.lanes);
}

static bool chance(struct flows *flows, double share)
{
	return (double)random_below(&flows->random, 1 << 24) < share * (1 << 24);
}

struct flows *flows_create(struct model_fabric *fabric, uint64_t seed)
{
	struct flows *flows = calloc(1, sizeof(*flows));

	assert(flows);
	flows->fabric = fabric;
	flows->random = seed;
	flows->switch_tick = flows->adapter_tick = PM_TICK_QUANTUM;
	for (struct model_node *node = fabric->nodes; node < fabric->nodes + fabric->node_count;
	     node++) {
		for (uint32_t number = 1; number <= node->last_number; number++) {
			const struct model_port *port = &node->ports[number];

			flows_port(flows, node, number)->node = node;
			if (model_linked(node, number))
				flows_port(flows, node, number)->far =
					flows_port(flows, port->peer, port->peer_number);
		}
	}
	routing_find(&flows->routing, fabric);
	return flows;
}

static uint8_t nth_output(uint64_t outputs, uint64_t n)
{
	for (n %= pm_set_count(outputs); n; n--)
		outputs &= outputs - 1;
	return (uint8_t)__builtin_ctzll(outputs);
}

uint8_t flows_route(const struct flows *flows, const struct model_node *node,
		    const struct model_node *to)
{
	return flows->routing.output[node_index(flows, node)][node_index(flows, to)];
}

void flows_add(struct flows *flows, struct model_node *from, struct model_node *to, double load,
	       double duty)
{
	assert(flows->count < FLOWS_MOST && from != to);
	flows->flow[flows->count++] =
		(struct flow){ .from = from, .to = to, .load = load, .duty = duty };
}

void flows_add_all_to_all(struct flows *flows, struct model_node *const *hosts, uint32_t count,
			  double load)
{
	flows->jobs++;
	for (uint32_t i = 0; i < count; i++) {
		flows_add(flows, hosts[i], hosts[(i + 1) % count], load, 1);
		flows->flow[flows->count - 1].job = flows->jobs;
	}
}

static void ask_for_output(struct flows *flows, const struct flow_port *in, uint8_t output)
{
	flows_port(flows, in->node, output)->wanted_by |= PM_BIT(number_of(flows, in));
}

static void arrive(struct flows *flows, struct flow_port *port, struct packet packet)
{
	uint32_t node = node_index(flows, port->node);

	if (port->node->type == PM_NODE_SWITCH) {
		packet.output = flows->adaptive ?
					nth_output(flows->routing.shortest[node][packet.to],
						   random_below(&flows->random, 5040)) :
					flows->routing.output[node][packet.to];
		if (!flows->fifo)
			ask_for_output(flows, port, packet.output);
	}
	port->buffer[port->held++] = packet;
}

/* Once a step, so that no such input passes on more than a packet in that time. */
static void ask_for_oldest_packets(struct flows *flows)
{
	for (const struct flow_port *in = flows->ports;
	     in < flows->ports + flows->fabric->port_count; in++)
		if (in->held && in->node->type == PM_NODE_SWITCH)
			ask_for_output(flows, in, in->buffer[0].output);
}

/* An output serves its inputs in turn, and each input's packets for it in order. */
static struct packet take_from_input(struct flows *flows, struct flow_port *out)
{
	uint64_t later = out->wanted_by & ~(PM_BIT(out->turn) * 2 - 1);
	uint32_t number = number_of(flows, out), place = 0;
	struct flow_port *in;
	struct packet packet;
	bool more = false;

	out->turn = (uint32_t)__builtin_ctzll(later ? later : out->wanted_by);
	in = flows_port(flows, out->node, out->turn);
	while (in->buffer[place].output != number)
		place++;
	packet = in->buffer[place];
	for (in->held--; place < in->held; place++) {
		in->buffer[place] = in->buffer[place + 1];
		more |= in->buffer[place].output == number;
	}
	if (!more || flows->fifo)
		out->wanted_by &= ~PM_BIT(out->turn);
	return packet;
}

static void start_message(struct flows *flows, struct flow *flow)
{
	const struct flow *other;

	do
		other = &flows->flow[random_below(&flows->random, flows->count)];
	while (other == flow || other->job != flow->job);
	flow->to = other->from;
	flow->left = MESSAGE_PACKETS;
}

/* A host serves its flows in turn. Its wanted_by counts their backlog. */
static struct packet take_from_flow(struct flows *flows, struct flow_port *out)
{
	struct flow *flow;

	do {
		out->turn = (out->turn + 1) % out->flow_count;
		flow = &flows->flow[out->first_flow + out->turn];
	} while (!flow->backlog);
	if (flow->job && !flow->left)
		start_message(flows, flow);
	flow->left--;
	flow->backlog--;
	out->wanted_by--;
	return (struct packet){ .from = (uint8_t)node_index(flows, flow->from),
				.to = (uint8_t)node_index(flows, flow->to) };
}

/* Follows packets downstream to a port that has had credits of late, or that sends to a host. */
static void blame(struct flows *flows, const struct flow_port *waiting, double now)
{
	const struct flow_port *port = waiting;

	for (uint32_t hops = 0; hops < LONGEST_CHAIN; hops++) {
		const struct flow_port *far = port->far;

		if (far->held < NEARLY_FULL || far->node->type != PM_NODE_SWITCH ||
		    (now - port->waited_at) * port->speed > FLOWS_BUFFER) {
			flows->blamed[port - flows->ports][waiting - flows->ports]++;
			return;
		}

		uint64_t place = flows->fifo ? 0 : random_below(&flows->random, far->held);

		port = flows_port(flows, far->node, far->buffer[place].output);
	}
}

static void send(struct flows *flows, struct flow_port *port, double now)
{
	double start = PM_MAX(port->free_at, now);
	struct packet packet;

	if (!port->wanted_by || start >= now + 1)
		return;
	if (port->far->held == FLOWS_BUFFER) {
		port->waited += now + 1 - start;
		port->waited_at = now;
		blame(flows, port, now);
		return;
	}
	packet = port->node->type == PM_NODE_SWITCH ? take_from_input(flows, port) :
						      take_from_flow(flows, port);
	port->free_at = start + 1 / port->speed;
	port->sent++;
	flows->carried[port - flows->ports][packet.from]++;
	arrive(flows, port->far, packet);
}

static void drain(struct flows *flows, struct flow_port *port, double now)
{
	if (port->pauses > 0 && chance(flows, port->pauses / PAUSE_STEPS))
		port->drained_at = now + PAUSE_STEPS;
	/* A healthy host is faster than its link, and so catches up after a pause. */
	while (port->held && port->drained_at < now + 1) {
		port->drained_at = PM_MAX(port->drained_at, now) +
				   1 / (port->speed * (port->drain > 0 ? port->drain : 2));
		port->held--;
	}
}

static void offer(struct flows *flows, struct flow *flow, uint32_t step)
{
	struct flow_port *port = flows_port(flows, flow->from, 1);

	if (step % BURST_PERIOD_STEPS < flow->duty * BURST_PERIOD_STEPS &&
	    flow->backlog < MOST_BACKLOG &&
	    (flow->load >= 1 || chance(flows, flow->load * port->speed))) {
		flow->backlog++;
		port->wanted_by++;
	}
}

static void run_steps(struct flows *flows, uint32_t first, uint32_t count)
{
	for (uint32_t step = first; step < first + count; step++) {
		for (uint32_t i = 0; i < flows->count; i++)
			offer(flows, &flows->flow[i], step);
		if (flows->fifo)
			ask_for_oldest_packets(flows);
		for (uint32_t i = 0; i < flows->fabric->port_count; i++) {
			struct flow_port *port = &flows->ports[i];

			if (!port->far)
				continue;
			send(flows, port, step);
			if (port->node->type != PM_NODE_SWITCH)
				drain(flows, port, step);
		}
	}
}

static int by_sender(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	return a->from != b->from ? (int)(a->from - b->from) : (int)(a->to - b->to);
}

static void prepare(struct flows *flows)
{
	struct flow_port *end = flows->ports + flows->fabric->port_count;
	double fastest = 0;

	for (struct flow_port *port = flows->ports; port < end; port++) {
		port->speed = port->far ? link_rate(port->node, number_of(flows, port)) : 0;
		fastest = PM_MAX(fastest, port->speed);
	}
	for (struct flow_port *port = flows->ports; port < end; port++)
		port->speed /= fastest;
	qsort(flows->flow, flows->count, sizeof(*flows->flow), by_sender);
	for (uint32_t i = flows->count; i--;) {
		struct flow_port *port = flows_port(flows, flows->flow[i].from, 1);

		port->first_flow = (uint16_t)i;
		port->flow_count++;
	}
}

void flows_run(struct flows *flows)
{
	prepare(flows);
	run_steps(flows, 0, WARM_UP_STEPS);
	for (uint32_t i = 0; i < flows->fabric->port_count; i++)
		flows->ports[i].sent = flows->ports[i].waited = 0;
	memset(flows->blamed, 0, sizeof(flows->blamed));
	memset(flows->carried, 0, sizeof(flows->carried));
	run_steps(flows, WARM_UP_STEPS, MEASURED_STEPS);
	flows->steps = MEASURED_STEPS;
}

void flows_count(const struct flows *flows, double seconds)
{
	for (const struct flow_port *port = flows->ports;
	     port < flows->ports + flows->fabric->port_count; port++) {
		if (!port->far)
			continue;

		uint32_t number = number_of(flows, port), far = number_of(flows, port->far);
		double bytes_a_step = link_rate(port->node, number) * seconds / flows->steps;
		uint64_t bytes =
			(uint64_t)(port->sent / port->speed * bytes_a_step * PAYLOAD_SHARE);

		model_count(port->node, number, PM_XMIT_DATA, bytes / PM_WORD_BYTES);
		model_count(port->node, number, PM_XMIT_PKTS, bytes / PACKET_BYTES);
		model_count(port->far->node, far, PM_RCV_DATA, bytes / PM_WORD_BYTES);
		model_count(port->far->node, far, PM_RCV_PKTS, bytes / PACKET_BYTES);
		model_count(port->node, number, PM_XMIT_WAIT,
			    (uint64_t)(port->waited * bytes_a_step /
				       tick_bytes(flows, port->node, number)));
	}
}

double flows_harm(const struct flows *flows, const struct flow_port *root)
{
	uint32_t most = 0;

	for (uint32_t i = 0; i < flows->fabric->port_count; i++)
		most = PM_MAX(most, flows->blamed[root - flows->ports][i]);
	return (double)most / flows->steps;
}
