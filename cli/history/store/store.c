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

/* A file may lack these. */
static const char recorder_schema[] =
	"CREATE TABLE IF NOT EXISTS leaps (after_ms INTEGER, ms INTEGER);"
	"CREATE TABLE IF NOT EXISTS clock (boot INTEGER, booted_ms INTEGER, sampled_ms INTEGER,"
	" lead_ms INTEGER, old_lead_ms INTEGER, stepped_uptime_ms INTEGER,"
	" unchecked_after_ms INTEGER, moved_after_ms INTEGER, moved_back_ms INTEGER);"
	"CREATE TABLE IF NOT EXISTS routes (id INTEGER PRIMARY KEY, time_ms INTEGER, version INTEGER,"
	" base INTEGER, block BLOB)";

static const char *const suffixes[STORE_FILES] = { "", "-wal", "-shm" };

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

struct file_name {
	char text[PATH_MAX + sizeof("-wal")];
};

/* SQLite's own files lie beside the target of a symbolic link. */
static struct file_name name_of_file(const struct store *store, uint32_t file)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "%s%s",
		 file == STORE_MAIN ? store->path : store->real_path, suffixes[file]);
	return name;
}

/* All zeros if it is not there. */
static struct stat status_of(const struct store *store, uint32_t file)
{
	struct stat status;

	return stat(name_of_file(store, file).text, &status) ? (struct stat){ 0 } : status;
}

static bool is_ours(const struct store *store, uint32_t file)
{
	struct stat now = status_of(store, file);

	return now.st_ino == store->files[file].st_ino && now.st_dev == store->files[file].st_dev;
}

bool store_same_contents(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static void note_own_writes(struct store *store)
{
	fstat(store->lock, &store->files[STORE_MAIN]);
}

const char *store_displaced(struct store *store)
{
	struct stat now = status_of(store, STORE_MAIN);

	if (!is_ours(store, STORE_MAIN))
		return now.st_ino ? "was replaced" : "was removed";
	if (!is_ours(store, STORE_WAL) || !is_ours(store, STORE_SHM))
		return "had its -wal or -shm file removed or replaced";
	if (!store_same_contents(&now, &store->files[STORE_MAIN]))
		return "was replaced or changed by another program";

	int64_t version = STORE_RUN(store, "PRAGMA data_version");

	return !store->failed && version != store->data_version ?
		       "was replaced or changed by another program" :
		       NULL;
}

static void checkpoint(struct store *store)
{
	sqlite3_wal_checkpoint_v2(store->sql, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

void store_flush(struct store *store)
{
	if (!status_of(store, STORE_WAL).st_size || store_displaced(store))
		return;
	sqlite3_busy_timeout(store->sql, 0);
	checkpoint(store);
	sqlite3_busy_timeout(store->sql, BUSY_MS);
	note_own_writes(store);
}

/* Like the control socket, the file is for its owner and one group. */
static bool lock_for_writing(struct store *store)
{
	store->lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
	if (store->lock < 0)
		return store_fail(store, "%m");
	if (flock(store->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return store_fail(store, "another \"osmperf record\" is writing it");
	return true;
}

static bool check_readable(struct store *store)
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
	execute(store, recorder_schema);
	store->data_version = STORE_RUN(store, "PRAGMA data_version");
	note_own_writes(store);
	for (uint32_t file = STORE_WAL; file < STORE_FILES; file++)
		store->files[file] = status_of(store, file);
}

/*
 * The sqlite3 program removes the -wal and -shm files when it is the last to close. A reader may
 * be unable to make them again, and if it did the recorder might be unable to write them.
 */
static void open_to_read(struct store *store)
{
	char uri[3 * sizeof(store->real_path) + sizeof("file:?immutable=1")] = "file:";
	struct stat wal = status_of(store, STORE_WAL);
	size_t at = strlen(uri);

	store->files[STORE_MAIN] = status_of(store, STORE_MAIN);
	store->unlocked = !wal.st_ino || (!wal.st_size && !status_of(store, STORE_SHM).st_ino);
	for (const char *byte = store->real_path; *byte; byte++)
		at += (size_t)snprintf(uri + at, sizeof(uri) - at,
				       strchr("%?#", *byte) ? "%%%02x" : "%c", *byte);
	snprintf(uri + at, sizeof(uri) - at, "?immutable=%d", store->unlocked);
	check(store,
	      sqlite3_open_v2(uri, &store->sql, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL));
}

bool store_open(struct store *store, const char *path, bool write)
{
	*store = (struct store){ .path = path, .lock = -1 };
	if ((write && !lock_for_writing(store)) || !check_readable(store))
		return false;

	/* SQLite has its own meanings for names such as ":memory:". */
	if (!realpath(path, store->real_path))
		return store_fail(store, "%m");
	if (write)
		check(store,
		      sqlite3_open_v2(store->real_path, &store->sql, SQLITE_OPEN_READWRITE, NULL));
	else
		open_to_read(store);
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

/* A reader with no locks can only check afterwards that nobody wrote meanwhile. */
static void end_reading(struct store *store)
{
	struct stat now = status_of(store, STORE_MAIN);

	if (store->unlocked && !store_same_contents(&now, &store->files[STORE_MAIN])) {
		store->failed = false;
		store_fail(store, "it changed while it was read: ask again");
	}
}

bool store_commit(struct store *store, struct pm_error *error)
{
	const char *displacement = store_displaced(store);

	if (displacement)
		store_fail(store, "it %s", displacement);
	execute(store, "COMMIT");
	if (!displacement)
		note_own_writes(store);
	if (!store->failed)
		return true;
	sqlite3_exec(store->sql, "ROLLBACK", NULL, NULL, NULL);
	*error = store->error;
	store->failed = store->damaged = false;
	return false;
}

/* Completes a file that was moved away, and keeps its -wal from the file that replaces it. */
static void remove_own_wal(struct store *store)
{
	checkpoint(store);
	for (uint32_t file = STORE_WAL; file < STORE_FILES; file++)
		if (is_ours(store, file))
			unlink(name_of_file(store, file).text);
}

bool store_close(struct store *store, struct pm_error *error)
{
	end_reading(store);
	if (store->lock >= 0 && store->files[STORE_WAL].st_ino && !is_ours(store, STORE_MAIN))
		remove_own_wal(store);
	sqlite3_close(store->sql);
	store->sql = NULL;
	/* Only now: closing any descriptor of the file drops SQLite's locks on it. */
	if (store->lock >= 0)
		close(store->lock);
	store->lock = -1;
	if (store->failed)
		*error = store->error;
	return !store->failed;
}
