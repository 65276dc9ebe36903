#include "collector/gpu/user_arrays_device.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/arrays/user_array_problems.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/gpu/user_array_batches.h"
#include "collector/kernels/user_arrays.h"
#include "common/hash.h"

enum { ENTER_MS = 2000, MANAGED_MS = 50, MAX_LONG_LAUNCHES = 8, SETTLE_MS = 5, MAX_THREADS = 256 };

struct user_arrays {
  struct user_arrays *next;
  struct context *context;
  struct watch_arguments watch; /* what all of their visits have in common */
  unsigned threads;
  bool has_isolated, hides_from_host;                   /* the last: a managed one is isolated */
  atomic_bool is_loaded, is_in_graph, is_always_shared; /* the last: no launch can have them to itself */
  atomic_bool may_have_stayed;                          /* though they are not known to be loaded */
  atomic_uint long_launches;
};

struct use {
  struct user_arrays *arrays;
  const struct context *context; /* the stream's */
  CUstream stream;
  enum use_kind kind;
  uint32_t correlation, ticket, interval;
  struct placement placement;
};

static struct {
  struct user_arrays *_Atomic newest;
  pthread_mutex_t creating;
} state = {.creating = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local LIST(struct use) uses;

static bool is_managed(CUdeviceptr address) {
  unsigned answer = 0;
  return !cuda.cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) && answer;
}

static void add_copy(struct user_arrays *arrays, const struct placed_range *array) {
  const struct range *range = array->range;
  if (arrays->watch.copy_count == MAX_USER_COPIES) {
    WITH_LOCK(user_problems_note_too_many(range->user->name));
    return;
  }
  arrays->watch.copies[arrays->watch.copy_count++] =
      (struct user_copy){.address = array->address,
                         .size = range->size,
                         .first_word = range->first_word,
                         .bytes_a_word = range->user->form == FORM_BITS ? 4 : 32,
                         .is_isolated = range->user->is_isolated};
  while (arrays->threads < range->size && arrays->threads < MAX_THREADS) arrays->threads *= 2;
  arrays->has_isolated |= range->user->is_isolated;
  arrays->hides_from_host |= range->user->is_isolated && is_managed(array->address);
}

static struct user_arrays *describe(struct context *context, const placed_ranges *placed) {
  struct user_arrays *arrays = calloc(1, sizeof *arrays);
  if (!arrays) return NULL;
  arrays->context = context;
  arrays->threads = 32;
  EACH(array, placed)
    if (array->range->user) add_copy(arrays, array);
  return arrays;
}

static CUresult allocate_state(struct user_arrays *arrays) {
  struct watch_arguments *watch = &arrays->watch;
  uint32_t size = sizeof(struct watch_state);
  for (uint32_t i = 0; i < watch->copy_count; i++) {
    watch->copies[i].room = size;
    size += 2 * watch->copies[i].size;
  }
  CUdeviceptr memory = 0;
  CUresult result = cuda.cuMemAlloc(&memory, size);
  watch->state = memory;
  watch->channel = arrays->context->channel->address;
  /* The memory may have held the state of other arrays, or of another process. */
  watch->stamp = hash_bytes((int64_t[]){now_ms(), (intptr_t)arrays}, 2 * sizeof(int64_t)) | 1;
  return result;
}

static bool are_same(const struct watch_arguments *one, const struct watch_arguments *other) {
  if (one->copy_count != other->copy_count) return false;
  for (uint32_t i = 0; i < one->copy_count; i++)
    if (one->copies[i].address != other->copies[i].address ||
        one->copies[i].first_word != other->copies[i].first_word)
      return false;
  return true;
}

/* An array must have one state. Contexts share a managed one and cannot share a state, so none is alone. */
static struct user_arrays *find_same(struct user_arrays *described) {
  for (struct user_arrays *arrays = state.newest; arrays; arrays = arrays->next) {
    if (!are_same(&arrays->watch, &described->watch)) continue;
    if (arrays->context == described->context) return arrays;
    if (arrays->is_loaded) arrays->is_always_shared = described->is_always_shared = true;
  }
  return NULL;
}

