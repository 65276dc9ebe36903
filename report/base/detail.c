#include "report/base/detail.h"

#include <string.h>

#include "common/scoped.h"
#include "report/base/print.h"

bool list_cut_shows_next(struct list_cut *cut) {
  return cut->count++ < cut->most || cut->detail.all;
}

size_t list_cut_hidden(const struct list_cut *cut) {
  return cut->count > cut->most && !cut->detail.all ? cut->count - cut->most : 0;
}

void list_cut_print(const struct list_cut *cut, FILE *out) {
  if (list_cut_hidden(cut))
    print_line(out, COLOUR_DIM, "  and %zu more, which --all lists", list_cut_hidden(cut));
}

char *detail_kernel(struct detail detail, const char *name) {
  return must_strdup(detail.full_names ? name : short_name(name).text);
}

/* Only this problem is stored with a kernel's full name, as in store/write/rollups.sql. */
char *detail_problem(struct detail detail, const struct problem *problem) {
  static const char before[] = "a launch of ";
  const char *message = problem->message, *end = strstr(message, " in test \"");
  size_t start = strlen(before);
  if (strcmp(problem->kind, "unfinished-launch") != 0 || strncmp(message, before, start) != 0 || !end ||
      end < message + start)
    return must_strdup(message);
  SCOPED_FREE char *name = must_strndup(message + start, (size_t)(end - message) - start);
  SCOPED_FREE char *shown = detail_kernel(detail, name);
  return must_printf("%s%s%s", before, shown, end);
}

void detail_print_problems(struct detail detail, const struct coverage *coverage, FILE *out) {
  struct list_cut cut = {detail, .most = MOST_REMARKS};
  for (int incomplete = 1; incomplete >= 0; incomplete--)
    EACH(problem, &coverage->problems) {
      if (problem->incomplete != incomplete || !list_cut_shows_next(&cut)) continue;
      SCOPED_FREE char *message = detail_problem(detail, problem);
      print_line(out, incomplete ? COLOUR_RED : COLOUR_YELLOW, "  %s: %s", problem->kind, message);
    }
  list_cut_print(&cut, out);
}
