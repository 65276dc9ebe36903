/* Files that are kept between runs, in the folder that `cucov run` named. Only their owner can read them. Any
 * number of processes may share it, and what cannot be read or written is simply not cached. */
#pragma once

#include "common/buffer.h"

/* 128 bits, since a collision would run the wrong code. It starts as {0}. */
struct cache_key {
  uint64_t low, high;
};

void cache_key_add(struct cache_key *key, const void *bytes, size_t size);
void cache_key_add_text(struct cache_key *key, const char *text);

/* Changes whenever the file does, without reading it. */
void cache_key_add_status(struct cache_key *key, const char *path);

/* False if it is absent or damaged. */
bool cache_read(struct cache_key key, struct buffer *contents);

/* Now and then it also removes what has not been used for long. */
void cache_write(struct cache_key key, const struct buffer *contents);
