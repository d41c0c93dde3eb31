/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "oracle.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/db/view.h"

#define MOST_CHAINS 4
#define TRUSTED_BITS 16

/* One unbroken series of readings of a counter. After a failover, a total may follow either's. */
struct chain {
	uint64_t value, truth; /* at the last reading */
	uint64_t shown;	       /* the growth that the readings showed */
	uint64_t knowable;     /* the true growth, less the exempt events */
	uint64_t happened;     /* the true growth */
	bool read;
	bool clear_sent;   /* since the last reading, as the manager knows */
	bool clear_likely; /* a saved manager may have been about to send one */
	bool clear_unsaved;
	bool outdated; /* from before another manager's clear_counters */
};

struct account {
	uint64_t total;	    /* at the last judgement */
	uint64_t inherited; /* it must have reached this when the inheritance is settled */
	bool may_fall;	    /* until then, by another manager's clear_counters */
	uint32_t chain_count;
	struct chain chain[MOST_CHAINS];
};

struct oracle {
	const struct model_fabric *fabric;
	struct account accounts[][PM_COUNTERS];
};

static size_t size_for(const struct model_fabric *fabric)
{
	return sizeof(struct oracle) + fabric->port_count * sizeof(struct account[PM_COUNTERS]);
}

static size_t port_index(const struct oracle *oracle, const struct model_node *node,
			 uint32_t number)
{
	return (size_t)(&node->ports[number] - oracle->fabric->ports);
}

static struct chain *end_of(struct account *account)
{
	return account->chain + account->chain_count;
}

static void open_accounts(struct account accounts[PM_COUNTERS])
{
	for (uint32_t id = 0; id < PM_COUNTERS; id++)
		accounts[id] = (struct account){ .chain_count = 1 };
}

struct oracle *oracle_create(const struct model_fabric *fabric)
{
	struct oracle *oracle = malloc(size_for(fabric));

	assert(oracle);
	oracle->fabric = fabric;
	for (uint32_t i = 0; i < fabric->port_count; i++)
		open_accounts(oracle->accounts[i]);
	return oracle;
}

void oracle_destroy(struct oracle *oracle)
{
	free(oracle);
}

struct oracle *oracle_save(const struct oracle *oracle)
{
	struct oracle *copy = malloc(size_for(oracle->fabric));

	assert(copy);
	return memcpy(copy, oracle, size_for(oracle->fabric));
}

/* Chains that no total can tell apart become one, which allows what either did. */
static void add_chain(struct account *account, struct chain new)
{
	for (struct chain *old = account->chain; old < end_of(account); old++) {
		if (old->read != new.read || old->value != new.value || old->truth != new.truth ||
		    old->shown != new.shown)
			continue;
		old->knowable = PM_MIN(old->knowable, new.knowable);
		old->happened = PM_MAX(old->happened, new.happened);
		old->clear_likely |= new.clear_likely || old->clear_sent != new.clear_sent;
		old->clear_sent &= new.clear_sent;
		old->clear_unsaved &= new.clear_unsaved;
		old->outdated &= new.outdated;
		return;
	}
	if (account->chain_count == MOST_CHAINS)
		memmove(account->chain, account->chain + 1, --account->chain_count * sizeof(new));
	account->chain[account->chain_count++] = new;
}

static void inherit_account(struct account *account, const struct account *saved, uint32_t id,
			    enum oracle_order order)
{
	uint64_t half = UINT64_C(1) << model_narrow_bits(id) >> 1;
	bool replaced = false;

	for (uint32_t i = 0; i < saved->chain_count; i++)
		replaced |= order == ORACLE_NEWER && saved->chain[i].read &&
			    saved->chain[i].shown == saved->total;
	for (struct chain *chain = account->chain; chain < end_of(account); chain++)
		chain->outdated = replaced;
	account->may_fall = order == ORACLE_NEWER;
	account->inherited = saved->total;
	for (uint32_t i = 0; i < saved->chain_count; i++) {
		struct chain chain = saved->chain[i];

		chain.clear_likely |= PM_BIT(id) & PM_ERROR_MASK && chain.value >= half;
		chain.outdated = false;
		if (chain.shown == saved->total)
			add_chain(account, chain);
	}
}

void oracle_inherit(struct oracle *oracle, const struct oracle *saved, enum oracle_order order)
{
	for (uint32_t i = 0; i < oracle->fabric->port_count && order != ORACLE_OLDER; i++)
		for (uint32_t id = 0; id < PM_COUNTERS; id++)
			inherit_account(&oracle->accounts[i][id], &saved->accounts[i][id], id,
					order);
}

static bool hidden_events_are_exempt(const struct chain *chain, uint32_t id, uint64_t value)
{
	if (!chain->read)
		return true;
	if (value < chain->value)
		return chain->clear_sent || chain->clear_likely;
	if (!chain->clear_sent && !chain->clear_unsaved)
		return true;
	return value == chain->value && model_narrow_bits(id) >= TRUSTED_BITS;
}

static void extend(struct chain *chain, uint32_t id, uint64_t value, uint64_t truth, bool stuck)
{
	uint64_t shown = value < chain->value ? value : value - chain->value;
	uint64_t happened = truth - chain->truth;

	chain->shown += shown;
	chain->happened += happened;
	chain->knowable += !stuck && hidden_events_are_exempt(chain, id, value) ? shown : happened;
	chain->value = value;
	chain->truth = truth;
	chain->read = true;
	chain->clear_sent = chain->clear_likely = chain->clear_unsaved = false;
}

