/* The part of a merge that is no union: processes and their launches, each taken once. */
#include "store/write/launches.h"
#include "store/db/intern.h"
#include "store/merge/run.h"
#include "store/write/processes.h"

static int64_t vector_of(struct merge *merge, int64_t vector) {
  int64_t id = map_get(&merge->vectors, vector);
  if (id) return id;
  bit_set words = {0};
  for (sqlite3_stmt *row = sql_rows(merge->from, "vector_words", vector); sql_next(merge->from, row);)
    SQL_LIST_ADD(merge->to, &words, merge_word(merge, row));
  id = rollups_vector_id(&merge->rollups, &words);
  free(words.items);
  return merge_remember(merge, &merge->vectors, vector, id);
}

static int64_t shape_of(struct merge *merge, struct map *shapes, int64_t process, int64_t from_shape) {
  int64_t id = map_get(shapes, from_shape);
  if (id) return id;
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_shape", from_shape); sql_next(merge->from, row);) {
    struct launch_shape shape = {.test = map_get(&merge->tests, sql_integer(row, 0)),
                                 .kernel = map_get(&merge->kernels, sql_integer(row, 1)),
                                 .gpu = map_get(&merge->gpus, sql_integer(row, 2)),
                                 .finished = sql_integer(row, 3),
                                 .grid = {sql_integer(row, 4), sql_integer(row, 5), sql_integer(row, 6)},
                                 .block = {sql_integer(row, 7), sql_integer(row, 8), sql_integer(row, 9)},
                                 .device = sql_integer(row, 10),
                                 .stream = sql_integer(row, 11)};
    id = launch_shape_add(merge->to, merge->rollups.run, process, &shape);
  }
  return merge_remember(merge, shapes, from_shape, id);
}

/* A process's launches keep their order: `shift` is added to each id. */
struct launch_range {
  int64_t first, last, shift;
};

static void copy_launches(struct merge *merge, int64_t process, const struct launch_range *range) {
  struct map shapes = {0};
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_launches", range->first, range->last);
       !merge->to->failed && sql_next(merge->from, row);)
    sql_do(merge->to, "merge_launch_add", sql_integer(row, 0) + range->shift,
           shape_of(merge, &shapes, process, sql_integer(row, 1)), vector_of(merge, sql_integer(row, 2)),
           sql_integer(row, 3), sql_integer(row, 4));
  sql_do(merge->to, "process_set_launches", process, range->first + range->shift, range->last + range->shift);
  map_free(&shapes);
}

static void copy_groups(struct merge *merge, int64_t from_process, int64_t process,
                        const struct launch_range *range) {
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_process_groups", from_process);
       sql_next(merge->from, row);) {
    struct group_key group = {
        map_get(&merge->tests, sql_integer(row, 0)), map_get(&merge->kernels, sql_integer(row, 1)),
        map_get(&merge->gpus, sql_integer(row, 2)), vector_of(merge, sql_integer(row, 3))};
    int64_t id = launch_group_id(merge->to, merge->rollups.run, &group);
    launch_group_count(merge->to, id, process, sql_integer(row, 4));
    int64_t example = sql_integer(row, 5);
    if (example && example >= range->first && example <= range->last)
      sql_do(merge->to, "group_set_example", id, example + range->shift);
  }
}

static void copy_doubts(struct merge *merge, int64_t from_process, int64_t process) {
  rollups_drop_doubts(&merge->rollups, process);
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_doubts", merge->from_run, from_process);
       sql_next(merge->from, row);)
    rollups_add_doubt(&merge->rollups, &(struct doubt){process, map_get(&merge->arrays, sql_integer(row, 0)),
                                                       sql_integer(row, 1), sql_integer(row, 2),
                                                       cause_id(merge->to, sql_text(row, 3))});
}

void merge_identify_processes(struct merge *merge, struct map *replaced) {
  int64_t run = merge->rollups.run;
  for (sqlite3_stmt *row = sql_rows(merge->from, "merge_processes", merge->from_run);
       sql_next(merge->from, row);) {
    struct process_record record = {.uid = sql_text(row, 1),
                                    .shard_bytes = sql_integer(row, 2),
                                    .state = process_state_named(sql_text(row, 3)),
                                    .process = {.host = sql_text(row, 4),
                                                .pid = sql_integer(row, 5),
                                                .rank = sql_integer(row, 6),
                                                .command = sql_text(row, 7),
                                                .directory = sql_text(row, 8),
                                                .started_ns = sql_integer(row, 9)}};
    if (process_says_more(merge->to, run, &record))
      merge_remember(merge, replaced, sql_integer(row, 0), process_replace(merge->to, run, &record));
    int64_t process = sql_number(merge->to, "process_find", run, record.uid);
    merge_remember(merge, &merge->processes, sql_integer(row, 0), process);
    merge_remember(merge, &merge->own_processes, process, true);
  }
}

void merge_launches(struct merge *merge, const struct map *replaced) {
  struct database *from = merge->from;
  for (sqlite3_stmt *row = sql_rows(from, "merge_processes", merge->from_run); sql_next(from, row);) {
    int64_t from_process = sql_integer(row, 0);
    int64_t process = map_get(replaced, from_process);
    if (!process) continue;
    for (sqlite3_stmt *gpu = sql_rows(from, "merge_process_gpus", from_process); sql_next(from, gpu);)
      sql_do(merge->to, "process_gpu_add", process, sql_integer(gpu, 0),
             map_get(&merge->gpus, sql_integer(gpu, 1)));
    struct launch_range range = {sql_integer(row, 10), sql_integer(row, 11), 0};
    range.shift = sql_number(merge->to, "launch_next_id") - range.first;
    if (range.first) copy_launches(merge, process, &range);
    copy_groups(merge, from_process, process, &range);
    copy_doubts(merge, from_process, process);
  }
}
