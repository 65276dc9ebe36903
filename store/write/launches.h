/* Stores one process's launches, which come in any order, and credits their bits.
 * It starts as {.rollups = ..., .process = ...}, and its memory is bounded. */
#pragma once

#include "store/write/rollups.h"

struct launch_writer {
  struct rollups *rollups;
  int64_t process;
  int64_t count;
  struct map shapes;      /* hash -> id */
  struct map group_index; /* hash -> index in `groups` + 1 */
  LIST(struct open_group) groups;
};

struct launch_shape {
  int64_t test, kernel, gpu, finished, grid[3], block[3], device, stream;
};

struct launch_row {
  uint64_t order, start_ns, duration_ns;
  struct launch_shape shape;
  const char *symbol; /* the kernel's mangled name; these two are for doubts.h */
  uint64_t behind;
};

/* `words` have the database's array ids, and may be reordered. */
void launch_writer_add(struct launch_writer *writer, const struct launch_row *launch, bit_set *words);

/* Numbers the launches by their `order`, and frees the writer. */
void launch_writer_end(struct launch_writer *writer);

/* Adds a row to `shape`, and gives its id. */
int64_t launch_shape_add(struct database *database, int64_t run, int64_t process,
                         const struct launch_shape *shape);
