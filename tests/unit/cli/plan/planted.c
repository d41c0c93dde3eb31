/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Changes that are planted in random fabrics are found exactly, from every kind of plan. */
#include "suite.h"

#include <inttypes.h>

#include "osmperfmgr/fabric/apply_topology.h"
#include "osmperfmgr/state/snapshot.h"

#include "../../../model/world/random.h"

#define SEEDS 1000
#define SWITCHES 4
#define SWITCH_PORTS 16
#define HOSTS 20
#define NODES (SWITCHES + HOSTS)
#define SLOTS (SWITCHES * SWITCH_PORTS + HOSTS)
#define NO_SLOT UINT32_MAX

/* A slot is a port: first those of the switches, and then the one of each host. */
struct wiring {
	uint32_t peer[SLOTS];
	uint8_t lanes[SLOTS];
	uint64_t guid[NODES];
};

struct trial {
	uint64_t seed;
	struct wiring planned, built;
	bool touched[SLOTS];
	char expected[SLOTS][128]; /* the mismatch at each slot */
};

static uint32_t node_of(uint32_t slot)
{
	return slot < SWITCHES * SWITCH_PORTS ? slot / SWITCH_PORTS : slot - SLOTS + NODES;
}

static uint8_t port_of(uint32_t slot)
{
	return (uint8_t)(node_of(slot) < SWITCHES ? slot % SWITCH_PORTS + 1 : 1);
}

/* Names sort as slots do, so that a cable is told from its lower slot. */
static struct pm_short_text name_of(uint32_t node, bool whole)
{
	if (node < SWITCHES)
		return pm_short_text(whole ? "MF0;ib%u:SX6036/U1" : "ib%u", node);
	return pm_short_text(whole ? "node%02u mlx5_0" : "node%02u", node);
}

static struct pm_short_text slot_text(uint32_t slot)
{
	return slot == NO_SLOT ? pm_short_text("-") :
				 pm_human_port(name_of(node_of(slot), true).text, port_of(slot));
}

static void join(struct wiring *wiring, uint32_t a, uint32_t b)
{
	wiring->peer[a] = b;
	wiring->peer[b] = a;
	wiring->lanes[a] = wiring->lanes[b] = 4;
}

static void part(struct wiring *wiring, uint32_t slot)
{
	if (wiring->peer[slot] != NO_SLOT)
		wiring->peer[wiring->peer[slot]] = NO_SLOT;
	wiring->peer[slot] = NO_SLOT;
}

static struct pm_db *db_of(const struct wiring *wiring)
{
	struct pm_topology topology = { 0 };
	struct pm_db *db = pm_db_create();

	for (uint32_t slot = 0; slot < SLOTS; slot++) {
		uint32_t node = node_of(slot), peer = wiring->peer[slot];
		struct pm_topology_port port = { .guid = wiring->guid[node] + (node >= SWITCHES),
						 .link.state = PM_LINK_DOWN,
						 .number = port_of(slot) };

		if (node >= SWITCHES && peer == NO_SLOT)
			continue;
		if (port.number == 1)
			pm_topology_add_node(&topology, wiring->guid[node],
					     node < SWITCHES ? PM_NODE_SWITCH : PM_NODE_CA,
					     name_of(node, true).text);
		if (peer != NO_SLOT) {
			port.peer_guid = wiring->guid[node_of(peer)];
			port.peer_number = port_of(peer);
			port.link = (struct pm_link){ .state = PM_LINK_ACTIVE,
						      .lanes = wiring->lanes[slot],
						      .speed = PM_HDR };
		}
		pm_topology_add_port(&topology, &port);
	}
	ck_assert(db && pm_db_apply(db, &topology, false, FIXTURE_NOW_MS));
	pm_topology_free(&topology);
	return db;
}

static void write_list(FILE *out, struct trial *trial, bool short_names)
{
	uint32_t start = (uint32_t)random_below(&trial->seed, SLOTS);
	bool listed[SLOTS] = { false };

	fputs("name,port,peer_name,peer_port,width\n", out);
	for (uint32_t i = 0; i < SLOTS; i++) {
		uint32_t slot = (start + 11 * i) % SLOTS, peer = trial->planned.peer[slot];

		if (peer == NO_SLOT || (listed[peer] && !random_one_in(&trial->seed, 4)))
			continue;
		listed[slot] = true;
		/* A mismatch has the plan's name for a host that is absent. */
		bool whole = !short_names || trial->built.peer[slot] == NO_SLOT;

		fprintf(out, "%s,%u,%s,%u,4x\n", name_of(node_of(slot), whole).text, port_of(slot),
			name_of(node_of(peer), true).text, port_of(peer));
	}
}

