#include "analysis/filter.h"

#include <string.h>

#include "analysis/patch/match_file.h"
#include "analysis/unseen.h"
#include "common/scoped.h"
#include "model/probes.h"

static void leave_out(struct items items, int side) {
  FOR_ITEMS(item, items)
    for (int each = 0; each < SIDES; each++)
      if (side == SIDE_EITHER || side == each) item->on[each] = (struct result){.state = STATE_ABSENT};
}

static void leave_out_probes(struct probe_array *array) {
  EACH(word, &array->words) word->listed = 0;
}

static void keep_plain_units(struct coverage *coverage, const struct scope *scope) {
  size_t kept = 0;
  EACH(unit, &coverage->plain_units) {
    SCOPED_FREE char *built_at =
        *unit->path == '/' ? must_strdup(unit->path) : must_printf("%s/%s", unit->root, unit->path);
    if (scope_has(scope, unit->path, built_at) &&
        (scope->side == SIDE_EITHER || scope->side == (int)unit->side))
      coverage->plain_units.items[kept++] = *unit;
  }
  coverage->plain_units.count = kept;
}

void filter_by_scope(struct coverage *coverage, const struct scope *scope) {
  keep_plain_units(coverage, scope);
  EACH(file, &coverage->files)
    if (!scope_has(scope, file->path, file->location)) leave_out(file->items, SIDE_EITHER);
  EACH(array, &coverage->arrays)
    if (!scope_has(scope, array->name, NULL) || scope->side == !array->side) leave_out_probes(array);
  if (scope->side != SIDE_EITHER) leave_out(coverage_items(coverage), !scope->side);
}

static void add_problem(struct coverage *coverage, const char *kind, char *message, bool fails_gates) {
  LIST_ADD(&coverage->problems,
           (struct problem){kind, allocations_keep(&coverage->owned, message), fails_gates});
}

void filter_by_tests(struct coverage *coverage, const struct activity *activity) {
  SCOPED_FREE bool *was_hit = activity_hits(coverage, activity);
  for (size_t hit = 0; hit < coverage->items.count * SIDES; hit++) {
    struct result *result = &coverage->items.items[hit / SIDES].on[hit % SIDES];
    if (result->state == STATE_COVERED && !was_hit[hit]) result->state = STATE_MISSED;
  }
  EACH(array, &coverage->arrays)
    EACH(word, &array->words)
      for (uint32_t bit = 0; bit < 32; bit++)
        if (!was_hit[(probes_first_place(array, word) + bit) * SIDES + array->side])
          word->set &= ~(1U << bit);
  EACH(test, &activity->tests)
    if (test->inexact)
      add_problem(coverage, "inexact-test",
                  must_printf("test \"%s\" may have run more than it is credited with", test->name), false);
}

static void keep_line(const struct coverage *coverage, struct items items, uint32_t line, struct span text,
                      bool *kept) {
  struct items on_line = items_on_line(items, line);
  FOR_ITEMS(item, on_line) kept[item - coverage->items.items] = true;
  if (!span_trim(text).size) return;
  const struct item *statement = items_statement_at(items, line);
  if (statement) kept[statement - coverage->items.items] = true;
  /* MC/DC lies on its decision's first line. */
  for (const struct item *item = on_line.begin; item != items.begin && !function_holds_line(--item, line);)
    kept[item - coverage->items.items] |= item->kind == ITEM_MCDC && line <= item->last_line;
}

/* Lone carriage returns make one line of a patch several for the compiler. Only the text can tell. */
static void keep_added_lines(const struct coverage *coverage, const struct covered_file *file,
                             const struct patch_file *changed, bool *kept) {
  SCOPED(lines_free)
  struct lines compiled = lines_split(file->text, file->text_size),
               counted = lines_split_like_diff(file->text, file->text_size);
  EACH(added, &changed->lines) {
    if (added->mark != '+') continue;
    uint32_t line = added->number[PATCH_NEW];
    if (compiled.count == counted.count) {
      keep_line(coverage, file->items, line, added->text, kept);
      continue;
    }
    struct span whole = lines_at(&counted, line), part;
    for (; line <= compiled.count && (part = lines_at(&compiled, line)).bytes <= whole.bytes + whole.size;
         line++)
      if (part.bytes >= whole.bytes) keep_line(coverage, file->items, line, part, kept);
  }
}

