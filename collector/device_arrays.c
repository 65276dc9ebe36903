#include "collector/device_arrays.h"

#include <stdlib.h>
#include <string.h>

#include "collector/list.h"
#include "collector/modules.h"
#include "collector/own_names.h"
#include "collector/results.h"
#include "collector/test_names.h"

enum { SET_UP_MS = 2000, MANAGED_MS = 50, MAX_LONG_LAUNCHES = 8, COPY_MS = 5, MAX_THREADS = 256 };

struct own_arrays {
  struct own_arrays *next;
  struct context *context;
  CUdeviceptr state;
  unsigned threads;
  bool is_managed;
  atomic_bool is_loaded, is_in_graph, must_stay; /* the last: they may never be cleared */
  atomic_uint long_launches;
  uint32_t copy_count;
  struct own_copy copies[];
};

struct use {
  struct own_arrays *arrays;
  const struct context *context; /* the stream's */
  CUstream stream;
  struct own_visit visit;
};

static struct own_arrays *_Atomic newest;
static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local struct buffer uses; /* struct use */

static bool is_managed(CUdeviceptr address) {
  unsigned answer = 0;
  return !cuda.cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) && answer;
}

static struct own_arrays *describe(struct context *context, const struct buffer *placed) {
  struct own_arrays *arrays =
      calloc(1, sizeof *arrays + ITEM_COUNT(struct placed_range, placed) * sizeof *arrays->copies);
  if (!arrays) return NULL;
  arrays->context = context;
  arrays->threads = 32;
  EACH_ITEM(struct placed_range, array, placed) {
    const struct range *range = array->range;
    if (!range->own) continue;
    arrays->copies[arrays->copy_count++] = (struct own_copy){
        array->address, 0, range->size, range->first_word, range->own->form == FORM_BITS ? 4 : 32, 0};
    while (arrays->threads < range->size && arrays->threads < MAX_THREADS) arrays->threads *= 2;
    if (range->own->readonly) arrays->must_stay = true;
    arrays->is_managed |= is_managed(array->address);
  }
  return arrays;
}

static CUresult allocate_state(struct own_arrays *arrays) {
  size_t table = arrays->copy_count * sizeof *arrays->copies, size = sizeof(struct own_state) + table;
  for (uint32_t i = 0; i < arrays->copy_count; i++) {
    arrays->copies[i].before = size;
    size += arrays->copies[i].size;
  }
  CUstream stream = arrays->context->stream;
  CUresult result = cuda.cuMemAlloc(&arrays->state, size);
  for (uint32_t i = 0; i < arrays->copy_count; i++) arrays->copies[i].before += arrays->state;
  if (!result) result = cuda.cuMemsetD8Async(arrays->state, 0, size, stream);
  if (!result)
    result = cuda.cuMemcpyHtoDAsync(arrays->state + sizeof(struct own_state), arrays->copies, table, stream);
  return result ? result : stream_wait(stream, SET_UP_MS);
}

static bool are_same(const struct own_arrays *one, const struct own_arrays *other) {
  if (one->copy_count != other->copy_count) return false;
  for (uint32_t i = 0; i < one->copy_count; i++)
    if (one->copies[i].address != other->copies[i].address ||
        one->copies[i].first_word != other->copies[i].first_word)
      return false;
  return true;
}

/* An array must have one state. Contexts share a managed one and cannot share a state, so none clears it. */
static struct own_arrays *find_same(struct own_arrays *described) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next) {
    if (!are_same(arrays, described)) continue;
    if (arrays->context == described->context) return arrays;
    if (arrays->is_loaded) arrays->must_stay = described->must_stay = true;
  }
  return NULL;
}

static void report_failure(CUresult result) {
  tests_mark_inexact(one_turn(tests_turn()));
  problem(PROBLEM_NOTED, "array-unwatched",
          "the program's own array could not be read around a launch (CUDA error %d); it is read at the end, "
          "for the run alone",
          result);
}

