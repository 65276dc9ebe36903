/* A process's own rows. Unlike coverage they are no union, so a fuller record replaces an earlier one. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/name.h"
#include "store/shard/writer.h"

struct process_record {
  const char *uid;
  int64_t shard_bytes;
  enum process_state state;
  struct shard_process process;
};

/* True if the run has no record of this process, or one that says less. */
bool process_says_more(struct database *database, int64_t run, const struct process_record *record);

/* Gives the process's id, with no launches under it. */
int64_t process_replace(struct database *database, int64_t run, const struct process_record *record);

void launch_group_count(struct database *database, int64_t group, int64_t process, int64_t launches);
