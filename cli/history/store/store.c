/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x4f534d48 /* "OSMH" */
#define BUSY_MS 5000

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)
#define SET_APPLICATION_ID "PRAGMA application_id = " TEXT(APPLICATION_ID) ";"
#define SET_VERSION "PRAGMA user_version = " TEXT(HISTORY_VERSION) ";"

/* docs/history.md describes these. */
static const char schema[] =
	"BEGIN;"
	"CREATE TABLE ports (slot INTEGER PRIMARY KEY, guid INTEGER, number INTEGER);"
	"CREATE TABLE names (guid INTEGER, sample INTEGER, name TEXT, PRIMARY KEY (guid, sample))"
	" WITHOUT ROWID;"
	"CREATE TABLE samples (id INTEGER PRIMARY KEY, time_ms INTEGER, previous_ms INTEGER,"
	" period_ms INTEGER, flags INTEGER, manager INTEGER, sweeps INTEGER, edition INTEGER,"
	" facts BLOB);"
	"CREATE INDEX samples_by_time ON samples (time_ms);"
	"CREATE INDEX keyframes ON samples (id) WHERE flags & 1;"
	"CREATE TABLE loads (sample INTEGER PRIMARY KEY, block BLOB);"
	"CREATE TABLE summaries (last INTEGER PRIMARY KEY, first INTEGER, block BLOB);"
	"CREATE TABLE events (seq INTEGER, time_ms INTEGER, silenced INTEGER, guid INTEGER,"
	" port INTEGER, peer_guid INTEGER, peer_port INTEGER, value INTEGER, event TEXT,"
	" alert TEXT, severity TEXT, description TEXT, name TEXT, node_type TEXT, peer_name TEXT,"
	" peer_node_type TEXT);"
	"CREATE INDEX events_by_time ON events (time_ms);"
	"CREATE TABLE journal (manager INTEGER, seq INTEGER, time_ms INTEGER);"
	"INSERT INTO journal VALUES (0, 0, 0);" SET_APPLICATION_ID SET_VERSION "COMMIT";

bool store_fail(struct store *store, const char *format, ...)
{
	struct pm_error cause;
	va_list arguments;

	if (store->failed)
		return false;
	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);
	store->failed = true;
	return pm_fail(&store->error, "%s: %s", store->path, cause.text);
}

bool store_damaged(struct store *store, const char *what)
{
	store->damaged |= !store->failed;
	return store_fail(store, "it is damaged: %s", what);
}

static bool check(struct store *store, int result)
{
	if (result == SQLITE_OK || result == SQLITE_DONE)
		return true;
	if (result == SQLITE_NOTADB)
		return store_fail(store, "it is not a history of osmperf");
	if (sqlite3_extended_errcode(store->sql) == SQLITE_READONLY_DIRECTORY)
		return store_fail(store, "it needs its -wal and -shm files, or a writable folder");
	if ((result == SQLITE_IOERR || result == SQLITE_CANTOPEN) &&
	    sqlite3_system_errno(store->sql))
		return store_fail(store, "%s", strerror(sqlite3_system_errno(store->sql)));
	return store_fail(store, "%s", sqlite3_errmsg(store->sql));
}

static void execute(struct store *store, const char *script)
{
	if (!store->failed)
		check(store, sqlite3_exec(store->sql, script, NULL, NULL, NULL));
}

sqlite3_stmt *store_query(struct store *store, const char *text, const int64_t *numbers,
			  size_t count)
{
	sqlite3_stmt *statement = NULL;

	if (store->failed ||
	    !check(store, sqlite3_prepare_v2(store->sql, text, -1, &statement, NULL)))
		return NULL;
	for (size_t i = 0; i < count && (int)i < sqlite3_bind_parameter_count(statement); i++)
		sqlite3_bind_int64(statement, (int)i + 1, numbers[i]);
	return statement;
}

bool store_step(struct store *store, sqlite3_stmt *statement)
{
	int result = store->failed ? SQLITE_DONE : sqlite3_step(statement);

	if (result == SQLITE_ROW)
		return true;
	check(store, result);
	sqlite3_reset(statement);
	return false;
}

