/* The stretches of a file's lines of which one thing is true, such as that they were missed. */
#pragma once

#include "model/totals.h"
#include "report/base/detail.h"

/* A reason to list a line. */
struct finding {
  const char *title;
  enum item_kind kind;
  int side;
  bool (*holds)(const struct item *item, int side);
};

extern const struct finding missed_lines, missed_branches;

/* All but missed_lines, in the order that reports list them; it ends with NULL. */
extern const struct finding *const other_findings[];

struct line_range {
  uint32_t first, last;
};

/* Takes the next range off `rest`, or is false. It goes on over lines with no statement. */
bool finding_next(const struct finding *finding, struct items *rest, struct line_range *range);

/* Like "3-5, 9", with "and 12 more" after the first few; "" if there are none. The caller frees it. */
char *finding_describe(const struct finding *finding, struct items items, struct detail detail);
