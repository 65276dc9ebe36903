#include <inttypes.h>
#include <string.h>

#include "analysis/source/locate.h"
#include "analysis/uses/plain_sources.h"
#include "cli/command.h"
#include "cli/options.h"
#include "common/text/table.h"
#include "model/totals.h"
#include "report/base/detail.h"
#include "report/base/operands.h"
#include "report/base/print.h"
#include "store/read/activity.h"
#include "store/read/line.h"
#include "store/runs/source_text.h"

enum { MOST_RUNNERS = 50, MOST_TESTS_OF_A_VALUE = 5 };

static bool is_known(struct result result) {
  return result.state != STATE_ABSENT || result_is_left_to_compiler(result);
}

static void print_states(const struct covered_file *file, uint32_t asked, const struct line_runners *found,
                         bool is_doubted) {
  SCOPED(buffer_free) struct buffer text = {0};
  if (found->line != asked) buffer_printf(&text, " (the statement that starts on line %u)", found->line);
  const char *separator = ": ";
  for (enum side side = SIDE_DEVICE; side <= SIDE_HOST; side++) {
    struct result result = found->on[side];
    if (!is_known(result)) continue;
    buffer_printf(&text, "%s%s on the %s", separator,
                  result_is_left_to_compiler(result) ? "not counted" : state_name(result.state),
                  side_name(side));
    if (result_cause(result)) buffer_printf(&text, " (%s)", result_cause(result));
    if (is_doubted && result.state == STATE_MISSED) buffer_add_text(&text, " by the code with probes");
    separator = ", ";
  }
  print_line(stdout, COLOUR_BOLD, "%s:%u%s", file->path, asked, buffer_text(&text));
}

static void print_runners(const struct line_runners *found, struct detail detail) {
  if (!found->runners.count) return print_line(stdout, COLOUR_RESET, "No known test ran it.");
  static const char *const headings[] = {"test", "side", "launches", "kernel"};
  struct table table = {0};
  for (size_t i = 0; i < LENGTH(headings); i++) table_add(&table, "%s", headings[i]);
  struct list_cut cut = {detail, .most = MOST_RUNNERS};
  EACH(runner, &found->runners) {
    if (!list_cut_shows_next(&cut)) continue;
    SCOPED_FREE char *kernel = detail_kernel(detail, runner->kernel);
    table_end_row(&table);
    table_add(&table, "%s", runner->test);
    table_add(&table, "%s", side_name(runner->side));
    if (*runner->kernel)
      table_add(&table, "%" PRIu64, runner->launches);
    else
      table_add(&table, "-");
    table_add(&table, "%s", *runner->kernel || runner->side == SIDE_HOST ? kernel : "(no known launch)");
  }
  table_print(&table, stdout);
  list_cut_print(&cut, stdout);
}

static void print_value(const struct covered_file *file, struct items decision, const struct item *item,
                        const word_list *tests, struct detail detail) {
  struct result result = item_result(item, SIDE_EITHER);
  if (result.state == STATE_ABSENT) return;
  SCOPED_FREE char *value = operand_describe_value(file, item),
                   *others = operand_describe_others(file, decision, item);
  SCOPED(buffer_free) struct buffer text = {0};
  if (result.state == STATE_UNMEASURED) buffer_printf(&text, "unmeasured: %s", result.cause);
  if (result.state == STATE_MISSED)
    buffer_printf(&text, "still to be shown%s%s", *others ? ", with " : "", others);
  if (result.state == STATE_COVERED)
    buffer_add_text(&text, tests->count ? "shown by " : "shown by no known test");
  struct list_cut cut = {detail, .most = MOST_TESTS_OF_A_VALUE};
  EACH(test, tests)
    if (list_cut_shows_next(&cut)) buffer_printf(&text, "%s%s", cut.count > 1 ? ", " : "", *test);
  if (list_cut_hidden(&cut)) buffer_printf(&text, " and %zu more (--all)", list_cut_hidden(&cut));
  print_line(stdout, COLOUR_RESET, "  %s: %s", value, must_text(&text));
}

static bool print_mcdc(struct database *database, struct coverage *names, struct covered_file *file,
                       uint32_t line, struct detail detail, struct error *error) {
  SCOPED(line_mcdc_free) struct line_mcdc found = {0};
  if (!line_mcdc_read(database, names, file, line, &found, error)) return false;
  if (!found.items.count) return true;
  if (!sources_store(database, names->run.id, NULL, error)) return false;
  coverage_read_text(database, names, file);
  for (struct items rest = {found.items.items, found.items.items + found.items.count}, decision;
       mcdc_next_decision(&rest, &decision);) {
    putchar('\n');
    print_line(stdout, COLOUR_BOLD, "MC/DC of decision %u on line %u", decision.begin->number + 1,
               decision.begin->line);
    FOR_ITEMS(item, decision)
      print_value(file, decision, item, &found.tests.items[item - found.items.items], detail);
  }
  return true;
}

