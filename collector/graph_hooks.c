#include "collector/graph_hooks.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/code/cubins.h"
#include "collector/cuda_lifecycle.h"
#include "collector/gpu/launch_queues.h"
#include "collector/gpu/modules.h"
#include "collector/gpu/user_arrays_device.h"
#include "collector/launch_hooks.h"
#include "collector/log/event_queue.h"

enum { TYPICAL_NODES = 8 };

/* An executable graph. */
struct graph_exec {
  struct member member;
  pthread_mutex_t launching; /* keeps each fence next to its launch; guards the fields below */
  struct context *context;
  CUevent done; /* follows its latest launch */
  uint32_t latest;
  bool is_untellable, lacks_kernels;
};

struct replay {
  struct graph_exec *graph;
  CUstream stream;
  bool has_end_mark;
};

static struct {
  pthread_mutex_t lock; /* guards the index alone */
  struct index graphs;
  atomic_bool may_loop, has_device_graphs;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER, .graphs = {.has_own_lock = true}};

static _Thread_local struct replay replay;

static const void *description_in(const struct api_call *call) {
  const void *description;
  memcpy(&description, (const char *)call->parameters + call->detail, sizeof description);
  return description;
}

static void prepare_node(CUfunction function, CUcontext context) {
  struct prepared_kernel kernel = modules_prepare(function, context_of(context), NULL);
  modules_note_in_graph(&kernel);
}

static void prepare_described(const struct api_call *call, const CUDA_KERNEL_NODE_PARAMS_v2 *node) {
  if (node->func)
    prepare_node(node->func, call->context);
  else
    prepare_node((CUfunction)node->kern, node->ctx ? node->ctx : call->context);
}

void before_kernel_node_v1(const struct api_call *call) {
  const CUDA_KERNEL_NODE_PARAMS_v1 *node = description_in(call);
  if (node) prepare_node(node->func, call->context);
}

void before_kernel_node(const struct api_call *call) {
  if (description_in(call)) prepare_described(call, description_in(call));
}

void before_any_node(const struct api_call *call) {
  const struct { /* CUgraphNodeParams, which CUDA 12.0 lacks */
    CUgraphNodeType type;
    int reserved[3];
    CUDA_KERNEL_NODE_PARAMS_v2 kernel;
  } *node = description_in(call);
  if (node && node->type == CU_GRAPH_NODE_TYPE_KERNEL) prepare_described(call, &node->kernel);
}

void before_conditional(const struct api_call *call) {
  (void)call;
  state.may_loop = true;
}

static bool is_for_device(CUgraphExec handle) {
  cuuint64_t flags = 0;
  if (cuda.cuGraphExecGetFlags(handle, &flags) || !(flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH))
    return false;
  state.has_device_graphs = true;
  return true;
}

void before_graph_upload(const struct api_call *call) {
  const cuGraphUpload_params *upload = call->parameters;
  if (upload->hGraph) is_for_device(upload->hGraph);
}

static struct graph_exec *graph_of(CUgraphExec handle) {
  HOLD(&state.lock);
  struct graph_exec *graph = index_find(&state.graphs, KEY(handle, 0));
  if (!graph && (graph = index_create(&state.graphs, KEY(handle, 0), sizeof *graph)))
    pthread_mutex_init(&graph->launching, NULL);
  return graph;
}

static bool may_hold_kernel(CUgraphNode node) {
  enum { LAST_PLAIN_TYPE = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP };
  CUgraphNodeType type;
  return cuda.cuGraphNodeGetType(node, &type) || type == CU_GRAPH_NODE_TYPE_KERNEL ||
         type == CU_GRAPH_NODE_TYPE_GRAPH || (int)type > LAST_PLAIN_TYPE;
}

static bool lacks_kernels(CUgraph source) {
  size_t count = 0;
  CUgraphNode *nodes = cuda.cuGraphGetNodes(source, NULL, &count) ? NULL : calloc(count + 1, sizeof *nodes);
  bool lacks = nodes && (!count || !cuda.cuGraphGetNodes(source, nodes, &count));
  for (size_t i = 0; lacks && i < count; i++) lacks = !may_hold_kernel(nodes[i]);
  free(nodes);
  return lacks;
}

/* A graph of copies runs while the program's kernels fill the GPU, and a fence would not. */
void after_instantiate(const struct api_call *call) {
  const cuGraphInstantiateWithFlags_params *made = call->parameters; /* the others' begin alike */
  struct graph_exec *graph = call->result ? NULL : graph_of(*made->phGraphExec);
  if (graph) graph->lacks_kernels = lacks_kernels(made->hGraph);
}

