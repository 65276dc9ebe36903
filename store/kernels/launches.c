#include "store/kernels/launches.h"

#include "common/hash.h"
#include "common/scoped.h"

bool filter_narrows(const struct launch_filter *filter) {
  return filter->test || filter_picks_launches(filter);
}

struct map kernels_by_id(const struct coverage *coverage) {
  struct map by_id = {0};
  EACH(kernel, &coverage->kernels) must(map_set(&by_id, (uint64_t)kernel->id, (intptr_t)kernel));
  return by_id;
}

struct compiled_kernel *kernel_of_row(const struct map *by_id, sqlite3_stmt *row, int column) {
  return (struct compiled_kernel *)(intptr_t)map_get(by_id, (uint64_t)sql_integer(row, column));
}

static uint64_t hash_of_name(sqlite3_stmt *row, int column) {
  return hash_text(sql_text(row, column));
}

chosen_list choose_launches(struct database *database, const struct coverage *coverage,
                            const struct launch_filter *filter) {
  chosen_list chosen = {0};
  SCOPED(map_free) struct map by_id = kernels_by_id(coverage), names = {0};
  for (sqlite3_stmt *row = filter_names(database, coverage->run.id, FILTER_KERNEL, filter->kernel);
       sql_next(database, row);)
    must(map_set(&names, hash_of_name(row, 0), true));
  for (sqlite3_stmt *row = sql_rows(database, "read_kernel_launches", coverage->run.id, filter->test,
                                    filter->arch, filter->launch);
       sql_next(database, row);)
    if (kernel_of_row(&by_id, row, 0) && map_get(&names, hash_of_name(row, 3)))
      LIST_ADD(&chosen, (struct chosen_launches){kernel_of_row(&by_id, row, 0), sql_integer(row, 1),
                                                 (uint64_t)sql_integer(row, 2)});
  return chosen;
}
