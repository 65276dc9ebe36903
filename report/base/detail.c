#include "report/base/detail.h"

#include <string.h>

#include "common/binary/demangle.h"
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

/* Messages are stored as text with full names, so these are known by the words around them. */
static const struct naming_problem {
  const char *kind, *before, *after;
} naming_problems[] = {{"unfinished-launch", "a launch of ", " in test \""},
                       {"kernel-unseen", "", " entered a graph "},
                       {"plain-copy", " or template ", " replaced the probed one "}};

char *detail_problem(struct detail detail, const struct problem *problem) {
  for (size_t i = 0; i < LENGTH(naming_problems) && !detail.full_names; i++) {
    const struct naming_problem *naming = &naming_problems[i];
    const char *name = strcmp(problem->kind, naming->kind) ? NULL : strstr(problem->message, naming->before);
    if (!name) continue;
    name += strlen(naming->before);
    const char *end = strstr(name, naming->after);
    if (!end) continue;
    SCOPED_FREE char *symbol = must_strndup(name, (size_t)(end - name)), *full = must(demangle(symbol));
    return must_printf("%.*s%s%s", (int)(name - problem->message), problem->message, short_name(full).text,
                       end);
  }
  return must_strdup(problem->message);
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
