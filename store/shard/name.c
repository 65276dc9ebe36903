#include "store/shard/name.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/system/file.h"

struct owner {
  uint64_t machine, pid, start;
};

/* Equal for processes that see the same process ids; 0 if that cannot be told. */
static uint64_t this_machine(void) {
  struct buffer boot = {0};
  struct error ignored;
  struct stat pids;
  bool known =
      file_read("/proc/sys/kernel/random/boot_id", &boot, &ignored) && !stat("/proc/self/ns/pid", &pids);
  uint64_t machine = known ? hash_more(pids.st_ino, boot.data, boot.size) : 0;
  buffer_free(&boot);
  return machine;
}

struct process_status {
  uint64_t start; /* 0 if unknown */
  bool is_zombie;
};

static const char *field_after_name(const char *name_end, int number) {
  for (int field = 2; name_end && field < number; field++) name_end = strchr(name_end + 1, ' ');
  return name_end ? name_end + 1 : "";
}

static struct process_status read_status(uint64_t pid) {
  enum { STATE_FIELD = 3, THREADS_FIELD = 20, START_FIELD = 22 };
  char path[64];
  snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
  struct buffer text = {0};
  struct error ignored;
  const char *name_end = file_read(path, &text, &ignored) ? strrchr(buffer_text(&text), ')') : NULL;
  struct process_status status = {
      .start = strtoull(field_after_name(name_end, START_FIELD), NULL, 10),
      /* A main thread that left before the others shows as a zombie too. */
      .is_zombie = *field_after_name(name_end, STATE_FIELD) == 'Z' &&
                   strtol(field_after_name(name_end, THREADS_FIELD), NULL, 10) <= 1};
  buffer_free(&text);
  return status;
}

static uint64_t random_number(void) {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, GRND_NONBLOCK) == sizeof number) return number;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return hash_bytes(&now, sizeof now);
}

char *shard_name_prefix(const char *database) {
  char *real = realpath(database, NULL);
  char *prefix = NULL;
  if (asprintf(&prefix, "%s" SHARD_INFIX, real ? real : database) < 0) prefix = NULL;
  free(real);
  return prefix;
}

struct uid shard_name_uid_of(pid_t process) {
  struct uid uid;
  uint64_t pid = (uint64_t)process;
  snprintf(uid.text, sizeof uid.text, "%" PRIx64 "-%" PRIu64 "-%" PRIx64 "-%" PRIx64, this_machine(), pid,
           read_status(pid).start, random_number());
  return uid;
}

char *shard_name_new(const char *database) {
  char *prefix = shard_name_prefix(database);
  char *path = NULL;
  if (!prefix || asprintf(&path, "%s%s", prefix, shard_name_uid_of(getpid()).text) < 0) path = NULL;
  free(prefix);
  return path;
}

const char *shard_name_uid(const char *path) {
  return strrchr(path, '.') + strlen(SHARD_INFIX);
}

static bool parse_uid(const char *uid, struct owner *owner) {
  uint64_t random = 0;
  uint64_t *const fields[] = {&owner->machine, &owner->pid, &owner->start, &random};
  for (int i = 0; i < 4; i++) {
    char *end = NULL;
    *fields[i] = strtoull(uid, &end, fields[i] == &owner->pid ? 10 : 16);
    if (end == uid || *end != (i < 3 ? '-' : 0)) return false;
    uid = end + 1;
  }
  return owner->pid && owner->pid <= INT32_MAX;
}

bool shard_name_is_uid(const char *text) {
  struct owner owner;
  return parse_uid(text, &owner);
}

enum process_state shard_name_process_state(const char *uid) {
  struct owner owner;
  if (!parse_uid(uid, &owner) || !owner.machine || owner.machine != this_machine()) return PROCESS_UNKNOWN;
  if (kill((pid_t)owner.pid, 0) && errno == ESRCH) return PROCESS_DIED;
  struct process_status status = read_status(owner.pid);
  bool id_was_reused = status.start && owner.start && status.start != owner.start;
  return status.is_zombie || id_was_reused ? PROCESS_DIED : PROCESS_RUNNING;
}

bool shard_name_is_dead_follower(const char *uid) {
  struct owner owner;
  return parse_uid(uid, &owner) && shard_name_process_state(uid) == PROCESS_DIED &&
         owner.start >= read_status((uint64_t)getpid()).start;
}

bool shard_name_is_unmapped(const char *uid) {
  struct owner owner;
  if (!parse_uid(uid, &owner)) return false;
  char path[64];
  snprintf(path, sizeof path, "/proc/%" PRIu64 "/maps", owner.pid);
  struct buffer maps = {0};
  bool is_unmapped = file_read(path, &maps, &(struct error){0}) && maps.size && !strstr(maps.data, uid);
  buffer_free(&maps);
  return is_unmapped;
}

const char *process_state_name(enum process_state state) {
  static const char *const names[] = {"running", "unknown", "died", "ended"};
  return names[state];
}

enum process_state process_state_named(const char *name) {
  enum process_state state = PROCESS_ENDED;
  while (state != PROCESS_RUNNING && strcmp(name, process_state_name(state))) state--;
  return state;
}