int64_t store_finish(struct store *store, sqlite3_stmt *statement)
{
	int64_t number = 0;

	for (bool first = true; store_step(store, statement); first = false)
		if (first)
			number = sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	return number;
}

void store_put_block(struct store *store, sqlite3_stmt *statement, struct bytes *block)
{
	if (!store->failed)
		check(store, sqlite3_bind_blob64(statement, sqlite3_bind_parameter_count(statement),
						 block->data, block->size, SQLITE_STATIC));
	store_finish(store, statement);
	free(block->data);
	*block = (struct bytes){ 0 };
}

bool store_get_block(struct store *store, sqlite3_stmt *row, int column, struct unpacker *block)
{
	const uint8_t *data = sqlite3_column_blob(row, column);

	return unpacker_begin(block, data, data ? (size_t)sqlite3_column_bytes(row, column) : 0) ||
	       store_damaged(store, "a block fails its checksum");
}

/* Like the control socket, the file is for its owner and one group. */
static bool claim(struct store *store)
{
	store->lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
	if (store->lock < 0)
		return store_fail(store, "%m");
	if (flock(store->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return store_fail(store, "another \"osmperf record\" is writing it");
	return true;
}

static bool is_there(struct store *store)
{
	struct stat status;

	if (!stat(store->path, &status) && !access(store->path, R_OK))
		return S_ISREG(status.st_mode) || store_fail(store, "it is not a regular file");
	return store_fail(store, "%m%s",
			  errno == ENOENT ? "; \"osmperf record\" keeps the history" :
			  errno == EACCES ? " (only its owner and its group may read it)" :
					    "");
}

/* Returns false for a file that is still empty. */
static bool check_version(struct store *store)
{
	int64_t version = STORE_RUN(store, "PRAGMA user_version");

	if (!STORE_RUN(store, "SELECT count(*) FROM sqlite_master"))
		return false;
	if (STORE_RUN(store, "PRAGMA application_id") != APPLICATION_ID)
		store_fail(store, "it is not a history of osmperf");
	else if (version != HISTORY_VERSION)
		store_fail(store, "it is of format %" PRId64 ", and this osmperf knows format %d",
			   version, HISTORY_VERSION);
	return true;
}

static void prepare_to_write(struct store *store)
{
	bool is_new = !check_version(store);

	/* A reader who may not write in the folder needs the -wal and -shm files to stay. */
	sqlite3_file_control(store->sql, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){ true });
	if (is_new)
		execute(store, "PRAGMA auto_vacuum = INCREMENTAL");
	execute(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
		       "PRAGMA wal_autocheckpoint = 64; PRAGMA journal_size_limit = 524288;"
		       "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY");
	if (is_new)
		execute(store, schema);
}

bool store_open(struct store *store, const char *path, bool write)
{
	*store = (struct store){ .path = path, .lock = -1 };
	if ((write && !claim(store)) || !is_there(store))
		return false;

	/* SQLite has its own meanings for names such as ":memory:". */
	char *whole = realpath(path, NULL);

	if (!whole)
		return store_fail(store, "%m");
	check(store, sqlite3_open_v2(whole, &store->sql,
				     write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, NULL));
	free(whole);
	if (store->failed)
		return false;
	sqlite3_busy_timeout(store->sql, BUSY_MS);
	if (write) {
		prepare_to_write(store);
	} else {
		execute(store, "BEGIN");
		if (!check_version(store))
			store_fail(store, "nothing has been recorded yet");
	}
	return !store->failed;
}

bool store_commit(struct store *store, struct pm_error *error)
{
	execute(store, "COMMIT");
	if (!store->failed)
		return true;
	sqlite3_exec(store->sql, "ROLLBACK", NULL, NULL, NULL);
	*error = store->error;
	store->failed = store->damaged = false;
	return false;
}

bool store_close(struct store *store, struct pm_error *error)
{
	sqlite3_close(store->sql);
	/* Only now: closing any descriptor of the file drops SQLite's locks on it. */
	if (store->lock >= 0)
		close(store->lock);
	if (store->failed)
		*error = store->error;
	return !store->failed;
}
