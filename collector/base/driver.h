/* The functions of the driver and CUPTI that the collector calls. Nothing here needs the lock, and nothing
 * may be called with it. */
#pragma once

#include <cupti.h>

#include <string.h>

#include "collector/base/lock.h"
#include "common/system/cuda_libraries.h"
#include "redirect/redirect.h"

/* cuda.h turns some of these names into versioned ones, here and at each use. */
/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuDeviceGet) \
  X(cuDeviceGetAttribute) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDevicePrimaryCtxRelease) \
  X(cuDevicePrimaryCtxRetain) X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) \
  X(cuEventRecord) X(cuFuncGetModule) X(cuGraphChildGraphNodeGetGraph) X(cuGraphExecGetFlags) \
  X(cuGraphGetNodes) X(cuGraphGetRootNodes) X(cuGraphNodeGetType) \
  X(cuKernelGetFunction) X(cuLaunchKernelEx) X(cuMemAlloc) X(cuMemHostGetDevicePointer) \
  X(cuMemHostRegister) X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) \
  X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuModuleLoadData) X(cuPointerGetAttribute) \
  X(cuStreamCreate) X(cuStreamGetCtx) X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamQuery) \
  X(cuStreamWaitEvent) X(cuStreamWriteValue32) X(cuThreadExchangeStreamCaptureMode)

#define CUPTI_FUNCTIONS(X) \
  X(cuptiActivityDisable) X(cuptiActivityDisableContext) X(cuptiActivityEnable) \
  X(cuptiActivityEnableContext) X(cuptiActivityFlushAll) X(cuptiActivityGetNextRecord) \
  X(cuptiActivityGetNumDroppedRecords) X(cuptiActivityRegisterCallbacks) \
  X(cuptiActivityRegisterTimestampCallback) X(cuptiActivitySetAttribute) X(cuptiEnableCallback) \
  X(cuptiEnableDomain) X(cuptiGetContextId) X(cuptiGetLastError) X(cuptiGetResultString) \
  X(cuptiGetVersion) X(cuptiSubscribe) X(cuptiSupportedDomains)
/* clang-format on */

#define DECLARE_POINTER(name) __typeof__(name) *(name);

struct cuda_functions {
  DRIVER_FUNCTIONS(DECLARE_POINTER)
  CUPTI_FUNCTIONS(DECLARE_POINTER)
  /* NULL in older drivers */
  CUresult (*cuFuncGetName)(const char **name, CUfunction function);
  CUresult (*cuCtxRecordEvent)(CUcontext context, CUevent event);
  CUresult (*cuStreamGetGreenCtx)(CUstream stream, void **green);
  int version;                                 /* 13000 for CUDA 13.0 */
  int cupti_version;                           /* 13 for libcupti.so.13; 0 if unknown */
  const struct redirection *cupti_redirection; /* one of that copy's; NULL if it is not redirected */
};

extern struct cuda_functions cuda_functions;
#define cuda (*(assert(!main_lock_is_held()), &cuda_functions))

bool driver_open(struct error *error);

/* Takes CUPTI's originals, never stubs. It makes one call, from which the router sets `cupti_redirection`. */
bool driver_import_cupti(const struct cuda_library *cupti, struct error *error);

#define FENCE_KERNEL "cucov_fence"
#define ENTER_KERNEL "cucov_enter"
#define LEAVE_KERNEL "cucov_leave"

static inline bool is_watch_kernel(const char *name) {
  return !strcmp(name, ENTER_KERNEL) || !strcmp(name, LEAVE_KERNEL);
}

static inline bool is_own_kernel(const char *name) {
  return name && (!strcmp(name, FENCE_KERNEL) || is_watch_kernel(name));
}

const char *cupti_error_name(CUptiResult result);

/* An error that a kernel caused, after which its context does no more. */
static inline bool is_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

/* Polls, so that a kernel that never ends cannot hold us. CUDA_ERROR_NOT_READY once the time is up. */
CUresult stream_wait(CUstream stream, int milliseconds);

/* Set while this thread makes calls of our own, which the callbacks ignore. */
extern _Thread_local bool inside_collector;
