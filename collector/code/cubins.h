/* The cubins that the driver loaded, as far as they hold coverage arrays. CUPTI shows a cubin without its
 * CUmodule, so the two are matched later, by a kernel's name and by the arrays that the module has. */
#pragma once

#include "collector/arrays/word_ranges.h"

/* A cubin never changes and lasts as long as the process, so reading one needs no lock. */
struct cubin {
  struct member member;
  range_list ranges;
  struct map kernels; /* the hashes of their names */
};

void cubins_add(uint32_t module_id, const void *bytes, size_t size);
void cubins_note_unload(const struct cubin *cubin);

/* Whether a module that is loaded now has that kernel, or with "" any. */
bool cubins_may_have_loaded(const char *kernel);

/* The call that gave this handle probably loaded the thread's latest cubin. */
void cubins_note_handle(const void *module);

/* NULL for a module with no arrays. */
const struct cubin *cubins_of_module(uint32_t module_id);

/* Asks `is_in_module` about the arrays of each cubin that holds the kernel, or with NULL of every cubin,
 * until it is plain which is the module's. Call it without the lock. */
typedef bool array_finder(const struct range *range, void *search);
void cubins_search(const void *module, const char *kernel, array_finder *is_in_module, void *search);

bool cubins_have_kernel(const char *kernel);
bool cubins_exist(void);

/* Whether one has the device runtime's code for launches. It needs no lock. */
bool cubins_launch_kernels(void);

bool cubin_has_kernel(const struct cubin *cubin, const char *kernel);
