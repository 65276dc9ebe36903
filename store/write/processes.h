/* A process's own rows. Unlike coverage they are no union, so a fuller account replaces an earlier one. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/name.h"
#include "store/shard/writer.h"

struct process_account {
  const char *uid;
  int64_t shard_bytes;
  enum fate fate;
  struct shard_process process;
};

/* True if the run has no account of this process, or one that says less. */
bool process_is_news(struct database *database, int64_t run, const struct process_account *account);

/* Gives the process's id, with no launches under it. */
int64_t process_replace(struct database *database, int64_t run, const struct process_account *account);

struct launch_group {
  int64_t test, kernel, gpu, vector;
};

int64_t launch_group_id(struct database *database, int64_t run, const struct launch_group *group);
void launch_group_count(struct database *database, int64_t group, int64_t process, int64_t launches);
