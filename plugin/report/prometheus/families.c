/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "osmperfmgr/db/ledger.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/signal/phy_table.h"
#include "osmperfmgr/signal/residual.h"
#include "osmperfmgr/signal/stall.h"

#include "families.h"

const char *const pm_metrics_groups[PM_METRICS_GROUPS] = {
	[PM_METRICS_TRAFFIC] = "traffic",	[PM_METRICS_MULTICAST] = "multicast",
	[PM_METRICS_CONGESTION] = "congestion", [PM_METRICS_ERRORS] = "errors",
	[PM_METRICS_DETAILS] = "details",	[PM_METRICS_TOPOLOGY] = "topology",
	[PM_METRICS_STATUS] = "status",
};

const char *const pm_metrics_kinds[PM_METRICS_KINDS] = {
	[PM_METRICS_SWITCH] = "switch",
	[PM_METRICS_HCA] = "hca",
};

static const struct pm_port *port_of(const struct pm_family *family,
				     const struct pm_indexed_port *entry)
{
	return pm_node_port(family->db, entry->node, entry->number);
}

static struct pm_port_view view_of(const struct pm_family *family,
				   const struct pm_indexed_port *entry)
{
	struct pm_port_view view;

	pm_port_view(&view, family->db, entry->node, port_of(family, entry));
	return view;
}

static struct pm_writer *begin_guid(struct pm_family *family, const struct pm_indexed_port *entry)
{
	pm_write_begin(&family->writer);
	pm_write_guid_label(&family->writer, "guid", entry->guid);
	return &family->writer;
}

static struct pm_writer *begin_port(struct pm_family *family, const struct pm_indexed_port *entry)
{
	pm_write_number_label(begin_guid(family, entry), "port", entry->number);
	return &family->writer;
}

/* The label is "switch" or "hca". */
static void add_name(struct pm_family *family, const struct pm_indexed_port *entry)
{
	pm_write_text_label(&family->writer, pm_metrics_kinds[family->kind],
			    pm_node_name(family->db, entry->node));
}

static void write_counter(struct pm_family *family, const struct pm_indexed_port *entry)
{
	uint64_t scale = pm_counters[family->id].unit == PM_UNIT_WORDS ? PM_WORD_BYTES : 1;
	struct pm_ledger ledger;
	uint64_t total, scaled;

	if (!(entry->known & PM_BIT(family->id)))
		return;
	pm_ledger_load(&ledger, family->db, port_of(family, entry));
	total = pm_ledger_total(&ledger, family->id);
	if (__builtin_mul_overflow(total, scale, &scaled))
		pm_write_large(begin_port(family, entry), (double)total * (double)scale);
	else
		pm_write_value(begin_port(family, entry), scaled);
}

/* Details are read only where errors rose, so a zero would claim what nobody has seen. */
static void write_detail(struct pm_family *family, const struct pm_indexed_port *entry)
{
	uint64_t value = pm_port_detail(port_of(family, entry), family->id);

	if (value)
		pm_write_value(begin_port(family, entry), value);
}

static void write_info(struct pm_family *family, const struct pm_indexed_port *entry)
{
	if (!entry->first_of_guid)
		return;
	pm_write_number_label(begin_guid(family, entry), "lid", port_of(family, entry)->lid);
	add_name(family, entry);
	pm_write_value(&family->writer, 1);
}

static const char *type_label(const struct pm_node *node)
{
	if (node->type == PM_NODE_SWITCH)
		return "SW";
	return node->type == PM_NODE_ROUTER ? "RT" : "CA";
}

