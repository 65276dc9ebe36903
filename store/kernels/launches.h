/* The launches that pass a filter, each with its compiled kernel. */
#pragma once

#include "common/map.h"
#include "model/kernels.h"
#include "store/read/filter.h"

struct chosen_launches {
  struct compiled_kernel *kernel;
  int64_t vector;
  uint64_t count;
};
typedef LIST(struct chosen_launches) chosen_list;

bool filter_narrows(const struct launch_filter *filter);

/* The caller frees the list. */
chosen_list choose_launches(struct database *database, const struct coverage *coverage,
                            const struct launch_filter *filter);

/* The caller frees the map. An id that it lacks gives NULL. */
struct map kernels_by_id(const struct coverage *coverage);
struct compiled_kernel *kernel_of_row(const struct map *by_id, sqlite3_stmt *row, int column);
