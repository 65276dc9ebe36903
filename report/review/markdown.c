/* A run, or a patch's share of it, as a pull request's comment. */
#include "report/base/markdown.h"

#include <inttypes.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "model/folders.h"
#include "model/probes.h"
#include "report/base/describe.h"
#include "report/base/findings.h"
#include "report/base/kernels.h"
#include "report/base/report.h"

/* With the headings and the totals, these stay below GitHub's limit. */
enum { FILES_BUDGET = 28000, FOLDERS_BUDGET = 8000, NOTES_BUDGET = 4000 };

static void add_percent(struct buffer *out, struct tally tally) {
  buffer_printf(out, " %s |", tally_has_any(tally) ? tally_percent(tally).text : "-");
}

static void add_head(struct buffer *out, const struct report *report, struct tally lines) {
  buffer_printf(out, "## Coverage: %s\n\n", tally_percent(lines).text);
  if (report->verdict == VERDICT_FAILS)
    buffer_add_text(out, "**The gate fails.** The job's log says why.\n\n");
  if (report->verdict == VERDICT_PASSES) buffer_add_text(out, "The gate passes.\n\n");
  if (coverage_incomplete(report->coverage)) buffer_add_text(out, "**These results are incomplete.**\n\n");
  SCOPED_FREE char *run = describe_run(&report->coverage->run);
  buffer_add_text(out, "Run ");
  markdown_add_text(out, run);
  if (*report->narrowing) buffer_add_text(out, ", only ");
  markdown_add_text(out, report->narrowing);
  buffer_add_text(out, tally_has_any(lines) ? ".\n" : ". No line counts.\n");
}

static void add_totals(struct buffer *out, const struct report *report, const struct totals *totals) {
  buffer_add_text(out, "\n| |");
  for (int side = 0; side < SIDE_VIEWS; side++)
    if (report_shows_side(report, side)) markdown_add_cell(out, side_view_name(side));
  buffer_add_text(out, report->side == SIDE_EITHER ? "\n|---|--:|--:|--:|\n" : "\n|---|--:|\n");
  for (int kind = ITEM_LINE; kind <= ITEM_MCDC; kind++) {
    if (!tally_has_any(totals->of[kind][SIDE_EITHER])) continue;
    buffer_printf(out, "| %s |", kind_heading(kind));
    for (int side = 0; side < SIDE_VIEWS; side++) {
      SCOPED_FREE char *tally = describe_tally(totals->of[kind][side]);
      if (report_shows_side(report, side)) buffer_printf(out, " %s |", tally + strspn(tally, " "));
    }
    buffer_add_text(out, "\n");
  }
}

static void start_row(struct markdown_list *list, const char *path, struct items items) {
  struct totals totals = totals_of(items);
  buffer_add_text(&list->row, "|");
  markdown_add_cell(&list->row, path);
  buffer_printf(&list->row, " %" PRIu64 " |", tally_measured(totals.of[ITEM_LINE][SIDE_EITHER]));
  add_percent(&list->row, totals.of[ITEM_LINE][SIDE_EITHER]);
  add_percent(&list->row, totals.of[ITEM_BRANCH][SIDE_EITHER]);
}

struct ranked_file {
  const struct covered_file *file;
  uint64_t missed_lines, others; /* the latter are missed branches and unmeasured lines */
};

static int least_covered_first(const void *left, const void *right) {
  const struct ranked_file *a = left, *b = right;
  if (a->missed_lines != b->missed_lines) return ORDER(b->missed_lines, a->missed_lines);
  return a->others != b->others ? ORDER(b->others, a->others) : ORDER(a->file, b->file);
}

/* What the budget cuts is what needs least attention. */
static void add_files(struct buffer *out, const struct report *report) {
  LIST(struct ranked_file) files = {0};
  EACH(file, &report->coverage->files) {
    struct totals totals = totals_of(file->items);
    struct tally lines = totals.of[ITEM_LINE][SIDE_EITHER], branches = totals.of[ITEM_BRANCH][SIDE_EITHER];
    if (items_are_present(file->items))
      LIST_ADD(&files, (struct ranked_file){file, lines.missed, branches.missed + lines.unmeasured});
  }
  LIST_SORT(&files, least_covered_first);
  buffer_add_text(out,
                  "\n| file | lines | covered | branches | missed lines | a branch was not taken |\n"
                  "|---|--:|--:|--:|---|---|\n");
  struct markdown_list list = {out, report->detail, .budget = FILES_BUDGET};
  const struct finding *const columns[] = {&missed_lines, &missed_branches};
  EACH(ranked, &files) {
    start_row(&list, ranked->file->path, ranked->file->items);
    for (size_t i = 0; i < LENGTH(columns); i++) {
      SCOPED_FREE char *lines = finding_describe(columns[i], ranked->file->items, report->detail);
      buffer_printf(&list.row, " %s |", lines);
    }
    markdown_end_row(&list);
  }
  markdown_end_list(&list, "cucov report");
  free(files.items);
}

static void add_folders(struct buffer *out, const struct report *report) {
  folder_list folders = folders_of(report->coverage);
  if (folders.count) buffer_add_text(out, "\n| folder | lines | covered | branches |\n|---|--:|--:|--:|\n");
  struct markdown_list list = {out, report->detail, .budget = FOLDERS_BUDGET};
  EACH(folder, &folders) {
    SCOPED_FREE char *path = must_strndup(folder->path.bytes, folder->path.size);
    start_row(&list, path, folder->items);
    markdown_end_row(&list);
  }
  markdown_end_list(&list, "cucov report");
  free(folders.items);
}

