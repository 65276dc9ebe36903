/* A call of the program's to the driver, as the hooks see it. Hooks run without the lock. */
#pragma once

#include "collector/base/driver.h"

struct api_call {
  const void *parameters;
  const char *symbol; /* a kernel's name, if CUPTI gave one */
  CUcontext context;  /* the current one */
  uint32_t correlation;
  CUresult result; /* once it has returned */
  bool per_thread; /* stream 0 is the thread's own */
  size_t detail;   /* from the hook's row in callbacks.c */
};

/* A stream under a name that means the same in our own calls. */
static inline CUstream stream_of(const struct api_call *call, CUstream stream) {
  if (stream) return stream;
  return call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static inline bool is_default_stream(CUstream stream) {
  return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

static inline CUcontext context_of_stream(const struct api_call *call, CUstream stream) {
  CUcontext context;
  return is_default_stream(stream) || cuda.cuStreamGetCtx(stream, &context) ? call->context : context;
}

/* Tells streams apart, within one thread. */
static inline uint64_t stream_identity(CUcontext context, CUstream stream) {
  return (uintptr_t)stream + (is_default_stream(stream) ? (uintptr_t)context : 0);
}

static inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status;
  return stream != CU_STREAM_LEGACY && !cuda.cuStreamIsCapturing(stream, &status) &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}
