/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Congestion trees: each root, and the ports that wait because of it. */
#ifndef CLI_CONGESTION_TREES_H
#define CLI_CONGESTION_TREES_H

#include "traffic.h"

enum cause {
	CAUSE_UNKNOWN, /* the root waits for a switch in which nothing explains that */
	CAUSE_FULL_LINK,
	CAUSE_DEGRADED_LINK,
	CAUSE_SLOW_HOST,
	CAUSE_CREDIT_LOOP,
	CAUSES
};

/* A port in a tree. It sends to the switch of its parent. */
struct branch {
	uint32_t port;
	/* Indexes in the forest's branches. A root is its own parent. */
	uint32_t parent, first_child, child_count;
	uint32_t behind; /* how many branches lead to it, directly or not */
	bool in_loop;
	bool unsure;	  /* the counters fit as well if it is not in this tree */
	bool path_unsure; /* this branch is, or one between it and the root */
};

struct tree {
	uint32_t root, size; /* its branches: the root, and then each after its parent */
	uint32_t waiting;    /* how many of them wait */
	enum cause cause;
	bool likely; /* else it is only possible */
	float harm;  /* only to order the trees by */
};

struct forest {
	const struct pm_db *db;
	struct sender *senders; /* per port */
	struct tree *trees;	/* the likely ones first, and of each kind the worst */
	struct branch *branches;
	uint32_t tree_count, branch_count;
};

/* Free the forest even if this fails. */
bool forest_trace(struct forest *forest, const struct pm_db *db, struct pm_error *error);
void forest_free(struct forest *forest);

/* Keeps the trees that have one of these ports. */
void forest_keep(struct forest *forest, const bool *chosen);

void branch_view(struct pm_port_view *view, const struct forest *forest,
		 const struct branch *branch);

static inline bool is_root_branch(const struct forest *forest, const struct branch *branch)
{
	return branch == &forest->branches[branch->parent];
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_BRANCH(branch, forest, tree) \
	for (struct branch *branch = &(forest)->branches[(tree)->root], \
			   *branch##_end = branch + (tree)->size; \
	     branch != branch##_end; branch++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
