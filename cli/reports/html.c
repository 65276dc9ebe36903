#include "cli/reports/html.h"

#include "analysis/source/locate.h"
#include "cli/observer.h"
#include "cli/reports/git_lookup.h"

static bool read_changes(struct database *database, const struct html_request *request, int64_t earlier,
                         const struct coverage *new, struct coverage *base, struct diff *diff,
                         struct error *error) {
  if (!coverage_read(database, earlier, request->root, new, base, error)) return false;
  if (request->scope->include_count || request->scope->exclude_count) locate_sources(base, request->root);
  filter_by_scope(base, request->scope);
  *diff = diff_make(base, new, git_lookup);
  return diff_name_tests(database, diff, error);
}

bool write_html(struct database *database, const struct html_request *request, const struct report *report,
                const struct activity *activity) {
  struct history history;
  struct coverage base = {0};
  struct diff diff = {0};
  struct error error;
  struct html_input input = {report, activity, &history, NULL,
                             "No earlier run has this branch and these labels."};
  bool ok = history_read(database, &report->coverage->run, &history, &terminal_observer, &error);
  if (!request->is_whole) {
    input.no_diff = "A report that is narrowed to tests, launches or a patch is not compared.";
  } else if (ok && history.points.count > 1) {
    ok = read_changes(database, request, history.points.items[1].run, report->coverage, &base, &diff, &error);
    input.diff = &diff;
  }
  ok = ok && report_html(&input, request->folder, &error);
  if (ok)
    printf("Wrote %s/index.html\n", request->folder);
  else
    complain("%s", error.message);
  diff_free(&diff);
  coverage_free(&base);
  history_free(&history);
  return ok;
}
