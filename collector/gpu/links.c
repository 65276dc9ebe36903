#include "collector/gpu/links.h"

#include <stdlib.h>

#include "collector/base/output.h"
#include "collector/base/test_names.h"

enum { RECENT_STREAMS = 64 };

struct links {
  struct links *older, *next; /* in `all` and in `in_graphs` */
  const struct context *context;
  uint32_t serial;
  atomic_bool is_settled; /* confirmed, or unloaded */
  atomic_bool is_in_graph;
  atomic_ullong streams[RECENT_STREAMS]; /* that have the links ahead: each one's id, plus 1 */
  size_t count;
  struct placed_range arrays[];
};

static struct {
  /* Other threads may still point to those of a module that is gone. */
  struct links *_Atomic all;
  /* Those that entered a graph unconfirmed. A launch does not say which kernels its graph has. */
  struct links *_Atomic in_graphs;
} state;

struct links *links_create(const struct context *context, const placed_ranges *placed) {
  static atomic_uint serials;
  struct links *links = calloc(1, sizeof *links + placed->count * sizeof *placed->items);
  if (!links) return NULL;
  links->older = atomic_exchange(&state.all, links);
  links->context = context;
  links->serial = ++serials;
  EACH(array, placed)
    if (array->range->kind != RANGE_USER) links->arrays[links->count++] = *array;
  links->is_settled = !links->count;
  return links;
}

void links_unload(struct links *links) {
  links->is_settled = true;
}

static bool are_settled(struct links *links) {
  if (links->is_settled) return true;
  const uint32_t *receipt = &links->context->channel->receipts[links->serial % RECEIPT_COUNT];
  if (__atomic_load_n(receipt, __ATOMIC_ACQUIRE) == links->serial) links->is_settled = true;
  return links->is_settled;
}

/* Streams that race here write the same bytes. */
static CUresult enqueue(const struct links *links, CUstream stream) {
  const struct channel *channel = links->context->channel;
  for (const struct placed_range *array = links->arrays; array < links->arrays + links->count; array++) {
    uint32_t first = array->range->first_word;
    struct cucov_link link = {channel->address, first, first * CUCOV_SALT_FACTOR + 1};
    CUresult result = cuda.cuMemcpyHtoDAsync(array->address, &link, sizeof link, stream);
    if (result) return result;
  }
  CUdeviceptr receipt = channel->receipts_address + links->serial % RECEIPT_COUNT * sizeof(uint32_t);
  cuda.cuStreamWriteValue32(stream, receipt, links->serial, 0); /* without it, each stream gets its links */
  return CUDA_SUCCESS;
}

static void report_unlinked(CUresult result) {
  tests_mark_inexact(one_interval(tests_interval()));
  problem(PROBLEM_NOTED, "link-failed",
          "a module could not be linked to the launch log (CUDA error %d), so its launches may lack bits",
          result);
}

void links_before_launch(struct links *links, const struct context *runner, CUstream stream) {
  if (are_settled(links)) return;
  IN_CONTEXT(runner);
  unsigned long long id;
  if (!cuda.cuStreamGetId(stream, &id) && links->streams[id % RECENT_STREAMS] != id + 1) {
    CUresult result = enqueue(links, stream);
    if (result)
      WITH_LOCK(report_unlinked(result));
    else
      links->streams[id % RECENT_STREAMS] = id + 1;
  }
}

/* Our own stream serves the graphs that we never see launched in this context. */
void links_note_in_graph(struct links *links) {
  if (atomic_exchange(&links->is_in_graph, true) || are_settled(links)) return;
  links->next = state.in_graphs;
  while (!atomic_compare_exchange_weak(&state.in_graphs, &links->next, links)) continue;
  links_before_launch(links, links->context, links->context->stream);
}

bool links_are_in_graph(const struct links *links) {
  return links->is_in_graph;
}

void links_before_replay(const struct context *runner, CUstream stream) {
  for (struct links *links = state.in_graphs; links; links = links->next)
    if (links->context == runner->home) links_before_launch(links, runner, stream);
}
