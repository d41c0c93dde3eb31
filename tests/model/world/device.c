/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "device.h"

#include <infiniband/mad.h>
#include <string.h>

enum { BUSY = 0x1, REDIRECT = 0x2, NO_SUCH_ATTRIBUTE = 3 << 2, BAD_VALUE = 7 << 2 };

/* libibmad's IB_PC_QP1_DROP_F names the wrong bytes. */
#define QP1_DROPPED_AT 20

/* What a field holds that the device does not offer: nothing says that it is 0. */
#define RUBBISH 0xa5

static const struct {
	enum MAD_FIELDS narrow, wide;
	uint8_t bits, select;
} fields[PM_COUNTERS] = {
	[PM_SYMBOL_ERR] = { IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F, 16, 0 },
	[PM_LINK_RECOVER] = { IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F, 8, 1 },
	[PM_LINK_DOWNED] = { IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F, 8, 2 },
	[PM_RCV_ERR] = { IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F, 16, 3 },
	[PM_RCV_REMOTE_ERR] = { IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F, 16, 4 },
	[PM_RCV_RELAY_ERR] = { IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F, 16, 5 },
	[PM_XMIT_DISCARDS] = { IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F, 16, 6 },
	[PM_XMIT_CONSTRAINT] = { IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F, 8, 7 },
	[PM_RCV_CONSTRAINT] = { IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F, 8, 8 },
	[PM_LINK_INTEGRITY] = { IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F, 4, 9 },
	[PM_BUFFER_OVERRUN] = { IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F, 4, 10 },
	[PM_VL15_DROPPED] = { IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F, 16, 11 },
	[PM_XMIT_DATA] = { IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F, 32, 12 },
	[PM_RCV_DATA] = { IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F, 32, 13 },
	[PM_XMIT_PKTS] = { IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F, 32, 14 },
	[PM_RCV_PKTS] = { IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F, 32, 15 },
	[PM_XMIT_WAIT] = { IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F, 32, 16 },
	[PM_QP1_DROPPED] = { IB_NO_FIELD, IB_PC_EXT_QP1_DROP_F, 16, 17 },
	[PM_UNICAST_XMIT] = { .wide = IB_PC_EXT_XMT_UPKTS_F },
	[PM_UNICAST_RCV] = { .wide = IB_PC_EXT_RCV_UPKTS_F },
	[PM_MULTICAST_XMIT] = { .wide = IB_PC_EXT_XMT_MPKTS_F },
	[PM_MULTICAST_RCV] = { .wide = IB_PC_EXT_RCV_MPKTS_F },
	[PM_RCV_LOCAL_PHYSICAL] = { .narrow = IB_PC_RCV_LOCAL_PHY_ERR_F },
	[PM_RCV_MALFORMED] = { .narrow = IB_PC_RCV_MALFORMED_PKT_ERR_F },
	[PM_RCV_BUFFER_OVERRUN] = { .narrow = IB_PC_RCV_BUF_OVR_ERR_F },
	[PM_RCV_DLID_MAPPING] = { .narrow = IB_PC_RCV_DLID_MAP_ERR_F },
	[PM_RCV_VL_MAPPING] = { .narrow = IB_PC_RCV_VL_MAP_ERR_F },
	[PM_RCV_LOOPING] = { .narrow = IB_PC_RCV_LOOPING_ERR_F },
	[PM_XMIT_INACTIVE] = { .narrow = IB_PC_XMT_INACT_DISC_F },
	[PM_XMIT_NEIGHBOR_MTU] = { .narrow = IB_PC_XMT_NEIGH_MTU_DISC_F },
	[PM_XMIT_LIFETIME] = { .narrow = IB_PC_XMT_SW_LIFE_DISC_F },
	[PM_XMIT_HEAD_OF_QUEUE] = { .narrow = IB_PC_XMT_SW_HOL_DISC_F },
};

#define CAST_MASK (UINT64_C(0xf) << PM_UNICAST_XMIT)

uint32_t model_narrow_bits(uint32_t id)
{
	return fields[id].bits;
}

static uint64_t narrow_max(uint32_t id)
{
	return (UINT64_C(1) << fields[id].bits) - 1;
}

struct pm_link model_link(const struct model_port *port)
{
	struct pm_link link = port->link;

	link.lanes = link.lanes ? link.lanes : 4;
	link.speed = link.speed ? link.speed : PM_EDR;
	link.speeds = link.speeds ? link.speeds : (uint16_t)PM_BIT(link.speed);
	link.widths = link.widths ? link.widths : 3;
	return link;
}

