#include "collector/callbacks.h"

#include "collector/arrays/user_array_names.h"
#include "collector/base/output.h"
#include "collector/base/threads.h"
#include "collector/code/cubins.h"
#include "collector/code/jit_kernels.h"
#include "collector/cuda_lifecycle.h"
#include "collector/cupti/subscription.h"
#include "collector/gpu/modules.h"
#include "collector/gpu/readback.h"
#include "collector/graph_hooks.h"
#include "collector/launch_hooks.h"

struct hook {
  void (*before)(const struct api_call *);
  void (*after)(const struct api_call *);
  size_t detail;
  bool per_thread;
};

static atomic_bool stopped;
static _Thread_local bool has_echoed;
static _Thread_local CUmodule unloading;

static void after_load(const struct api_call *call) {
  const cuModuleLoad_params *load = call->parameters; /* the others' begin alike */
  if (!call->result) WITH_LOCK(cubins_note_handle(*load->module));
}

/* `detail` is true for a module, and false for a library. */
static void after_load_from_memory(const struct api_call *call) {
  const cuModuleLoadData_params *load = call->parameters; /* the others' begin alike */
  if (call->detail) after_load(call);
  if (!call->result) jit_kernels_note_image(load->image);
}

/* `detail` is true if it names a module, and not a library. */
static void before_unload(const struct api_call *call) {
  if (call->detail) unloading = ((const cuModuleUnload_params *)call->parameters)->hmod;
  readback_after_drops();
  readback_pause();
}

static void after_unload(const struct api_call *call) {
  (void)call;
  unloading = NULL;
  readback_resume();
}

static void after_new_context(const struct api_call *call) {
  const cuDevicePrimaryCtxRetain_params *made = call->parameters; /* cuCtxCreate's begin alike */
  if (!call->result) context_prepare(*made->pctx);
}

#if CUDA_VERSION >= 12040
static void after_new_green_context(const struct api_call *call) {
  const cuGreenCtxCreate_params *made = call->parameters;
  if (!call->result) context_prepare_primary(made->dev);
}
#endif

