#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/binary/elf_reader.h"
#include "common/list.h"
#include "common/system/file.h"
#include "tests/collector/fake/fake.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the signatures are the driver's */

#define ID(name) CUPTI_DRIVER_TRACE_CBID_##name

enum { QUEUE_PLACES = 1021, NODES_A_PLACE = 11, UNRECORDED_GRAPH = 2 };

struct held_kernel {
  CUfunction function;
  CUpti_ActivityKernel9 record;
  struct job job;
  uint64_t fence[2];
};

static LIST(struct held_kernel) held_kernels;
_Atomic unsigned fake_lookups;
static unsigned long queue_places;
static pthread_mutex_t gpu = PTHREAD_MUTEX_INITIALIZER; /* guards device memory and the contexts' fields */
static _Thread_local CUcontext stack[8];
static _Thread_local int top;
static atomic_uint ids;
static struct CUstream_st { CUcontext context; } streams[64];

/* Nothing is ever freed, and the leak checker should not mind. */
static void *keep(size_t size) {
  static struct kept {
    struct kept *next;
    size_t alignment;
  } * _Atomic all;
  struct kept *kept = calloc(1, sizeof *kept + size);
  kept->next = atomic_exchange(&all, kept);
  return kept + 1;
}

CUresult cuInit(unsigned flags) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  void *library = path ? dlopen(path, RTLD_NOW) : NULL;
  if (library) ((int (*)(void))dlsym(library, "InitializeInjection"))();
  const char *scale = getenv("CUDA_SCALE_LAUNCH_QUEUES");
  queue_places = QUEUE_PLACES * (scale ? strtoul(scale, NULL, 10) : 1);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  return *version = 13000, CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  struct api_scope scope;
  api_enter(&scope, ID(cuDeviceGetCount), NULL);
  *count = 2;
  return api_exit(&scope, CUDA_SUCCESS);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "Fake %d", device);
  return CUDA_SUCCESS;
}

/* Device 0 is an sm_90 and device 1 an sm_80. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 9 - device;
  return CUDA_SUCCESS;
}

CUcontext fake_context_create(int device) {
  CUcontext context = keep(sizeof *context);
  struct api_scope scope;
  api_enter(&scope, ID(cuCtxCreate_v2), &(cuDevicePrimaryCtxRetain_params){&context, device});
  *context = (struct CUctx_st){.id = ++ids, .device = device};
  stack[top] = context;
  api_exit(&scope, CUDA_SUCCESS);
  return context;
}

CUresult cuCtxDestroy(CUcontext context) {
  tell_of_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
  pthread_mutex_lock(&gpu);
  context->fault = CUDA_ERROR_CONTEXT_IS_DESTROYED;
  pthread_mutex_unlock(&gpu);
  return CUDA_SUCCESS;
}

/* As with cudaDeviceReset, the new context has the old one's handle. */
void fake_context_reset(CUcontext context) {
  cuCtxDestroy(context);
  pthread_mutex_lock(&gpu);
  *context = (struct CUctx_st){.id = ++ids, .device = context->device};
  pthread_mutex_unlock(&gpu);
}

static CUresult state_of(CUcontext context, bool waits) {
  pthread_mutex_lock(&gpu);
  bool is_busy = context->is_held || (waits && context->hanging);
  CUresult result = context->fault || !is_busy ? context->fault : CUDA_ERROR_NOT_READY;
  pthread_mutex_unlock(&gpu);
  return result;
}

static void wait_for_all_streams(void) {
  if (!stack[top]->is_held) return;
  fputs("fake: deadlock behind a held stream\n", stderr);
  abort();
}

static void take_room(size_t nodes) {
  CUcontext context = stack[top];
  if (!context->is_held) return;
  context->places_taken++;
  context->nodes_taken += nodes;
  if (context->places_taken > queue_places || context->nodes_taken > NODES_A_PLACE * queue_places)
    wait_for_all_streams();
}

static void take_place(void) {
  take_room(3);
}