pm_set model_offered(const struct model_node *node)
{
	bool extended = node->capabilities & (MODEL_EXTENDED | MODEL_EXTENDED_NO_UNICAST);
	uint32_t wide_errors = extended ? MODEL_WIDE_ERRORS : 0;
	pm_set mask = MODEL_COUNTER_SET;

	if (!(node->capabilities & MODEL_EXTENDED))
		mask &= ~CAST_MASK;
	if (!(node->capabilities & (MODEL_XMIT_WAIT | wide_errors)))
		mask &= ~PM_BIT(PM_XMIT_WAIT);
	if (!(node->capabilities & (MODEL_QP1_DROPPED | wide_errors)))
		mask &= ~PM_BIT(PM_QP1_DROPPED);
	return mask;
}

pm_set model_wide(const struct model_node *node)
{
	if (!(node->capabilities & (MODEL_EXTENDED | MODEL_EXTENDED_NO_UNICAST)))
		return 0;
	return model_offered(node) &
	       (node->capabilities & MODEL_WIDE_ERRORS ? MODEL_COUNTER_SET : PM_DATA_SET);
}

uint64_t model_register(const struct model_node *node, uint32_t number, uint32_t id)
{
	const struct model_port *port = &node->ports[number];

	return model_wide(node) & PM_BIT(id) ? port->wide[id] : port->narrow[id];
}

static uint64_t wide_max(const struct model_node *node, uint32_t id)
{
	bool sticks = node->quirks & MODEL_WIDE_STICKS && !(PM_BIT(id) & PM_DATA_SET);

	return sticks ? narrow_max(id) : UINT64_MAX;
}

uint64_t model_register_max(const struct model_node *node, uint32_t id)
{
	return model_wide(node) & PM_BIT(id) ? wide_max(node, id) : narrow_max(id);
}

void model_count(struct model_node *node, uint32_t number, uint32_t id, uint64_t events)
{
	struct model_port *port = &node->ports[number];

	port->truth[id] += events;
	port->narrow[id] += (uint32_t)PM_MIN(events, narrow_max(id) - port->narrow[id]);
	port->wide[id] += PM_MIN(events, wide_max(node, id) - port->wide[id]);
}

void model_wipe(struct model_node *node, uint32_t number, pm_set counters)
{
	PM_FOR_EACH_BIT(id, counters)
		node->ports[number].wide[id] = node->ports[number].narrow[id] = 0;
}

uint32_t model_mad_method(uint8_t *mad)
{
	return mad_get_field(mad, 0, IB_MAD_METHOD_F);
}

uint32_t model_mad_attribute(uint8_t *mad)
{
	return mad_get_field(mad, 0, IB_MAD_ATTRID_F);
}

uint32_t model_mad_port(uint8_t *mad)
{
	return mad_get_field(mad, IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F);
}

uint32_t model_mad_tid(uint8_t *mad)
{
	return (uint32_t)mad_get_field64(mad, 0, IB_MAD_TRID_F);
}

pm_set model_mad_selected(uint8_t *mad)
{
	uint32_t select = mad_get_field(mad, IB_PC_DATA_OFFS, IB_PC_COUNTER_SELECT_F) |
			  mad_get_field(mad, IB_PC_DATA_OFFS, IB_PC_COUNTER_SELECT2_F) << 16;
	pm_set counters = 0;

	PM_FOR_EACH_BIT(id, MODEL_COUNTER_SET & ~CAST_MASK)
		if (select & PM_BIT(fields[id].select))
			counters |= PM_BIT(id);
	return counters;
}

static void put_class_port_info(const struct model_node *node, uint8_t *data)
{
	mad_set_field(data, 0, IB_CPI_BASEVER_F, 1);
	mad_set_field(data, 0, IB_CPI_CLASSVER_F, 1);
	mad_set_field(data, 0, IB_CPI_CAPMASK_F, node->capabilities & 0xffff);
	mad_set_field(data, 0, IB_CPI_CAPMASK2_F, node->capabilities >> 16);
	mad_set_field(data, 0, IB_CPI_RESP_TIME_VALUE_F, 18);
	mad_set_field(data, 0, IB_CPI_REDIRECT_SL_F, node->redirect.sl);
	mad_set_field(data, 0, IB_CPI_REDIRECT_LID_F, node->redirect.lid);
	mad_set_field(data, 0, IB_CPI_REDIRECT_PKEY_F, node->redirect.pkey);
	mad_set_field(data, 0, IB_CPI_REDIRECT_QP_F, node->redirect.qp);
	mad_set_field(data, 0, IB_CPI_REDIRECT_QKEY_F, node->redirect.qkey);
}

