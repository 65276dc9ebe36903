/* The wording that reports share. Each function appends to a buffer. */
#pragma once

#include "common/buffer.h"
#include "model/totals.h"

/* Like `nightly (id 3, commit 1a2b3c4d5e on main, gpu=h100)`. */
void describe_run(struct buffer *out, const struct run *run);

/* Like "2 lines, 1 function and 4 branches", or "nothing". */
void describe_counts(struct buffer *out, const uint64_t counts[ITEM_KINDS]);

/* Like `branch "false" of decision 2`, `function f` or "line". `all` are the items of its file. */
void describe_item(struct buffer *out, const struct item *item, struct items all);

/* Like "3-5, 9". It starts as {.out = &buffer}, takes rising numbers, and ends with ranges_break. */
struct ranges {
  struct buffer *out;
  uint32_t first, last;
  bool open, any;
};

void ranges_extend(struct ranges *ranges, uint32_t number);
void ranges_break(struct ranges *ranges);
