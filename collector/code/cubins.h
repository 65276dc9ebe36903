/* The cubins that the driver loaded, as far as they hold coverage arrays. CUPTI shows a cubin without its
 * CUmodule, so the two are matched later, by a kernel's name and by the arrays that the module has. */
#pragma once

#include "collector/arrays/word_ranges.h"

/* An image never changes and lasts as long as the process, so reading one needs no lock. */
struct image {
  struct member member;
  struct buffer ranges;  /* const struct range * */
  struct buffer kernels; /* uint64_t, the sorted hashes of their names */
};

void images_add(uint32_t module_id, const void *cubin, size_t size);

/* NULL for a module with no arrays. */
const struct image *images_of_module(uint32_t module_id);

/* Lists, as `const struct image *`, those that hold the kernel; all of them if `kernel` is NULL. */
void images_with_kernel(const char *kernel, struct buffer *found);
bool images_have_kernel(const char *kernel);
bool images_exist(void);

bool image_has_kernel(const struct image *image, const char *kernel);