static void put_narrow(const struct model_node *node, const struct model_port *port, uint8_t *data)
{
	pm_set offered = model_offered(node);

	PM_FOR_EACH_BIT(id, MODEL_COUNTER_SET & ~CAST_MASK) {
		uint32_t value = offered & PM_BIT(id) ? port->narrow[id] : RUBBISH;

		if (id == PM_QP1_DROPPED) {
			data[QP1_DROPPED_AT] = (uint8_t)(value >> 8);
			data[QP1_DROPPED_AT + 1] = (uint8_t)value;
		} else if (value) {
			mad_set_field(data, 0, fields[id].narrow, value);
		}
	}
}

static void put_wide(const struct model_node *node, const struct model_port *port, uint8_t *data)
{
	pm_set wide = model_wide(node);

	PM_FOR_EACH_BIT(id, MODEL_COUNTER_SET) {
		uint64_t value = wide & PM_BIT(id) ? port->wide[id] : RUBBISH;

		if (value)
			mad_set_field64(data, 0, fields[id].wide, value);
	}
}

static void clear_narrow(const struct model_node *node, struct model_port *port, pm_set counters)
{
	if (node->quirks & MODEL_CLEARS_ALL)
		counters = MODEL_COUNTER_SET & ~CAST_MASK;
	PM_FOR_EACH_BIT(id, counters & ~node->unclearable) {
		port->narrow[id] = 0;
		if (node->quirks & MODEL_SHARED_DATA && PM_BIT(id) & PM_DATA_SET)
			port->wide[id] = 0;
	}
}

static void witness(const struct model_port *port, pm_set mask, bool wide,
		    struct model_reading *reading)
{
	reading->mask = mask;
	memcpy(reading->truth, port->truth, sizeof(port->truth));
	for (uint32_t id = 0; id < MODEL_COUNTERS; id++)
		reading->value[id] = wide ? port->wide[id] : port->narrow[id];
}

static void serve_fec(struct model_node *node, struct model_port *port, uint8_t *request,
		      uint8_t *data)
{
	if (node->draws_bers && !port->fec.ber)
		model_fec_draw(&port->fec,
			       &(uint64_t){ node->guid << 8 | model_mad_port(request) });
	model_fec_run(&port->fec, model_link(port), node->free_us);
	if (node->fec_answer == MODEL_FEC_AS_PORT_COUNTERS)
		put_narrow(node, port, data);
	else if (node->fec_answer == MODEL_FEC_AS_ONES)
		memset(data, UINT8_MAX, IB_PC_DATA_SZ);
	else
		model_fec_serve(&port->fec, model_mad_method(request) == MODEL_SET,
				request + IB_PC_DATA_OFFS, data);
}

/* Returns the MAD status. */
static uint32_t serve_port(struct model_node *node, struct model_port *port, uint8_t *request,
			   uint8_t *data, struct model_reading *reading)
{
	uint32_t attribute = model_mad_attribute(request);
	bool set = model_mad_method(request) == MODEL_SET;
	bool receive = attribute == IB_GSI_PORT_RCV_ERROR_DETAILS;

	if (attribute == IB_GSI_PORT_COUNTERS && set) {
		clear_narrow(node, port, model_mad_selected(request));
	} else if (attribute == IB_GSI_PORT_COUNTERS) {
		put_narrow(node, port, data);
		witness(port, model_offered(node) & ~model_wide(node), false, reading);
	} else if (attribute == IB_GSI_PORT_COUNTERS_EXT && model_wide(node)) {
		if (set)
			memset(port->wide, 0, sizeof(port->wide));
		put_wide(node, port, data);
		witness(port, set ? 0 : model_wide(node), true, reading);
	} else if ((receive || attribute == IB_GSI_PORT_XMIT_DISCARD_DETAILS) &&
		   !(node->quirks & MODEL_NO_DETAILS)) {
		for (uint32_t id = PM_RCV_LOCAL_PHYSICAL; id <= PM_XMIT_HEAD_OF_QUEUE; id++)
			if ((id < PM_XMIT_INACTIVE) == receive)
				mad_set_field(data, 0, fields[id].narrow, port->narrow[id]);
	} else if (attribute == IB_GSI_PORT_EXT_SPEEDS_COUNTERS && node->capabilities & MODEL_FEC) {
		serve_fec(node, port, request, data);
	} else {
		return NO_SUCH_ATTRIBUTE;
	}
	return 0;
}

