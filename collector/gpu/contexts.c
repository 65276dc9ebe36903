#include "collector/gpu/contexts.h"

#include <stdlib.h>
#include <string.h>

#include "collector/arrays/targets.h"
#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/gpu/gpus.h"
#include "common/buffer.h"

enum { SET_UP_MS = 10000 };

extern const char embedded_kernels_fatbin[], embedded_kernels_ptx[];
extern const unsigned long embedded_kernels_fatbin_size;

atomic_uint handle_generation = 1;
static struct {
  context_list contexts;
  context_list forgotten; /* other threads may still point to them */
} state;

struct context_scope context_enter(const struct context *context) {
  struct context_scope scope = {CU_STREAM_CAPTURE_MODE_RELAXED, !cuda.cuCtxPushCurrent(context->handle)};
  cuda.cuThreadExchangeStreamCaptureMode(&scope.mode);
  return scope;
}

void context_leave(struct context_scope *scope) {
  CUcontext ours;
  cuda.cuThreadExchangeStreamCaptureMode(&scope->mode);
  if (scope->pushed) cuda.cuCtxPopCurrent(&ours);
}

CUresult context_launch(const struct context *context, CUfunction kernel, unsigned threads, CUstream stream,
                        void **arguments) {
  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  CUlaunchConfig config = {1, 1, 1, threads, 1, 1, 0, stream, &early, context->starts_early};
  CUcontext current = NULL;
  bool is_other = cuda.cuCtxGetCurrent(&current) || current != context->handle;
  CUresult result = is_other ? cuda.cuCtxPushCurrent(context->handle) : CUDA_SUCCESS;
  if (result) return result;
  result = cuda.cuLaunchKernelEx(&config, kernel, arguments, NULL);
  if (is_other) cuda.cuCtxPopCurrent(&current);
  return result;
}

/* The kernels use nothing new, so their PTX can claim a version that every CUDA 12 driver knows. */
static CUresult load_from_ptx(CUmodule *module) {
  SCOPED(buffer_free) struct buffer ptx = {0};
  buffer_printf(&ptx, ".version 8.0\n%s", strstr(embedded_kernels_ptx, ".target"));
  return ptx.failed ? CUDA_ERROR_OUT_OF_MEMORY : cuda.cuModuleLoadData(module, ptx.data);
}

static CUresult load_kernels(struct context *context) {
  CUmodule module;
  void *aligned = malloc(embedded_kernels_fatbin_size);
  CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
  if (aligned)
    result = cuda.cuModuleLoadData(&module,
                                   memcpy(aligned, embedded_kernels_fatbin, embedded_kernels_fatbin_size));
  free(aligned);
  context->starts_early = !result && gpu_capability(context->device) >= 90;
  if (result) result = load_from_ptx(&module);
  if (!result) result = cuda.cuModuleGetFunction(&context->fence, module, FENCE_KERNEL);
  if (result || !user_names_exist()) return result;
  result = cuda.cuModuleGetFunction(&context->enter, module, ENTER_KERNEL);
  return result ? result : cuda.cuModuleGetFunction(&context->leave, module, LEAVE_KERNEL);
}

static CUresult connect_channel(const struct context *context, struct channel *channel, CUdeviceptr mapped) {
  struct {
    uint32_t epoch, ring_shift;
    uint64_t ring, control;
  } start = {0, channel->ring.shift, mapped,
             mapped + ((char *)channel->ring.control - (char *)channel->memory)};
  _Static_assert(sizeof start == offsetof(struct cucov_channel, has_room), "the channel's first fields");
  uint64_t limit = ring_capacity(&channel->ring);
  CUdeviceptr address = 0;
  CUresult result = cuda.cuMemAlloc(&address, sizeof(struct cucov_channel));
  if (!result) result = cuda.cuMemsetD8Async(address, 0, sizeof(struct cucov_channel), context->stream);
  if (!result) result = cuda.cuMemcpyHtoDAsync(address, &start, sizeof start, context->stream);
  if (!result)
    result = cuda.cuMemcpyHtoDAsync(address + offsetof(struct cucov_channel, limit), &limit, sizeof limit,
                                    context->stream);
  channel->address = address;
  channel->receipts_address = mapped + ((char *)channel->receipts - (char *)channel->memory);
  return result ? result : stream_wait(context->stream, SET_UP_MS);
}

