#include "collector/base/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "collector/base/index.h"
#include "store/write/import.h"

enum { LARGE_BYTES = 1 << 20, CONGESTED_BYTES = 8 << 20, MAX_PROBLEMS = 1000 };

static struct environment process;
static struct shard *shard;
static unsigned generation;
static bool unavailable, flush_failed, has_complained, was_forked;
static struct map problems; /* the hashes of their messages */

static void complain_once(const char *consequence, const struct error *error) {
  if (!has_complained) complain("%s: %s", consequence, error->message);
  has_complained = true;
}

bool output_start(const struct environment *described) {
  process = *described;
  return output_shard() != NULL;
}

struct shard *output_shard(void) {
  assert(main_lock_is_held());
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
  map_free(&problems);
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

  if (map_get(&problems, hash_text(message)) || !output_shard()) return;
  if (problems.count >= MAX_PROBLEMS && severity != PROBLEM_INCOMPLETE) return;
  map_set(&problems, hash_text(message), true);
  shard_add_problem(shard, kind, message, severity == PROBLEM_INCOMPLETE);
  if (severity != PROBLEM_NOTED) complain("%s", message);
}

void problem_out_of_memory(void) {
  problem(PROBLEM_INCOMPLETE, "out-of-memory", "the collector ran out of memory, and some coverage is lost");
}
