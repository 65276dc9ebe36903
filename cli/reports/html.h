/* Gathers what the HTML report shows beside the run itself: its history, and the changes since the run
 * before. */
#pragma once

#include "cli/reports/shared.h"
#include "report/html/html.h"

struct html_request {
  const char *folder;
  const struct scope_options *options;
  bool is_whole; /* not narrowed to tests, launches or a patch, so it can be compared with another run */
};

/* It complains itself. */
bool write_html(struct database *database, const struct html_request *request, const struct report *report,
                const struct activity *activity);
