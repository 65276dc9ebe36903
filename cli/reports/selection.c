#include "cli/reports/selection.h"

#include <string.h>

#include "analysis/select/pytest_names.h"
#include "cli/command.h"
#include "cli/reports/shared.h"
#include "common/hash.h"
#include "common/map.h"
#include "common/text/name_list.h"
#include "report/base/print.h"
#include "store/kernels/read.h"
#include "store/read/history.h"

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

/* Of the runs that know a test, the latest decides. */
struct chooser {
  struct database *database;
  const struct selection_request *request;
  struct map judged, printed; /* by the hashes of their names */
  size_t chosen;
};

static void print_test(struct chooser *chooser, const struct test *test) {
  const struct patch *patch = test->is_ctests ? NULL : chooser->request->patch;
  SCOPED_FREE char *name = patch ? pytest_name_after(patch, test->name) : must_strdup(test->name);
  if (!name || map_get(&chooser->printed, hash_text(name))) return;
  must(map_set(&chooser->printed, hash_text(name), true));
  print_name(name, chooser->request->null);
}

static void print_selection(struct chooser *chooser, const struct activity *activity,
                            const struct selection *selection) {
  for (size_t i = 0; i < activity->tests.count; i++) {
    const struct test *test = &activity->tests.items[i];
    if (map_get(&chooser->judged, hash_text(test->name))) continue;
    must(map_set(&chooser->judged, hash_text(test->name), true));
    if (selection->chosen[i]) print_test(chooser, test);
    chooser->chosen += selection->chosen[i];
  }
  fflush(stdout);
  for (size_t i = 0; i < selection->reasons.count && i < MOST_REASONS; i++)
    print_line(stderr, COLOUR_RESET, "cucov: %s", selection->reasons.items[i]);
  if (selection->reasons.count > MOST_REASONS)
    complain("and %zu more reasons", selection->reasons.count - MOST_REASONS);
}

static bool choose_in_run(struct chooser *chooser, int64_t run) {
  const struct selection_request *request = chooser->request;
  struct database *database = chooser->database;
  SCOPED(coverage_free) struct coverage coverage = {0};
  SCOPED(activity_free) struct activity activity = {0};
  struct error error;
  if (!read_located(database, run, request->root, &coverage)) return false;
  if (!activity_read(database, &coverage, &(struct launch_filter){0}, ACTIVITY_TESTS, &activity, &error) ||
      !activity_read_for_choice(database, &coverage, &activity, &error))
    return or_complain(false, &error);
  if (!request->patch && !(read_all_kernels(database, &coverage) &&
                           or_complain(kernels_read_tests(database, &coverage, &error), &error)))
    return false;
  explain_if_empty(&coverage);
  SCOPED(selection_free)
  struct selection selection = request->patch ? select_for_patch(&coverage, &activity, request->patch)
                                              : select_fewest(&coverage, &activity);
  print_selection(chooser, &activity, &selection);
  return true;
}

/* Says which of an earlier run's tests are not judged yet, and then `outcome`. False on an error. */
static bool tell_unjudged(const struct chooser *chooser, int64_t run, const char *outcome, size_t *count) {
  SCOPED(coverage_free) struct coverage names = {0};
  SCOPED(activity_free) struct activity activity = {0};
  struct error error;
  if (!coverage_read_outline(chooser->database, run, &names, &error) ||
      !activity_read(chooser->database, &names, &(struct launch_filter){0}, ACTIVITY_TEST_NAMES, &activity,
                     &error))
    return or_complain(false, &error);
  struct name_list tests = {0};
  EACH(test, &activity.tests)
    if (!map_get(&chooser->judged, hash_text(test->name))) name_list_add(&tests, "%.80s", test->name);
  *count = tests.count;
  if (*count)
    complain("only the earlier run \"%s\" has %s, %s", names.run.name, name_list_end(&tests), outcome);
  return true;
}

/* The latest run may be of a few tests, as after `ctest -R`. A run that the user named stands alone. */
static bool choose_in_wider_runs(struct chooser *chooser, int64_t run) {
  struct run_extent extent;
  struct error error;
  size_t count = 0;
  for (;; run = extent.wider) {
    if (!or_complain(history_extent(chooser->database, run, &extent, &error), &error)) return false;
    if (chooser->request->run || !extent.wider) break;
    if (!tell_unjudged(chooser, extent.wider, "so it chooses among those", &count) ||
        (count && !choose_in_run(chooser, extent.wider)))
      return false;
  }
  if (extent.is_part)
    complain("the run left tests out, by a filter of ctest's or a crash, and those cannot be chosen");
  return chooser->request->run || !extent.before ||
         tell_unjudged(chooser, extent.before, "which count as deleted; if they are not, give --run", &count);
}

int selection_command(const struct selection_request *request) {
  SCOPED_DATABASE struct database *database = options_open_database(request->database, DATABASE_READ);
  struct chooser chooser = {database, .request = request};
  int64_t run;
  bool ok = database && options_find_run(database, request->run, &run) && choose_in_run(&chooser, run) &&
            (!request->patch || choose_in_wider_runs(&chooser, run));
  size_t known = chooser.judged.count;
  map_free(&chooser.judged);
  map_free(&chooser.printed);
  if (!ok) return STATUS_ERROR;
  if (!known) {
    complain("the run has no tests to choose from; run them with \"cucov run\"");
    return STATUS_ERROR;
  }
  if (!chooser.chosen) complain("no test is chosen, of the run's %zu", known);
  return command_finished(STATUS_OK);
}
