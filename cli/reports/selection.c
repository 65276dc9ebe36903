#include "cli/reports/selection.h"

#include <string.h>

#include "cli/command.h"
#include "cli/reports/shared.h"
#include "report/base/print.h"

enum { MOST_REASONS = 20 };

/* Programs read the names, so they stay as they are wherever they can. */
static void print_name(const char *name, bool null) {
  if (null) {
    fwrite(name, 1, strlen(name) + 1, stdout);
  } else if (strchr(name, '\n')) {
    print_line(stdout, COLOUR_RESET, "%s", name);
    complain("a test's name holds a line break, shown as \\n; --null prints it as it is");
  } else {
    puts(name);
  }
}

static void print_selection(const struct activity *activity, const struct selection *selection, bool null) {
  size_t chosen = 0;
  for (size_t i = 0; i < activity->tests.count; i++) {
    if (!selection->chosen[i]) continue;
    print_name(activity->tests.items[i].name, null);
    chosen++;
  }
  fflush(stdout);
  for (size_t i = 0; i < selection->reasons.count && i < MOST_REASONS; i++)
    print_line(stderr, COLOUR_RESET, "cucov: %s", selection->reasons.items[i]);
  if (selection->reasons.count > MOST_REASONS)
    complain("and %zu more reasons", selection->reasons.count - MOST_REASONS);
  if (!chosen) complain("no test is chosen, of the run's %zu", activity->tests.count);
}

int selection_command(const struct selection_request *request) {
  SCOPED_DATABASE struct database *database = options_open_database(request->database, DATABASE_READ);
  SCOPED(coverage_free) struct coverage coverage = {0};
  SCOPED(activity_free) struct activity activity = {0};
  struct error error;
  int64_t run;
  if (!database || !options_find_run(database, request->run, &run) ||
      !read_located(database, run, request->root, &coverage))
    return STATUS_ERROR;
  if (!activity_read(database, &coverage, &(struct launch_filter){0}, ACTIVITY_TESTS, &activity, &error) ||
      !activity_read_for_choice(database, &coverage, &activity, &error))
    return command_failed(&error);
  explain_if_empty(&coverage);
  if (!activity.tests.count) {
    complain("run \"%s\" has no tests to choose from; run them with \"cucov run\"", coverage.run.name);
    return STATUS_ERROR;
  }
  SCOPED(selection_free)
  struct selection selection = request->patch ? select_for_patch(&coverage, &activity, request->patch)
                                              : select_fewest(&coverage, &activity);
  print_selection(&activity, &selection, request->null);
  return command_finished(STATUS_OK);
}
