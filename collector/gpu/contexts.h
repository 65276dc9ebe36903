/* What the collector keeps in each of the program's contexts. Call these without the lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "collector/arrays/word_ranges.h"
#include "collector/base/driver.h"
#include "collector/log/channels.h"

/* It lasts as long as the process. */
struct context {
  CUcontext handle;
  uint32_t id; /* CUPTI's */
  struct context
      *home; /* itself or, for a green context, the primary one, whose modules and channel it uses */
  CUdevice device;
  CUstream stream; /* ours, in `home`. It may share a hardware queue with one that the program holds back. */
  CUfunction fence, enter, leave;
  bool starts_early;       /* those kernels wait for the one before by themselves */
  struct channel *channel; /* NULL in a green context, and after a `failure` */

  pthread_mutex_t setting_up;
  atomic_bool is_set_up, is_used;
  CUresult failure;
  bool has_faulted; /* see readback.c */
};

/* A coverage array on the device. */
struct placed_range {
  const struct range *range;
  CUdeviceptr address;
};
typedef LIST(struct placed_range) placed_ranges;

/* Sets up a context that has just been made. Later, loading our kernels would wait for all of its streams. */
struct context *context_prepare(CUcontext handle);
struct context *context_prepare_primary(CUdevice device); /* which must be active */

/* The context in which the program is about to run something. NULL if `handle` is. */
struct context *context_of(CUcontext handle);

/* Like context_of, but NULL for one that is not known. */
struct context *context_find(CUcontext handle);

/* False, with a problem recorded, if it has none. */
bool context_require_channel(const struct context *context);

void context_forget(struct context *context);

/* Those that are set up. The caller frees the list. */
typedef LIST(struct context *) context_list;
context_list contexts_list(void);

/* Rises when a handle of a context, a module or a kernel may have come to mean another. */
extern atomic_uint handle_generation;

/* Until the block ends, the context is current if `scope.pushed`, and our calls do not disturb a stream
 * capture. */
struct context_scope {
  CUstreamCaptureMode mode;
  bool pushed;
};
struct context_scope context_enter(const struct context *context);
void context_leave(struct context_scope *scope);
#define IN_CONTEXT(context) \
  SCOPED(context_leave) __attribute__((unused)) struct context_scope scope = context_enter(context)

/* Launches one block of one of our kernels. */
CUresult context_launch(const struct context *context, CUfunction kernel, unsigned threads, CUstream stream,
                        void **arguments);
