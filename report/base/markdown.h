/* Markdown for a comment on a pull request. GitHub takes 65,536 characters, so each list has a budget and
 * says what it cut. */
#pragma once

#include "common/buffer.h"
#include "report/base/detail.h"

/* No markup, HTML, link, mention or table border can come of the text. A long one is cut. */
void markdown_add_text(struct buffer *out, const char *text);

/* Appends " TEXT |". */
void markdown_add_cell(struct buffer *out, const char *text);

/* Rows of a table, or items. It starts as {out, detail, .budget = BYTES}. */
struct markdown_list {
  struct buffer *out;
  struct detail detail;
  size_t budget, hidden;
  struct buffer row; /* the one that is being written */
};

/* Appends text to `row`. With either flag of the detail, a long one is not cut. */
void markdown_add_entry(struct markdown_list *list, const char *text);

/* Moves `row` to `out`, or counts it once the budget is spent. */
void markdown_end_row(struct markdown_list *list);

/* Says how many rows were left out, which `command` lists, and frees the list. */
void markdown_end_list(struct markdown_list *list, const char *command);
