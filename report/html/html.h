/* The HTML report: a folder with index.html, which holds the overview's data, and a script of data for each
 * file. The scripts of assets/ draw both. Data comes as scripts because a page from file:// may not fetch. */
#pragma once

#include "analysis/diff/diff.h"
#include "report/base/report.h"
#include "store/read/history.h"

struct html_input {
  const struct report *report;
  const struct activity *activity; /* with ACTIVITY_LAUNCHES */
  const struct history *history;
  const struct diff *diff; /* since the run before, or NULL */
  const char *no_diff;     /* a sentence on why there is none */
};

bool report_html(const struct html_input *input, const char *folder, struct error *error);
