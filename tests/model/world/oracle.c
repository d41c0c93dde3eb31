/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "oracle.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/health/view.h"

#define MOST_CHAINS 10
#define TRUSTED_BITS 16

/* One unbroken series of readings of a counter. After a failover, a total may follow either's. */
struct chain {
	uint64_t value, truth; /* at the last reading */
	uint64_t shown;	       /* the growth that the readings showed */
	uint64_t knowable;     /* the true growth, less the exempt events */
	uint64_t happened;     /* the true growth */
	uint64_t before_reset; /* what it showed up to the last clear_counters on any manager */
	bool read;
	bool clear_sent;	     /* since the last reading, as the manager knows */
	bool clear_likely;	     /* a saved manager may have been about to send one */
	uint8_t clears_unsaved;	     /* sent by a saved manager afterwards */
	uint32_t clears_since_reset; /* less those that a reading has shown to have had no effect */
	bool merged;		     /* with another manager's, since the last reading */
	bool vague;		     /* it is several chains, which differ in before_reset */
	bool outdated;		     /* another manager's accounts must replace it */
	enum { FIRM, MARKED_IF_LESS, MAY_BE_LESS } slack; /* just after such a clear_counters */
};

struct account {
	uint64_t total;	       /* at the last judgement */
	uint64_t inherited;    /* it must have reached this when the inheritance is settled */
	uint64_t hidden;       /* and this, unless it is marked */
	bool marked;	       /* at the last judgement */
	bool inherited_marked; /* then an exact total may stay behind it until the next reading */
	bool may_fall;	       /* until then, by another manager's clear_counters */
	uint32_t chain_count;
	struct chain chain[MOST_CHAINS];
};

struct oracle {
	const struct model_fabric *fabric;
	uint32_t port_count; /* of the fabric, which must not grow while a manager runs */
	int64_t reset_ms;
	struct account accounts[][MODEL_COUNTERS];
};

static size_t size_for(const struct model_fabric *fabric)
{
	return sizeof(struct oracle) + fabric->port_count * sizeof(struct account[MODEL_COUNTERS]);
}

static size_t port_index(const struct oracle *oracle, const struct model_node *node,
			 uint32_t number)
{
	assert(oracle->port_count == oracle->fabric->port_count);
	return (size_t)(&node->ports[number] - oracle->fabric->ports);
}

static struct chain *end_of(struct account *account)
{
	return account->chain + account->chain_count;
}

static void open_accounts(struct account accounts[MODEL_COUNTERS])
{
	for (uint32_t id = 0; id < MODEL_COUNTERS; id++)
		accounts[id] = (struct account){ .chain_count = 1 };
}

struct oracle *oracle_create(const struct model_fabric *fabric)
{
	struct oracle *oracle = malloc(size_for(fabric));

	assert(oracle);
	oracle->fabric = fabric;
	oracle->port_count = fabric->port_count;
	oracle->reset_ms = 0;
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

	assert(copy && oracle->port_count == oracle->fabric->port_count);
	*copy = *oracle;
	/* Most accounts have one chain, and this copy is most of the property test's time. */
	for (uint32_t i = 0; i < oracle->fabric->port_count; i++)
		for (uint32_t id = 0; id < MODEL_COUNTERS; id++)
			memcpy(&copy->accounts[i][id], &oracle->accounts[i][id],
			       offsetof(struct account, chain) +
				       oracle->accounts[i][id].chain_count * sizeof(struct chain));
	return copy;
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
		old->clears_unsaved = PM_MIN(old->clears_unsaved, new.clears_unsaved);
		old->clears_since_reset = PM_MIN(old->clears_since_reset, new.clears_since_reset);
		old->slack = PM_MAX(old->slack, new.slack);
		old->vague |= new.vague || old->before_reset != new.before_reset;
		old->outdated &= new.outdated;
		old->merged |= new.merged;
		return;
	}
	if (account->chain_count == MOST_CHAINS)
		memmove(account->chain, account->chain + 1, --account->chain_count * sizeof(new));
	account->chain[account->chain_count++] = new;
}

/* Takes from a chain what it showed before another manager's clear_counters. */
static void overrule(struct account *account, struct chain *chain, struct oracle_merge merge)
{
	merge.by_last_clear &= !chain->vague;

	uint64_t before = merge.by_last_clear ? chain->before_reset : 0;

	chain->shown -= before;
	chain->happened -= before;
	chain->knowable -= PM_MIN(chain->knowable, before);
	chain->before_reset -= before;
	/*
	 * The other manager cannot have seen all that was cleared from the hardware. A chain that
	 * may be less by an unknown amount does not say how much that was.
	 */
	if (merge.by_last_clear && chain->clears_since_reset && chain->slack != MAY_BE_LESS)
		account->hidden = chain->shown;
	chain->slack = merge.by_last_clear ? MARKED_IF_LESS : MAY_BE_LESS;
}

