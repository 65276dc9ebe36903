#include "cli/reports/html.h"

#include "analysis/source/locate.h"
#include "cli/observer.h"

static bool read_base(struct database *database, const struct scope_options *options, int64_t run,
                      const struct coverage *new, struct coverage *base) {
  struct error error;
  if (!or_complain(coverage_read(database, run, options->root, new, base, &error), &error)) return false;
  if (options->scope.includes.count || options->scope.excludes.count) locate_sources(base, options->root);
  filter_by_scope(base, &options->scope);
  return true;
}

bool write_html(struct database *database, const struct html_request *request, const struct report *report,
                const struct activity *activity) {
  SCOPED(history_free) struct history history = {0};
  SCOPED(coverage_free) struct coverage base = {0};
  SCOPED(diff_free) struct diff diff = {0};
  struct error error;
  struct html_input input = {report, activity, &history, NULL,
                             "No earlier run has this branch and these labels."};
  if (!or_complain(history_read(database, &report->coverage->run, &history, &terminal_observer, &error),
                   &error))
    return false;
  if (!request->is_whole) {
    input.no_diff = "A report that is narrowed to tests, launches or a patch is not compared.";
  } else if (history.points.count > 1) {
    if (!read_base(database, request->options, history.points.items[1].run, report->coverage, &base) ||
        !read_diff(database, &base, report->coverage, &diff))
      return false;
    input.diff = &diff;
  }
  if (!or_complain(report_html(&input, request->folder, &error), &error)) return false;
  printf("Wrote %s/index.html\n", request->folder);
  return true;
}
