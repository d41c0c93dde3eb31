/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Copies the topology and routes from opensm's tables, a few nodes per hold of its read lock. */
#include "opensm.h"

#include "osmperfmgr/os/system.h"

#define PORTS_PER_HOLD 512

/* Routing holds the write lock for seconds, and a disable must not wait for that. */
#define PATIENCE_MS 200

static uint8_t service_level(const osm_opensm_t *osm, ib_net16_t lid)
{
	const struct osm_routing_engine *routing = osm->routing_engine_used;

	if (!lid || !routing || !routing->path_sl)
		return OSM_DEFAULT_SL;
	return routing->path_sl(routing->context, OSM_DEFAULT_SL, osm->subn.sm_base_lid, lid);
}

/* The master reads other SMs only in a heavy sweep, so one seen starting is now a standby. */
static void copy_sm(const osm_opensm_t *osm, const osm_physp_t *port, struct pm_topology *topology)
{
	const cl_qmap_t *others = &osm->subn.sm_guid_tbl;
	const osm_remote_sm_t *other =
		(const osm_remote_sm_t *)cl_qmap_get(others, port->port_guid);
	struct pm_topology_sm sm = { .guid = cl_ntoh64(osm_node_get_node_guid(port->p_node)),
				     .number = port->port_num,
				     .state = PM_SM_UNANSWERED };

	if (port->port_guid == osm->subn.sm_port_guid) {
		sm.state = PM_SM_MASTER;
		sm.priority = osm->subn.opt.sm_priority;
	} else if (!(port->port_info.capability_mask & IB_PORT_CAP_IS_SM)) {
		return;
	} else if (&other->map_item == cl_qmap_end(others)) {
		sm.state = osm->subn.opt.ignore_other_sm ? PM_SM_STANDBY : PM_SM_UNANSWERED;
	} else {
		/* opensm sets that state before it asks, so it also stands for no answer. */
		if (ib_sminfo_get_state(&other->smi) != IB_SMINFO_STATE_NOTACTIVE)
			sm.state = PM_SM_STANDBY;
		sm.priority = ib_sminfo_get_priority(&other->smi);
	}
	pm_topology_add_sm(topology, sm);
}

static void copy_node(const osm_opensm_t *osm, osm_node_t *node, struct pm_topology *topology)
{
	bool is_switch = osm_node_get_type(node) == IB_NODE_TYPE_SWITCH;
	bool enhanced = node->sw && ib_switch_info_is_enhanced_port0(&node->sw->switch_info);
	const osm_physp_t *port_zero = is_switch ? osm_node_get_physp_ptr(node, 0) : NULL;
	uint8_t switch_sl = port_zero ? service_level(osm, port_zero->port_info.base_lid) : 0;

	pm_topology_add_node(topology, cl_ntoh64(osm_node_get_node_guid(node)),
			     osm_node_get_type(node), node->print_desc ? node->print_desc : "");
	pm_topology_set_tick(
		topology, pm_tick_of_device(cl_ntoh32(ib_node_info_get_vendor_id(&node->node_info)),
					    cl_ntoh16(node->node_info.device_id)));
	pm_topology_set_nvidia(topology, cl_ntoh32(ib_node_info_get_vendor_id(&node->node_info)) ==
						 PM_NVIDIA);
	if (is_switch && !port_zero)
		return;
	if (port_zero)
		copy_sm(osm, port_zero, topology);
	for (uint32_t number = enhanced ? 0 : 1; number < node->physp_tbl_size; number++) {
		const osm_physp_t *port = osm_node_get_physp_ptr(node, number);

		if (!port)
			continue;

		const osm_physp_t *addressed = port_zero ? port_zero : port,
				  *peer = port->p_remote_physp;
		ib_net16_t lid = addressed->port_info.base_lid;
		struct pm_topology_port copy = {
			.guid = cl_ntoh64(addressed->port_guid),
			.link = pm_link_decode((const uint8_t *)&port->port_info,
					       (const uint8_t *)&addressed->port_info,
					       (const uint8_t *)&port->ext_port_info),
			.lid = cl_ntoh16(lid),
			.number = (uint8_t)number,
			.sl = port_zero ? switch_sl : service_level(osm, lid),
		};

		if (peer && osm_physp_is_valid(peer)) {
			copy.peer_guid = cl_ntoh64(osm_node_get_node_guid(peer->p_node));
			copy.peer_number = peer->port_num;
		}
		pm_topology_add_port(topology, &copy);
		if (!is_switch)
			copy_sm(osm, port, topology);
	}
}

static bool lock_by(osm_opensm_t *osm, int64_t deadline_us)
{
	/* On the wall clock, since glibc before 2.30 can time this lock by no other. */
	struct pm_time now = pm_now();
	struct timespec deadline = pm_timespec(now.wall_ms * 1000 + deadline_us - now.mono_us);

	return !osm_exit_flag && !pthread_rwlock_timedrdlock(&osm->lock.lock, &deadline);
}

bool pm_tables_copy_routes(osm_opensm_t *osm, struct pm_route_slice *slice, uint64_t *hold_us)
{
	const cl_qmap_t *switches = &osm->subn.sw_guid_tbl;

	if (!lock_by(osm, pm_in_ms(PATIENCE_MS)))
		return false;

	int64_t began_us = pm_mono_us();
	cl_map_item_t *item = cl_qmap_get_next(switches, slice->last_key);

	for (uint32_t count = 0; item != cl_qmap_end(switches) && count < PORTS_PER_HOLD;
	     count++, item = cl_qmap_next(item)) {
		const osm_switch_t *sw = (const osm_switch_t *)item;

		if (!pm_route_slice_add(
			    slice,
			    (struct pm_route_table){
				    cl_ntoh64(cl_qmap_key(item)), sw->lft,
				    sw->lft ? PM_MIN(sw->max_lid_ho + 1U, sw->lft_size) : 0 }))
			break;
		slice->last_key = cl_qmap_key(item);
	}
	slice->more = item != cl_qmap_end(switches);
	*hold_us = PM_MAX(*hold_us, (uint64_t)(pm_mono_us() - began_us));
	cl_plock_release(&osm->lock);
	return true;
}

/* A heavy sweep between two holds ends with SUBNET_UP, which brings another copy. */
bool pm_tables_copy(osm_opensm_t *osm, struct pm_topology *topology, uint64_t *hold_us)
{
	const cl_qmap_t *nodes = &osm->subn.node_guid_tbl;
	int64_t deadline_us = pm_in_ms(PATIENCE_MS);
	uint64_t last_key = 0;

	topology->sms.known = true;

	for (bool first = true, more = true; more; first = false) {
		if (!lock_by(osm, deadline_us))
			return false;

		int64_t began_us = pm_mono_us();
		cl_map_item_t *item =
			first ? cl_qmap_head(nodes) : cl_qmap_get_next(nodes, last_key);

		for (uint32_t ports = 0; item != cl_qmap_end(nodes) && ports < PORTS_PER_HOLD;
		     item = cl_qmap_next(item)) {
			copy_node(osm, (osm_node_t *)item, topology);
			ports += ((osm_node_t *)item)->physp_tbl_size;
			last_key = cl_qmap_key(item);
		}
		more = item != cl_qmap_end(nodes);

		int64_t held_us = pm_mono_us() - began_us;

		cl_plock_release(&osm->lock);
		*hold_us = PM_MAX(*hold_us, (uint64_t)held_us);
		deadline_us += held_us;
	}
	return true;
}