static void write_uplink(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_port *port = port_of(family, entry);
	const struct pm_port *peer = pm_port_peer(family->db, port);
	const struct pm_node *peer_node;
	struct pm_writer *writer;

	if (!peer)
		return;
	peer_node = &family->db->nodes[port->peer];
	writer = begin_port(family, entry);
	add_name(family, entry);
	pm_write_text_label(writer, "uplink", pm_node_name(family->db, peer_node));
	pm_write_guid_label(writer, "uplink_guid", pm_port_guid(peer_node, peer));
	pm_write_number_label(writer, "uplink_lid", peer->lid);
	pm_write_number_label(writer, "uplink_port", port->peer_number);
	pm_write_text_label(writer, "uplink_type", type_label(peer_node));
	pm_write_value(writer, 1);
}

/* An HCA's rates have no port label, since its guid is already the port's. */
static void write_link_rate(struct pm_family *family, const struct pm_indexed_port *entry,
			    double (*rate_of)(const struct pm_link *link))
{
	const struct pm_port *port = port_of(family, entry);
	uint64_t rate = (uint64_t)(rate_of(&port->link) + 0.5);

	if (port->peer == PM_NO_NODE)
		return;
	if (family->kind == PM_METRICS_SWITCH)
		pm_write_value(begin_port(family, entry), rate);
	else if (entry->first_of_guid)
		pm_write_value(begin_guid(family, entry), rate);
}

static void write_rate(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_link_rate(family, entry, pm_link_data_rate);
}

static void write_raw_rate(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_link_rate(family, entry, pm_link_signal_rate);
}

static void write_up(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_node *node = entry->node;

	if (entry->first_of_guid)
		pm_write_value(begin_guid(family, entry),
			       !(node->flags & PM_NODE_ABSENT) && !node->unanswered_tries);
}

static void write_state(struct pm_family *family, const struct pm_indexed_port *entry)
{
	pm_write_value(begin_port(family, entry),
		       port_of(family, entry)->link.state == PM_LINK_ACTIVE);
}

static void write_degraded(struct pm_family *family, const struct pm_indexed_port *entry)
{
	if (port_of(family, entry)->peer != PM_NO_NODE)
		pm_write_value(begin_port(family, entry), view_of(family, entry).degraded);
}

static void write_age(struct pm_family *family, const struct pm_indexed_port *entry)
{
	int64_t age_ms = view_of(family, entry).age_ms;

	if (age_ms >= 0)
		pm_write_fixed(begin_port(family, entry), (uint64_t)age_ms, 3);
}

static void write_stale(struct pm_family *family, const struct pm_indexed_port *entry)
{
	pm_write_value(begin_port(family, entry), view_of(family, entry).stale);
}

/* A tick lasts longer on a slower link, so each link has a series of its own and none jumps. */
static void write_stall(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_port *port = port_of(family, entry);
	double tick_seconds = pm_tick_seconds(entry->node, port);
	struct pm_ledger ledger;
	char link[sizeof("255xunknown")];

	if (tick_seconds < 0 || !(entry->known & PM_BIT(PM_XMIT_WAIT)))
		return;
	pm_ledger_load(&ledger, family->db, port);
	snprintf(link, sizeof(link), "%ux%s", port->link.lanes, pm_speed_name(port->link.speed));
	pm_write_text_label(begin_port(family, entry), "link", link);

	double microseconds = (double)pm_ledger_total(&ledger, PM_XMIT_WAIT) * tick_seconds * 1e6;

	pm_write_fixed(&family->writer, (uint64_t)PM_MIN(microseconds + 0.5, 1e19), 6);
}

static struct pm_ber ber_of(const struct pm_family *family, const struct pm_indexed_port *entry)
{
	return pm_port_ber(family->db, port_of(family, entry));
}

static void write_if_known(struct pm_family *family, const struct pm_indexed_port *entry,
			   double value)
{
	if (value >= 0)
		pm_write_ratio(begin_port(family, entry), value);
}

static void write_raw_ber(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_if_known(family, entry, ber_of(family, entry).raw);
}

static void write_effective_ber(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_if_known(family, entry, pm_port_effective_ber(port_of(family, entry)));
}

