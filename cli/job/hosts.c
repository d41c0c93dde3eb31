/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "hosts.h"

#include <stdlib.h>
#include <string.h>

#include "osmperfmgr/fabric/selection.h"
#include "osmperfmgr/util/hostlist.h"

struct adapter {
	struct pm_short_name name;
	const struct pm_node *node;
	uint32_t host; /* the index of its host's first adapter */
	/* Kept in that first adapter: the last part of the job, from 1, that has the host; or 0. */
	uint32_t last_part;
};

struct search {
	const struct pm_db *db;
	struct job_hosts *hosts;
	struct adapter *adapters;
	uint32_t adapter_count;
	uint32_t part;	  /* from 1 */
	uint32_t in_part; /* hosts found so far */
};

static int by_host(const void *left, const void *right)
{
	const struct pm_short_name *a = &((const struct adapter *)left)->name;
	const struct pm_short_name *b = &((const struct adapter *)right)->name;
	int order = memcmp(a->text, b->text, PM_MIN(a->host_size, b->host_size));

	return order ? order : (a->host_size > b->host_size) - (a->host_size < b->host_size);
}

static void list_adapters(struct search *search)
{
	struct adapter *adapters = search->adapters;

	PM_FOR_EACH_NODE(node, search->db)
		if (node->type == PM_NODE_CA)
			adapters[search->adapter_count++] = (struct adapter){
				.name = pm_short_name(pm_node_name(search->db, node)), .node = node
			};
	qsort(adapters, search->adapter_count, sizeof(*adapters), by_host);
	for (uint32_t i = 1; i < search->adapter_count; i++)
		adapters[i].host =
			by_host(&adapters[i - 1], &adapters[i]) ? i : adapters[i - 1].host;
}

static void choose(struct search *search, const struct adapter *adapter)
{
	const struct pm_db *db = search->db;
	struct adapter *first = &search->adapters[adapter->host];

	search->hosts->found += !first->last_part;
	search->in_part += first->last_part != search->part;
	first->last_part = search->part;
	PM_FOR_EACH_PORT(port, db, adapter->node) {
		const struct pm_port *far = pm_port_far_end(db, port);

		search->hosts->chosen[port - db->ports] = true;
		if (far)
			search->hosts->chosen[far - db->ports] = true;
	}
}

static bool find_item(struct search *search, const char *text, size_t size)
{
	char *copy = strndup(text, size);
	struct pm_hostlist_item *item = copy ? pm_hostlist_item_parse(copy) : NULL;
	bool has_memory = item;

	for (uint32_t i = 0; item && size && i < search->adapter_count; i++) {
		const struct pm_short_name *name = &search->adapters[i].name;

		if (pm_hostlist_item_matches(item, name->text, name->host_size, NULL) ||
		    (name->size > name->host_size &&
		     pm_hostlist_item_matches(item, name->text, name->size, NULL)))
			choose(search, &search->adapters[i]);
	}
	pm_hostlist_item_free(item);
	free(copy);
	return has_memory;
}

static bool find_part(struct search *search, const struct job_part *part, struct pm_error *error)
{
	if (!pm_hostlist_check(part->hosts, error))
		return false;
	search->part++;
	search->in_part = 0;
	for (const char *at = part->hosts; *at; at += *at == ',') {
		size_t size = pm_hostlist_item_size(at);

		if (!find_item(search, at, size))
			return pm_fail(error, "out of memory");
		at += size;
	}
	if (search->in_part < part->host_count)
		search->hosts->missing =
			PM_MAX(search->hosts->missing, part->host_count - search->in_part);
	return true;
}

bool job_hosts_find(struct job_hosts *hosts, const struct job_run *run, const struct pm_db *db,
		    struct pm_error *error)
{
	struct search search = { .db = db, .hosts = hosts };

	*hosts = (struct job_hosts){ .chosen = calloc((size_t)db->port_count + 1, sizeof(bool)) };
	search.adapters = calloc((size_t)db->node_count + 1, sizeof(*search.adapters));
	if (!hosts->chosen || !search.adapters) {
		free(search.adapters);
		return pm_fail(error, "out of memory");
	}

	bool done = true;

	list_adapters(&search);
	for (uint32_t i = 0; done && i < run->part_count; i++)
		done = find_part(&search, &run->parts[i], error);
	free(search.adapters);
	return done && (hosts->found ||
			pm_fail(error, "the job's hosts are not in the fabric by their names: %.*s",
				pm_text_fit(run->parts[0].hosts, 200), run->parts[0].hosts));
}
