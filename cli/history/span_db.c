/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "span_db.h"

#include <inttypes.h>
#include <stdlib.h>

#include "osmperfmgr/db/recent.h"
#include "osmperfmgr/health/silence_table.h"
#include "osmperfmgr/health/verdict.h"
#include "osmperfmgr/report/humanize.h"
#include "span_downs.h"
#include "store/port_facts.h"
#include "store/replay.h"
#include "store/slots.h"

struct summing {
	struct replay replay;
	struct facts span; /* the growth over the span, and the worst of some other facts */
	struct downs downs;
	float **peaks; /* see span_db_with_peaks() */
	int64_t first_id;
	int64_t recabled_ms; /* when a port first had another peer */
};

static double rate_of(uint64_t link_fact)
{
	struct pm_link link = link_of_fact(link_fact);

	return link.state == PM_LINK_ACTIVE ? pm_link_data_rate(&link) : 0;
}

static bool is_slower(uint64_t link, uint64_t than)
{
	return rate_of(link) > 0 && (!than || rate_of(link) < rate_of(than));
}

static void follow_peer(struct summing *summing, uint32_t slot, uint64_t peer)
{
	uint64_t before = fact_of(&summing->span, FACT_PEER, slot);

	if (before && peer != before) {
		fact_set(&summing->span, FACT_LINK, slot, 0);
		if (!summing->recabled_ms)
			summing->recabled_ms = summing->replay.sample.time_ms;
	}
	fact_set(&summing->span, FACT_PEER, slot, peer);
}

static void add_to_span(void *context, uint32_t fact, uint32_t slot, uint64_t value)
{
	struct summing *summing = context;
	struct facts *span = &summing->span;
	uint64_t so_far = fact_of(span, fact, slot);

	if (fact == FACT_GROWTH + PM_LINK_DOWNED)
		downs_add(&summing->downs, slot, value, summing->replay.sample.time_ms);
	else if (fact_is_growth(fact))
		fact_set(span, fact, slot, pm_capped_sum(so_far, value));
	else if (fact == FACT_PRESENT || fact == FACT_ALERTS || fact == FACT_FILLED ||
		 fact == FACT_IN_SWITCH_ERRORS)
		fact_set(span, fact, slot, so_far | value);
	else if (fact == FACT_PEER && value)
		follow_peer(summing, slot, value);
	else if ((fact == FACT_LINK && is_slower(value, so_far)) ||
		 ((fact == FACT_BER || fact == FACT_EFFECTIVE_BER || fact == FACT_INCOMPLETE) &&
		  value > so_far))
		fact_set(span, fact, slot, value);

	/* A later clear removes the total's mark, but the growth is still a lower bound. */
	if (fact_is_growth(fact))
		fact_set(span, FACT_LOWER_BOUNDS, slot,
			 fact_of(span, FACT_LOWER_BOUNDS, slot) |
				 growth_lower_bound(&summing->replay.facts, fact, slot));

	/* FACT_LANES comes after FACT_BER in a block. Keep the lanes of the highest BER. */
	if (fact == FACT_BER || fact == FACT_LANES) {
		const struct facts *now = &summing->replay.facts;

		if (fact_of(now, FACT_BER, slot) == fact_of(span, FACT_BER, slot))
			fact_set(span, FACT_LANES, slot, fact_of(now, FACT_LANES, slot));
	}
}

/* Puts the span's facts in place of the last ones. */
static void apply_span_facts(struct facts *facts, const struct facts *span, uint32_t slot)
{
	static const uint32_t replaced[] = { FACT_PEER, FACT_ALERTS, FACT_IN_SWITCH_ERRORS,
					     FACT_BER,	FACT_LANES,  FACT_EFFECTIVE_BER };
	uint64_t slowest = fact_of(span, FACT_LINK, slot);

	for (size_t i = 0; i < PM_ARRAY_SIZE(replaced); i++)
		fact_set(facts, replaced[i], slot, fact_of(span, replaced[i], slot));
	fact_set(facts, FACT_LOWER_BOUNDS, slot,
		 fact_of(facts, FACT_LOWER_BOUNDS, slot) | fact_of(span, FACT_LOWER_BOUNDS, slot) |
			 fact_of(span, FACT_FILLED, slot));
	if (is_slower(slowest, fact_of(facts, FACT_LINK, slot)))
		fact_set(facts, FACT_LINK, slot, slowest);
}

