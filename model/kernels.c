#include "model/kernels.h"

#include <string.h>

static int by_definition(const struct compiled_kernel *a, const struct compiled_kernel *b) {
  if (a->file != b->file) return ORDER(a->file, b->file);
  return a->line != b->line ? ORDER(a->line, b->line) : strcmp(a->template, b->template);
}

static int by_definition_and_name(const void *left, const void *right) {
  const struct compiled_kernel *a = left, *b = right;
  int order = by_definition(a, b);
  return order ? order : strverscmp(a->name, b->name);
}

void kernels_sort(struct coverage *coverage) {
  LIST_SORT(&coverage->kernels, by_definition_and_name);
}

template_list templates_of(const struct coverage *coverage) {
  template_list templates = {0};
  EACH(kernel, &coverage->kernels) {
    if (!templates.count || by_definition(kernel - 1, kernel))
      LIST_ADD(&templates, (struct kernel_template){.items = kernel});
    struct kernel_template *template = &templates.items[templates.count - 1];
    template->count++;
    tally_add(&template->tally, kernel->result.state);
    template->launches += kernel->launches;
    template->with_missed_lines += kernel->missed_lines.count != 0;
  }
  return templates;
}

bool template_is_plain(const struct kernel_template *template) {
  const char *name = template->items->name;
  return template->count == 1 && strcspn(name, "<") >= strcspn(name, "(") &&
         strncmp(name, "void ", strlen("void ")) != 0;
}

struct tally kernels_tally(const struct coverage *coverage) {
  struct tally tally = {0};
  EACH(kernel, &coverage->kernels) tally_add(&tally, kernel->result.state);
  return tally;
}
