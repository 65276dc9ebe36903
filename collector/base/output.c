#include "collector/base/output.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "collector/base/index.h"
#include "common/hash.h"
#include "store/write/import.h"

enum { LARGE_BYTES = 1 << 20, CONGESTED_BYTES = 8 << 20, MAX_PROBLEMS = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile bool is_locked_here;
static struct environment process;
static struct shard *shard;
static unsigned generation;
static bool unavailable, flush_failed, has_complained, was_forked;
static struct index problems;

void main_lock(void) {
  is_locked_here = true;
  pthread_mutex_lock(&lock);
}

bool main_try_lock(void) {
  is_locked_here = true;
  return is_locked_here = !pthread_mutex_trylock(&lock);
}

void main_unlock(void) {
  pthread_mutex_unlock(&lock);
  is_locked_here = false;
}

bool main_lock_is_held(void) {
  return is_locked_here;
}

static void complain_once(const char *consequence, const struct error *error) {
  if (!has_complained) complain("%s: %s", consequence, error->message);
  has_complained = true;
}

bool output_start(const struct environment *described) {
  process = *described;
  return output_shard() != NULL;
}

struct shard *output_shard(void) {
  if (shard || unavailable) return shard;
  struct error error;
  shard = shard_open(process.database, &process.facts, &error);
  generation++;
  unavailable = !shard;
  if (!shard) complain_once("coverage is not recorded", &error);
  return shard;
}

bool output_is_open(void) {
  return shard != NULL;
}

unsigned output_generation(void) {
  return generation;
}

bool output_is_congested(void) {
  return shard && flush_failed && shard_unflushed_bytes(shard) > CONGESTED_BYTES;
}

void output_flush(void) {
  struct error error;
  if (!shard || !shard_unflushed_bytes(shard)) return;
  flush_failed = !shard_flush(shard, &error);
  if (flush_failed) complain_once("coverage cannot be saved", &error);
}

void output_flush_if_large(void) {
  if (shard && !flush_failed && shard_unflushed_bytes(shard) > LARGE_BYTES) output_flush();
}

static void forget_shard(void) {
  shard = NULL;
  flush_failed = false;
  index_clear(&problems);
  environment_restart(&process);
}

void output_finish(void) {
  struct error error;
  if (shard && !shard_finish(shard, &error)) complain_once("coverage is not in the database yet", &error);
  forget_shard();
  unavailable = true;
}

void output_after_fork(void) {
  if (shard) shard_abandon(shard);
  forget_shard();
  was_forked = true;
}

bool output_was_forked(void) {
  return was_forked;
}

void problem(enum severity severity, const char *kind, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  struct key key = KEY(hash_bytes(message, strlen(message)), 0);
  if (index_find(&problems, key) || !output_shard()) return;
  if (index_count(&problems) >= MAX_PROBLEMS && severity != PROBLEM_INCOMPLETE) return;
  index_create(&problems, key, sizeof(struct member));
  shard_add_problem(shard, kind, message, severity == PROBLEM_INCOMPLETE);
  if (severity != PROBLEM_NOTED) complain("%s", message);
}

void problem_out_of_memory(void) {
  problem(PROBLEM_INCOMPLETE, "out-of-memory", "the collector ran out of memory, and some coverage is lost");
}
