/* Asks ptxas how many registers and how much stack the functions of a PTX module take. */
#pragma once

#include "common/buffer.h"
#include "instrument/fit/targets.h"
#include "instrument/ptx/parse.h"

/* Without -rdc or -G, ptxas compiles a function once for each kernel that calls it. */
struct frame {
  struct span function, kernel;
  unsigned bytes;
};

/* It starts as {0}, which knows of no function. */
struct resource_usage {
  bool has_failed;
  struct buffer cubin, messages;
  LIST(struct frame) frames;
  struct resource_usage *earlier; /* of other kernels, or NULL; only its registers count */
};

enum { USAGE_MOST_LIST_BYTES = 100000 }; /* with a longer list of kernels, all are compiled */

struct usage_request {
  const struct gpu_target *target;
  const struct buffer *ptx;
  const char *kernels; /* the only ones to compile, or NULL */
  struct resource_usage *usage;
};

/* For a request, from a flag for each function. The caller frees it. */
struct buffer usage_list_kernels(const struct ptx *ptx, const bool *wanted);
void usage_add_kernel(struct buffer *list, const struct ptx_function *kernel);

/* Runs several at a time. */
size_t usage_jobs_at_once(const struct targets *targets);
void usage_measure(const struct targets *targets, const struct usage_request *requests, size_t count);

/* Takes over `more`, which is of other kernels. */
void usage_join(struct resource_usage *usage, struct resource_usage more);
void usage_free(struct resource_usage *usage);

/* 0 if it is unknown. */
unsigned usage_registers(const struct resource_usage *usage, struct span function);

/* The largest of the function's frames. */
unsigned usage_frame(const struct resource_usage *usage, struct span function);

/* The size of the same kernel's copy of that function, or else of its smallest, or else 0. */
unsigned usage_frame_like(const struct resource_usage *usage, const struct frame *wanted);
