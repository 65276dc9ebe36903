#include "report/base/kernels.h"

#include <inttypes.h>

#include "report/base/describe.h"
#include "report/base/json_values.h"

enum { MOST_FILES = 3, MOST_RANGES_OF_A_FILE = 8 };

static int most_in_need_first(const void *left, const void *right) {
  const struct kernel_template *a = left, *b = right;
  if (a->tally.missed != b->tally.missed) return ORDER(b->tally.missed, a->tally.missed);
  if (a->with_missed_lines != b->with_missed_lines) return ORDER(b->with_missed_lines, a->with_missed_lines);
  return ORDER(a->items, b->items);
}

template_list templates_by_need(const struct coverage *coverage) {
  template_list templates = templates_of(coverage);
  LIST_SORT(&templates, most_in_need_first);
  return templates;
}

char *describe_launched(struct tally tally) {
  struct buffer text = {0};
  if (tally_measured(tally))
    buffer_printf(&text, "%" PRIu64 " of %" PRIu64 " launched", tally.covered, tally_measured(tally));
  if (tally.unmeasured)
    buffer_printf(&text, "%s%" PRIu64 " unmeasured", text.size ? ", " : "", tally.unmeasured);
  return must(text.data);
}

char *describe_launches(const struct compiled_kernel *kernel) {
  if (kernel->result.state == STATE_MISSED) return must_strdup("never launched");
  if (kernel->result.state == STATE_UNMEASURED) return must_strdup("unmeasured");
  if (!kernel->launches) return must_strdup("launched");
  return must_printf("%" PRIu64 " launch%s", kernel->launches, kernel->launches == 1 ? "" : "es");
}

static bool are_neighbours(const struct item *a, const struct item *b) {
  while (++a < b)
    if (a->kind == ITEM_LINE) return false;
  return true;
}

/* Gives the index of the first line in another file. */
static size_t end_of_file(const struct compiled_kernel *kernel, size_t first) {
  size_t end = first;
  while (end < kernel->missed_lines.count &&
         kernel->missed_lines.items[end]->file == kernel->missed_lines.items[first]->file)
    end++;
  return end;
}

char *describe_missed_lines(const struct coverage *coverage, const struct compiled_kernel *kernel,
                            struct detail detail) {
  struct buffer text = {0};
  struct list_cut files = {detail, .most = MOST_FILES};
  const struct item *const *lines = kernel->missed_lines.items;
  for (size_t first = 0, end; first < kernel->missed_lines.count; first = end) {
    end = end_of_file(kernel, first);
    if (!list_cut_shows_next(&files)) continue;
    buffer_printf(&text, "%s%s:", first ? "; " : "", coverage->files.items[lines[first]->file].path);
    struct ranges ranges = {.out = &text, .cut = {detail, .most = MOST_RANGES_OF_A_FILE}};
    for (size_t i = first; i < end; i++) {
      if (i > first && !are_neighbours(lines[i - 1], lines[i])) ranges_break(&ranges);
      ranges_extend(&ranges, lines[i]->line);
    }
    ranges_end(&ranges);
  }
  if (list_cut_hidden(&files)) buffer_printf(&text, "; and in %zu more (--all)", list_cut_hidden(&files));
  return text.size ? must(text.data) : must_strdup("");
}

static json_t *json_of_missed_lines(const struct coverage *coverage, const struct compiled_kernel *kernel) {
  json_t *files = json_array();
  const struct item *const *lines = kernel->missed_lines.items;
  for (size_t first = 0, end; first < kernel->missed_lines.count; first = end) {
    end = end_of_file(kernel, first);
    json_t *numbers = json_array();
    for (size_t i = first; i < end; i++) json_array_append_new(numbers, json_integer(lines[i]->line));
    json_array_append_new(
        files, json_pack("{so so}", "path", json_of_text(coverage->files.items[lines[first]->file].path),
                         "lines", numbers));
  }
  return files;
}

static json_t *json_of_kernel(const struct coverage *coverage, const struct compiled_kernel *kernel) {
  const char *cause = kernel->result.cause;
  return json_pack("{so ss sI so* so}", "name", json_of_text(kernel->name), "state",
                   state_name(kernel->result.state), "launches", (json_int_t)kernel->launches, "cause",
                   cause ? json_of_text(cause) : NULL, "missed_lines",
                   json_of_missed_lines(coverage, kernel));
}

json_t *json_of_templates(const struct coverage *coverage) {
  json_t *list = json_array();
  template_list templates = templates_of(coverage);
  EACH(template, &templates) {
    const struct compiled_kernel *first = template->items;
    json_t *kernels = json_array();
    EACH(kernel, template) json_array_append_new(kernels, json_of_kernel(coverage, kernel));
    json_array_append_new(list, json_pack("{so so sI so so}", "name", json_of_text(first->template), "path",
                                          json_of_text(coverage->files.items[first->file].path), "line",
                                          (json_int_t)first->line, "totals", json_of_tally(template->tally),
                                          "kernels", kernels));
  }
  free(templates.items);
  return list;
}
