#include "collector/base/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/base/index.h"
#include "store/import/import.h"

enum { LARGE_BYTES = 1 << 20, CONGESTED_BYTES = 8 << 20, MAX_PROBLEMS = 1000 };

static struct {
  struct environment process;
  struct shard *shard;
  struct shard_heritage heritage;
  unsigned generation;
  bool is_blank, unavailable, flush_failed, has_complained, was_forked;
  struct map problems; /* the hashes of their messages */
} state;

static void complain_once(const char *consequence, const struct error *error) {
  if (!state.has_complained) complain("%s: %s", consequence, error->message);
  state.has_complained = true;
}

bool output_start(const struct environment *described) {
  state.process = *described;
  return output_shard() != NULL;
}

static void adopt(struct shard *shard) {
  state.shard = shard;
  state.generation++;
  state.is_blank = false;
  state.unavailable = !shard;
  if (shard) shard_inherit(shard, &state.heritage);
}

struct shard *output_shard(void) {
  assert(main_lock_is_held());
  state.is_blank = false;
  if (state.shard || state.unavailable) return state.shard;
  struct error error;
  adopt(shard_open(state.process.database, &state.process.facts, &error));
  if (!state.shard) complain_once("coverage is not recorded", &error);
  return state.shard;
}

bool output_is_open(void) {
  return state.shard && !state.is_blank;
}

void output_mark_blank(void) {
  state.is_blank = true;
}

unsigned output_generation(void) {
  return state.generation;
}

bool output_is_failing(void) {
  return state.flush_failed;
}

bool output_is_congested(void) {
  return state.shard && state.flush_failed && shard_unflushed_bytes(state.shard) > CONGESTED_BYTES;
}

bool output_flush(void) {
  struct error error;
  if (!state.shard) return false;
  state.flush_failed = !shard_flush(state.shard, &error);
  if (state.flush_failed) complain_once("coverage cannot be saved", &error);
  return !state.flush_failed;
}

void output_flush_facts(void) {
  if (state.shard && !state.flush_failed && shard_has_unflushed_facts(state.shard)) output_flush();
}

void output_flush_if_large(void) {
  if (state.shard && !state.flush_failed && shard_unflushed_bytes(state.shard) > LARGE_BYTES) output_flush();
}

static void forget_shard(void) {
  state.shard = NULL;
  state.flush_failed = false;
  map_free(&state.problems);
}

void output_finish(void) {
  struct error error;
  if (state.shard && state.is_blank)
    shard_discard(state.shard);
  else if (state.shard && !shard_finish(state.shard, &error))
    complain_once("coverage is not in the database yet", &error);
  forget_shard();
  state.unavailable = true;
}

bool output_after_fork(bool needs_shard) {
  struct environment child = state.process;
  struct error error;
  environment_restart(&child);
  needs_shard &= !state.unavailable;
  struct shard *own = needs_shard ? shard_open(child.database, &child.facts, &error) : NULL;
  if (needs_shard && !own) {
    complain_once("a forked child can only add to its parent's coverage", &error);
    return false;
  }
  if (state.shard) shard_bequeath(state.shard, &state.heritage);
  forget_shard();
  state.process = child;
  state.was_forked = true;
  if (own) adopt(own);
  return true;
}

bool output_is_guest(void) {
  return getpid() != state.process.facts.pid;
}

void output_note_lost_guest(void) {
  if (state.shard) shard_note_lost_guest(state.shard);
}

bool output_was_forked(void) {
  return state.was_forked;
}

void problem(enum severity severity, const char *kind, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  if (map_get(&state.problems, hash_text(message)) || !output_shard()) return;
  if (state.problems.count >= MAX_PROBLEMS && severity != PROBLEM_INCOMPLETE) return;
  map_set(&state.problems, hash_text(message), true);
  shard_add_problem(state.shard, kind, message, severity == PROBLEM_INCOMPLETE);
  if (severity != PROBLEM_NOTED) complain("%s", message);
}

void problem_out_of_memory(void) {
  problem(PROBLEM_INCOMPLETE, "out-of-memory", "the collector ran out of memory, and some coverage is lost");
}
