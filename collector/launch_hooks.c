#include "collector/launch_hooks.h"

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/cuda_lifecycle.h"
#include "collector/gpu/modules.h"
#include "collector/gpu/user_arrays_device.h"
#include "collector/log/event_queue.h"

static _Thread_local bool has_posted, has_launched;

void note_thread_launched(void) {
  has_launched = true;
}

static void prepare(const struct api_call *call, CUfunction function, CUstream given, struct event *event) {
  CUstream stream = stream_of(call, given);
  CUcontext context = context_of_stream(call, stream);
  struct context *runner = context_of(context);
  struct prepared_kernel kernel = modules_prepare(function, runner, call->symbol);
  if (!kernel.name) return;
  if (is_capturing(stream)) {
    modules_note_in_graph(&kernel);
    return;
  }
  lifecycle_before_launch();
  links_before_launch(kernel.links, runner, stream);
  event->kind = EVENT_KERNEL;
  event->correlation = call->correlation;
  event->context = (uintptr_t)context;
  event->stream = stream_identity(context, stream);
  event->channel = kernel.context->channel;
  event->name = kernel.name;
  event->has_end_mark = kernel.user && device_arrays_enter_launch(kernel.user, runner, stream,
                                                                  event->part ? 0 : call->correlation);
  events_post(event);
  has_posted = has_launched = true;
}

void before_launch(const struct api_call *call) {
  const cuLaunchCooperativeKernel_params *launch = call->parameters; /* cuLaunchKernel's begin alike */
  struct event event = {.grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                        .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ}};
  prepare(call, launch->f, launch->hStream, &event);
}

void before_launch_ex(const struct api_call *call) {
  const cuLaunchKernelEx_params *launch = call->parameters;
  const CUlaunchConfig *config = launch->config;
  if (!config) return;
  struct event event = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                        .block = {config->blockDimX, config->blockDimY, config->blockDimZ}};
  for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
    event.starts_early |= config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  prepare(call, launch->f, config->hStream, &event);
}

void before_old_launch(const struct api_call *call) {
  const cuLaunchGridAsync_params *launch = call->parameters; /* the others' are its first fields */
  struct event event = {.grid = {1, 1, 1}};
  if (call->detail != OLD_PLAIN) event = (struct event){.grid = {launch->grid_width, launch->grid_height, 1}};
  prepare(call, launch->f, call->detail == OLD_GRID_ASYNC ? launch->hStream : NULL, &event);
}

static uint32_t part_of(const struct api_call *call, CUstream stream) {
  uint32_t id = 0;
  cuda.cuptiGetContextId(context_of_stream(call, stream_of(call, stream)), &id);
  return id;
}

void before_launch_on_devices(const struct api_call *call) {
  const cuLaunchCooperativeKernelMultiDevice_params *all = call->parameters;
  for (unsigned i = 0; all->launchParamsList && i < all->numDevices; i++) {
    const CUDA_LAUNCH_PARAMS *launch = &all->launchParamsList[i];
    struct event event = {.part = part_of(call, launch->hStream),
                          .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                          .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ}};
    prepare(call, launch->function, launch->hStream, &event);
  }
}

static void post_refusal(const struct api_call *call, uint32_t part) {
  events_post(&(struct event){.kind = EVENT_REFUSED, .correlation = call->correlation, .part = part});
  WITH_LOCK(channels_read(false)); /* the program may well abort next */
}

static bool do_launches_block(void) {
  static atomic_int known; /* 1 for no, and 2 for yes */
  if (!known) {
    const char *value = setting("CUDA_LAUNCH_BLOCKING");
    known = value && *value != '0' ? 2 : 1;
  }
  return known == 2;
}

void after_launch(const struct api_call *call) {
  if (!has_posted) return;
  has_posted = false;
  if (user_names_exist()) device_arrays_leave(false);
  if (call->result) post_refusal(call, 0);
  lifecycle_after_launch(user_names_exist() ? 3 : 1);
  if (do_launches_block()) lifecycle_after_wait(call->result);
}

void after_launch_on_devices(const struct api_call *call) {
  const cuLaunchCooperativeKernelMultiDevice_params *all = call->parameters;
  for (unsigned i = 0; has_posted && call->result && i < all->numDevices; i++)
    post_refusal(call, part_of(call, all->launchParamsList[i].hStream));
  after_launch(call);
}

static void note_wait(const struct api_call *call, CUcontext context, uint64_t stream) {
  if (has_launched && user_names_exist()) device_arrays_after_wait(context, stream, call->result);
  if (has_launched && !call->result)
    events_post(&(struct event){.kind = EVENT_WAITED, .context = (uintptr_t)context, .stream = stream});
  lifecycle_after_wait(call->result);
}

void after_other_wait(const struct api_call *call) {
  lifecycle_after_wait(call->result);
}

void after_context_wait(const struct api_call *call) {
  CUcontext named = call->detail ? *(const CUcontext *)call->parameters : NULL;
  note_wait(call, named ? named : call->context, 0);
}

void after_stream_wait(const struct api_call *call) {
  const cuStreamSynchronize_params *wait = call->parameters;
  note_wait(call, call->context, stream_identity(call->context, stream_of(call, wait->hStream)));
}

/* Unlike a wait, it must not wait for a user array's batch. */
void after_stream_query(const struct api_call *call) {
  const cuStreamQuery_params *query = call->parameters;
  if (has_launched && !call->result)
    events_post(&(struct event){.kind = EVENT_WAITED,
                                .stream = stream_identity(call->context, stream_of(call, query->hStream))});
  lifecycle_after_wait(call->result);
}

static CUevent event_of(const struct api_call *call) {
  return ((const cuEventQuery_params *)call->parameters)->hEvent; /* the others' begin alike */
}

void before_event_record(const struct api_call *call) {
  CUstream stream = stream_of(call, ((const cuEventRecord_params *)call->parameters)->hStream);
  events_note_marker(event_of(call),
                     has_launched && !is_capturing(stream) ? stream_identity(call->context, stream) : 0);
}

void after_event_record(const struct api_call *call) {
  if (call->result) events_note_marker(event_of(call), 0);
}

void before_event_destroy(const struct api_call *call) {
  events_note_marker(event_of(call), 0);
}

void after_event_wait(const struct api_call *call) {
  if (has_launched && !call->result) events_post_reached(event_of(call));
  lifecycle_after_wait(call->result);
}

/* The parameters of every plain copy and fill have this shape. A fill has its value in `src`. */
static CUstream stream_of_copy(const struct api_call *call) {
  const cuMemcpyAsync_params *copy = call->parameters;
  return stream_of(call, call->detail & COPY_ASYNC ? copy->hStream : NULL);
}

void before_copy(const struct api_call *call) {
  if (!user_names_exist()) return;
  const cuMemcpy_params *copy = call->parameters;
  size_t element = call->detail & FILL_SIZE_MASK;
  CUstream stream = stream_of_copy(call);
  CUcontext context = context_of_stream(call, stream);
  device_arrays_enter_copy(context, stream, copy->dst, copy->ByteCount * (element ? element : 1), true);
  if (!element) device_arrays_enter_copy(context, stream, copy->src, copy->ByteCount, false);
}

void after_copy(const struct api_call *call) {
  const cuMemcpy_params *copy = call->parameters;
  if (user_names_exist()) device_arrays_leave(!(call->detail & COPY_ASYNC));
  if (call->detail == COPY_TO_HOST && copy->ByteCount)
    note_wait(call, call->context, stream_identity(call->context, stream_of_copy(call)));
  if (call->detail == COPY_ANY_WAY) after_other_wait(call);
}
