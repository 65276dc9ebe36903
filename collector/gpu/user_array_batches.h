/* A stream's queue is finite, and a program may hold the stream back until it has queued all of its work. So
 * only a few of the kernels that watch its own arrays may wait in one stream. Past that, launches go into a
 * batch: one kernel of ours opens it, and one ends it once there is room again, or the program has waited.
 *
 * A slot is one module's arrays in one stream. These functions only keep the books. They take a lock of their
 * own, and may be called with or without the main one. */
#pragma once

#include "collector/base/test_names.h"
#include "collector/gpu/contexts.h"

struct user_arrays;

struct launch_batch {
  struct user_arrays *arrays;
  const struct context *context;
  struct intervals intervals;
};

enum treatment { WATCHED_ALONE, OPENS_BATCH, JOINS_BATCH };

struct placement {
  enum treatment treatment;
  struct launch_batch ended; /* to be ended first, if it has `arrays` */
  uint32_t slot, progress;   /* for `struct watch_arguments` */
};

/* Each placement is followed by batches_note_return when the program's call has returned. */
struct placement batches_place(struct user_arrays *arrays, const struct context *context, CUstream stream);
void batches_note_return(const struct placement *placement, bool has_entered);

/* Finds an open batch of the arrays. */
bool batches_find_open(const struct user_arrays *arrays, struct launch_batch *batch);

/* Takes a batch that is over since this thread has waited for the stream, or with 0 for the whole context.
 * `stream` is a stream_identity. */
bool batches_take_ended(CUcontext context, uint64_t stream, struct launch_batch *batch);

/* Forgets the slots of the arrays, one for each call that has an open batch. False when none is left. */
bool batches_abandon(const struct user_arrays *arrays, struct launch_batch *batch);
