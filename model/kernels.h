/* A run's compiled kernels, grouped under their templates. */
#pragma once

#include "model/totals.h"

/* The kernels of one definition: a template's instantiations, or a plain kernel. */
struct kernel_template {
  struct compiled_kernel *items;
  size_t count;
  struct tally tally; /* covered is launched */
  uint64_t launches;
  size_t with_missed_lines;
};

typedef LIST(struct kernel_template) template_list;

/* In the order of the source. The caller frees the list. */
template_list templates_of(const struct coverage *coverage);

bool template_is_plain(const struct kernel_template *template); /* so no template at all */
struct tally kernels_tally(const struct coverage *coverage);

/* Puts them in the order that `kernels` must have. */
void kernels_sort(struct coverage *coverage);
