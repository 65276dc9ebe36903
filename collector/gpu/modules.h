/* Finds the coverage arrays in a kernel's module. Call these without the lock. */
#pragma once

#include "collector/arrays/word_ranges.h"
#include "collector/gpu/links.h"

/* A coverage array on the device. */
struct placed_range {
  const struct range *range;
  CUdeviceptr address;
};

struct prepared_kernel {
  struct kernel_name *name; /* NULL if its module has no probes */
  struct context *context;  /* the module's */
  struct links *links;
  struct user_arrays *user; /* NULL if its module has none of the program's own arrays */
};

/* `function` may be a CUkernel. `symbol` is its name if CUPTI gave one. Quick after the first time. */
struct prepared_kernel modules_prepare(CUfunction function, struct context *context, const char *symbol);

/* The kernel has become a node of a graph. */
void modules_note_in_graph(const struct prepared_kernel *kernel);

/* Lists the context's arrays, as `struct placed_range`. */
void modules_list_arrays(const struct context *context, struct buffer *arrays);

/* The driver is unloading a module; `module_id` is CUPTI's. */
void modules_forget(CUcontext context, uint32_t module_id);
void modules_forget_all(const struct context *context);
