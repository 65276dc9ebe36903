/* A map from pieces of a text to numbers. It starts as {0}, and does not copy its keys. The lexer looks up
 * millions of words in it, which is why it is a flat table and not uthash. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct names {
  struct name_slot *slots;
  size_t count, capacity;
};

/* The key's number, which is 0 for a new key. The pointer is good until the next call. */
uint32_t *names_slot(struct names *names, const char *key, size_t length);

/* The key's number, or 0; adds nothing. */
uint32_t names_find(const struct names *names, const char *key, size_t length);

void names_free(struct names *names);
