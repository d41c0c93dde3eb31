/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The history's SQLite file. The first failure sticks, and every call after it does nothing, so
 * a caller need look only at the end of its work.
 */
#ifndef CLI_HISTORY_STORE_H
#define CLI_HISTORY_STORE_H

#include <limits.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "block.h"

#define HISTORY_VERSION 1

/* Later times are damage, and would overflow in arithmetic. */
#define STORE_LATEST_MS (INT64_C(1) << 46)

enum { STORE_MAIN, STORE_WAL, STORE_SHM, STORE_FILES };

struct store {
	sqlite3 *sql;
	const char *path;
	char real_path[PATH_MAX];
	int lock;			/* the recorder's descriptor, or -1 */
	struct stat files[STORE_FILES]; /* as we opened them, or last wrote them */
	int64_t data_version;		/* SQLite's count of what others have written */
	bool unlocked;			/* a reader with no -wal file has no locks */
	bool failed;
	bool damaged; /* the failure lies in what the file holds */
	struct pm_error error;
};

/* A reader sees the file as it is now, until it closes. A writer creates it, and is alone. */
bool store_open(struct store *store, const char *path, bool write);

/* Also after a failure to open. False, with the reason, if anything has failed. */
bool store_close(struct store *store, struct pm_error *error);

/* What another program has done to a writer's files, such as "was removed"; or NULL. */
const char *store_displaced(struct store *store);

bool store_same_contents(const struct stat *a, const struct stat *b);

/* Empties the -wal file unless a reader needs it, so that the main file is the whole history. */
void store_flush(struct store *store);

/* Ends a writer's transaction. After a failure it undoes it, and the store works again. */
bool store_commit(struct store *store, struct pm_error *error);

/* These return false. */
bool store_fail(struct store *store, const char *format, ...) PM_PRINTF(2, 3);
bool store_damaged(struct store *store, const char *what);

static inline bool store_has_memory(struct store *store, bool has)
{
	if (!has)
		store_fail(store, "out of memory");
	return has;
}

/* Prepares a statement, to be finalized, and binds the numbers to it. With none, pass a 0. */
#define STORE_QUERY(store, text, ...) \
	store_query(store, text, (const int64_t[]){ __VA_ARGS__ }, \
		    sizeof((const int64_t[]){ __VA_ARGS__ }) / sizeof(int64_t))
sqlite3_stmt *store_query(struct store *store, const char *text, const int64_t *numbers,
			  size_t count);

static inline int64_t store_duration(sqlite3_stmt *row, int column)
{
	int64_t ms = sqlite3_column_int64(row, column);

	return PM_MAX(PM_MIN(ms, STORE_LATEST_MS), -STORE_LATEST_MS);
}

/* True if there is another row. Otherwise the statement is ready to run again. */
bool store_step(struct store *store, sqlite3_stmt *statement);

/* Runs a statement to its end. Gives its first number: 0 if it has none, or if that is NULL. */
#define STORE_RUN(store, ...) store_finish(store, STORE_QUERY(store, __VA_ARGS__, 0))
int64_t store_finish(struct store *store, sqlite3_stmt *statement);

/* Runs a statement whose last parameter is a block, and frees that. */
void store_put_block(struct store *store, sqlite3_stmt *statement, struct bytes *block);

bool store_get_block(struct store *store, sqlite3_stmt *row, int column, struct unpacker *block);

#endif
