#include "cli/reports/html.h"

#include "cli/observer.h"

bool write_html(struct database *database, const struct scope_options *options, bool is_whole,
                const struct report *report, const struct activity *activity, const char *folder) {
  SCOPED(history_free) struct history history = {0};
  SCOPED(coverage_free) struct coverage base = {0};
  SCOPED(diff_free) struct diff diff = {0};
  struct error error;
  struct html_input input = {report, activity, &history, NULL,
                             "No earlier run has this branch and these labels."};
  if (!or_complain(history_read(database, &report->coverage->run, &history, &terminal_observer, &error),
                   &error))
    return false;
  if (!is_whole) {
    input.no_diff = "A report that is narrowed to tests, launches or a patch is not compared.";
  } else if (history.points.count > 1) {
    if (!read_diff(database, options, history.points.items[1].run, report->coverage, &base, &diff))
      return false;
    input.diff = &diff;
  }
  if (!or_complain(report_html(&input, folder, &error), &error)) return false;
  printf("Wrote %s/index.html\n", folder);
  return true;
}
