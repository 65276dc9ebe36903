#include "collector/gpu/user_arrays_device.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/arrays/user_array_problems.h"
#include "collector/base/list.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/gpu/modules.h"
#include "collector/gpu/user_array_batches.h"
#include "collector/kernels/user_arrays.h"
#include "common/hash.h"

enum { ENTER_MS = 2000, MANAGED_MS = 50, MAX_LONG_LAUNCHES = 8, SETTLE_MS = 5, MAX_THREADS = 256 };

struct own_arrays {
  struct own_arrays *next;
  struct context *context;
  struct own_visit visit; /* what all of their visits have in common */
  unsigned threads;
  bool has_isolated, hides_from_host;            /* the last: a managed one is isolated */
  atomic_bool is_loaded, is_in_graph, must_stay; /* the last: no launch can have them to itself */
  atomic_uint long_launches;
};

struct use {
  struct own_arrays *arrays;
  const struct context *context; /* the stream's */
  CUstream stream;
  enum own_use kind;
  uint32_t correlation, ticket, turn;
  struct admission admission;
};

static struct own_arrays *_Atomic newest;
static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct buffer uses; /* struct use */

static bool is_managed(CUdeviceptr address) {
  unsigned answer = 0;
  return !cuda.cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) && answer;
}

static void add_copy(struct own_arrays *arrays, const struct placed_range *array) {
  const struct range *range = array->range;
  if (arrays->visit.copy_count == MAX_OWN_COPIES) {
    WITH_RESULTS(own_problems_note_too_many(range->own->name));
    return;
  }
  arrays->visit.copies[arrays->visit.copy_count++] =
      (struct own_copy){.address = array->address,
                        .size = range->size,
                        .first_word = range->first_word,
                        .bytes_a_word = range->own->form == FORM_BITS ? 4 : 32,
                        .is_isolated = range->own->is_isolated};
  while (arrays->threads < range->size && arrays->threads < MAX_THREADS) arrays->threads *= 2;
  arrays->has_isolated |= range->own->is_isolated;
  arrays->hides_from_host |= range->own->is_isolated && is_managed(array->address);
}

static struct own_arrays *describe(struct context *context, const struct buffer *placed) {
  struct own_arrays *arrays = calloc(1, sizeof *arrays);
  if (!arrays) return NULL;
  arrays->context = context;
  arrays->threads = 32;
  EACH_ITEM(struct placed_range, array, placed)
    if (array->range->own) add_copy(arrays, array);
  return arrays;
}

static CUresult allocate_state(struct own_arrays *arrays) {
  struct own_visit *visit = &arrays->visit;
  uint32_t size = sizeof(struct own_state);
  for (uint32_t i = 0; i < visit->copy_count; i++) {
    visit->copies[i].room = size;
    size += 2 * visit->copies[i].size;
  }
  CUdeviceptr state = 0;
  CUresult result = cuda.cuMemAlloc(&state, size);
  visit->state = state;
  visit->channel = arrays->context->channel->address;
  /* The memory may have held the state of other arrays, or of another process. */
  visit->stamp = hash_bytes((int64_t[]){now_ms(), (intptr_t)arrays}, 2 * sizeof(int64_t)) | 1;
  return result;
}

static bool are_same(const struct own_visit *one, const struct own_visit *other) {
  if (one->copy_count != other->copy_count) return false;
  for (uint32_t i = 0; i < one->copy_count; i++)
    if (one->copies[i].address != other->copies[i].address ||
        one->copies[i].first_word != other->copies[i].first_word)
      return false;
  return true;
}

/* An array must have one state. Contexts share a managed one and cannot share a state, so none is alone. */
static struct own_arrays *find_same(struct own_arrays *described) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next) {
    if (!are_same(&arrays->visit, &described->visit)) continue;
    if (arrays->context == described->context) return arrays;
    if (arrays->is_loaded) arrays->must_stay = described->must_stay = true;
  }
  return NULL;
}

