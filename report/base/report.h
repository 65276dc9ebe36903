/* The formats of `cucov report`. Each shows a coverage whose sources were located, as narrowing left it. */
#pragma once

#include <stdio.h>

#include "model/totals.h"

struct report {
  const struct coverage *coverage;
  int side;              /* or SIDE_EITHER */
  const char *narrowing; /* what it is limited to, like `tests "sort*"; the device`, or "" */
  bool annotate;         /* text only: with the source */
};

enum { TEXT_MOST_NAMES = 10 }; /* of the files, and the kernels, that the run never saw */

void report_text(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);

/* These say on standard error what the format cannot hold. Ask export_has_file first. */
void report_lcov(const struct report *report, FILE *out);
void report_cobertura(const struct report *report, FILE *out);
