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

enum { DEFAULT_LOCK_WAIT_S = 10, MOST_WAITS_IN_A_QUEUE = 30, LONGEST_NAP_MS = 40 };
enum { HEADER_SIZE = 100, VERSION_OFFSET = 60, APPLICATION_ID_OFFSET = 68 };

static int64_t milliseconds(struct timespec time) {
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static double lock_wait_ms(void) {
  const char *text = getenv("CUCOV_LOCK_WAIT");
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
  double limit = lock_wait_ms();
  if ((double)(milliseconds(now) - wait->changed_ms) >= limit) return false;
  if ((double)(milliseconds(now) - wait->began_ms) >= limit * MOST_WAITS_IN_A_QUEUE) return false;
  long longest_us = 1000L * (tries < LONGEST_NAP_MS ? tries + 1 : LONGEST_NAP_MS);
  usleep((useconds_t)(now.tv_nsec / 1000 % longest_us)); /* uneven, so that waiters spread out */
  return true;
}

static int32_t big_endian(const unsigned char *bytes) {
  return (int32_t)((uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3]);
}

/* Reads the header itself, as SQLite might recover, and so change, a database that belongs to someone else.
 */
bool database_is_usable(const char *path, struct error *error) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return errno == ENOENT || failure(error, "cannot use %s: %s", path, strerror(errno));
  struct stat status;
  unsigned char header[HEADER_SIZE] = {0};
  bool is_file = !fstat(descriptor, &status) && S_ISREG(status.st_mode);
  ssize_t size = is_file ? read(descriptor, header, sizeof header) : -1;
  close(descriptor);
  if (!is_file) return failure(error, "%s is not a file; name one with --db or CUCOV_DB", path);
  if (!size) return true;
  bool is_sqlite = !memcmp(header, "SQLite format 3", sizeof "SQLite format 3");
  return format_check(&current_format, path, is_sqlite ? big_endian(header + APPLICATION_ID_OFFSET) : 0,
                      big_endian(header + VERSION_OFFSET), error);
}

static bool has_contents(const char *path, struct error *error) {
  struct stat status;
  bool exists = !stat(path, &status);
  return (exists && status.st_size) ||
         failure(error, "%s %s; collect coverage with \"cucov run -- PROGRAM\", or name a database with --db",
                 path, exists ? "is empty" : "does not exist");
}

static void connect_to_file(struct database *database, enum database_mode mode) {
  char *name = NULL; /* with a folder in front, SQLite takes neither "file:x" nor ":memory:" as special */
  if (asprintf(&name, "%s%s", *database->path == '/' ? "" : "./", database->path) < 0) name = NULL;
  int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (mode == DATABASE_CREATE ? SQLITE_OPEN_CREATE : 0);
  if (sql_need(database, name) && sqlite3_open_v2(name, &database->connection, flags, NULL)) {
    if (mode == DATABASE_CREATE && access(database->path, F_OK))
      sql_fail(database,
               "cannot make %s: its folder is missing or read-only; name another with --db or CUCOV_DB",
               database->path);
    sql_fail_as_sqlite_did(database);
  }
  free(name);
  if (!database->failed) sqlite3_busy_handler(database->connection, wait_for_lock, database);
  sql_script(database, "connection_settings");
}

struct database *database_open(const char *path, enum database_mode mode, struct error *error) {
  if (!database_is_usable(path, error)) return NULL;
  if (mode == DATABASE_EXISTING && !has_contents(path, error)) return NULL;
  struct database *database = calloc(1, sizeof *database);
  if (database) database->path = strdup(path);
  if (!database || !database->path) {
    error_set(error, "out of memory while opening %s", path);
    free(database);
    return NULL;
  }
  connect_to_file(database, mode);
  if (sql_ok(database, error) && format_upgrade(database, &current_format, error)) return database;
  database_close(database);
  return NULL;
}

void database_close(struct database *database) {
  if (!database) return;
  sql_forget_statements(database);
  sqlite3_close_v2(database->connection);
  free(database->path);
  free(database);
}
