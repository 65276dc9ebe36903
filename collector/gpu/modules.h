/* Finds the coverage arrays in a kernel's module. Call these without the lock. */
#pragma once

#include "collector/gpu/links.h"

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

/* The caller frees the list. */
placed_ranges modules_list_arrays(const struct context *context);

/* The driver is unloading a module. `module_id` is CUPTI's, and `handle` NULL unless the program gave it. */
void modules_forget(CUcontext context, uint32_t module_id, CUmodule handle);
void modules_forget_all(const struct context *context);
