#include "store/write/processes.h"

bool process_says_more(struct database *database, int64_t run, const struct process_record *record) {
  bool says_more = true;
  for (sqlite3_stmt *row = sql_rows(database, "process_find", run, record->uid); sql_next(database, row);) {
    int64_t bytes = sql_integer(row, 1);
    says_more = record->shard_bytes > bytes ||
                (record->shard_bytes == bytes && record->state > process_state_named(sql_text(row, 2)));
  }
  return says_more;
}

static void drop_launches(struct database *database, int64_t id) {
  sql_do(database, "process_uncount_groups", id);
  sql_do(database, "process_drop_empty_groups", id);
  sql_do(database, "process_drop_groups", id);
  sql_do(database, "process_drop_shapes", id);
  sql_do(database, "process_drop_launches", id);
}

int64_t process_replace(struct database *database, int64_t run, const struct process_record *record) {
  const struct shard_process *process = &record->process;
  int64_t id = sql_number(database, "process_find", run, record->uid);
  if (!id)
    return sql_number(database, "process_add", run, record->uid, record->shard_bytes,
                      process_state_name(record->state), process->host, process->pid, process->rank,
                      process->command, process->directory, process->started_ns);
  drop_launches(database, id);
  sql_do(database, "process_renew", id, record->shard_bytes, process_state_name(record->state));
  sql_do(database, "run_tests_settle", run);
  return id;
}

void launch_group_count(struct database *database, int64_t group, int64_t process, int64_t launches) {
  sql_do(database, "group_count", group, launches);
  sql_do(database, "process_group_count", process, group, launches);
}
