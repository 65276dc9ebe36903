/* Workflow commands, from which GitHub Actions makes annotations. The escapes are those that its runner
 * undoes, in ActionCommand.cs. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/base/describe.h"
#include "report/base/findings.h"
#include "report/base/operands.h"
#include "report/base/report.h"

enum { MOST_SHOWN = 10 }; /* by GitHub, of one level in one step; its log has the rest */

#define IN_MESSAGE "%\r\n"
#define IN_PROPERTY "%\r\n:,"

static void print_escaped(const char *text, const char *special, FILE *out) {
  SCOPED_FREE char *repaired = utf8_repaired(text);
  for (const char *at = repaired; *at; at++) {
    if (strchr(special, *at))
      fprintf(out, "%%%02X", *at);
    else if ((unsigned char)*at < ' ' && *at != '\t')
      fputs(UTF8_REPLACEMENT, out);
    else
      putc(*at, out);
  }
}

static void print_command(const char *level, const char *title, const char *message, FILE *out) {
  fprintf(out, "::%s title=%s::", level, title);
  print_escaped(message, IN_MESSAGE, out);
  putc('\n', out);
}

/* GitHub wants it from the top of the repository, which may lie above the root. */
static const char *path_in_repository(const struct covered_file *file) {
  size_t size = strlen(file->location), own = strlen(file->path);
  if (own > size || strcmp(file->location + size - own, file->path) != 0) return file->path;
  for (size_t end = *file->path == '/' ? size : size - own; end; end--) {
    if (file->location[end - 1] != '/') continue;
    SCOPED_FREE char *git = must_printf("%.*s.git", (int)end, file->location);
    if (!access(git, F_OK)) return file->location + end;
  }
  return file->path;
}

static void start_annotation(const struct covered_file *file, struct line_range range, const char *title,
                             FILE *out) {
  fputs("::warning file=", out);
  print_escaped(path_in_repository(file), IN_PROPERTY, out);
  fprintf(out, ",line=%u,endLine=%u,title=%s::", range.first, range.last, title);
  print_escaped(file->path, IN_MESSAGE, out); /* the log shows only the message */
}

static size_t annotate_lines(const struct covered_file *file, FILE *out) {
  size_t count = 0;
  struct items rest = file->items;
  for (struct line_range range; finding_next(&missed_lines, &rest, &range); count++) {
    start_annotation(file, range, "Not covered", out);
    if (range.first == range.last)
      fprintf(out, ": no test ran line %u\n", range.first);
    else
      fprintf(out, ": no test ran lines %u-%u\n", range.first, range.last);
  }
  return count;
}

static size_t annotate_branches(const struct covered_file *file, FILE *out) {
  size_t count = 0;
  struct items rest = file->items;
  for (struct line_range range; finding_next(&missed_branches, &rest, &range); count++) {
    start_annotation(file, range, "Branch not taken", out);
    fprintf(out, ": on line %u no test took", range.first);
    struct items on_line = items_on_line(file->items, range.first);
    const char *separator = "";
    FOR_ITEMS(item, on_line) {
      if (item->kind != ITEM_BRANCH || item_state(item, SIDE_EITHER) != STATE_MISSED) continue;
      SCOPED_FREE char *name = describe_item(item, on_line);
      fprintf(out, "%s ", separator);
      print_escaped(name, IN_MESSAGE, out);
      separator = " or";
    }
    putc('\n', out);
  }
  return count;
}

static size_t annotate_mcdc(const struct covered_file *file, FILE *out) {
  size_t count = 0;
  for (struct items rest = file->items, decision; mcdc_next_decision(&rest, &decision);) {
    SCOPED(buffer_free) struct buffer tests = {0};
    FOR_ITEMS(item, decision) {
      if (item_state(item, SIDE_EITHER) != STATE_MISSED) continue;
      SCOPED_FREE char *test = operand_describe_test(file, decision, item);
      buffer_printf(&tests, "\n%s", test);
    }
    if (!tests.size) continue;
    start_annotation(file, (struct line_range){decision.begin->line, decision.begin->last_line},
                     "MC/DC not shown", out);
    fprintf(out, ": on line %u no test showed", decision.begin->line);
    print_escaped(must_text(&tests), IN_MESSAGE, out);
    putc('\n', out);
    count++;
  }
  return count;
}

/* These are notices, so that they take none of the places that GitHub has for warnings. */
static void print_problems(const struct report *report, FILE *out) {
  struct list_cut cut = {report->detail, .most = MOST_REMARKS};
  EACH(problem, &report->coverage->problems) {
    if (problem->incomplete && list_cut_shows_next(&cut))
      print_command("notice", "Coverage is incomplete", problem->message, out);
  }
  EACH(file, &report->coverage->files) {
    if (file->status != SOURCE_CHANGED || !items_are_present(file->items) || !list_cut_shows_next(&cut))
      continue;
    SCOPED_FREE char *message = must_printf("%s %s", file->path, locate_trouble(file));
    print_command("notice", "Not annotated", message, out);
  }
  list_cut_print(&cut, out);
}

static void print_summary(const struct report *report, size_t annotations, FILE *out) {
  struct tally lines = totals_of(coverage_items(report->coverage)).of[ITEM_LINE][SIDE_EITHER];
  SCOPED(buffer_free) struct buffer text = {0};
  buffer_printf(&text, "%" PRIu64 " of %" PRIu64 " lines are covered (%s)", lines.covered,
                tally_measured(lines), tally_percent(lines).text);
  if (lines.unmeasured) buffer_printf(&text, ", and %" PRIu64 " more unmeasured", lines.unmeasured);
  if (*report->narrowing) buffer_printf(&text, "; only %s", report->narrowing);
  if (annotations > MOST_SHOWN)
    buffer_printf(&text, ". GitHub shows %d of the %zu annotations, and the log all", MOST_SHOWN,
                  annotations);
  print_command("notice", "Coverage", must_text(&text), out);
}

/* A file that changed since the build is left out, as its lines may have moved. */
void report_github(const struct report *report, FILE *out) {
  size_t count = 0;
  EACH(file, &report->coverage->files)
    if (file->status != SOURCE_CHANGED) count += annotate_lines(file, out);
  EACH(file, &report->coverage->files)
    if (file->status != SOURCE_CHANGED && report->gates_branches) count += annotate_branches(file, out);
  EACH(file, &report->coverage->files)
    if (file->status != SOURCE_CHANGED && report->gates_mcdc) count += annotate_mcdc(file, out);
  print_summary(report, count, out);
  print_problems(report, out);
}