static bool check_applied(const struct covered_file *file, const struct patch *patch,
                          const struct patch_file *changed, struct error *error) {
  const struct patch_file *other = patch_other_change(patch, changed);
  /* What another commit changed under the old name would not count. */
  bool hides_changes = other && changed->renamed && !other->renamed && other->path[PATCH_NEW];
  if (!hides_changes && (file->text ? match_file_text(file, changed) : !other)) return true;
  if (other)
    return failure(error,
                   "the patch changes %s more than once, as a series of commits does; make one patch of them "
                   "with \"git diff BASE HEAD\"",
                   file->path);
  return failure(error,
                 "the run's version of %s is not what the patch leads to; build and test with the patch "
                 "applied, or make it against the tested commit",
                 file->path);
}

static bool may_add_lines(const struct patch_file *changed) {
  EACH(line, &changed->lines)
    if (line->mark == '+') return true;
  return changed->binary;
}

static void note_unplaced_change(struct coverage *coverage, const struct patch_file *changed,
                                 const struct covered_file *file) {
  const char *name = changed->path[PATCH_NEW];
  char *message;
  if (changed->submodule)
    message = must_printf(
        "the patch shows only the commit of %s, which holds %s; make it with \"git diff --submodule=diff\"",
        name, file->path);
  else if (changed->binary)
    message = must_printf("the patch does not show the lines of %s; make it with \"git diff --text\"", name);
  else
    message = must_printf(
        "the patch changes %s, which may or may not be the run's %s; make it at the root of the tested "
        "sources, or --exclude that name",
        name, file->path);
  add_problem(coverage, "not-placed", message, true);
}

/* Moves the file's plain units to follow the first `kept`, and gives the new number. The run holds such a
 * file by its other side. */
static size_t keep_units_of(struct coverage *coverage, const struct covered_file *file, size_t kept) {
  struct plain_unit *units = coverage->plain_units.items;
  for (size_t i = kept; i < coverage->plain_units.count; i++) {
    if (strcmp(units[i].path, file->path) != 0) continue;
    struct plain_unit unit = units[i];
    units[i] = units[kept];
    units[kept++] = unit;
  }
  return kept;
}

bool filter_by_patch(struct coverage *coverage, const struct scope *scope, const struct patch *patch,
                     struct error *error) {
  SCOPED_FREE bool *kept = must_calloc(coverage->items.count, sizeof *kept);
  SCOPED(project_free) struct project project = project_locate(coverage);
  size_t touched_units = 0;
  EACH(changed, &patch->files) {
    if (!changed->path[PATCH_NEW]) continue;
    struct file_match found = match_file(coverage, patch, changed);
    if (found.file) touched_units = keep_units_of(coverage, found.file, touched_units);
    if (found.file && items_are_present(found.file->items)) {
      if (!check_applied(found.file, patch, changed, error)) return false;
      keep_added_lines(coverage, found.file, changed, kept);
      char *why = unseen_judge_rest(found.file, scope, changed);
      if (why) add_problem(coverage, "not-in-run", why, true);
      if (changed->binary) note_unplaced_change(coverage, changed, found.file);
    } else if (found.suspect && may_add_lines(changed)) {
      if (!scope_excludes(scope, changed->path[PATCH_NEW], NULL))
        note_unplaced_change(coverage, changed, found.suspect);
    } else if (!found.file) {
      char *why = unseen_judge_change(coverage, &project, scope, changed);
      if (why) add_problem(coverage, "not-in-run", why, true);
    }
  }
  coverage->plain_units.count = touched_units;
  EACH(item, &coverage->items)
    if (!kept[item - coverage->items.items]) leave_out((struct items){item, item + 1}, SIDE_EITHER);
  EACH(array, &coverage->arrays) leave_out_probes(array);
  return true;
}