struct user_arrays *user_arrays_of(struct context *context, const placed_ranges *placed) {
  struct user_arrays *described = user_names_exist() ? describe(context, placed) : NULL, *arrays = NULL;
  if (described && described->watch.copy_count) {
    pthread_mutex_lock(&state.creating);
    arrays = find_same(described);
    CUresult result = arrays ? CUDA_SUCCESS : allocate_state(described);
    if (result) WITH_LOCK(user_problems_note_failure(result));
    if (!arrays && !result) {
      described->next = state.newest;
      state.newest = arrays = described;
    }
    if (arrays) arrays->is_loaded = true;
    pthread_mutex_unlock(&state.creating);
  }
  if (arrays != described) free(described);
  return arrays;
}

void user_arrays_unload(struct user_arrays *arrays, bool may_stay) {
  arrays->may_have_stayed = may_stay;
  arrays->is_loaded = false;
  for (struct launch_batch batch; batches_abandon(arrays, &batch);) user_problems_note_loss(batch.intervals);
}

/* The arrays have been read for the run by now, unless their context had faulted. */
void device_arrays_finish(void) {
  for (struct user_arrays *arrays = state.newest; arrays; arrays = arrays->next)
    for (struct launch_batch batch; batches_abandon(arrays, &batch);)
      (arrays->context->has_faulted ? user_problems_note_loss : user_problems_note_unseen)(batch.intervals);
}

void user_arrays_note_in_graph(struct user_arrays *arrays) {
  arrays->is_in_graph = true;
}

static struct use use_of(struct user_arrays *arrays, const struct context *context, CUstream stream,
                         enum use_kind kind) {
  static atomic_uint tickets;
  return (struct use){arrays, context,           stream,           kind,
                      0,      2 * tickets++ + 1, tests_interval(), {.slot = NO_SLOT}};
}

static CUresult run(const struct use *use, CUfunction kernel, CUstream stream) {
  struct watch_arguments watch = use->arrays->watch;
  watch.use = use->kind;
  watch.correlation = use->correlation;
  watch.ticket = use->ticket;
  watch.interval = use->interval;
  watch.slot = use->placement.slot;
  watch.progress = use->placement.progress;
  return context_launch(use->context, kernel, use->arrays->threads, stream, (void *[]){&watch});
}

static CUresult end_batch(const struct launch_batch *batch, CUstream stream) {
  struct use use = use_of(batch->arrays, batch->context, stream, USE_BATCH);
  use.interval = batch->intervals.last;
  return run(&use, batch->context->leave, stream);
}

/* With :isolate the user has asked for every launch's vector, at the price of room in the stream. */
static void place(struct use *use) {
  if (use->arrays->has_isolated) return;
  use->placement = batches_place(use->arrays, use->context, use->stream);
  if (use->placement.ended.arrays) end_batch(&use->placement.ended, use->stream);
  if (use->placement.treatment == WATCHED_ALONE) return;
  use->kind = USE_BATCH;
  use->correlation = 0;
}

/* If our launch fails, the program's is about to fail in the same way. */
static bool enter(struct use *use) {
  place(use);
  bool has_entered = use->placement.treatment == JOINS_BATCH || !run(use, use->context->enter, use->stream);
  if (!has_entered) batches_note_return(&use->placement, false);
  return has_entered;
}

static void leave(const struct use *use) {
  if (use->kind != USE_BATCH) run(use, use->context->leave, use->stream);
  batches_note_return(&use->placement, true);
}

/* False if no kernel of ours will follow the program's call. */
static bool enter_for_call(struct use use) {
  if (!enter(&use)) return false;
  if (!LIST_TRY_ADD(&uses, use)) leave(&use);
  return use.kind != USE_BATCH;
}

bool device_arrays_enter_launch(struct user_arrays *arrays, const struct context *context, CUstream stream,
                                uint32_t correlation) {
  struct use use = use_of(arrays, context, stream, arrays->is_always_shared ? USE_SHARED : USE_ALONE);
  use.correlation = correlation;
  return enter_for_call(use);
}