static void write_discovery(FILE *out, const struct wiring *wiring, bool by_port)
{
	for (uint32_t slot = 0; slot < SLOTS; slot++) {
		uint32_t node = node_of(slot), peer = wiring->peer[slot];
		bool host = node >= SWITCHES;

		if (!by_port && port_of(slot) == 1)
			fprintf(out, "\n%s 16 \"%c-%016" PRIx64 "\" # \"%s\"\n",
				host ? "Ca" : "Switch", host ? 'H' : 'S', wiring->guid[node],
				name_of(node, true).text);
		if (peer == NO_SLOT)
			continue;

		uint32_t far = node_of(peer);

		if (by_port)
			fprintf(out,
				"%s 1 %u %#" PRIx64 " 4x HDR - %s 1 %u %#" PRIx64
				" ( '%s' - '%s' )\n",
				host ? "CA" : "SW", port_of(slot), wiring->guid[node] + host,
				far >= SWITCHES ? "CA" : "SW", port_of(peer),
				wiring->guid[far] + (far >= SWITCHES), name_of(node, true).text,
				name_of(far, true).text);
		else
			fprintf(out, "[%u] \"%c-%016" PRIx64 "\"[%u] # \"%s\" lid 1 4xHDR\n",
				port_of(slot), far >= SWITCHES ? 'H' : 'S', wiring->guid[far],
				port_of(peer), name_of(far, true).text);
	}
}

/* Each node's LID is its number, from 1. */
static void write_link_info(FILE *out, const struct wiring *wiring)
{
	for (uint32_t slot = 0; slot < SLOTS; slot++) {
		uint32_t node = node_of(slot), peer = wiring->peer[slot];

		if (node >= SWITCHES)
			fprintf(out, "CA: %s:\n %#" PRIx64, name_of(node, true).text,
				wiring->guid[node] + 1);
		else if (port_of(slot) == 1)
			fprintf(out, "Switch: %#" PRIx64 " %s:\n", wiring->guid[node],
				name_of(node, true).text);
		fprintf(out, " %u %u[  ] ==(", node + 1, port_of(slot));
		if (peer == NO_SLOT)
			fputs(" Down/ Polling)==> [  ] \"\" ( )\n", out);
		else
			fprintf(out, " 4X 53.125 Gbps Active/ LinkUp)==> %u %u[  ] \"%s\" ( )\n",
				node_of(peer) + 1, port_of(peer),
				name_of(node_of(peer), true).text);
	}
}

enum form { LIST, SHORT_LIST, DISCOVERY, DISCOVERY_BY_PORT, LINK_INFO, SNAPSHOT, FORMS };

static const char *mismatches_of(struct trial *trial, const struct pm_db *db, enum form form)
{
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	if (form == SNAPSHOT) {
		struct pm_db *planned = db_of(&trial->planned);

		pm_snapshot_write(out, planned);
		pm_db_destroy(planned);
	} else if (form == LINK_INFO) {
		write_link_info(out, &trial->planned);
	} else if (form >= DISCOVERY) {
		write_discovery(out, &trial->planned, form == DISCOVERY_BY_PORT);
	} else {
		write_list(out, trial, form == SHORT_LIST);
	}
	fclose(out);

	const char *mismatches = verify(db, bytes, size, (struct rate){ 0 });

	free(bytes);
	return mismatches;
}

enum need { FREE, CABLED, WITH_HOST };

/* A switch's slot that no change has touched, and the lower one of its cable. NO_SLOT if none. */
static uint32_t take_slot(struct trial *trial, enum need need)
{
	for (uint32_t tries = 0; tries < 200; tries++) {
		uint32_t slot = (uint32_t)random_below(&trial->seed, SLOTS - HOSTS);
		uint32_t peer = trial->planned.peer[slot];

		if (trial->touched[slot] || (peer == NO_SLOT) != (need == FREE) || peer < slot ||
		    (need == WITH_HOST && node_of(peer) < SWITCHES))
			continue;
		trial->touched[slot] = true;
		return slot;
	}
	return NO_SLOT;
}

static void lay_out(struct trial *trial)
{
	struct wiring *wiring = &trial->planned;

	memset(wiring->peer, 0xff, sizeof(wiring->peer));
	for (uint32_t node = 0; node < NODES; node++)
		wiring->guid[node] = random_below(&trial->seed, UINT32_MAX) << 16 | (node + 1) << 4;
	for (uint32_t slot = SLOTS - HOSTS; slot < SLOTS; slot++)
		join(wiring, slot, take_slot(trial, FREE));
	for (uint32_t count = 0; count < 12; count++) {
		uint32_t slot = take_slot(trial, FREE);

		join(wiring, slot, take_slot(trial, FREE));
	}
	memset(trial->touched, false, sizeof(trial->touched));
	trial->built = *wiring;
}

static void expect(struct trial *trial, const char *kind, uint32_t slot)
{
	snprintf(trial->expected[slot], sizeof(trial->expected[slot]), "%s %.30s %.30s %.30s\n",
		 kind, slot_text(slot).text, slot_text(trial->built.peer[slot]).text,
		 slot_text(trial->planned.peer[slot]).text);
}

/* Each of two or three hosts goes to the next one's port. */
static void rotate_hosts(struct trial *trial, uint32_t first)
{
	uint32_t slots[] = { first, take_slot(trial, WITH_HOST), take_slot(trial, WITH_HOST) };
	uint32_t count = 2 + random_one_in(&trial->seed, 2);

	for (uint32_t i = 0; i < count; i++) {
		join(&trial->built, slots[i], trial->planned.peer[slots[(i + 1) % count]]);
		expect(trial, "miswired", slots[i]);
	}
}