/* Nearly every port would have a series of zeros. */
static void write_symbol_ber(struct pm_family *family, const struct pm_indexed_port *entry)
{
	double ber = pm_port_symbol_ber(family->db, port_of(family, entry));

	write_if_known(family, entry, ber > 0 ? ber : -1);
}

static void write_earlier_ber(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_if_known(family, entry, ber_of(family, entry).earlier);
}

static void write_worst_lane(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_if_known(family, entry, ber_of(family, entry).worst_lane);
}

static const struct pm_module *module_of(const struct pm_family *family,
					 const struct pm_indexed_port *entry)
{
	const struct pm_phy *phy = pm_port_phy(family->db, entry->node, port_of(family, entry));

	return phy && phy->module.type != PM_UNPLUGGED ? &phy->module : NULL;
}

static void write_module_info(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_module *module = module_of(family, entry);

	if (!module || !*module->serial)
		return;
	pm_write_text_label(begin_port(family, entry), "vendor", module->vendor);
	pm_write_text_label(&family->writer, "part", module->part);
	pm_write_text_label(&family->writer, "serial", module->serial);
	pm_write_value(&family->writer, 1);
}

static void write_module_heat(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_module *module = module_of(family, entry);

	if (module && module->heat.now != PM_NO_FIGURE)
		pm_write_ratio(begin_port(family, entry), pm_figure_value(module->heat.now));
}

static void write_light(struct pm_family *family, const struct pm_indexed_port *entry,
			bool received)
{
	const struct pm_module *module = module_of(family, entry);
	uint32_t lanes = module ? pm_module_lanes(family->db, port_of(family, entry)) : 0;

	for (uint32_t lane = 0; lane < lanes; lane++) {
		int16_t power = (received ? &module->rx : &module->tx)->lane[lane];

		if (power == PM_NO_FIGURE)
			continue;
		pm_write_number_label(begin_port(family, entry), "lane", lane);
		pm_write_ratio(&family->writer, pm_figure_value(power));
	}
}

static void write_rx_power(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_light(family, entry, true);
}

static void write_tx_power(struct pm_family *family, const struct pm_indexed_port *entry)
{
	write_light(family, entry, false);
}

static void write_switch_heat(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_phy *phy = pm_phy_find(family->db, entry->node->guid, PM_WHOLE_SWITCH);

	if (entry->first_of_guid && phy && phy->module.heat.now != PM_NO_FIGURE)
		pm_write_ratio(begin_guid(family, entry), pm_figure_value(phy->module.heat.now));
}

static void write_flag_series(struct pm_family *family, const struct pm_indexed_port *entry,
			      const char *label, const char *name)
{
	pm_write_text_label(begin_port(family, entry), label, name);
	pm_write_value(&family->writer, 1);
}

static void write_lower_bounds(struct pm_family *family, const struct pm_indexed_port *entry)
{
	PM_FOR_EACH_BIT(id, view_of(family, entry).lower_bound)
		write_flag_series(family, entry, "counter", pm_counters[id].metric);
	if (ber_of(family, entry).lower_bound)
		write_flag_series(family, entry, "counter", "raw_ber");
}

static struct pm_port_verdict verdict_of(const struct pm_family *family,
					 const struct pm_indexed_port *entry)
{
	return pm_judge_port(family->db, entry->node, port_of(family, entry));
}

static void write_alerts(struct pm_family *family, const struct pm_indexed_port *entry)
{
	PM_FOR_EACH_BIT(alert, verdict_of(family, entry).active)
		write_flag_series(family, entry, "alert", pm_alert_name(alert));
}

static void write_silenced_alerts(struct pm_family *family, const struct pm_indexed_port *entry)
{
	PM_FOR_EACH_BIT(alert, verdict_of(family, entry).silenced)
		write_flag_series(family, entry, "alert", pm_alert_name(alert));
}