void oracle_on_reading(struct oracle *oracle, const struct model_node *node, uint32_t number,
		       const struct model_reading *reading)
{
	PM_FOR_EACH_BIT(id, reading->mask) {
		struct account *account = &oracle->accounts[port_index(oracle, node, number)][id];
		bool stuck = reading->value[id] == model_register_max(node, id);

		for (struct chain *chain = account->chain; chain < end_of(account); chain++)
			extend(chain, id, reading->value[id], reading->truth[id], stuck);
	}
}

void oracle_on_clear(struct oracle *oracle, const struct model_node *node, uint32_t number,
		     uint32_t counters, bool after_save)
{
	PM_FOR_EACH_BIT(id, counters) {
		struct account *account = &oracle->accounts[port_index(oracle, node, number)][id];

		for (struct chain *chain = account->chain; chain < end_of(account); chain++) {
			chain->clear_sent |= !after_save;
			chain->clear_unsaved |= after_save;
		}
	}
}

/* Keeps the chains that the total follows. */
static void settle(struct account *account)
{
	uint32_t count = account->chain_count;

	account->inherited = 0;
	account->may_fall = false;
	if (count == 1)
		return;
	account->chain_count = 0;
	for (uint32_t i = 0; i < count; i++)
		if (account->chain[i].shown == account->total)
			add_chain(account, account->chain[i]);
}

void oracle_on_reset(struct oracle *oracle)
{
	for (uint32_t i = 0; i < oracle->fabric->port_count; i++) {
		for (uint32_t id = 0; id < PM_COUNTERS; id++) {
			struct account *account = &oracle->accounts[i][id];

			for (struct chain *chain = account->chain; chain < end_of(account);
			     chain++) {
				chain->shown = chain->shown != account->total;
				chain->knowable = chain->happened = 0;
				chain->outdated = false;
			}
			account->total = 0;
			settle(account);
		}
	}
}

void oracle_on_forget(struct oracle *oracle, const struct pm_db *db)
{
	for (uint32_t i = 0; i < oracle->fabric->node_count; i++) {
		const struct model_node *node = &oracle->fabric->nodes[i];

		if (!pm_db_find(db, node->guid))
			for (uint32_t number = 0; number <= node->last_number; number++)
				open_accounts(oracle->accounts[port_index(oracle, node, number)]);
	}
}

/* NULL if the total is right by this chain. */
static const char *objection(const struct chain *chain, uint64_t total, bool marked, bool settled)
{
	if (total > chain->happened)
		return "exceeds the truth";
	if (total != chain->shown)
		return "is not what the readings showed";
	if (!marked && total < chain->knowable)
		return "is too low, and not marked";
	return settled && chain->outdated ? "is from before clear_counters" : NULL;
}

static const char *judge(struct account *account, uint64_t total, bool marked, bool settled)
{
	const char *verdict = NULL;

	if (total < account->total && !account->may_fall)
		return "fell";
	if (settled && total < account->inherited)
		return "is below the inherited one";
	for (struct chain *chain = account->chain; chain < end_of(account); chain++) {
		if (!verdict || chain->shown == total)
			verdict = objection(chain, total, marked, settled);
		if (!verdict)
			break;
	}

	if (verdict)
		return verdict;
	account->total = total;
	if (settled)
		settle(account);
	return NULL;
}

bool oracle_judge_port(struct oracle *oracle, const struct pm_db *db, const struct model_node *node,
		       uint32_t number, struct pm_error *error)
{
	const struct pm_node *their_node = pm_db_find(db, node->guid);
	const struct pm_port *port = their_node ? pm_node_port(db, their_node, number) : NULL;
	struct pm_port_view view = { 0 };

	if (port)
		pm_port_view(&view, db, their_node, port);
	for (uint32_t id = 0; id < PM_COUNTERS; id++) {
		struct account *account = &oracle->accounts[port_index(oracle, node, number)][id];
		const struct chain *last = &account->chain[account->chain_count - 1];
		bool marked = view.lower_bound & PM_BIT(id);
		const char *verdict = judge(account, view.total[id], marked, !db->inherited);

		if (verdict)
			return pm_fail(error,
				       "%s[%u] %s: the total %" PRIu64 "%s %s. It was %" PRIu64
				       "; the last reading was %" PRIu64 ", shown %" PRIu64
				       ", knowable %" PRIu64 ", true %" PRIu64,
				       node->name, number, pm_counters[id].name, view.total[id],
				       marked ? " (marked)" : "", verdict, account->total,
				       last->value, last->shown, last->knowable, last->happened);
	}
	return true;
}

bool oracle_judge(struct oracle *oracle, const struct pm_db *db, struct pm_error *error)
{
	for (uint32_t i = 0; i < oracle->fabric->node_count; i++) {
		const struct model_node *node = &oracle->fabric->nodes[i];

		for (uint32_t number = node->first_number; number <= node->last_number; number++)
			if (!oracle_judge_port(oracle, db, node, number, error))
				return false;
	}
	return true;
}

bool oracle_is_current(const struct oracle *oracle, const struct model_node *node, uint32_t number)
{
	PM_FOR_EACH_BIT(id, model_offered(node)) {
		const struct chain *chain =
			oracle->accounts[port_index(oracle, node, number)][id].chain;

		if (!chain->read || chain->truth != node->ports[number].truth[id])
			return false;
	}
	return true;
}