static CUresult open_channel(struct context *context) {
  struct channel *channel = channel_create(gpu_resident_threads(context->device));
  if (!channel) return CUDA_ERROR_OUT_OF_MEMORY;
  CUresult result = cuda.cuMemHostRegister(channel->memory, channel->size, CU_MEMHOSTREGISTER_DEVICEMAP);
  if (result) {
    channel_discard(channel);
    return result;
  }
  CUdeviceptr mapped;
  result = cuda.cuMemHostGetDevicePointer(&mapped, channel->memory, 0);
  if (!result) result = connect_channel(context, channel, mapped);
  channel->context_id = context->id;
  channel->device = context->device;
  main_lock();
  if (!channel_open(channel) && !result) result = CUDA_ERROR_OUT_OF_MEMORY;
  main_unlock();
  if (!result) context->channel = channel;
  return result;
}

struct context *context_prepare_primary(CUdevice device) {
  CUcontext handle;
  if (cuda.cuDevicePrimaryCtxRetain(&handle, device)) return NULL;
  struct context *primary = context_prepare(handle);
  cuda.cuDevicePrimaryCtxRelease(device);
  return primary;
}

static bool is_current_green(void) {
  void *green = NULL;
  return cuda.cuStreamGetGreenCtx && !cuda.cuStreamGetGreenCtx(CU_STREAM_LEGACY, &green) && green;
}

/* A green context is first seen when it runs something, too late to load or create anything. */
static CUresult move_in(struct context *context, struct context *home) {
  if (!home) return CUDA_ERROR_INVALID_CONTEXT;
  context->home = home;
  context->stream = home->stream;
  context->fence = home->fence;
  context->enter = home->enter;
  context->leave = home->leave;
  context->starts_early = home->starts_early;
  return CUDA_SUCCESS;
}

static CUresult set_up(struct context *context) {
  CUresult result = cuda.cuCtxGetDevice(&context->device);
  if (result) return result;
  gpus_survey();
  cuda.cuptiGetContextId(context->handle, &context->id);
  if (is_current_green()) return move_in(context, context_prepare_primary(context->device));
  result = cuda.cuStreamCreate(&context->stream, CU_STREAM_NON_BLOCKING);
  if (!result) result = load_kernels(context);
  return result ? result : open_channel(context);
}

static struct context *look_up(CUcontext handle, bool create) {
  HOLD_MAIN_LOCK;
  EACH(known, &state.contexts)
    if ((*known)->handle == handle) return *known;
  if (!create) return NULL;
  struct context *context = malloc(sizeof *context);
  if (!context || !LIST_TRY_ADD(&state.contexts, context)) {
    free(context);
    problem_out_of_memory();
    return NULL;
  }
  *context = (struct context){.handle = handle, .home = context, .setting_up = PTHREAD_MUTEX_INITIALIZER};
  return context;
}

struct context *context_find(CUcontext handle) {
  struct context *context = look_up(handle, false);
  return context && context->is_set_up ? context : NULL;
}

struct context *context_prepare(CUcontext handle) {
  struct context *context = handle ? look_up(handle, true) : NULL;
  if (!context || context->is_set_up) return context;
  HOLD(&context->setting_up);
  if (!context->is_set_up) {
    struct context_scope scope = context_enter(context);
    context->failure = scope.pushed ? set_up(context) : CUDA_ERROR_INVALID_CONTEXT;
    context_leave(&scope);
    context->is_set_up = true;
  }
  return context;
}

struct context *context_of(CUcontext handle) {
  static _Thread_local struct {
    struct context *context;
    unsigned generation;
  } last;
  unsigned generation = handle_generation;
  if (last.generation == generation && last.context->handle == handle) return last.context;
  struct context *context = context_prepare(handle);
  if (!context) return NULL;
  if (!atomic_exchange(&context->is_used, true)) gpus_note_used(context->device);
  last.context = context;
  last.generation = generation;
  return context;
}

bool context_require_channel(const struct context *context) {
  if (context->channel) return true;
  HOLD_MAIN_LOCK;
  targets_give_up("the collector could not set itself up on the GPU");
  problem(PROBLEM_INCOMPLETE, "no-channel",
          "device code is not measured: the collector needs 7 MB on the GPU and 17 MB of pinned memory, and "
          "setting them up failed with CUDA error %d",
          context->failure);
  return false;
}

void context_forget(struct context *context) {
  HOLD_MAIN_LOCK;
  size_t kept = 0;
  EACH(each, &state.contexts) {
    if (*each == context || ((*each)->is_set_up && (*each)->home == context))
      (void)LIST_TRY_ADD(&state.forgotten, *each);
    else
      state.contexts.items[kept++] = *each;
  }
  state.contexts.count = kept;
  if (context->channel) channel_end(context->channel);
  handle_generation++;
}

context_list contexts_list(void) {
  HOLD_MAIN_LOCK;
  context_list list = {0};
  EACH(context, &state.contexts)
    if ((*context)->is_set_up) (void)LIST_TRY_ADD(&list, *context);
  return list;
}