static void write_trouble(struct pm_family *family, const struct pm_indexed_port *entry)
{
	const struct pm_port *port = port_of(family, entry);
	enum pm_port_trouble trouble = pm_port_trouble(family->db, entry->node, port);

	if (trouble != PM_PORT_FINE && !pm_trouble_silenced(family->db, entry->node, port, trouble))
		write_flag_series(family, entry, "trouble",
				  trouble == PM_PORT_STALE ? "stale" : "inactive");
}

static const struct gauge {
	const char *name;
	const char *hca_name; /* where it differs */
	const char *help;
	enum pm_metrics_group group;
	void (*write)(struct pm_family *family, const struct pm_indexed_port *entry);
} gauges[] = {
	{ "info", NULL, "The node's name and LID.", PM_METRICS_TOPOLOGY, write_info },
	{ "uplink_info", NULL, "The far end of the port's cable, now or when it was last up.",
	  PM_METRICS_TOPOLOGY, write_uplink },
	{ "port_rate_bytes_per_second", "rate_bytes_per_second",
	  "The link's data rate; 0 if down or unknown.", PM_METRICS_TOPOLOGY, write_rate },
	{ "port_raw_rate_bytes_per_second", "raw_rate_bytes_per_second",
	  "The link's signalling rate; 0 if down or unknown.", PM_METRICS_TOPOLOGY,
	  write_raw_rate },
	{ "up", NULL, "1 if the node is present and answers.", PM_METRICS_STATUS, write_up },
	{ "port_state", NULL, "1 if the port is active.", PM_METRICS_STATUS, write_state },
	{ "port_degraded", NULL, "1 if the link is narrower or slower than both ends support.",
	  PM_METRICS_STATUS, write_degraded },
	{ "port_data_age_seconds", NULL, "Time since the port's counters were read.",
	  PM_METRICS_STATUS, write_age },
	{ "port_stale", NULL, "1 if a reading of the port is overdue.", PM_METRICS_STATUS,
	  write_stale },
	{ "port_lower_bound", NULL, "There while a counter's total may be too low.",
	  PM_METRICS_STATUS, write_lower_bounds },
	{ "port_alert", NULL, "There while one of the manager's own alerts is active.",
	  PM_METRICS_STATUS, write_alerts },
	{ "port_silenced_alert", NULL,
	  "There while an alert is active, and a silence keeps it from counting.",
	  PM_METRICS_STATUS, write_silenced_alerts },
	{ "port_trouble", NULL,
	  "There while a cabled port is stale or not active, and not silenced.", PM_METRICS_STATUS,
	  write_trouble },
	{ "port_transmit_stall_seconds_total", NULL,
	  "XmitWait as time, where the length of the device's tick is known.",
	  PM_METRICS_CONGESTION, write_stall },
	{ "port_raw_ber", NULL, "The bit error rate of what the port receives, before correction.",
	  PM_METRICS_ERRORS, write_raw_ber },
	{ "port_effective_ber", NULL,
	  "The bit error rate after correction, inferred where 100 blocks were uncorrectable.",
	  PM_METRICS_ERRORS, write_effective_ber },
	{ "port_symbol_ber", NULL,
	  "Recent symbol errors over the bits of the alert window, where there are any.",
	  PM_METRICS_ERRORS, write_symbol_ber },
	{ "port_earlier_raw_ber", NULL,
	  "The level that the port's raw bit error rate used to have.", PM_METRICS_DETAILS,
	  write_earlier_ber },
	{ "port_worst_lane", NULL, "The lane that needed the most corrections, counted from 0.",
	  PM_METRICS_DETAILS, write_worst_lane },
	{ "port_module_info", NULL, "What the port's module says of itself.", PM_METRICS_DETAILS,
	  write_module_info },
	{ "port_module_temperature_celsius", NULL, "The temperature of the port's module.",
	  PM_METRICS_DETAILS, write_module_heat },
	{ "port_module_rx_power_dbm", NULL, "The light that a lane receives.", PM_METRICS_DETAILS,
	  write_rx_power },
	{ "port_module_tx_power_dbm", NULL, "The light that a lane sends.", PM_METRICS_DETAILS,
	  write_tx_power },
	{ "temperature_celsius", NULL, "The temperature of the switch's chip.", PM_METRICS_DETAILS,
	  write_switch_heat },
};

