/* The functions of the driver and CUPTI that the collector calls. Nothing here needs the lock, and nothing
 * may be called with it. */
#pragma once

#include <cupti.h>

#include "common/error.h"

/* cuda.h turns some of these names into versioned ones, here and at each use. */
/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuDeviceGet) \
  X(cuDeviceGetAttribute) X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDevicePrimaryCtxRelease) \
  X(cuDevicePrimaryCtxRetain) X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) \
  X(cuEventRecord) X(cuFuncGetModule) X(cuGraphExecGetFlags) X(cuKernelGetFunction) X(cuLaunchKernelEx) \
  X(cuMemAlloc) X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
  X(cuModuleLoadData) X(cuPointerGetAttribute) X(cuStreamCreate) X(cuStreamGetCtx) \
  X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamWaitEvent) X(cuStreamWriteValue32) \
  X(cuThreadExchangeStreamCaptureMode) X(cuGraphGetNodes) X(cuGraphNodeGetType)

#define CUPTI_FUNCTIONS(X) \
  X(cuptiActivityEnable) X(cuptiActivityFlushAll) X(cuptiActivityGetNextRecord) \
  X(cuptiActivityRegisterCallbacks) X(cuptiEnableCallback) X(cuptiGetContextId) X(cuptiGetResultString) \
  X(cuptiSubscribe)
/* clang-format on */

#define DECLARE_POINTER(name) __typeof__(name) *(name);

struct driver {
  DRIVER_FUNCTIONS(DECLARE_POINTER)
  CUPTI_FUNCTIONS(DECLARE_POINTER)
  /* NULL in older drivers */
  CUresult (*cuFuncGetName)(const char **name, CUfunction function);
  CUresult (*cuCtxRecordEvent)(CUcontext context, CUevent event);
  CUresult (*cuStreamGetGreenCtx)(CUstream stream, void **green);
  int version;       /* 13000 for CUDA 13.0 */
  int cupti_version; /* 13 for libcupti.so.13; 0 if unknown */
};

extern struct driver cuda;

bool driver_open(struct error *error);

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
