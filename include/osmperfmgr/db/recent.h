/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Growth within the alert window, kept only for ports that have some. */
#ifndef OSMPERFMGR_DB_RECENT_H
#define OSMPERFMGR_DB_RECENT_H

#include "osmperfmgr/db/db.h"

/* In place of a counter: the times that the topology showed a link going down. */
#define PM_SEEN_DOWN 255

/* Growth in the same slice of the window shares a cell. */
void pm_recent_add(struct pm_port *port, uint8_t id, uint64_t growth, int64_t wall_ms,
		   uint64_t window_ms);

/* Of one counter, and the sum over several. */
uint64_t pm_recent_growth(const struct pm_port *port, uint8_t id);
uint64_t pm_recent_growth_of_all(const struct pm_port *port, pm_set counters);

/* It has gone down or come up, and it is yet to be decided whether a reboot did that. */
bool pm_link_has_changed(const struct pm_port *port);

/* To a slice of the window. */
uint64_t pm_recent_growth_since(const struct pm_port *port, uint8_t id, int64_t wall_s);

/* How often it went down. */
uint64_t pm_recent_downs(const struct pm_port *port);

/* Adds the port's recent growth to recent[]. */
void pm_recent_sum(const struct pm_port *port, uint64_t recent[PM_COUNTERS]);

/*
 * Downs and physical errors are recent at once. They are also "open" until it is known whether a
 * reboot explains them: a link counts errors as it goes down and as it trains.
 */
void pm_recent_add_open(struct pm_port *port, uint8_t id, uint64_t downs, int64_t wall_ms,
			uint64_t window_ms);

/* Of the counter and the topology, by the one that saw more. */
uint64_t pm_recent_open_downs(const struct pm_port *port);

/* As many of those as a reboot could explain. */
uint64_t pm_recent_doubtful_downs(const struct pm_port *port);

/* Closes the open growth. Up to "excused" downs stop being recent; after a boot, errors too. */
void pm_recent_close(struct pm_port *port, uint64_t excused, bool booted);

/* A cable that flaps this often in this time is unstable. Only so many flaps are remembered. */
#define PM_UNSTABLE_FLAPS 3
#define PM_UNSTABLE_MS INT64_C(86400000)

void pm_flaps_add(struct pm_port *port, uint64_t flaps, int64_t wall_ms);
uint32_t pm_flaps_in_a_day(const struct pm_port *port);

/* Power off, firmware, network boot and driver: each may take the link down. */
#define PM_DOWNS_PER_BOOT 4

/* The most downs that reboots can cause between two readings this far apart. */
uint64_t pm_downs_of_boots(int64_t interval_ms);

/* When the latest of its open downs was, in wall seconds; 0 if it has none. */
int64_t pm_recent_last_down_s(const struct pm_port *port);

/* Whether all growth since the port's last whole reading lies within the window. */
static inline bool pm_read_within(const struct pm_port *port, int64_t wall_ms, uint64_t window_ms)
{
	return port->read_ms && wall_ms - port->read_ms <= (int64_t)window_ms;
}

/* Raises the growth to what another manager saw, if that is more. */
void pm_recent_merge(struct pm_port *port, const struct pm_port *other, uint8_t id);

/* Keeps only the newest so much. */
void pm_recent_cap(struct pm_port *port, uint8_t id, uint64_t most);

/* As if the port had never had any. */
void pm_recent_drop(struct pm_port *port);

void pm_recent_expire(struct pm_port *port, int64_t wall_ms, uint64_t window_ms);
void pm_recent_expire_all(struct pm_db *db, int64_t wall_ms);

#endif