/* An adapter that is not read can still alert, and the rules need its names to say where. */
static bool is_alert_or_name(const struct pm_family *family)
{
	return family->write == write_alerts || family->write == write_silenced_alerts ||
	       family->write == write_info || family->write == write_uplink;
}

void pm_family_write(struct pm_family *family, const struct pm_indexed_port *entry)
{
	if (!(entry->node->flags & PM_NODE_IGNORED) || is_alert_or_name(family))
		family->write(family, entry);
}

static void take_gauge(struct pm_family *family, const struct gauge *gauge)
{
	bool renamed = family->kind == PM_METRICS_HCA && gauge->hca_name;

	snprintf(family->writer.name, sizeof(family->writer.name), "infiniband_%s_%s",
		 pm_metrics_kinds[family->kind], renamed ? gauge->hca_name : gauge->name);
	snprintf(family->writer.help, sizeof(family->writer.help), "%s", gauge->help);
	family->group = gauge->group;
	family->write = gauge->write;
}

static void name_total(struct pm_family *family, const char *name)
{
	snprintf(family->writer.name, sizeof(family->writer.name), "infiniband_%s_port_%s_total",
		 pm_metrics_kinds[family->kind], name);
}

static enum pm_metrics_group group_of(uint32_t id)
{
	if (PM_BIT(id) & PM_ERROR_SET)
		return PM_METRICS_ERRORS;
	if (pm_counters[id].unit == PM_UNIT_TICKS)
		return PM_METRICS_CONGESTION;
	if (id >= PM_UNICAST_XMIT && id <= PM_MULTICAST_RCV)
		return PM_METRICS_MULTICAST;
	return pm_counters[id].unit == PM_UNIT_EVENTS ? PM_METRICS_DETAILS : PM_METRICS_TRAFFIC;
}

static void take_counter(struct pm_family *family, uint32_t id)
{
	static const char *const units[] = {
		[PM_UNIT_EVENTS] = "",
		[PM_UNIT_TICKS] = ", in the device's ticks",
		[PM_UNIT_WORDS] = ", in bytes",
		[PM_UNIT_PACKETS] = "",
	};

	name_total(family, pm_counters[id].metric);
	snprintf(family->writer.help, sizeof(family->writer.help), "The port's total of %s%s.",
		 pm_counters[id].name, units[pm_counters[id].unit]);
	family->group = group_of(id);
	family->id = id;
	family->write = write_counter;
}

static void take_detail(struct pm_family *family, uint32_t id)
{
	name_total(family, pm_counters[id].metric);
	snprintf(family->writer.help, sizeof(family->writer.help),
		 "The hardware's %u-bit %s, read when errors last rose.", pm_counters[id].bits,
		 pm_counters[id].name);
	family->group = PM_METRICS_DETAILS;
	family->id = id;
	family->write = write_detail;
}

bool pm_family_at(struct pm_family *family, uint32_t index, const struct pm_db *db,
		  enum pm_metrics_kind kind)
{
	uint32_t id = index - (uint32_t)PM_ARRAY_SIZE(gauges);

	*family = (struct pm_family){ .db = db, .kind = kind };
	if (index < PM_ARRAY_SIZE(gauges))
		take_gauge(family, &gauges[index]);
	else if (id < PM_COUNTERS && PM_BIT(id) & PM_DETAIL_SET)
		take_detail(family, id);
	else if (id < PM_COUNTERS)
		take_counter(family, id);
	return family->write != NULL;
}
