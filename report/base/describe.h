/* The wording that reports share. The caller frees what is returned. */
#pragma once

#include "common/buffer.h"
#include "model/totals.h"

/* Like `nightly (id 3, commit 1a2b3c4d5e on main, gpu=h100)`. */
char *describe_run(const struct run *run);

/* Like "2 lines, 1 function and 4 branches", or "nothing". */
char *describe_counts(const uint64_t counts[ITEM_KINDS]);

/* Like `branch "false" of decision 2`, `function f` or "line". `all` are the items of its file. */
char *describe_item(const struct item *item, struct items all);

/* Like "3-5, 9". It starts as {.out = &buffer}, takes rising numbers, and ends with ranges_break. */
struct ranges {
  struct buffer *out;
  uint32_t first, last;
  bool open, any;
};

void ranges_extend(struct ranges *ranges, uint32_t number);
void ranges_break(struct ranges *ranges);