struct own_arrays *own_arrays_of(struct context *context, const struct buffer *placed) {
  struct own_arrays *described = own_names_exist() ? describe(context, placed) : NULL, *arrays = NULL;
  if (described && described->visit.copy_count) {
    pthread_mutex_lock(&creating);
    arrays = find_same(described);
    CUresult result = arrays ? CUDA_SUCCESS : allocate_state(described);
    if (result) WITH_RESULTS(own_problems_note_failure(result));
    if (!arrays && !result) {
      described->next = newest;
      newest = arrays = described;
    }
    if (arrays) arrays->is_loaded = true;
    pthread_mutex_unlock(&creating);
  }
  if (arrays != described) free(described);
  return arrays;
}

static struct turns turns_of(const struct span *span) {
  return (struct turns){span->first_turn, span->last_turn};
}

void own_arrays_unload(struct own_arrays *arrays) {
  arrays->is_loaded = false;
  for (struct span span; lanes_abandon(arrays, &span);) own_problems_note_loss(turns_of(&span));
}

/* The arrays have been read for the run by now, unless their context had faulted. */
void device_arrays_finish(void) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next)
    for (struct span span; lanes_abandon(arrays, &span);)
      (arrays->context->has_faulted ? own_problems_note_loss : own_problems_note_unseen)(turns_of(&span));
}

void own_arrays_note_in_graph(struct own_arrays *arrays) {
  arrays->is_in_graph = true;
}

static struct use use_of(struct own_arrays *arrays, const struct context *context, CUstream stream,
                         enum own_use kind) {
  static atomic_uint tickets;
  return (struct use){arrays, context,           stream,       kind,
                      0,      2 * tickets++ + 1, tests_turn(), {.lane = NO_OWN_LANE}};
}

static CUresult run(const struct use *use, CUfunction kernel, CUstream stream) {
  struct own_visit visit = use->arrays->visit;
  visit.use = use->kind;
  visit.correlation = use->correlation;
  visit.ticket = use->ticket;
  visit.turn = use->turn;
  visit.lane = use->admission.lane;
  visit.progress = use->admission.progress;
  return context_launch(use->context, kernel, use->arrays->threads, stream, (void *[]){&visit});
}

static CUresult end_span(const struct span *span, CUstream stream) {
  struct use use = use_of(span->arrays, span->context, stream, USE_SPAN);
  use.turn = span->last_turn;
  return run(&use, span->context->leave, stream);
}

/* With :isolate the user has asked for every launch's vector, at the price of room in the stream. */
static void admit(struct use *use) {
  if (use->arrays->has_isolated) return;
  use->admission = lanes_admit(use->arrays, use->context, use->stream);
  if (use->admission.ended.arrays) end_span(&use->admission.ended, use->stream);
  if (use->admission.passage == PASSES_WATCHED) return;
  use->kind = USE_SPAN;
  use->correlation = 0;
}

/* If our launch fails, the program's is about to fail in the same way. */
static bool enter(struct use *use) {
  admit(use);
  bool has_entered = use->admission.passage == JOINS_SPAN || !run(use, use->context->enter, use->stream);
  if (!has_entered) lanes_note_return(&use->admission, false);
  return has_entered;
}

static void leave(const struct use *use) {
  if (use->kind != USE_SPAN) run(use, use->context->leave, use->stream);
  lanes_note_return(&use->admission, true);
}

/* False if no kernel of ours will follow the program's call. */
static bool enter_for_call(struct use use) {
  if (!enter(&use)) return false;
  if (!list_add(&uses, &use, sizeof use)) leave(&use);
  return use.kind != USE_SPAN;
}

bool device_arrays_enter_launch(struct own_arrays *arrays, const struct context *context, CUstream stream,
                                uint32_t correlation) {
  struct use use = use_of(arrays, context, stream, arrays->must_stay ? USE_SHARED : USE_ALONE);
  use.correlation = correlation;
  return enter_for_call(use);
}

