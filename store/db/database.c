#include "store/db/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/db/migrate.h"
#include "store/shard/database_header.h"

enum { DEFAULT_LOCK_WAIT_S = 10, MOST_WAITS_IN_A_QUEUE = 30, LONGEST_NAP_MS = 40, OLDEST_SQLITE = 3035000 };

static int64_t milliseconds(struct timespec time) {
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

double database_lock_wait_ms(const char *text) {
  char *end = NULL;
  double seconds = text ? strtod(text, &end) : 0;
  return 1000 * (text && end != text && !*end && seconds >= 0 ? seconds : DEFAULT_LOCK_WAIT_S);
}

/* A file that keeps changing has a queue of writers, which is worth waiting in for longer. */
static int wait_for_lock(void *argument, int tries) {
  struct database *database = argument;
  if (database->impatient) return false;
  struct lock_wait *wait = &database->wait;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  struct stat status;
  int64_t change = stat(database->path, &status) ? 0 : milliseconds(status.st_mtim);
  if (!tries) wait->began_ms = milliseconds(now);
  if (!tries || change != wait->last_change) wait->changed_ms = milliseconds(now);
  wait->last_change = change;
  double limit = database_lock_wait_ms(getenv("CUCOV_LOCK_WAIT"));
  if ((double)(milliseconds(now) - wait->changed_ms) >= limit) return false;
  if ((double)(milliseconds(now) - wait->began_ms) >= limit * MOST_WAITS_IN_A_QUEUE) return false;
  long longest_us = 1000L * (tries < LONGEST_NAP_MS ? tries + 1 : LONGEST_NAP_MS);
  usleep((useconds_t)(now.tv_nsec / 1000 % longest_us)); /* uneven, so that waiters spread out */
  return true;
}

bool database_is_usable(const char *path, enum database_mode mode, struct error *error) {
  int64_t format = 0;
  if (!database_header_read(path, &format, error)) return false;
  if (format) return format_is_known(&current_format, path, format, error);
  return mode & DATABASE_MAY_CREATE ||
         failure(error, "%s %s; collect coverage with \"cucov run -- PROGRAM\", or name a database with --db",
                 path, access(path, F_OK) ? "does not exist" : "is empty");
}

/* SQLite takes such a refusal for another program's lock, and would wait. The connection must hold no lock
 * yet, since closing the file drops them. */
static void check_locks(struct database *database) {
  int file = open(database->path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  struct flock first_byte = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_len = 1};
  if (fcntl(file, F_SETLK, &first_byte) && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP))
    sql_fail(
        database,
        "cannot use %s: its file system has no file locks (%s); mount it with them, or name a database on "
        "a local disk with --db or CUCOV_DB",
        database->path, strerror(errno));
  close(file);
}

static void connect_to_file(struct database *database, enum database_mode mode) {
  char *name = NULL; /* with a folder in front, SQLite takes neither "file:x" nor ":memory:" as special */
  if (asprintf(&name, "%s%s", *database->path == '/' ? "" : "./", database->path) < 0) name = NULL;
  int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode & DATABASE_MAY_CREATE ? SQLITE_OPEN_CREATE : 0);
  if (sql_need(database, name) && sqlite3_open_v2(name, &database->connection, flags, NULL)) {
    if (mode & DATABASE_MAY_CREATE && access(database->path, F_OK))
      sql_fail(database,
               "cannot make %s: its folder is missing or read-only; name another with --db or CUCOV_DB",
               database->path);
    sql_fail_as_sqlite_did(database);
  }
  free(name);
  if (sqlite3_libversion_number() < OLDEST_SQLITE)
    sql_fail(database, "this cucov was linked with SQLite %s; build it with 3.35 or newer",
             sqlite3_libversion());
  check_locks(database);
  if (!database->failed) sqlite3_busy_handler(database->connection, wait_for_lock, database);
  sql_script(database, "connection_settings");
}

/* SQLite keeps a database with no name in TMPDIR, and deletes it however we end. */
static void switch_to_copy(struct database *database) {
  sqlite3 *original = database->connection;
  sql_forget_statements(database);
  database->is_copy = true;
  sqlite3_open_v2("", &database->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
  sqlite3_backup *backup = sql_need(database, database->connection)
                               ? sqlite3_backup_init(database->connection, "main", original, "main")
                               : NULL;
  bool is_whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
  if (sqlite3_backup_finish(backup) || !is_whole) sql_fail_as_sqlite_did(database);
  sqlite3_close_v2(original);
}

static bool reach_current_format(struct database *database, enum database_mode mode, struct error *error) {
  sql_begin_reading(database);
  int64_t format = format_read(database, &current_format);
  if (!sql_end(database, error)) return false;
  if (format == current_format.version) return true;
  if (format && mode == DATABASE_COLLECT)
    return failure(error, "%s has an older format, which \"cucov run\" upgrades", database->path);
  if (format && !(mode & DATABASE_UPGRADE)) switch_to_copy(database);
  /* An empty file has nothing to lose, and the first results to follow bring it to the disk. */
  if (!format) sql_execute(database, "PRAGMA synchronous = OFF");
  if (!format_upgrade(database, &current_format, error)) return false;
  sql_script(database, "connection_settings");
  return sql_ok(database, error);
}

struct database *database_open(const char *path, enum database_mode mode, struct error *error) {
  if (!database_is_usable(path, mode, error)) return NULL;
  struct database *database = calloc(1, sizeof *database);
  if (database) database->path = strdup(path);
  if (!database || !database->path) {
    error_set(error, "out of memory while opening %s", path);
    free(database);
    return NULL;
  }
  connect_to_file(database, mode);
  if (reach_current_format(database, mode, error)) return database;
  database_close(database);
  return NULL;
}

void database_close(struct database *database) {
  if (!database) return;
  sql_forget_statements(database);
  sqlite3_close_v2(database->connection);
  free(database->prepared.items);
  free(database->path);
  free(database);
}