/* Keeps only the ports that the manager knew at some time in the span. */
static void keep_present(struct slots *slots, const struct facts *span)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < slots->count; i++)
		if (fact_of(span, FACT_PRESENT, slots->sorted[i].slot))
			slots->sorted[kept++] = slots->sorted[i];
	slots->count = kept;
}

static struct pm_db *create_nodes_and_ports(struct store *store, const struct slots *slots,
					    int64_t sample)
{
	sqlite3_stmt *names = names_query(store, sample);
	struct pm_topology topology = { 0 };
	struct pm_db *db = pm_db_create();

	for (const struct slot *port = slots->sorted; port != slots->sorted + slots->count;
	     port++) {
		if (port == slots->sorted || port->guid != port[-1].guid)
			pm_topology_add_node(&topology, port->guid, PM_NODE_CA,
					     name_of(store, names, port->guid));
		pm_topology_add_port(&topology,
				     &(struct pm_topology_port){ .number = port->number });
	}
	sqlite3_finalize(names);
	store_has_memory(store, db && pm_db_extend(db, &topology, 0));
	pm_topology_free(&topology);
	return db;
}

static void set_figures(struct pm_db *db, const struct coverage *coverage)
{
	db->has_topology = db->of_span = true;
	db->stat[PM_STAT_TAKEN_MS] = (uint64_t)coverage->until_ms;
	db->stat[PM_STAT_ALERT_WINDOW_MS] = (uint64_t)(coverage->until_ms - coverage->since_ms);
	db->stat[PM_STAT_SWEEP_END_MS] = (uint64_t)coverage->last.time_ms;
	db->stat[PM_STAT_SWEEPS] = (uint64_t)(coverage->last.id - coverage->first.id + 1);
	/* A gap at the end makes no port stale: the notes tell of it. */
	db->stat[PM_STAT_PERIOD_MS] = (uint64_t)PM_MAX(coverage->last.period_ms,
						       coverage->until_ms - coverage->last.time_ms);
	db->stat[PM_STAT_PORT_GUID] = coverage->last.manager;
	db->stat[PM_STAT_EDITION] = coverage->last.edition;
	db->stat[PM_STAT_ENABLED] = db->stat[PM_STAT_BOUND] = true;
}

static void fill_figures(const struct pm_db *db, struct pm_port *port,
			 const struct summing *summing, uint32_t slot)
{
	port->flags |= PM_PORT_RATES;
	if (fact_of(&summing->span, FACT_INCOMPLETE, slot) >= (uint64_t)summing->first_id)
		port->flags |= SPAN_PORT_SHORT;
	for (uint32_t rate = 0; rate < PM_RATES; rate++)
		port->rate[rate] = (float)load_known_mean(
			&summing->replay.loads.of[slot][rate],
			fact_of(&summing->span, FACT_FILLED, slot) & rate_bit(rate));
	if (summing->peaks && *summing->peaks)
		(*summing->peaks)[port - db->ports] =
			summing->replay.loads.of[slot][PM_RATE_XMIT].peak * PM_WORD_BYTES;
	PM_FOR_EACH_BIT(id, PM_ERROR_SET) {
		uint64_t growth = fact_of(&summing->span, FACT_GROWTH + id, slot);

		if (growth)
			pm_recent_add(port, (uint8_t)id, growth,
				      (int64_t)db->stat[PM_STAT_TAKEN_MS], 0);
	}
}

static void connect_peer(const struct pm_db *db, struct pm_port *port, uint64_t peer,
			 const struct place *place_of, uint32_t slots)
{
	if (peer && peer <= slots && place_of[peer - 1].port) {
		const struct place *far = &place_of[peer - 1];

		port->peer = (uint32_t)(far->node - db->nodes);
		port->peer_number = pm_port_number(db, far->node, far->port);
	} else {
		port->flags &= ~PM_PORT_LINKED;
	}
}

/* How much later the last sample is dated than the manager's clock had it. */
static int64_t redated_by_s(const struct replay *replay)
{
	uint64_t clock_ms = replay->facts.slots ? fact_of(&replay->facts, FACT_CLOCK_MS, 0) : 0;

	if (!clock_ms || clock_ms > STORE_LATEST_MS)
		return 0;
	return whole_seconds(replay->sample.time_ms - (int64_t)clock_ms);
}

