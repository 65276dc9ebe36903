/* The names of the kernels whose modules are linked. Each lasts as long as the process. */
#pragma once

#include "collector/base/index.h"

struct kernel_name {
  struct member member;
  unsigned generation; /* of the shard that `number` speaks of */
  uint32_t number;
  char text[];
};

/* It is given its `number`, which launches then read without the lock. NULL when memory runs out. */
struct kernel_name *kernel_name_obtain(const char *text);
struct kernel_name *kernel_name_find(const char *text);

/* There must be a shard. */
uint32_t kernel_name_number(struct kernel_name *name);

/* A module without probes can have a kernel of the same name as one with. */
void kernel_name_note_plain(const char *text);
bool kernel_name_is_plain(const char *text);