struct own_arrays *own_arrays_of(struct context *context, const struct buffer *placed) {
  struct own_arrays *described = own_names_exist() ? describe(context, placed) : NULL, *arrays = NULL;
  if (described && described->copy_count) {
    pthread_mutex_lock(&creating);
    arrays = find_same(described);
    CUresult result = arrays ? CUDA_SUCCESS : allocate_state(described);
    if (result) WITH_RESULTS(report_failure(result));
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

void own_arrays_unload(struct own_arrays *arrays) {
  arrays->is_loaded = false;
}

void own_arrays_note_in_graph(struct own_arrays *arrays) {
  arrays->is_in_graph = true;
}

static CUresult run_enter(struct use *use, CUstream stream) {
  return context_launch(use->context, use->context->enter, use->arrays->threads, stream,
                        (void *[]){&use->visit});
}

static void run_leave(struct use *use, CUstream stream) {
  context_launch(use->context, use->context->leave, use->arrays->threads, stream, (void *[]){&use->visit});
}

static struct own_visit visit_to(const struct own_arrays *arrays, enum own_use kind, uint32_t correlation) {
  static atomic_uint tickets;
  return (struct own_visit){.channel = arrays->context->channel->address,
                            .state = arrays->state,
                            .copy_count = arrays->copy_count,
                            .use = kind,
                            .correlation = correlation,
                            .ticket = 2 * tickets++ + 1,
                            .turn = tests_turn(),
                            .first_copy = arrays->copies[0]};
}

static void enter(struct use use) {
  if (!list_add(&uses, &use, sizeof use)) return;
  /* If this fails, the program's own call is about to fail in the same way. */
  if (run_enter(&use, use.stream)) uses.size -= sizeof use;
}

void device_arrays_enter_launch(struct own_arrays *arrays, const struct context *context, CUstream stream,
                                uint32_t correlation) {
  enter((struct use){arrays, context, stream,
                     visit_to(arrays, arrays->must_stay ? USE_SHARED : USE_ALONE, correlation)});
}

/* A graph may hold nodes that copy or clear the arrays. */
void device_arrays_enter_graph(const struct context *context, CUstream stream) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next)
    if (arrays->context == context->home && arrays->is_loaded && arrays->is_in_graph)
      enter((struct use){arrays, context, stream, visit_to(arrays, USE_SHARED, 0)});
}

static bool touches(const struct own_arrays *arrays, CUdeviceptr address, size_t size) {
  for (uint32_t i = 0; i < arrays->copy_count; i++)
    if (address < arrays->copies[i].address + arrays->copies[i].size &&
        arrays->copies[i].address < address + size)
      return true;
  return false;
}

void device_arrays_enter_copy(CUcontext handle, CUstream stream, CUdeviceptr address, size_t size) {
  for (struct own_arrays *arrays = newest; arrays; arrays = arrays->next) {
    if (!arrays->is_loaded || !touches(arrays, address, size)) continue;
    CUstreamCaptureStatus capture;
    const struct context *context = context_of(handle);
    if (!context || arrays->context != context->home || cuda.cuStreamIsCapturing(stream, &capture)) continue;
    if (capture == CU_STREAM_CAPTURE_STATUS_NONE)
      enter((struct use){arrays, context, stream, visit_to(arrays, USE_VISIT, 0)});
    else
      own_arrays_note_in_graph(arrays);
  }
}

/* The host can read managed memory at any time, so the launch call returns only once the old bits are back.
 * If the kernel takes long, they go back while it runs. */
static void show_to_host(const struct use *launch) {
  struct own_arrays *arrays = launch->arrays;
  if (stream_wait(launch->stream, MANAGED_MS) != CUDA_ERROR_NOT_READY) return;
  if (++arrays->long_launches == MAX_LONG_LAUNCHES) arrays->must_stay = true;
  struct use host = {arrays, launch->context, launch->context->stream, visit_to(arrays, USE_VISIT, 0)};
  if (run_enter(&host, host.stream)) return;
  bool has_entered = !stream_wait(host.stream, SET_UP_MS);
  run_leave(&host, has_entered ? launch->stream : host.stream);
}

void device_arrays_leave(bool waits) {
  EACH_ITEM(struct use, use, &uses) {
    run_leave(use, use->stream);
    bool is_hidden_from_host = use->arrays->is_managed && use->visit.use == USE_ALONE;
    if (!waits && !is_hidden_from_host) continue;
    struct stay stay = context_enter(use->context);
    if (is_hidden_from_host)
      show_to_host(use);
    else /* or the next launch, in another stream, would find us still there */
      stream_wait(use->stream, COPY_MS);
    context_leave(stay);
  }
  buffer_free(&uses);
}