/* Each pastes the name itself: passed on, it would become cuda.h's newest version of that name. */
#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define TWINS(name, twin, before, after, detail)                     \
  [CUPTI_DRIVER_TRACE_CBID_##name] = {before, after, detail, false}, \
  [CUPTI_DRIVER_TRACE_CBID_##name##twin] = {before, after, detail, true}
#define COPY(name, twin, detail)                                               \
  [CUPTI_DRIVER_TRACE_CBID_##name] = {before_copy, after_copy, detail, false}, \
  [CUPTI_DRIVER_TRACE_CBID_##name##twin] = {before_copy, after_copy, detail, true}
#define AFTER(name, after) [CUPTI_DRIVER_TRACE_CBID_##name] = {NULL, after, 0, false}
#define NODE(name, before) \
  [CUPTI_DRIVER_TRACE_CBID_##name] = {before, NULL, offsetof(name##_params, nodeParams), false}

/* From CUDA 13.5, with the parameters of the versions before. Programs may be newer than our headers. */
enum { GRAPH_ADD_NODE_V3 = 863, GRAPH_NODE_SET_PARAMS_V2 = 864 };

static const struct hook hooks[] = {
    AFTER(cuDevicePrimaryCtxRetain, after_new_context),
    AFTER(cuCtxCreate_v2, after_new_context),
    AFTER(cuCtxCreate_v3, after_new_context),
#if CUDA_VERSION >= 12050
    AFTER(cuCtxCreate_v4, after_new_context),
#endif
#if CUDA_VERSION >= 12040
    AFTER(cuGreenCtxCreate, after_new_green_context),
#endif

    TWINS(cuLaunchKernel, _ptsz, before_launch, after_launch, 0),
    TWINS(cuLaunchCooperativeKernel, _ptsz, before_launch, after_launch, 0),
    TWINS(cuLaunchKernelEx, _ptsz, before_launch_ex, after_launch, 0),
    [ID(cuLaunchCooperativeKernelMultiDevice)] = {before_launch_on_devices, after_launch_on_devices, 0,
                                                  false},
    [ID(cuLaunch)] = {before_old_launch, after_launch, OLD_PLAIN, false},
    [ID(cuLaunchGrid)] = {before_old_launch, after_launch, OLD_GRID, false},
    [ID(cuLaunchGridAsync)] = {before_old_launch, after_launch, OLD_GRID_ASYNC, false},

    TWINS(cuGraphLaunch, _ptsz, before_graph_launch, after_graph_launch, 0),
    TWINS(cuGraphUpload, _ptsz, before_graph_upload, NULL, 0),
    [ID(cuGraphInstantiate)] = {before_instantiate, after_instantiate, 0, false},
    [ID(cuGraphInstantiate_v2)] = {before_instantiate, after_instantiate, 0, false},
    [ID(cuGraphInstantiateWithFlags)] = {before_instantiate, after_instantiate, 0, false},
    TWINS(cuGraphInstantiateWithParams, _ptsz, before_instantiate, after_instantiate, 0),
    [ID(cuGraphExecDestroy)] = {before_graph_destroy, NULL, 0, false},
    NODE(cuGraphAddKernelNode, before_kernel_node_v1),
    NODE(cuGraphKernelNodeSetParams, before_kernel_node_v1),
    NODE(cuGraphExecKernelNodeSetParams, before_kernel_node_v1),
    NODE(cuGraphAddKernelNode_v2, before_kernel_node),
    NODE(cuGraphKernelNodeSetParams_v2, before_kernel_node),
    NODE(cuGraphExecKernelNodeSetParams_v2, before_kernel_node),
#if CUDA_VERSION >= 12030
    NODE(cuGraphAddNode, before_any_node),
    NODE(cuGraphAddNode_v2, before_any_node),
    NODE(cuGraphNodeSetParams, before_any_node),
    NODE(cuGraphExecNodeSetParams, before_any_node),
    [GRAPH_ADD_NODE_V3] = {before_any_node, NULL, offsetof(cuGraphAddNode_v2_params, nodeParams), false},
    [GRAPH_NODE_SET_PARAMS_V2] = {before_any_node, NULL, offsetof(cuGraphNodeSetParams_params, nodeParams),
                                  false},
    [ID(cuGraphConditionalHandleCreate)] = {before_conditional, NULL, 0, false},
#endif

    AFTER(cuModuleLoad, after_load),
    [ID(cuModuleLoadData)] = {NULL, after_load_from_memory, true, false},
    [ID(cuModuleLoadDataEx)] = {NULL, after_load_from_memory, true, false},
    [ID(cuLibraryLoadData)] = {NULL, after_load_from_memory, false, false},
    AFTER(cuModuleLoadFatBinary, after_load),
    AFTER(cuLibraryGetModule, after_load),
    [ID(cuModuleUnload)] = {before_unload, after_unload, true, false},
    [ID(cuLibraryUnload)] = {before_unload, after_unload, false, false},

    [ID(cuCtxSynchronize)] = {NULL, after_context_wait, false, false},
#if CUDA_VERSION >= 13000
    [ID(cuCtxSynchronize_v2)] = {NULL, after_context_wait, true, false},
#endif
    TWINS(cuStreamSynchronize, _ptsz, NULL, after_stream_wait, 0),
    TWINS(cuStreamQuery, _ptsz, NULL, after_stream_query, 0),
    TWINS(cuEventRecord, _ptsz, before_event_record, after_event_record, 0),
    TWINS(cuEventRecordWithFlags, _ptsz, before_event_record, after_event_record, 0),
    [ID(cuEventDestroy_v2)] = {before_event_destroy, NULL, 0, false},
    AFTER(cuEventSynchronize, after_event_wait),
    AFTER(cuEventQuery, after_event_wait),
    AFTER(cuMemFree_v2, after_other_wait),
    AFTER(cuMemFreeHost, after_other_wait),
    TWINS(cuMemcpy2D_v2, _ptds, NULL, after_other_wait, 0),
    TWINS(cuMemcpy2DUnaligned_v2, _ptds, NULL, after_other_wait, 0),
    TWINS(cuMemcpy3D_v2, _ptds, NULL, after_other_wait, 0),

    COPY(cuMemcpyDtoH_v2, _ptds, COPY_TO_HOST),
    COPY(cuMemcpyHtoD_v2, _ptds, 0),
    COPY(cuMemcpyDtoD_v2, _ptds, 0),
    COPY(cuMemcpy, _ptds, COPY_ANY_WAY),
    COPY(cuMemcpyDtoHAsync_v2, _ptsz, COPY_ASYNC),
    COPY(cuMemcpyHtoDAsync_v2, _ptsz, COPY_ASYNC),
    COPY(cuMemcpyDtoDAsync_v2, _ptsz, COPY_ASYNC),
    COPY(cuMemcpyAsync, _ptsz, COPY_ASYNC),
    COPY(cuMemsetD8_v2, _ptds, 1),
    COPY(cuMemsetD16_v2, _ptds, 2),
    COPY(cuMemsetD32_v2, _ptds, 4),
    COPY(cuMemsetD8Async, _ptsz, COPY_ASYNC | 1),
    COPY(cuMemsetD16Async, _ptsz, COPY_ASYNC | 2),
    COPY(cuMemsetD32Async, _ptsz, COPY_ASYNC | 4),
};
enum { HOOK_COUNT = LENGTH(hooks) };

static void on_api_call(const struct hook *hook, const CUpti_CallbackData *data) {
  bool is_entry = data->callbackSite == CUPTI_API_ENTER;
  void (*handle)(const struct api_call *) = is_entry ? hook->before : hook->after;
  if (!handle) return;
  struct api_call call = {.parameters = data->functionParams,
                          .symbol = hook->after == after_launch ? data->symbolName : NULL,
                          .context = data->context,
                          .correlation = data->correlationId,
                          .result = is_entry ? CUDA_SUCCESS : *(const CUresult *)data->functionReturnValue,
                          .per_thread = hook->per_thread,
                          .detail = hook->detail};
  inside_collector = true;
  handle(&call);
  inside_collector = false;
}

/* These also come from inside our own calls, which load modules. */
static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data) {
  const CUpti_ModuleResourceData *module = data->resourceDescriptor;
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    WITH_LOCK(cubins_add(module->moduleId, module->pCubin, module->cubinSize));
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    modules_forget(data->context, module->moduleId, unloading);
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    bool was_inside = inside_collector;
    inside_collector = true;
    lifecycle_end_context(data->context);
    inside_collector = was_inside;
  }
}

static void CUPTIAPI on_event(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
  (void)unused;
  if (stopped) return;
  SHIELD_CALLER;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    on_resource(id, data);
  else if (id == ID(cuDeviceGetCount))
    has_echoed = true;
  else if (id < HOOK_COUNT && !inside_collector)
    on_api_call(&hooks[id], data);
}

static bool is_needed(const struct hook *hook) {
  if (hook->after == after_copy) return hook->detail & (COPY_TO_HOST | COPY_ANY_WAY) || user_names_exist();
  return hook->before || hook->after;
}

CUptiResult callbacks_start(void) {
  static const CUpti_CallbackId resources[] = {CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                               CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                               CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING};
  CUptiResult result = CUPTI_SUCCESS;
  for (size_t i = 0; !result && i < LENGTH(resources); i++)
    result = subscription_want(on_event, CUPTI_CB_DOMAIN_RESOURCE, resources[i]);
  if (!result) result = subscription_want(on_event, CUPTI_CB_DOMAIN_DRIVER_API, ID(cuDeviceGetCount));
  /* An older CUPTI refuses the calls that it does not know, and no program that it serves makes them. */
  for (CUpti_CallbackId id = 0; !result && id < HOOK_COUNT; id++)
    if (is_needed(&hooks[id])) subscription_want(on_event, CUPTI_CB_DOMAIN_DRIVER_API, id);
  if (result) callbacks_stop();
  return result;
}

void callbacks_stop(void) {
  stopped = true;
}

bool callbacks_were_cut_off(void) {
  int count;
  has_echoed = false;
  return !cuda.cuDeviceGetCount(&count) && !has_echoed && !stopped;
}
