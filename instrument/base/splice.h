/* Collects changes to a text in any order, and applies them. They must not overlap. Of two at one place, the
 * one made first comes first. It starts as {0}. */
#pragma once

#include "common/buffer.h"
#include "common/must.h"

struct splices {
  LIST(struct splice) list;
  struct buffer texts;
};

/* What is appended to the buffer until the next call replaces the `length` bytes at `at`. */
struct buffer *splice_at(struct splices *splices, const char *at, size_t length);

/* Appends the changed text to `out`, and frees the changes. */
void splices_apply(struct splices *splices, const char *text, size_t size, struct buffer *out);
