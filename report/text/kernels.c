#include "report/text/kernels.h"

#include "common/scoped.h"
#include "report/base/kernels.h"
#include "report/base/print.h"

enum { MOST_OF_A_KIND = 4 }; /* of a template's instantiations */

/* In the order that they are listed. */
enum need { NEVER_LAUNCHED, MISSES_LINES, UNMEASURED, NO_NEED, NEEDS };

static enum need need_of(const struct compiled_kernel *kernel) {
  if (kernel->result.state == STATE_COVERED) return kernel->missed_lines.count ? MISSES_LINES : NO_NEED;
  return kernel->result.state == STATE_MISSED ? NEVER_LAUNCHED : UNMEASURED;
}

static enum colour colour_of(const struct compiled_kernel *kernel) {
  static const enum colour colours[NEEDS] = {COLOUR_RED, COLOUR_YELLOW, COLOUR_DIM, COLOUR_RESET};
  return colours[need_of(kernel)];
}

static void print_instantiation(const struct report *report, const struct compiled_kernel *kernel,
                                FILE *out) {
  SCOPED_FREE char *launches = describe_launches(kernel), *name = detail_kernel(report->detail, kernel->name);
  SCOPED_FREE char *lines = describe_missed_lines(report->coverage, kernel, report->detail);
  print_line(out, colour_of(kernel), "    %14s  %s", launches, name);
  if (*lines) print_line(out, colour_of(kernel), "    %14s    misses what others cover: %s", "", lines);
}

static void print_template(const struct report *report, const struct kernel_template *template, FILE *out) {
  const struct compiled_kernel *first = template->items;
  bool is_plain = template_is_plain(template);
  SCOPED_FREE char *name = detail_kernel(report->detail, is_plain ? first->name : first->template);
  SCOPED_FREE char *state = is_plain ? describe_launches(first) : describe_launched(template->tally);
  print_line(out, is_plain ? colour_of(first) : COLOUR_RESET, "  %s:%u: %s: %s",
             report->coverage->files.items[first->file].path, first->line, name, state);
  size_t hidden = 0;
  for (enum need need = 0; need < NEEDS && !is_plain; need++) {
    struct list_cut cut = {report->detail, .most = MOST_OF_A_KIND};
    EACH(kernel, template)
      if (need_of(kernel) == need && list_cut_shows_next(&cut)) print_instantiation(report, kernel, out);
    hidden += list_cut_hidden(&cut);
  }
  if (hidden) print_line(out, COLOUR_DIM, "    and %zu more, which --all lists", hidden);
}

void print_kernels(const struct report *report, FILE *out) {
  if (!report->coverage->kernels.count) return;
  SCOPED_FREE char *launched = describe_launched(kernels_tally(report->coverage));
  SCOPED_FREE char *heading = must_printf("kernels: %s", launched);
  print_heading(out, heading);
  template_list templates = templates_by_need(report->coverage);
  struct list_cut cut = {report->detail, .most = TEXT_MOST_NAMES};
  EACH(template, &templates)
    if (list_cut_shows_next(&cut)) print_template(report, template, out);
  list_cut_print(&cut, out);
  free(templates.items);
}
