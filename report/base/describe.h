/* The wording that reports share. The caller frees what is returned. */
#pragma once

#include "common/buffer.h"
#include "model/totals.h"
#include "report/base/detail.h"

/* Like `nightly (id 3, commit 1a2b3c4d5e on main, gpu=h100)`. */
char *describe_run(const struct run *run);

/* Like "2 lines, 1 function and 4 branches", or "nothing". */
char *describe_counts(const uint64_t counts[ITEM_KINDS]);

/* Like " 75.00% (3/4)", "unmeasured" or "      -", padded so that percentages line up. */
char *describe_tally(struct tally tally);

/* Like `branch "false" of decision 2`, `function f` or "line". `all` are the items of its file. */
char *describe_item(const struct item *item, struct items all);

enum { MOST_RANGES = 30 };

/* Like "3-5, 9 and 12 more". It starts as {.out = &buffer, .cut = ...}, and takes rising numbers. */
struct ranges {
  struct buffer *out;
  uint32_t first, last;
  bool open;
  struct list_cut cut;
};

void ranges_extend(struct ranges *ranges, uint32_t number);
bool ranges_break(struct ranges *ranges); /* true if that wrote one */
void ranges_end(struct ranges *ranges);
