/* A diff's changes as rows for people: neighbouring lines with the same story make one row. */
#pragma once

#include "analysis/diff/diff.h"
#include "common/buffer.h"
#include "report/base/detail.h"

struct change_row {
  const struct change *first; /* its kind, side, cause and tests stand for the row's */
  struct buffer place;        /* like "src/a.cu:3-5, 9" */
  char *what;                 /* like "4 lines" or "function f" */
};

/* Makes the row that starts at `*next`, and moves `*next` past it. Free it with change_row_free. */
struct change_row change_row_take(const struct diff *diff, struct detail detail, size_t *next);
void change_row_free(struct change_row *row);

/* Appends the tests that used to cover a loss, the first few by name. `add_name` escapes as its format needs.
 */
void change_describe_tests(struct buffer *out, const struct change *change,
                           void (*add_name)(struct buffer *out, const char *name));

/* Like "Lost 2 lines and 1 branch; gained nothing." The caller frees it. */
char *change_describe_verdict(const struct diff *diff);

const char *change_title(enum change_kind kind);