/* A graph may hold nodes that copy or clear the arrays. */
void device_arrays_enter_graph(const struct context *context, CUstream stream) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next)
    if (arrays->context == context->home && arrays->is_loaded && arrays->is_in_graph)
      enter_for_call(use_of(arrays, context, stream, USE_SHARED));
}

static bool touches(const struct own_visit *visit, CUdeviceptr address, size_t size) {
  for (const struct own_copy *copy = visit->copies; copy < visit->copies + visit->copy_count; copy++)
    if (address < copy->address + copy->size && copy->address < address + size) return true;
  return false;
}

/* What the launches of an open span have set would be gone after the copy. */
static void look_before_writing(struct own_arrays *arrays, const struct context *context, CUstream stream) {
  struct span span;
  if (!lanes_find_span(arrays, &span)) return;
  struct use look = use_of(arrays, context, stream, USE_SHARED);
  look.turn = span.last_turn;
  if (!enter(&look)) return;
  leave(&look);
  struct use write = use_of(arrays, context, stream, USE_WRITE);
  write.turn = span.last_turn;
  if (look.kind == USE_SPAN || !enter_for_call(write)) WITH_RESULTS(own_problems_note_loss(turns_of(&span)));
}

void device_arrays_enter_copy(CUcontext handle, CUstream stream, CUdeviceptr address, size_t size,
                              bool writes) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next) {
    if (!arrays->is_loaded || !touches(&arrays->visit, address, size)) continue;
    CUstreamCaptureStatus capture;
    const struct context *context = context_of(handle);
    if (!context || arrays->context != context->home || cuda.cuStreamIsCapturing(stream, &capture)) continue;
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
      own_arrays_note_in_graph(arrays);
    else if (arrays->has_isolated)
      enter_for_call(use_of(arrays, context, stream, USE_VISIT));
    else if (writes)
      look_before_writing(arrays, context, stream);
  }
}

/* The host can read managed memory at any time, so the launch call returns only once the old bits are back.
 * If the kernel takes long, they go back while it runs. */
static void show_to_host(const struct use *launch) {
  struct own_arrays *arrays = launch->arrays;
  if (stream_wait(launch->stream, MANAGED_MS) != CUDA_ERROR_NOT_READY) return;
  if (++arrays->long_launches == MAX_LONG_LAUNCHES) arrays->must_stay = true;
  struct use host = use_of(arrays, launch->context, launch->context->stream, USE_VISIT);
  if (run(&host, host.context->enter, host.stream)) return;
  bool has_entered = !stream_wait(host.stream, ENTER_MS);
  run(&host, host.context->leave, has_entered ? launch->stream : host.stream);
}

void device_arrays_leave(bool waits) {
  EACH_ITEM(struct use, use, &uses) {
    leave(use);
    bool is_hidden_from_host = use->arrays->hides_from_host && use->kind == USE_ALONE;
    if (!is_hidden_from_host && !(waits && use->kind == USE_VISIT)) continue;
    struct stay stay = context_enter(use->context);
    if (is_hidden_from_host)
      show_to_host(use);
    else /* or the next launch, in another stream, would find us still there */
      stream_wait(use->stream, SETTLE_MS);
    context_leave(stay);
  }
  buffer_free(&uses);
}

/* The program may clear the arrays next, so this waits for our own kernel, in our own stream. */
void device_arrays_after_wait(CUcontext handle, uint64_t stream, CUresult result) {
  if (result && !is_fault(result)) return;
  for (struct span span; lanes_take_ended(handle, result ? 0 : stream, &span);) {
    struct stay stay = context_enter(span.context);
    if (result || end_span(&span, span.context->stream))
      WITH_RESULTS(own_problems_note_loss(turns_of(&span)));
    else
      stream_wait(span.context->stream, SETTLE_MS);
    context_leave(stay);
  }
}