CUresult cuCtxSynchronize(void) {
  struct api_scope scope;
  api_enter(&scope, ID(cuCtxSynchronize), NULL);
  return api_exit(&scope, state_of(stack[top], true));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuCtxGetCurrent(CUcontext *context) {
  return *context = stack[top], CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return stack[top] = context, CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return stack[++top] = context, CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext *context) {
  return *context = stack[top--], CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice *device) {
  return *device = stack[top]->device, CUDA_SUCCESS;
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  static atomic_uint count;
  wait_for_all_streams();
  *stream = &streams[count++];
  (*stream)->context = stack[top];
  return CUDA_SUCCESS;
}

static CUcontext context_of(CUstream stream) {
  return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD ? stack[top] : stream->context;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  return *context = context_of(stream), CUDA_SUCCESS;
}
CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
  return *id = (uintptr_t)stream, CUDA_SUCCESS;
}
CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  take_place();
  if (!stack[top]->is_held) __atomic_store_n((uint32_t *)address, value, __ATOMIC_RELEASE);
  return CUDA_SUCCESS;
}
CUresult cuStreamQuery(CUstream stream) {
  return state_of(context_of(stream), false);
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return CUDA_SUCCESS;
}

/* The thread's own stream is always capturing. */
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  *status = stream == CU_STREAM_PER_THREAD ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return *event = (CUevent)stack[top], CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  struct api_scope scope;
  api_enter(&scope, ID(cuEventRecord), &(cuEventRecord_params){event, stream});
  return api_exit(&scope, CUDA_SUCCESS);
}
CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return CUDA_SUCCESS;
}
CUresult cuEventQuery(CUevent event) {
  return state_of((CUcontext)event, true);
}
CUresult cuEventSynchronize(CUevent event) {
  struct api_scope scope;
  api_enter(&scope, ID(cuEventSynchronize), &(cuEventSynchronize_params){event});
  return api_exit(&scope, ((CUcontext)event)->fault);
}
CUresult cuEventDestroy(CUevent event) {
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  if (getenv("FAKE_GPU_IS_FULL")) return CUDA_ERROR_OUT_OF_MEMORY;
  return *address = (CUdeviceptr)keep(size), CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *memory, size_t size, unsigned flags) {
  return CUDA_SUCCESS;
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *memory, unsigned flags) {
  return *address = (CUdeviceptr)memory, CUDA_SUCCESS;
}
CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult copy(void *to, const void *from, size_t size, CUstream stream) {
  pthread_mutex_lock(&gpu);
  CUresult result = context_of(stream)->fault;
  if (!result) from ? memcpy(to, from, size) : memset(to, 0, size);
  pthread_mutex_unlock(&gpu);
  return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  take_place();
  return copy((void *)to, from, size, stream);
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(to, (void *)from, size, stream);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char zero, size_t size, CUstream stream) {
  return copy((void *)to, NULL, size, stream);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  wait_for_all_streams();
  *module = keep(sizeof **module);
  (*module)->context = stack[top];
  static const char names[] = "cucov_fence";
  tell_of_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, stack[top],
                   &(CUpti_ModuleResourceData){++ids, sizeof names, names});
  return CUDA_SUCCESS;
}

/* Every module has the same handle while no other is loaded, as can happen with the real driver. */
static CUresult load(CUmodule *loaded, const char *path, bool is_from_memory) {
  static struct CUmod_st modules[MAX_MODULES];
  struct buffer file = {0};
  struct error error;
  struct elf elf;
  struct elf_symbol symbol;
  if (!file_read(path, &file, &error)) return CUDA_ERROR_FILE_NOT_FOUND;
  struct api_scope scope;
  api_enter(&scope, is_from_memory ? ID(cuModuleLoadData) : ID(cuModuleLoad),
            &(cuModuleLoad_params){loaded, is_from_memory ? file.data : path});
  pthread_mutex_lock(&gpu);
  CUmodule module = *loaded = modules;
  while (module->context) *loaded = ++module;
  *module = (struct CUmod_st){
      .context = stack[top], .id = ++ids, .cubin = memcpy(keep(file.size), file.data, file.size)};
  for (size_t i = 0; elf_open(&elf, module->cubin, file.size) && elf_symbol_at(&elf, i, &symbol); i++)
    if (symbol.type == STT_FUNC && symbol.size && symbol.other & 0x10)
      module->kernel = (struct CUfunc_st){module, symbol.name};
    else if (symbol.type != STT_FUNC && symbol.size && module->global_count < MAX_GLOBALS)
      module->globals[module->global_count++] = (struct global){symbol.name, keep(symbol.size), symbol.size};
  pthread_mutex_unlock(&gpu);
  tell_of_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, module->context,
                   &(CUpti_ModuleResourceData){module->id, file.size, module->cubin});
  CUresult result = api_exit(&scope, CUDA_SUCCESS);
  buffer_free(&file);
  return result;
}

