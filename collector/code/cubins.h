/* The cubins that the driver loaded, as far as they hold coverage arrays. CUPTI shows a cubin without its
 * CUmodule, so the two are matched later, by a kernel's name and by the arrays that the module has. */
#pragma once

#include "collector/arrays/word_ranges.h"

/* A cubin never changes and lasts as long as the process, so reading one needs no lock. */
struct cubin {
  struct member member;
  range_list ranges;
  LIST(uint64_t) kernels; /* the sorted hashes of their names */
};

void cubins_add(uint32_t module_id, const void *bytes, size_t size);

/* NULL for a module with no arrays. */
const struct cubin *cubins_of_module(uint32_t module_id);

/* Lists those that hold the kernel; all of them if `kernel` is NULL. */
typedef LIST(const struct cubin *) cubin_list;
void cubins_with_kernel(const char *kernel, cubin_list *found);
bool cubins_have_kernel(const char *kernel);
bool cubins_exist(void);

bool cubin_has_kernel(const struct cubin *cubin, const char *kernel);