/* Until the first reading after a merge, a marked total may yet go back to the smaller accounts. */
static bool may_be_followed(const struct account *account, const struct chain *chain)
{
	return chain->shown == account->total ||
	       (account->marked && chain->merged && chain->read && chain->shown < account->total);
}

static void inherit_account(struct account *account, const struct account *saved, uint32_t id,
			    struct oracle_merge merge)
{
	uint64_t half = UINT64_C(1) << model_narrow_bits(id) >> 1;
	bool replaced = false, ours_read = false;

	for (uint32_t i = 0; i < saved->chain_count; i++)
		replaced |= saved->chain[i].read && saved->chain[i].shown == saved->total;
	for (struct chain *chain = account->chain; chain < end_of(account); chain++) {
		ours_read |= chain->read;
		chain->merged = true;
		if (merge.order != ORACLE_NEWER)
			continue;
		overrule(account, chain, merge);
		chain->outdated = replaced && !merge.loser_cleared;
	}
	account->may_fall = merge.order == ORACLE_NEWER;
	account->inherited_marked = saved->marked;
	account->inherited = merge.order == ORACLE_OLDER ? 0 : saved->total;
	for (uint32_t i = 0; i < saved->chain_count; i++) {
		struct chain chain = saved->chain[i];

		if (!may_be_followed(saved, &chain))
			continue;
		chain.merged = true;
		chain.clear_likely |= chain.value >= half;
		chain.outdated = merge.order == ORACLE_OLDER && ours_read && !merge.loser_cleared;
		if (merge.order == ORACLE_OLDER)
			overrule(account, &chain, merge);
		add_chain(account, chain);
	}
}

void oracle_inherit(struct oracle *oracle, const struct oracle *saved, struct oracle_merge merge)
{
	oracle->reset_ms = PM_MAX(oracle->reset_ms, saved->reset_ms);
	for (uint32_t i = 0; i < oracle->fabric->port_count; i++)
		for (uint32_t id = 0; id < MODEL_COUNTERS; id++)
			inherit_account(&oracle->accounts[i][id], &saved->accounts[i][id], id,
					merge);
}

/* One counter's part of a reading. */
struct sight {
	uint64_t value, truth;
	bool stuck;
	bool port_reset; /* as the fall of a data counter shows */
	bool before_reset;
};

static bool hidden_events_are_exempt(const struct chain *chain, uint32_t id, struct sight sight)
{
	if (!chain->read)
		return true;
	if (sight.stuck)
		return false;
	if (sight.value < chain->value)
		return (chain->clear_sent || chain->clear_likely) && chain->clears_unsaved <= 1;
	if (chain->clear_sent || chain->clears_unsaved)
		return sight.value == chain->value && sight.value &&
		       model_narrow_bits(id) >= TRUSTED_BITS;
	return !sight.port_reset || !chain->value || PM_BIT(id) & PM_DATA_SET;
}

static void extend(struct chain *chain, uint32_t id, struct sight sight)
{
	uint64_t shown = sight.value < chain->value ? sight.value : sight.value - chain->value;
	uint64_t happened = sight.truth - chain->truth;

	if (chain->clear_sent && chain->clears_since_reset && sight.value == chain->value &&
	    model_narrow_bits(id) >= TRUSTED_BITS)
		chain->clears_since_reset--;
	chain->shown += shown;
	chain->happened += happened;
	chain->knowable += hidden_events_are_exempt(chain, id, sight) ? shown : happened;
	chain->before_reset += sight.before_reset ? shown : 0;
	chain->value = sight.value;
	chain->truth = sight.truth;
	chain->read = true;
	chain->clear_sent = chain->clear_likely = chain->merged = false;
	chain->clears_unsaved = 0;
}

static bool traffic_fell(struct account accounts[MODEL_COUNTERS],
			 const struct model_reading *reading, pm_set witnesses)
{
	PM_FOR_EACH_BIT(id, reading->mask & PM_DATA_SET & witnesses) {
		struct account *account = &accounts[id];
		bool fell = true;

		for (struct chain *chain = account->chain; chain < end_of(account); chain++)
			fell &= reading->value[id] < chain->value && !chain->clear_sent &&
				!chain->clear_likely;
		if (fell)
			return true;
	}
	return false;
}

void oracle_on_reading(struct oracle *oracle, const struct model_node *node, uint32_t number,
		       const struct model_reading *reading, int64_t mono_ms, bool standby)
{
	struct account *accounts = oracle->accounts[port_index(oracle, node, number)];
	bool port_reset = traffic_fell(accounts, reading, standby ? model_wide(node) : PM_DATA_SET);

	PM_FOR_EACH_BIT(id, reading->mask) {
		struct sight sight = { .value = reading->value[id],
				       .truth = reading->truth[id],
				       .stuck = reading->value[id] == model_register_max(node, id),
				       .port_reset = port_reset,
				       .before_reset = mono_ms <= oracle->reset_ms };

		for (struct chain *chain = accounts[id].chain; chain < end_of(&accounts[id]);
		     chain++)
			extend(chain, id, sight);
	}
}