CUresult cuModuleLoad(CUmodule *loaded, const char *path) {
  return load(loaded, path, false);
}

CUresult fake_load_from_memory(CUmodule *loaded, const char *path) {
  return load(loaded, path, true);
}

static CUresult unload(CUmodule module, CUpti_CallbackId call) {
  struct api_scope scope;
  api_enter(&scope, call, &(cuModuleUnload_params){module});
  tell_of_resource(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, module->context,
                   &(CUpti_ModuleResourceData){.moduleId = module->id});
  pthread_mutex_lock(&gpu);
  for (size_t i = 0; i < module->global_count; i++)
    memset(module->globals[i].bytes, 0xFF, module->globals[i].size);
  module->context = NULL;
  pthread_mutex_unlock(&gpu);
  return api_exit(&scope, CUDA_SUCCESS);
}

CUresult cuModuleUnload(CUmodule module) {
  return unload(module, ID(cuModuleUnload));
}

CUresult fake_unload_library(CUmodule module) {
  return unload(module, ID(cuLibraryUnload));
}

/* The program's modules have one kernel each, which answers to any name. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  *function = module->cubin ? &module->kernel : keep(sizeof **function);
  if (!module->cubin) **function = (struct CUfunc_st){module, name};
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  fake_lookups++;
  for (const struct global *global = module->globals; global < module->globals + module->global_count;
       global++)
    if (!strcmp(global->name, name))
      return *address = (CUdeviceptr)global->bytes, *size = global->size, CUDA_SUCCESS;
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
  return *module = function->module, CUDA_SUCCESS;
}
CUresult cuFuncGetName(const char **name, CUfunction function) {
  return *name = function->name, CUDA_SUCCESS;
}
CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
  return CUDA_ERROR_INVALID_HANDLE;
}

static CUresult hold_back(CUfunction function, void **parameters, CUpti_ActivityKernel9 record) {
  struct held_kernel kernel = {.function = function, .record = record};
  if (function->module->cubin)
    kernel.job = *(struct job *)parameters[0];
  else if (!record.graphId)
    for (int i = 0; i < 2; i++) kernel.fence[i] = *(uint64_t *)parameters[i];
  return LIST_TRY_ADD(&held_kernels, kernel) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult run(CUfunction function, void **parameters, CUpti_ActivityKernel9 record) {
  CUcontext context = function->module->context;
  if (context->is_held) return hold_back(function, parameters, record);
  pthread_mutex_lock(&gpu);
  CUresult result = context->fault;
  if (!record.gridId) record.gridId = ++context->last_grid;
  bool has_ended = result || run_kernel(function, parameters, record.gridId);
  if (!has_ended && ((struct job *)parameters[0])->conduct == FAULTS)
    context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  context->hanging += !has_ended;
  pthread_mutex_unlock(&gpu);
  record.contextId = context->id;
  record.name = function->name;
  if (!result && record.graphId != UNRECORDED_GRAPH) record_kernel(record, has_ended);
  return result;
}

void fake_hold(void) {
  pthread_mutex_lock(&gpu);
  stack[top]->is_held = true;
  pthread_mutex_unlock(&gpu);
}

void fake_release(void) {
  pthread_mutex_lock(&gpu);
  stack[top]->hanging = stack[top]->places_taken = stack[top]->nodes_taken = 0;
  stack[top]->is_held = false;
  report_held_progress();
  pthread_mutex_unlock(&gpu);
  EACH(kernel, &held_kernels)
    run(kernel->function,
        kernel->function->module->cubin ? (void *[]){&kernel->job}
                                        : (void *[]){kernel->fence, kernel->fence + 1},
        kernel->record);
  held_kernels.count = 0;
  end_recorded_kernels();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
  struct api_scope scope;
  api_enter(&scope, ID(cuLaunchKernelEx), &(cuLaunchKernelEx_params){config, function, parameters, extra});
  if (!config->gridDimX) return api_exit(&scope, CUDA_ERROR_INVALID_VALUE);
  if (config->hStream == CU_STREAM_PER_THREAD) return api_exit(&scope, CUDA_SUCCESS);
  take_place();
  return api_exit(&scope, run(function, parameters,
                              (CUpti_ActivityKernel9){.correlationId = scope.data.correlationId,
                                                      .gridX = (int)config->gridDimX,
                                                      .blockX = (int)config->blockDimX}));
}

void fake_graph_add(CUgraphExec graph, CUfunction function, struct job job) {
  struct api_scope scope;
  if (job.conduct == CONDITIONAL) {
    api_enter(&scope, ID(cuGraphConditionalHandleCreate), NULL);
    api_exit(&scope, CUDA_SUCCESS);
  }
  CUDA_KERNEL_NODE_PARAMS kernel = {.func = function};
  const void *any_node[] = {(void *)CU_GRAPH_NODE_TYPE_KERNEL, NULL, function};
  if (getenv("FAKE_CUDA_13_5"))
    api_enter(&scope, 863 /* cuGraphAddNode_v3 */, (const void *[6]){[5] = any_node});
  else
    api_enter(&scope, ID(cuGraphAddKernelNode_v2), &(cuGraphAddKernelNode_v2_params){.nodeParams = &kernel});
  pthread_mutex_lock(&gpu);
  graph->function = function;
  graph->grids[graph->count] = ++function->module->context->last_grid;
  graph->jobs[graph->count++] = job;
  pthread_mutex_unlock(&gpu);
  api_exit(&scope, CUDA_SUCCESS);
}