/* A graph may hold nodes that copy or clear the arrays. */
void device_arrays_enter_graph(const struct context *context, CUstream stream) {
  for (struct user_arrays *arrays = state.newest; arrays; arrays = arrays->next) {
    if (arrays->context != context->home || !arrays->is_in_graph) continue;
    if (arrays->is_loaded)
      enter_for_call(use_of(arrays, context, stream, USE_SHARED));
    else if (arrays->may_have_stayed)
      WITH_LOCK(user_problems_note_unwatched_replay());
  }
}

static bool touches(const struct watch_arguments *watch, CUdeviceptr address, size_t size) {
  for (const struct user_copy *copy = watch->copies; copy < watch->copies + watch->copy_count; copy++)
    if (address < copy->address + copy->size && copy->address < address + size) return true;
  return false;
}

/* What the launches of an open batch have set would be gone after the copy. */
static void look_before_writing(struct user_arrays *arrays, const struct context *context, CUstream stream) {
  struct launch_batch batch;
  if (!batches_find_open(arrays, &batch)) return;
  struct use look = use_of(arrays, context, stream, USE_SHARED);
  look.interval = batch.intervals.last;
  if (!enter(&look)) return;
  leave(&look);
  struct use write = use_of(arrays, context, stream, USE_WRITE);
  write.interval = batch.intervals.last;
  if (look.kind == USE_BATCH || !enter_for_call(write)) WITH_LOCK(user_problems_note_loss(batch.intervals));
}

void device_arrays_enter_copy(CUcontext handle, CUstream stream, CUdeviceptr address, size_t size,
                              bool writes) {
  for (struct user_arrays *arrays = state.newest; arrays; arrays = arrays->next) {
    if (!arrays->is_loaded || !touches(&arrays->watch, address, size)) continue;
    CUstreamCaptureStatus capture;
    const struct context *context = context_of(handle);
    if (!context || arrays->context != context->home || cuda.cuStreamIsCapturing(stream, &capture)) continue;
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
      user_arrays_note_in_graph(arrays);
    else if (arrays->has_isolated)
      enter_for_call(use_of(arrays, context, stream, USE_READ));
    else if (writes)
      look_before_writing(arrays, context, stream);
  }
}

/* The host can read managed memory at any time, so the launch call returns only once the old bits are back.
 * If the kernel takes long, they go back while it runs. */
static void show_to_host(const struct use *launch) {
  struct user_arrays *arrays = launch->arrays;
  if (stream_wait(launch->stream, MANAGED_MS) != CUDA_ERROR_NOT_READY) return;
  if (++arrays->long_launches == MAX_LONG_LAUNCHES) arrays->is_always_shared = true;
  struct use host = use_of(arrays, launch->context, launch->context->stream, USE_READ);
  if (run(&host, host.context->enter, host.stream)) return;
  bool has_entered = !stream_wait(host.stream, ENTER_MS);
  run(&host, host.context->leave, has_entered ? launch->stream : host.stream);
}

void device_arrays_leave(bool waits) {
  EACH(use, &uses) {
    leave(use);
    bool is_hidden_from_host = use->arrays->hides_from_host && use->kind == USE_ALONE;
    if (!is_hidden_from_host && !(waits && use->kind == USE_READ)) continue;
    struct context_scope scope = context_enter(use->context);
    if (is_hidden_from_host)
      show_to_host(use);
    else /* or the next launch, in another stream, would find us still there */
      stream_wait(use->stream, SETTLE_MS);
    context_leave(&scope);
  }
  free(uses.items);
  memset(&uses, 0, sizeof uses);
}

/* The program may clear the arrays next, so this waits for our own kernel, in our own stream. */
void device_arrays_after_wait(CUcontext handle, uint64_t stream, CUresult result) {
  if (result && !is_fault(result)) return;
  for (struct launch_batch batch; batches_take_ended(handle, result ? 0 : stream, &batch);) {
    struct context_scope scope = context_enter(batch.context);
    if (result || end_batch(&batch, batch.context->stream))
      WITH_LOCK(user_problems_note_loss(batch.intervals));
    else
      stream_wait(batch.context->stream, SETTLE_MS);
    context_leave(&scope);
  }
}