/* The graph is new to us, or its handle is an older one's, which went with its context. */
static void adopt(struct graph_exec *graph, CUgraphExec handle, struct context *context) {
  struct context_scope scope = context_enter(context);
  if (cuda.cuEventCreate(&graph->done, CU_EVENT_DISABLE_TIMING)) graph->done = NULL;
  context_leave(&scope);
  bool has_moved = graph->context && context_find(graph->context->handle) == graph->context;
  graph->is_untellable = is_for_device(handle) || has_moved;
  graph->context = context;
}

static void fence(const struct context *context, CUstream stream, enum mark mark, uint32_t correlation) {
  uint64_t channel = context->home->channel->address, who = (uint64_t)mark << MARK_SHIFT | correlation;
  context_launch(context, context->fence, 1, stream, (void *[]){&channel, &who});
}

static bool expects_probes(void) {
  static atomic_bool has_seen_some;
  if (!has_seen_some) WITH_LOCK(has_seen_some = cubins_exist());
  return has_seen_some;
}

static void announce(const struct api_call *call, struct graph_exec *graph, CUstream stream,
                     unsigned fences) {
  const struct context *context = graph->context;
  struct channel *channel = context->home->channel;
  channel->waiting_fences += fences;
  if (!events_post(&(struct event){.kind = EVENT_REPLAY,
                                   .correlation = call->correlation,
                                   .previous = graph->latest,
                                   .context = (uintptr_t)context->handle,
                                   .stream = stream_identity(context->handle, stream),
                                   .context_id = context->id,
                                   .fences = fences,
                                   .channel = channel,
                                   .has_end_mark = fences > 1,
                                   .is_untellable = graph->is_untellable || !graph->done || !fences,
                                   .may_start_graphs = state.has_device_graphs}))
    channel->waiting_fences -= fences;
  graph->latest = call->correlation;
}

void before_graph_launch(const struct api_call *call) {
  const cuGraphLaunch_params *launch = call->parameters;
  CUstream stream = stream_of(call, launch->hStream);
  struct context *context = context_of(context_of_stream(call, stream));
  if (!launch->hGraph || !context || !context->home->channel || !expects_probes() || is_capturing(stream))
    return;
  struct graph_exec *graph = graph_of(launch->hGraph);
  if (!graph || (graph->lacks_kernels && !user_names_exist())) return;
  unsigned fences = 1 + state.may_loop;
  if (!queues_have_room(context, stream, fences)) fences = 0;
  links_before_replay(context, stream);
  pthread_mutex_lock(&graph->launching);
  if (graph->context != context)
    adopt(graph, launch->hGraph, context);
  else if (graph->done) /* the driver orders a graph's launches, but would not order our fence */
    cuda.cuStreamWaitEvent(stream, graph->done, 0);

  replay = (struct replay){graph, stream, fences > 1};
  announce(call, graph, stream, fences);
  if (fences) fence(context, stream, MARK_REPLAY, call->correlation);
  device_arrays_enter_graph(context, stream);
  note_thread_launched();
}

void after_graph_launch(const struct api_call *call) {
  struct graph_exec *graph = replay.graph;
  if (!graph) return;
  replay.graph = NULL;
  if (user_names_exist()) device_arrays_leave(false);
  if (replay.has_end_mark) fence(graph->context, replay.stream, MARK_CALL, call->correlation);
  if (graph->done) cuda.cuEventRecord(graph->done, replay.stream);
  pthread_mutex_unlock(&graph->launching);
  if (call->result) events_post(&(struct event){.kind = EVENT_REFUSED, .correlation = call->correlation});
  lifecycle_after_launch(TYPICAL_NODES);
}

void before_graph_destroy(const struct api_call *call) {
  const cuGraphExecDestroy_params *destroy = call->parameters;
  pthread_mutex_lock(&state.lock);
  struct graph_exec *graph = index_find(&state.graphs, KEY(destroy->hGraphExec, 0));
  struct context *context = graph ? graph->context : NULL;
  CUevent done = graph ? graph->done : NULL;
  if (graph) index_destroy(&state.graphs, graph);
  pthread_mutex_unlock(&state.lock);
  if (done && context_find(context->handle) == context) cuda.cuEventDestroy(done);
}
