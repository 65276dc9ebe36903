/* A driver and CUPTI with no GPU. Modules are real cubins, device memory is host memory, and a kernel runs at
 * once, in the launching thread, doing what its one parameter says. They behave as the real ones were seen
 * to. */
#pragma once

#include <cupti.h>
#include <stdbool.h>

enum { MAX_PROBES = 8, MAX_NODES = 8, MAX_GLOBALS = 16, MAX_MODULES = 256 };

/* The rate that a clock given to CUPTI must have. */
enum { TICKS_A_NANOSECOND = 3 };

enum conduct {
  ENDS,
  HANGS,      /* until fake_release */
  FAULTS,     /* and leaves a hole in the ring before its entries */
  OVERFLOWS,  /* finds the ring full */
  LAUNCHES,   /* a child kernel sets the probes */
  CONDITIONAL /* as a node, its records have no correlation id */
};

struct job {
  enum conduct conduct;
  unsigned probes[MAX_PROBES], probe_count;
};

struct CUctx_st {
  uint32_t id;
  int device;
  int64_t last_grid;
  CUresult fault;
  unsigned hanging;
  bool is_held;
  size_t places_taken, nodes_taken; /* in the queue, while it is held */
};

struct global {
  const char *name;
  unsigned char *bytes;
  size_t size;
};

struct CUfunc_st {
  CUmodule module;
  const char *name;
};

struct CUmod_st {
  CUcontext context;
  uint32_t id;
  char *cubin;
  struct global globals[MAX_GLOBALS];
  size_t global_count;
  struct CUfunc_st kernel;
};

struct CUgraphExec_st {
  CUfunction function;
  struct job jobs[MAX_NODES];
  int64_t grids[MAX_NODES];
  size_t count;
  size_t copies; /* nodes that come before the kernels */
  bool can_be_traced;
};

/* For the program. */
CUcontext fake_context_create(int device);
void fake_context_reset(CUcontext context);
CUresult fake_unload_library(CUmodule module);
CUresult fake_load_from_memory(CUmodule *loaded, const char *path); /* as cuModuleLoadData of its bytes */
extern _Atomic unsigned fake_lookups;                               /* calls of cuModuleGetGlobal */
void fake_graph_add(CUgraphExec graph, CUfunction function, struct job job);
void fake_graph_instantiate(CUgraphExec graph);

/* Until fake_release, nothing runs in any stream of the context, and a call that would wait for one aborts.
 */
void fake_hold(void);
void fake_release(void);

/* cupti.c */
struct api_scope {
  CUpti_CallbackId id;
  CUpti_CallbackData data;
  CUresult result;
};
void api_enter(struct api_scope *scope, CUpti_CallbackId id, const void *parameters);
CUresult api_exit(struct api_scope *scope, CUresult result);
void tell_of_resource(CUpti_CallbackId id, CUcontext context, const void *descriptor);
void record_kernel(CUpti_ActivityKernel9 record, bool has_ended);
extern _Atomic bool traces_graphs;
void end_recorded_kernels(void);

/* gpu.c; false if the kernel has not ended. */
bool run_kernel(CUfunction function, void **parameters, int64_t grid);
struct cucov_channel;
void ring_append(struct cucov_channel *channel, uint64_t who, uint32_t word, uint32_t bits);

/* watch_kernels.c */
struct watch_arguments;
void report_held_progress(void);
void run_enter(const struct watch_arguments *watch, CUcontext context);
void run_leave(const struct watch_arguments *watch, CUcontext context);
