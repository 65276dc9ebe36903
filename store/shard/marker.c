#include "store/shard/marker.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "store/shard/name.h"

const char *job_state_name(enum job_state state) {
  static const char *const names[] = {"begun",     "running",    "killed",   "ended",
                                      "unstarted", "unrecorded", "cancelled"};
  return names[state];
}

enum job_state job_state_named(const char *name) {
  enum job_state state = 0;
  while (state < JOB_STATES && strcmp(name, job_state_name(state))) state++;
  return state;
}

uint64_t marker_run_hash(const char *run) {
  return hash_text(run);
}

/* Others can write to TMPDIR, so only a folder of our own is believed. The inode tells a database from one
 * that had its path before. */
static char *spare_prefix(const char *database, bool makes_folder) {
  const char *temporary = secure_getenv("TMPDIR");
  char folder[PATH_MAX], real[PATH_MAX], *prefix = NULL;
  struct stat file, status;
  if (!realpath(database, real) || stat(real, &file) || !S_ISREG(file.st_mode)) return NULL;
  snprintf(folder, sizeof folder, "%s/cucov-markers-%u", temporary && *temporary == '/' ? temporary : "/tmp",
           geteuid());
  if (makes_folder) mkdir(folder, 0700);
  if (lstat(folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) return NULL;
  uint64_t key = hash_more_text(file.st_ino, real);
  return asprintf(&prefix, "%s/%" PRIx64 SHARD_INFIX, folder, key) < 0 ? NULL : prefix;
}

char *marker_spare_prefix(const char *database) {
  return spare_prefix(database, false);
}

static void add_escaped(struct buffer *path, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    buffer_printf(path, *at < 0x80 && (isalnum(*at) || *at == '-') ? "%c" : "%%%02X", *at);
}

/* Its time is set, since a file system's own clock is coarse, or another machine's. */
static bool create(const struct buffer *path) {
  int descriptor = path->failed ? -1 : open(path->data, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  futimens(descriptor, (struct timespec[]){now, now});
  close(descriptor);
  return true;
}

/* Frees `prefix`. */
static bool leave_at(char *prefix, enum job_state state, const char *uid, const char *run) {
  if (!prefix) return false;
  SCOPED(buffer_free) struct buffer path = {0};
  buffer_printf(&path, "%s%s-%" PRIx64 "+%s+", prefix, job_state_name(state), marker_run_hash(run), uid);
  free(prefix);
  size_t nameless = path.size;
  add_escaped(&path, run);
  if (create(&path)) return true;
  buffer_truncate(&path, nameless);
  return create(&path);
}

bool marker_leave(const char *database, enum job_state state, const char *uid, const char *run) {
  if (leave_at(shard_name_prefix(database), state, uid, run)) return true;
  leave_at(spare_prefix(database, true), state, uid, run);
  return false;
}

static void unescape(char *text) {
  for (const char *from = text; (*text = *from++); text++) {
    if (*text != '%' || !isxdigit((unsigned char)from[0]) || !isxdigit((unsigned char)from[1])) continue;
    *text = (char)strtol((char[]){from[0], from[1], 0}, NULL, 16);
    from += 2;
  }
}

bool marker_parse(const char *ending, struct marker *marker) {
  char copy[NAME_MAX + 1], *rest = copy, *end = NULL;
  snprintf(copy, sizeof copy, "%s", ending);
  *marker = (struct marker){.state = job_state_named(strsep(&rest, "-"))};
  const char *hash = strsep(&rest, "+"), *uid = strsep(&rest, "+");
  if (marker->state == JOB_STATES || !hash) return false;
  marker->run_hash = strtoull(hash, &end, 16);
  snprintf(marker->uid, sizeof marker->uid, "%s", uid ? uid : "");
  snprintf(marker->run, sizeof marker->run, "%s", rest ? rest : "");
  unescape(marker->run);
  return end != hash && !*end && (!*marker->run || marker_run_hash(marker->run) == marker->run_hash);
}
