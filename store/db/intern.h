/* The ids of things that are stored once, each added when first asked for. For use inside a transaction. */
#pragma once

#include "store/db/sql.h"
#include "store/shard/writer.h"

int64_t test_id(struct database *database, const char *name);
int64_t kernel_id(struct database *database, const char *demangled);
int64_t cause_id(struct database *database, const char *text); /* 0 for NULL or "" */
int64_t gpu_id(struct database *database, const struct shard_gpu *gpu);
int64_t file_id(struct database *database, const char *path, uint64_t hash);
int64_t array_id(struct database *database, const char *name, enum side side); /* of one that is no unit */
int64_t program_id(struct database *database, const void *parts, size_t size);

struct group_key {
  int64_t test, kernel, gpu, vector;
};

int64_t launch_group_id(struct database *database, int64_t run, const struct group_key *group);
