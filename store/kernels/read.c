#include "store/kernels/read.h"

#include "common/scoped.h"
#include "store/kernels/launches.h"

/* As in the view kernel_fact. */
enum rank { RANK_COVERED, RANK_DOUBTED, RANK_MISSED, RANK_UNMEASURED };

/* An empty kernel has none. */
static const struct item *function_of(const struct coverage *coverage, const struct compiled_kernel *kernel) {
  struct items on_line = items_on_line(coverage->files.items[kernel->file].items, kernel->line);
  FOR_ITEMS(item, on_line)
    if (item->kind == ITEM_FUNCTION && !function_is_lambda(item)) return item;
  return NULL;
}

static bool is_left(const struct coverage *coverage, const struct compiled_kernel *kernel) {
  struct items items = coverage->files.items[kernel->file].items;
  const struct item *function = function_of(coverage, kernel);
  if (function)
    items = (struct items){items_on_line(items, function->line).begin,
                           items_on_line(items, function->last_line).end};
  FOR_ITEMS(item, items)
    if (item->on[SIDE_DEVICE].state != STATE_ABSENT) return true;
  return false;
}

static struct result result_of(struct coverage *coverage, enum rank rank, const char *cause) {
  if (rank == RANK_COVERED || rank == RANK_MISSED)
    return (struct result){.state = rank == RANK_COVERED ? STATE_COVERED : STATE_MISSED};
  return (struct result){STATE_UNMEASURED, .cause = allocations_keep_text(&coverage->owned, cause)};
}

static void read_states(struct database *database, struct coverage *coverage) {
  SCOPED(map_free) struct map files = {0};
  EACH(file, &coverage->files) must(map_set(&files, (uint64_t)file->id, file - coverage->files.items + 1));
  for (sqlite3_stmt *row = sql_rows(database, "read_kernels", coverage->run.id); sql_next(database, row);) {
    int64_t file = map_get(&files, (uint64_t)sql_integer(row, 3));
    struct compiled_kernel kernel = {sql_integer(row, 0), .file = (uint32_t)file - 1,
                                     .line = (uint32_t)sql_integer(row, 4),
                                     .launches = (uint64_t)sql_integer(row, 5)};
    if (!file || !is_left(coverage, &kernel)) continue;
    kernel.name = allocations_keep_text(&coverage->owned, sql_text(row, 1));
    kernel.template = allocations_keep_text(&coverage->owned, sql_text(row, 2));
    kernel.result = result_of(coverage, (enum rank)sql_integer(row, 6), sql_text(row, 7));
    LIST_ADD(&coverage->kernels, kernel);
  }
  kernels_sort(coverage);
}

/* Other launched kernels are left out, and so are the templates of which none is picked. */
static void keep_picked(struct coverage *coverage) {
  template_list templates = templates_of(coverage);
  coverage->kernels.count = 0;
  EACH(template, &templates)
    EACH(kernel, template)
      if (kernel->launches || (template->launches && kernel->result.state != STATE_COVERED))
        coverage->kernels.items[coverage->kernels.count++] = *kernel;
  free(templates.items);
}

static bool has_inexact_test(struct database *database, int64_t run, const char *pattern) {
  bool found = false;
  for (sqlite3_stmt *row = filter_names(database, run, FILTER_TEST, pattern); sql_next(database, row);)
    found |= sql_integer(row, 1) != 0;
  return found;
}

/* What only other tests launched is missed. Without a row for each launch, a test's lines tell only that it
 * ran some instantiation. */
static void judge_for_tests(struct database *database, struct coverage *coverage, const char *pattern) {
  bool may_lack_launches = sql_number(database, "read_may_lack_launches", coverage->run.id);
  bool is_inexact = has_inexact_test(database, coverage->run.id, pattern);
  EACH(kernel, &coverage->kernels) {
    if (kernel->launches || kernel->result.state != STATE_COVERED) continue;
    const struct item *function = function_of(coverage, kernel);
    bool may_have_run = is_inexact || !function || function->on[SIDE_DEVICE].state != STATE_MISSED;
    kernel->result =
        may_lack_launches && may_have_run
            ? (struct result){STATE_UNMEASURED, .cause = "it ran, and not all launches are listed"}
            : (struct result){.state = STATE_MISSED};
  }
}

bool kernels_read(struct database *database, struct coverage *coverage, const struct launch_filter *filter,
                  struct error *error) {
  sql_begin_reading(database);
  read_states(database, coverage);
  if (filter_narrows(filter) && coverage->kernels.count) {
    chosen_list chosen = choose_launches(database, coverage, filter);
    EACH(kernel, &coverage->kernels) kernel->launches = 0;
    EACH(launches, &chosen) launches->kernel->launches += launches->count;
    free(chosen.items);
    if (filter_picks_launches(filter))
      keep_picked(coverage);
    else
      judge_for_tests(database, coverage, filter->test);
  }
  return sql_end(database, error);
}

bool kernels_read_tests(struct database *database, struct coverage *coverage, struct error *error) {
  SCOPED(map_free) struct map by_id = kernels_by_id(coverage);
  for (sqlite3_stmt *row = sql_rows(database, "read_kernel_tests", coverage->run.id);
       sql_next(database, row);)
    if (kernel_of_row(&by_id, row, 0))
      LIST_ADD(&kernel_of_row(&by_id, row, 0)->tests,
               allocations_keep_text(&coverage->owned, sql_text(row, 1)));
  return sql_ok(database, error);
}