/* A graph is its own executable form, and a node's handle is its type. */
void fake_graph_instantiate(CUgraphExec graph) {
  struct api_scope scope;
  api_enter(&scope, ID(cuGraphInstantiateWithFlags),
            &(cuGraphInstantiateWithFlags_params){&graph, (CUgraph)graph, 0});
  graph->can_be_traced = traces_graphs;
  api_exit(&scope, CUDA_SUCCESS);
}

static CUresult list_nodes(CUgraphExec graph, size_t all, CUgraphNode *nodes, size_t *count) {
  for (uintptr_t i = 0; nodes && i < all; i++)
    nodes[i] =
        (CUgraphNode)(uintptr_t)(i < graph->copies ? CU_GRAPH_NODE_TYPE_MEMCPY : CU_GRAPH_NODE_TYPE_KERNEL);
  return *count = all, CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  CUgraphExec same = (CUgraphExec)graph;
  return list_nodes(same, same->copies + same->count, nodes, count);
}
CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
  return list_nodes((CUgraphExec)graph, 1, nodes, count);
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
  return *type = (CUgraphNodeType)(uintptr_t)node, CUDA_SUCCESS;
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) {
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecGetFlags(CUgraphExec graph, cuuint64_t *flags) {
  return *flags = 0, CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  struct api_scope scope;
  api_enter(&scope, ID(cuGraphLaunch), &(cuGraphLaunch_params){graph, stream});
  if (traces_graphs && !graph->can_be_traced) abort();
  take_room(traces_graphs ? NODES_A_PLACE : graph->copies + graph->count);
  for (size_t i = 0; i < graph->count; i++)
    run(graph->function, (void *[]){&graph->jobs[i]},
        (CUpti_ActivityKernel9){
            .correlationId = graph->jobs[i].conduct == CONDITIONAL ? 0 : scope.data.correlationId,
            .gridId = graph->grids[i],
            .graphId = traces_graphs ? UNRECORDED_GRAPH : 1});
  return api_exit(&scope, CUDA_SUCCESS);
}

/* NOLINTEND(misc-unused-parameters) */