void oracle_on_clear(struct oracle *oracle, const struct model_node *node, uint32_t number,
		     pm_set counters, bool after_save)
{
	PM_FOR_EACH_BIT(id, counters) {
		struct account *account = &oracle->accounts[port_index(oracle, node, number)][id];

		for (struct chain *chain = account->chain; chain < end_of(account); chain++) {
			chain->clear_sent |= !after_save;
			chain->clears_since_reset += !after_save;
			chain->clears_unsaved += after_save && chain->clears_unsaved < UINT8_MAX;
		}
	}
}

/* Keeps the chains that the total follows. */
static void settle(struct account *account)
{
	uint32_t count = account->chain_count;

	account->inherited = account->hidden = 0;
	account->may_fall = false;
	for (uint32_t i = 0; i < count; i++)
		account->chain[i].slack = FIRM;
	if (count == 1)
		return;
	account->chain_count = 0;
	for (uint32_t i = 0; i < count; i++)
		if (may_be_followed(account, &account->chain[i]))
			add_chain(account, account->chain[i]);
}

void oracle_on_reset(struct oracle *oracle)
{
	for (uint32_t i = 0; i < oracle->fabric->port_count; i++) {
		for (uint32_t id = 0; id < MODEL_COUNTERS; id++) {
			struct account *account = &oracle->accounts[i][id];

			for (struct chain *chain = account->chain; chain < end_of(account);
			     chain++) {
				chain->shown = chain->shown != account->total;
				chain->knowable = chain->happened = 0;
				chain->outdated = false;
				/* Unsaved Sets came before this reset, so 0 still holds. */
				if (!chain->value)
					chain->clears_unsaved = 0;
			}
			account->total = 0;
			settle(account);
		}
	}
}

void oracle_on_any_reset(struct oracle *oracle, int64_t mono_ms)
{
	if (!oracle)
		return;
	oracle->reset_ms = mono_ms;
	for (uint32_t i = 0; i < oracle->fabric->port_count; i++) {
		for (uint32_t id = 0; id < MODEL_COUNTERS; id++) {
			struct account *account = &oracle->accounts[i][id];

			for (struct chain *chain = account->chain; chain < end_of(account);
			     chain++) {
				chain->before_reset = chain->shown;
				chain->clears_since_reset = 0;
				chain->vague = false;
			}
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

static const char *objection_of_all(struct account *account, uint64_t total, bool marked,
				    bool settled)
{
	const char *verdict = NULL;

	for (struct chain *chain = account->chain; chain < end_of(account); chain++) {
		if (!verdict || chain->shown == total)
			verdict = objection(chain, total, marked, settled);
		if (!verdict)
			break;
	}
	return verdict;
}

/* A manager may not know how much came before another's clear_counters, and drop more. */
static void take_up_slack(struct account *account, uint64_t total, bool marked)
{
	uint32_t count = account->chain_count;

	for (uint32_t i = 0; i < count; i++) {
		struct chain less = account->chain[i];
		uint64_t by = less.shown - total;

		if (less.slack == FIRM || total >= less.shown ||
		    (less.slack == MARKED_IF_LESS && !marked))
			continue;
		less.shown = total;
		less.happened -= by;
		less.knowable -= PM_MIN(less.knowable, by);
		less.before_reset -= PM_MIN(less.before_reset, by);
		less.slack = FIRM;
		if (account->chain_count < MOST_CHAINS)
			add_chain(account, less);
	}
}

static const char *judge(struct account *account, uint64_t total, bool marked, bool settled)
{
	if (total < account->total && !account->may_fall)
		return "fell";
	if (settled && total < account->inherited && (marked || !account->inherited_marked))
		return "is below the inherited one";
	if (settled && !marked && total < account->hidden)
		return "lacks what the other manager counted after clear_counters";
	take_up_slack(account, total, marked);

	const char *verdict = objection_of_all(account, total, marked, settled);

	if (verdict)
		return verdict;
	account->total = total;
	account->marked = marked;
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
	for (uint32_t id = 0; id < MODEL_COUNTERS; id++) {
		struct account *account = &oracle->accounts[port_index(oracle, node, number)][id];
		const struct chain *last = &account->chain[account->chain_count - 1];
		/* A counter that is shown as unknown claims nothing. */
		bool marked = (view.lower_bound | (view.total[id] ? ~view.known : 0)) & PM_BIT(id);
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