static bool fill(struct pm_db *db, struct summing *summing, const struct slots *slots,
		 struct place *place_of)
{
	struct facts *facts = &summing->replay.facts;
	const struct slot *end = slots->sorted + slots->count;
	int64_t redated_s = redated_by_s(&summing->replay);
	bool filled = true;

	for (const struct slot *each = slots->sorted; each != end; each++) {
		struct pm_node *node = pm_db_find(db, each->guid);
		struct pm_port *port = pm_node_port(db, node, each->number);

		place_of[each->slot] = (struct place){ node, port };
		apply_span_facts(facts, &summing->span, each->slot);
		port_facts_redate(facts, each->slot, redated_s);
		node_from_facts(node, facts, each->slot);
		filled &= port_from_facts(db, node, port, facts, each->slot);
		fill_figures(db, port, summing, each->slot);
		/* The manager forgot it within the span. */
		if (!fact_of(facts, FACT_PRESENT, each->slot)) {
			port->flags &= ~PM_PORT_LINKED;
			port->link.state = PM_LINK_DOWN;
			node->flags |= PM_NODE_ABSENT;
		}
	}
	for (uint32_t slot = 0; slot < facts->slots; slot++) {
		const struct place *place = &place_of[slot];

		if (!place->port)
			continue;
		connect_peer(db, place->port, fact_of(facts, FACT_PEER, slot), place_of,
			     facts->slots);
		/* A node is present if any port is: an adapter's other port may be forgotten. */
		if (fact_of(facts, FACT_PRESENT, slot))
			node_from_facts(place->node, facts, slot);
	}
	return filled && !facts->failed && !summing->span.failed;
}

static struct pm_db *build(struct store *store, const struct coverage *coverage,
			   struct summing *summing)
{
	struct place *place_of = calloc((size_t)summing->span.slots + 1, sizeof(*place_of));
	struct slots slots = { 0 };
	struct pm_db *db = NULL;

	if (store_has_memory(store, place_of) && slots_read(&slots, store)) {
		keep_present(&slots, &summing->span);
		db = create_nodes_and_ports(store, &slots, coverage->last.id);
	}
	if (db && !store->failed) {
		if (summing->peaks)
			store_has_memory(
				store, (*summing->peaks =
						calloc((size_t)db->port_count + 1, sizeof(float))));
		set_figures(db, coverage);
		store_has_memory(store, fill(db, summing, &slots, place_of));
		downs_apply(&summing->downs, db, place_of, store, coverage);
		pm_db_find_median_bers(db);
		pm_silences_sort(db);
		pm_db_mark_shared_names(db);
		pm_verdict_prepare(db);
	}
	free(place_of);
	free(slots.sorted);
	if (!store->failed)
		return db;
	pm_db_destroy(db);
	return NULL;
}

struct pm_db *span_db_with_peaks(struct store *store, const struct coverage *coverage, FILE *notes,
				 float **peaks)
{
	struct summing summing = { .peaks = peaks, .first_id = coverage->first.id };

	replay_begin(&summing.replay, store, coverage->first.id);
	summing.span.slots = summing.replay.facts.slots;
	replay_through(&summing.replay, coverage->last.id,
		       &(struct fact_observer){ add_to_span, &summing });

	struct pm_db *db = build(store, coverage, &summing);

	if (db && notes && summing.recabled_ms)
		fprintf(notes,
			"osmperf: cables were moved at %s; each port is shown with its last peer, and --until @%" PRId64
			" shows them before\n",
			pm_human_time((uint64_t)summing.recabled_ms).text,
			(summing.recabled_ms - 1) / 1000);
	replay_end(&summing.replay);
	facts_clear(&summing.span);
	free(summing.downs.each);
	return db;
}

struct pm_db *span_db(struct store *store, const struct coverage *coverage, FILE *notes)
{
	return span_db_with_peaks(store, coverage, notes, NULL);
}

struct pm_db *span_db_of_sample(struct store *store, struct sample sample)
{
	const struct coverage coverage = { .since_ms = sample.time_ms - 1,
					   .until_ms = sample.time_ms,
					   .first = sample,
					   .last = sample };

	return sample.id ? span_db(store, &coverage, NULL) : NULL;
}
