/* A stream's queue is finite, and a program may hold the stream back until it has queued all of its work. So
 * only a few of the kernels that watch its own arrays may wait in one stream. Past that, launches go into a
 * span: one kernel of ours opens it, and one ends it once there is room again, or the program has waited.
 *
 * A lane is one module's arrays in one stream. These functions only keep the books. They take a lock of their
 * own, and may be called with or without that of the results. */
#pragma once

#include "collector/gpu/contexts.h"

struct own_arrays;

struct span {
  struct own_arrays *arrays;
  const struct context *context;
  uint32_t first_turn, last_turn;
};

enum passage { PASSES_WATCHED, OPENS_SPAN, JOINS_SPAN };

struct admission {
  enum passage passage;
  struct span ended;       /* to be ended first, if it has `arrays` */
  uint32_t lane, progress; /* for `struct own_visit` */
};

/* Each admission is followed by lanes_note_return when the program's call has returned. */
struct admission lanes_admit(struct own_arrays *arrays, const struct context *context, CUstream stream);
void lanes_note_return(const struct admission *admission, bool has_entered);

/* Finds an open span of the arrays. */
bool lanes_find_span(const struct own_arrays *arrays, struct span *span);

/* Takes a span that is over since this thread has waited for the stream, or with 0 for the whole context.
 * `stream` is a stream_identity. */
bool lanes_take_ended(CUcontext context, uint64_t stream, struct span *span);

/* Forgets the lanes of the arrays, one for each call that has an open span. False when none is left. */
bool lanes_abandon(const struct own_arrays *arrays, struct span *span);
