/* The formats of `cucov report`. Each shows a coverage whose sources were located, as narrowing left it. */
#pragma once

#include <stdio.h>

#include "model/totals.h"
#include "report/base/detail.h"

enum verdict { VERDICT_NONE, VERDICT_PASSES, VERDICT_FAILS };

struct report {
  const struct coverage *coverage;
  int side;              /* or SIDE_EITHER */
  const char *narrowing; /* what it is limited to, like `tests "sort*"; the device`, or "" */
  bool annotate;         /* text only: with the source */
  struct detail detail;
  bool gates_branches, gates_mcdc; /* GitHub only: so those that were missed are annotated too */
  bool with_mcdc;                  /* LCOV only */
  enum verdict verdict;            /* Markdown only: of the gates */
};

static inline bool report_shows_side(const struct report *report, int side) {
  return report->side == SIDE_EITHER || report->side == side;
}

enum { TEXT_MOST_NAMES = 10 }; /* of the files, and the kernels, that the run never saw */

void report_text(const struct report *report, FILE *out);
void report_markdown(const struct report *report, FILE *out);
void report_github(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);

/* These say on standard error what the format cannot hold. Ask export_has_file first. */
void report_lcov(const struct report *report, FILE *out);
void report_cobertura(const struct report *report, FILE *out);
