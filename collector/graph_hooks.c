#include "collector/graph_hooks.h"

#include <string.h>

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/code/cubins.h"
#include "collector/cuda_lifecycle.h"
#include "collector/cupti/graph_tracing.h"
#include "collector/cupti/profiler_activity.h"
#include "collector/cupti/subscription.h"
#include "collector/gpu/graph_shape.h"
#include "collector/gpu/launch_queues.h"
#include "collector/gpu/modules.h"
#include "collector/gpu/user_arrays_device.h"
#include "collector/launch_hooks.h"
#include "collector/log/event_queue.h"

enum { TYPICAL_NODES = 8 };

struct instance {
  struct graph_shape shape;
  bool is_traceable;
};

/* An executable graph. */
struct graph_exec {
  struct member member;
  pthread_mutex_t launching; /* keeps each fence next to its launch; guards the fields below */
  struct context *context;
  CUevent done; /* follows its latest launch */
  uint32_t latest;
  struct instance instance;
  bool is_untellable, was_unfenced;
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

static _Thread_local struct instance instance;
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

/* A profiler would see the nodes that CUPTI adds for it, and takes as much room without us. */
static bool may_trace(const struct graph_shape *shape) {
  return queues_extra_nodes(shape->nodes) && !profiler_is_recording() && !profiler_is_subscribed();
}

void before_instantiate(const struct api_call *call) {
  const cuGraphInstantiateWithFlags_params *making = call->parameters; /* the others' begin alike */
  instance.shape = graph_shape_of(making->hGraph);
  instance.is_traceable = may_trace(&instance.shape);
  graph_tracing_begin(instance.is_traceable);
}

void after_instantiate(const struct api_call *call) {
  const cuGraphInstantiateWithFlags_params *made = call->parameters;
  graph_tracing_end();
  struct graph_exec *graph = call->result ? NULL : graph_of(*made->phGraphExec);
  if (graph) graph->instance = instance;
}

static bool may_launch_whole(const struct graph_exec *graph) {
  return graph->instance.is_traceable && !profiler_is_recording();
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

/* A copy runs while the program's kernels fill the GPU, and a fence would not. So a graph that may start with
 * one has only a fence at its end, which also marks the start of its next replay. */
static struct event plan_fences(const struct graph_exec *graph, const struct context *context,
                                CUstream stream) {
  bool ends_only = graph->instance.shape.may_start_with_copy && !user_names_exist();
  struct event plan = {.fences = ends_only ? 1 : 1 + state.may_loop,
                       .extra_nodes = queues_extra_nodes(graph->instance.shape.nodes),
                       .has_end_mark = ends_only || state.may_loop,
                       .starts_early = ends_only};
  if (queues_await_room(context, stream, plan.fences, plan.extra_nodes)) return plan;
  return (struct event){.is_unrecorded = may_launch_whole(graph)};
}

static void announce(const struct api_call *call, struct graph_exec *graph, CUstream stream,
                     struct event *event) {
  const struct context *context = graph->context;
  struct channel *channel = event->channel = context->home->channel;
  event->kind = EVENT_REPLAY;
  event->correlation = call->correlation;
  event->previous = graph->latest;
  event->context = (uintptr_t)context->handle;
  event->stream = stream_identity(context->handle, stream);
  event->context_id = context->id;
  event->is_untellable =
      graph->is_untellable || !graph->done || !event->fences || (event->starts_early && graph->was_unfenced);
  event->may_start_graphs = state.has_device_graphs;
  channel->waiting_fences += event->fences;
  channel->waiting_nodes += event->extra_nodes;
  if (!events_post(event)) {
    channel->waiting_fences -= event->fences;
    channel->waiting_nodes -= event->extra_nodes;
  }
  graph->latest = call->correlation;
  graph->was_unfenced = !event->fences;
}

void before_graph_launch(const struct api_call *call) {
  const cuGraphLaunch_params *launch = call->parameters;
  CUstream stream = stream_of(call, launch->hStream);
  struct context *context = context_of(context_of_stream(call, stream));
  struct graph_exec *graph =
      launch->hGraph && context && !is_capturing(stream) ? graph_of(launch->hGraph) : NULL;
  if (!graph) return;
  if (!context->home->channel || !expects_probes() ||
      (graph->instance.shape.lacks_kernels && !user_names_exist())) {
    graph_tracing_begin(may_launch_whole(graph) && !stream_is_idle(context, stream));
    return;
  }
  lifecycle_before_launch();
  struct event event = plan_fences(graph, context, stream);
  links_before_replay(context, stream);
  pthread_mutex_lock(&graph->launching);
  if (graph->context != context)
    adopt(graph, launch->hGraph, context);
  else if (graph->done) /* the driver orders a graph's launches, but would not order our fence */
    cuda.cuStreamWaitEvent(stream, graph->done, 0);

  replay = (struct replay){graph, stream, event.has_end_mark};
  announce(call, graph, stream, &event);
  if (event.fences && !event.starts_early) fence(context, stream, MARK_REPLAY, call->correlation);
  device_arrays_enter_graph(context, stream);
  note_thread_launched();
  graph_tracing_begin(event.is_unrecorded);
}

void after_graph_launch(const struct api_call *call) {
  graph_tracing_end();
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
