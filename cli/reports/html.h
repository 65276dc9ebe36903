/* Gathers what the HTML report shows beside the run itself: its history, and the changes since the run
 * before. */
#pragma once

#include "cli/reports/shared.h"
#include "report/html/html.h"

/* It complains itself. Only a report that `is_whole`, and not narrowed to tests, launches or a patch, can be
 * compared with another run. */
bool write_html(struct database *database, const struct scope_options *options, bool is_whole,
                const struct report *report, const struct activity *activity, const char *folder);