/* Why the line can have run with no probe to see it, or NULL. The caller frees it. */
static char *find_doubt(struct database *database, struct coverage *names, const struct covered_file *file) {
  SCOPED(activity_free) struct activity activity = {0};
  struct error ignored;
  if (file->status == SOURCE_MISSING || !activity_read_for_choice(database, names, &activity, &ignored))
    return NULL;
  locate_sources(names, NULL);
  SCOPED(holders_free) struct holders holders = holders_find(names, &activity);
  SCOPED(plain_sources_free) struct plain_sources plain = plain_sources_find(names, &holders);
  return plain_sources_doubt(&plain, names, file);
}

static bool answer(struct database *database, struct coverage *names, const char *name, uint32_t line,
                   struct detail detail, struct error *error) {
  const struct covered_file *file = locate_named(names, name, error);
  if (!file) return false;
  struct covered_file *own = &names->files.items[file - names->files.items];
  locate_source(names, own, NULL);
  if (locate_trouble(file))
    print_line(stderr, COLOUR_RESET, "cucov: %s %s; line numbers are those of the text that was built",
               file->path, locate_trouble(file));
  struct line_runners found;
  bool ok =
      line_runners_read(database, names, file, line, &found, error) &&
      (is_known(found.on[SIDE_DEVICE]) || is_known(found.on[SIDE_HOST]) ||
       failure(error,
               "no statement lies on line %u of %s; \"cucov report --annotate\" shows the lines that count",
               line, file->path));
  if (ok) {
    bool is_missed = found.on[SIDE_DEVICE].state == STATE_MISSED || found.on[SIDE_HOST].state == STATE_MISSED;
    SCOPED_FREE char *doubt = is_missed ? find_doubt(database, names, file) : NULL;
    print_states(file, line, &found, doubt);
    print_runners(&found, detail);
    if (doubt) print_line(stdout, COLOUR_RESET, "It may have run unseen: %s.", doubt);
    ok = print_mcdc(database, names, own, line, detail, error);
  }
  free(found.runners.items);
  return ok;
}

/* A compiler's FILE:LINE:COLUMN: will do too. NULL if it is no place. */
static char *split_place(const char *place, uint32_t *line) {
  char *name = must_strdup(place);
  size_t size = strlen(name);
  if (size && name[size - 1] == ':') name[size - 1] = 0;
  *line = 0;
  for (int numbers = 0; numbers < 2; numbers++) {
    char *colon = strrchr(name, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || digits > 9 || colon[1 + digits]) break;
    *line = (uint32_t)strtoul(colon + 1, NULL, 10);
    *colon = 0;
  }
  if (*line && *name) return name;
  complain("who needs FILE:LINE, like src/sort.cu:42, not \"%s\"", place);
  free(name);
  return NULL;
}

static int run(int argc, char **argv) {
  const char *path = NULL, *wanted = NULL;
  struct detail detail = {0};
  const struct option_spec options[] = {OPTION_DB(&path), OPTION_RUN(&wanted), OPTIONS_DETAIL(&detail), {0}};
  int first = options_parse(
      argc, argv,
      &(struct usage){"FILE:LINE",
                      "Lists the tests and kernels that ran a line, with their numbers of launches,\n"
                      "and the tests that showed each value for MC/DC.\n"
                      "The end of FILE's path will do, if only one file ends so.",
                      "  cucov who src/sort.cu:42", options, 1, .most_operands = 1});
  uint32_t line;
  SCOPED_FREE char *name = split_place(argv[first], &line);
  SCOPED_DATABASE struct database *database = name ? options_open_database(path, DATABASE_READ) : NULL;
  SCOPED(coverage_free) struct coverage names = {0};
  struct error error;
  int64_t id;
  if (!database || !options_find_run(database, wanted, &id)) return STATUS_ERROR;
  bool ok = coverage_read_outline(database, id, &names, &error) &&
            answer(database, &names, name, line, detail, &error);
  return ok ? command_finished(STATUS_OK) : command_failed(&error);
}

COMMAND("who", "list the tests and kernels that ran a line", run);