/* A list of sentences, which gets its heading with the first. */
struct notes_section {
  struct markdown_list list;
  const char *title;
};

static struct notes_section start_notes(struct buffer *out, const struct report *report, const char *title) {
  return (struct notes_section){{out, report->detail, .budget = NOTES_BUDGET}, title};
}

/* `lead` is never users' text, which at the start of an item could begin a list of its own. */
static void add_note(struct notes_section *notes, const char *lead, const char *text) {
  if (notes->title) buffer_printf(notes->list.out, "\n### %s\n\n", notes->title);
  notes->title = NULL;
  buffer_printf(&notes->list.row, "- %s: ", lead);
  markdown_add_entry(&notes->list, text);
  markdown_end_row(&notes->list);
}

static void end_notes(struct notes_section *notes) {
  markdown_end_list(&notes->list, "cucov report");
}

static void add_problems(struct buffer *out, const struct report *report) {
  SCOPED(end_notes) struct notes_section notes = start_notes(out, report, "Problems");
  for (int incomplete = 1; incomplete >= 0; incomplete--)
    EACH(problem, &report->coverage->problems) {
      if (problem->incomplete != incomplete) continue;
      SCOPED_FREE char *message = detail_problem(report->detail, problem);
      add_note(&notes, incomplete ? "Incomplete" : "Problem", message);
    }
  EACH(file, &report->coverage->files)
    if (locate_trouble(file) && items_are_present(file->items)) {
      SCOPED_FREE char *message = must_printf("%s %s", file->path, locate_trouble(file));
      add_note(&notes, "Source", message);
    }
}

static void add_causes(struct buffer *out, const struct report *report) {
  SCOPED(end_notes)
  struct notes_section notes = start_notes(out, report, "Unmeasured, and left out of the percentages");
  cause_list causes = tally_causes(report->coverage);
  EACH(tally, &causes) {
    SCOPED_FREE char *counts = describe_counts(tally->count);
    add_note(&notes, counts, tally->cause);
  }
  free(causes.items);
}

static void add_probes(struct buffer *out, const struct report *report) {
  SCOPED(end_notes) struct notes_section notes = start_notes(out, report, "Probes");
  EACH(array, &report->coverage->arrays) {
    struct tally tally = probes_tally(array);
    SCOPED_FREE char *counts = must_printf("%" PRIu64 " of %" PRIu64 " set on the %s", tally.covered,
                                           tally_measured(tally), side_name(array->side));
    if (tally_has_any(tally)) add_note(&notes, counts, array->name);
  }
}

static void add_kernel(struct notes_section *notes, const struct report *report,
                       const struct kernel_template *template) {
  const struct compiled_kernel *first = template->items;
  SCOPED(buffer_free) struct buffer counts = {0};
  if (template->tally.missed)
    buffer_printf(&counts, "%" PRIu64 " of %zu never launched", template->tally.missed, template->count);
  if (template->with_missed_lines)
    buffer_printf(&counts, "%s%zu of %zu missing lines that others cover", counts.size ? ", " : "",
                  template->with_missed_lines, template->count);
  SCOPED_FREE char *name =
      detail_kernel(report->detail, template->count == 1 ? first->name : first->template);
  SCOPED_FREE char *place =
      must_printf("%s at %s:%u", name, report->coverage->files.items[first->file].path, first->line);
  if (counts.size) add_note(notes, must_text(&counts), place);
}

static void add_kernels(struct buffer *out, const struct report *report) {
  if (!report->coverage->kernels.count) return;
  SCOPED_FREE char *launched = describe_launched(kernels_tally(report->coverage));
  SCOPED_FREE char *title = must_printf("Kernels: %s", launched);
  SCOPED(end_notes) struct notes_section notes = start_notes(out, report, title);
  template_list templates = templates_by_need(report->coverage);
  EACH(template, &templates) add_kernel(&notes, report, template);
  free(templates.items);
}

static void add_unseen_files(struct buffer *out, const struct report *report) {
  SCOPED(end_notes)
  struct notes_section notes = start_notes(out, report, "Sources that no program of the run holds");
  EACH(path, &report->coverage->unseen_files) add_note(&notes, "Source", *path);
}

static void add_plain_kernels(struct buffer *out, const struct report *report) {
  SCOPED(end_notes) struct notes_section notes = start_notes(out, report, "Kernels that ran without probes");
  EACH(kernel, &report->coverage->plain_kernels) {
    SCOPED_FREE char *name = detail_kernel(report->detail, *kernel);
    add_note(&notes, "Kernel", name);
  }
}

void report_markdown(const struct report *report, FILE *out) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct totals totals = totals_of(coverage_items(report->coverage));
  add_head(&text, report, totals.of[ITEM_LINE][SIDE_EITHER]);
  if (items_are_present(coverage_items(report->coverage))) {
    add_totals(&text, report, &totals);
    add_files(&text, report);
    add_folders(&text, report);
  }
  add_kernels(&text, report);
  add_problems(&text, report);
  add_causes(&text, report);
  add_probes(&text, report);
  add_unseen_files(&text, report);
  add_plain_kernels(&text, report);
  fputs(must_text(&text), out);
}