static void plant(struct trial *trial)
{
	enum { UNPLUG, NARROW, ADD, MOVE, ROTATE, REPLACE, CHANGES };
	uint64_t change = random_below(&trial->seed, CHANGES);
	uint32_t slot = take_slot(trial, change == ADD	  ? FREE :
					 change == ROTATE ? WITH_HOST :
							    CABLED);
	uint32_t peer = trial->planned.peer[slot], spare = take_slot(trial, FREE);
	struct wiring *built = &trial->built;

	if (change == UNPLUG) {
		part(built, slot);
		expect(trial, "missing", slot);
	} else if (change == NARROW) {
		built->lanes[slot] = built->lanes[peer] = 2;
		expect(trial, "slow", slot);
	} else if (change == ADD) {
		join(built, slot, spare);
		expect(trial, "extra", PM_MIN(slot, spare));
	} else if (change == MOVE) {
		part(built, slot);
		join(built, peer, spare);
		expect(trial, "miswired", peer);
	} else if (change == ROTATE) {
		rotate_hosts(trial, slot);
	} else {
		built->guid[random_below(&trial->seed, NODES)] += 1 << 12;
	}
}

START_TEST(planted_changes_are_found_exactly)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct trial trial = { .seed = seed };
		char expected[sizeof(trial.expected)], *end = expected;

		lay_out(&trial);
		for (uint64_t count = random_below(&trial.seed, 6); count; count--)
			plant(&trial);
		for (uint32_t slot = 0; slot < SLOTS; slot++)
			end = stpcpy(end, trial.expected[slot]);

		struct pm_db *db = db_of(&trial.built);
		const char *found = mismatches_of(&trial, db, (enum form)_i);

		ck_assert_msg(!strcmp(found, expected), "seed %" PRIu64 ":\n%s, and not\n%s", seed,
			      found, expected);
		pm_db_destroy(db);
	}
}
END_TEST

static uint32_t count_of(const char *text, const char *word)
{
	uint32_t count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}

/* Finds a stray cable for the planned one at this slot, taking it from another if need be. */
static bool find_stray(const struct trial *trial, uint32_t slot, uint32_t *taker, bool *tried)
{
	uint32_t queue[SLOTS] = { slot }, came_by[SLOTS], came_from[SLOTS], count = 1;

	for (uint32_t at = 0; at < 2 * count; at++) {
		uint32_t end = at % 2 ? trial->planned.peer[queue[at / 2]] : queue[at / 2];
		uint32_t stray = PM_MIN(end, trial->built.peer[end]), step = at / 2;

		if (trial->built.peer[end] == NO_SLOT || tried[stray])
			continue;
		tried[stray] = true;
		if (taker[stray] == NO_SLOT) {
			for (; step; stray = came_by[step], step = came_from[step])
				taker[stray] = queue[step];
			taker[stray] = slot;
			return true;
		}
		came_by[count] = stray;
		came_from[count] = step;
		queue[count++] = taker[stray];
	}
	return false;
}

START_TEST(a_tangle_gives_the_fewest_mismatches_whatever_the_form)
{
	for (uint64_t seed = 0; seed < SEEDS / 4; seed++) {
		struct trial trial = { .seed = seed };
		uint32_t gaps = 0, strays = 0, pairs = 0, taker[SLOTS];

		lay_out(&trial);
		for (uint32_t count = 0; count < 20; count++) {
			uint32_t a = (uint32_t)random_below(&trial.seed, SLOTS - HOSTS);
			uint32_t b = (uint32_t)random_below(&trial.seed, SLOTS);

			part(&trial.built, a);
			part(&trial.built, b);
			if (a != b)
				join(&trial.built, a, b);
		}
		memset(taker, 0xff, sizeof(taker));
		for (uint32_t slot = 0; slot < SLOTS; slot++) {
			uint32_t planned = trial.planned.peer[slot], built = trial.built.peer[slot];
			bool gap = planned != built && planned != NO_SLOT && slot < planned;

			gaps += gap;
			strays += planned != built && built != NO_SLOT && slot < built;
			pairs += gap && find_stray(&trial, slot, taker, (bool[SLOTS]){ false });
		}

		struct pm_db *db = db_of(&trial.built);
		char *found = strdup(mismatches_of(&trial, db, LIST));

		ck_assert_uint_eq(count_of(found, "miswired"), pairs);
		ck_assert_uint_eq(count_of(found, "missing"), gaps - pairs);
		ck_assert_uint_eq(count_of(found, "extra"), strays - pairs);
		for (enum form form = LIST; form < FORMS; form++)
			ck_assert_str_eq(mismatches_of(&trial, db, form), found);
		free(found);
		pm_db_destroy(db);
	}
}
END_TEST

void add_planted_tests(TCase *tests)
{
	tcase_add_loop_test(tests, planted_changes_are_found_exactly, 0, FORMS);
	tcase_add_test(tests, a_tangle_gives_the_fewest_mismatches_whatever_the_form);
}