/* Each sum sticks as its counter does. It is no reading of any port, so the oracle gets none. */
static uint32_t serve_sum(const struct model_node *node, uint8_t *request, uint8_t *data)
{
	bool wide = model_mad_attribute(request) == IB_GSI_PORT_COUNTERS_EXT;
	struct model_port sum = { 0 };

	if (node->sum_answer == MODEL_SUM_REFUSED || model_mad_method(request) != MODEL_GET)
		return BAD_VALUE;
	for (uint32_t number = 1; number <= node->last_number; number++) {
		const struct model_port *port = &node->ports[number];

		for (uint32_t id = 0; id < MODEL_COUNTERS && wide; id++)
			sum.wide[id] = pm_capped_sum(sum.wide[id], port->wide[id]);
		for (uint32_t id = 0; id < MODEL_COUNTERS && !wide; id++)
			sum.narrow[id] +=
				(uint32_t)PM_MIN(port->narrow[id], narrow_max(id) - sum.narrow[id]);
	}
	if (node->stuck_sum)
		sum.wide[PM_SYMBOL_ERR] = sum.narrow[PM_SYMBOL_ERR] = node->stuck_sum;
	if (node->sum_answer == MODEL_SUM_AS_ONES)
		memset(data, UINT8_MAX, IB_PC_DATA_SZ);
	else if (node->sum_answer == MODEL_SUM_SERVED)
		(wide ? put_wide : put_narrow)(node, &sum, data);
	return 0;
}

static uint32_t serve(struct model_node *node, const struct pm_address *to, uint8_t *request,
		      uint8_t *data, struct model_reading *reading)
{
	bool redirect = node->redirect.qp && to->qp != node->redirect.qp;
	uint32_t number = model_mad_port(request);

	if (redirect || model_mad_attribute(request) == CLASS_PORT_INFO) {
		put_class_port_info(node, data);
		return redirect ? REDIRECT : 0;
	}
	if (number == MODEL_SUM_PORT && node->capabilities & MODEL_ALL_PORTS)
		return serve_sum(node, request, data);
	if (number < node->first_number || number > node->last_number)
		return BAD_VALUE;

	struct model_port *port = &node->ports[number];

	/* An adapter answers for each port at that port's LID. */
	if (port->lid && to->qp == PM_DEFAULT_QP && port->lid != to->lid)
		return BAD_VALUE;
	port->requests++;
	if (port->refuses_fec && model_mad_attribute(request) == IB_GSI_PORT_EXT_SPEEDS_COUNTERS)
		return NO_SUCH_ATTRIBUTE;
	if (!(node->quirks & MODEL_NO_PORT_ECHO))
		mad_set_field(data, 0, IB_PC_PORT_SELECT_F, number);
	return serve_port(node, port, request, data, reading);
}

size_t model_serve(struct model_node *node, const struct pm_address *to, enum model_fault fault,
		   uint8_t *request, uint8_t reply[PM_MAD_SIZE], struct model_reading *reading)
{
	uint8_t *data = reply + IB_PC_DATA_OFFS;
	uint32_t status = fault == MODEL_BUSY ? BUSY : NO_SUCH_ATTRIBUTE;

	memset(reply, 0, PM_MAD_SIZE);
	memcpy(reply, request, PM_MAD_HEADER_SIZE);
	mad_set_field(reply, 0, IB_MAD_METHOD_F, fault == MODEL_OTHER_METHOD ? 6 : MODEL_GET);
	mad_set_field(reply, 0, IB_MAD_RESPONSE_F, 1);
	reading->mask = 0;
	if (fault != MODEL_BUSY && fault != MODEL_UNSUPPORTED)
		status = serve(node, to, request, data, reading);
	/* Zeros are plausible counters, and do the most harm to a reader that believes them. */
	if (fault >= MODEL_BUSY) {
		reading->mask = 0;
		memset(data + 2, 0, IB_PC_DATA_SZ - 2);
	}
	if (fault == MODEL_OTHER_ATTRIBUTE)
		mad_set_field(reply, 0, IB_MAD_ATTRID_F, IB_GSI_PORT_SAMPLES_RESULT);
	mad_set_field(reply, 0, IB_MAD_STATUS_F, fault == MODEL_ERROR_STATUS ? BAD_VALUE : status);
	return fault == MODEL_SHORT_REPLY ? IB_PC_DATA_OFFS + 4 : PM_MAD_SIZE;
}
