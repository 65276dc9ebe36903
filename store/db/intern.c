#include "store/db/intern.h"

#include "common/hash.h"

/* Looking first spares the write, and with it the journal, in the usual case. */
#define RETURN_ID(database, table, ...)                          \
  int64_t id = sql_number(database, table "_find", __VA_ARGS__); \
  return id ? id : sql_insert(database, table "_add", __VA_ARGS__)

int64_t test_id(struct database *database, const char *name) {
  RETURN_ID(database, "test", name);
}

int64_t kernel_id(struct database *database, const char *demangled) {
  RETURN_ID(database, "kernel", demangled);
}

int64_t cause_id(struct database *database, const char *text) {
  if (!text || !*text) return 0;
  RETURN_ID(database, "cause", text);
}

int64_t gpu_id(struct database *database, const struct shard_gpu *gpu) {
  RETURN_ID(database, "gpu", gpu->name, gpu->arch, gpu->driver, gpu->toolkit);
}

int64_t file_id(struct database *database, const char *path, uint64_t hash) {
  RETURN_ID(database, "file", path, hash);
}

int64_t array_id(struct database *database, const char *name, enum side side) {
  RETURN_ID(database, "array", name, side);
}

int64_t launch_group_id(struct database *database, int64_t run, const struct group_key *group) {
  RETURN_ID(database, "group", run, group->test, group->kernel, group->gpu, group->vector);
}

int64_t program_id(struct database *database, const void *parts, size_t size) {
  uint64_t hash = hash_bytes(parts, size);
  int64_t id = sql_number(database, "program_find", hash);
  return id ? id : sql_insert(database, "program_add", hash, sql_blob(parts, size));
}
