#include "cli/reports/selection.h"

#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/reports/shared.h"
#include "report/base/print.h"
#include "store/read/activity.h"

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

static int choose(struct database *database, const struct selection_request *request,
                  const struct coverage *coverage, struct activity *activity) {
  struct error error;
  if (!activity_read(database, coverage, &(struct launch_filter){0}, ACTIVITY_TESTS, activity, &error))
    return command_failed(&error);
  explain_if_empty(coverage);
  if (!activity->tests.count) {
    complain("run \"%s\" has no tests to choose from; run them with \"cucov run\"", coverage->run.name);
    return STATUS_ERROR;
  }
  nesting_list nestings = {0};
  if (!activity_read_nestings(database, coverage->run.id, activity, &nestings, &error)) {
    free(nestings.items);
    return command_failed(&error);
  }
  struct selection selection = request->patch
                                   ? select_for_patch(coverage, activity, &nestings, request->patch)
                                   : select_fewest(coverage, activity, &nestings);
  free(nestings.items);
  print_selection(activity, &selection, request->null);
  selection_free(&selection);
  return command_finished(STATUS_OK);
}

int selection_command(const struct selection_request *request) {
  struct database *database = options_open_database(request->database, DATABASE_READ);
  struct coverage coverage = {0};
  struct activity activity = {0};
  int64_t run;
  int status = STATUS_ERROR;
  if (database && options_find_run(database, request->run, &run) &&
      read_located(database, run, request->root, &coverage))
    status = choose(database, request, &coverage, &activity);
  activity_free(&activity);
  coverage_free(&coverage);
  database_close(database);
  return status;
}
