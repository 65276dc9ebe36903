#include "analysis/filter.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/patch/match_file.h"
#include "common/glob.h"
#include "model/totals.h"

static void leave_out(struct item *item, int side) {
  for (int each = 0; each < SIDES; each++)
    if (side == SIDE_EITHER || side == each) item->on[each] = (struct result){.state = STATE_ABSENT};
}

static void leave_out_all(struct items items, int side) {
  FOR_ITEMS(item, items) leave_out(item, side);
}

/* In an array's name, like `sort::bits`, the colons separate nothing. */
static bool matches_any(const char *const *globs, size_t count, const char *path, const char *location) {
  for (size_t i = 0; i < count; i++)
    if ((strstr(globs[i], "::") ? glob_matches : glob_list_matches)(globs[i], path, location)) return true;
  return false;
}

static bool has_file(const struct scope *scope, const char *path, const char *location) {
  return (!scope->include_count || matches_any(scope->includes, scope->include_count, path, location)) &&
         !matches_any(scope->excludes, scope->exclude_count, path, location);
}

void filter_by_scope(struct coverage *coverage, const struct scope *scope) {
  for (size_t i = 0; i < coverage->files.count; i++) {
    const struct covered_file *file = &coverage->files.items[i];
    if (!has_file(scope, file->path, file->location)) leave_out_all(file->items, SIDE_EITHER);
  }
  for (size_t i = 0; i < coverage->arrays.count; i++)
    if (!has_file(scope, coverage->arrays.items[i].name, NULL))
      leave_out_all(coverage->arrays.items[i].items, SIDE_EITHER);
  for (size_t i = 0; scope->side != SIDE_EITHER && i < coverage->items.count; i++)
    leave_out(&coverage->items.items[i], !scope->side);
}

void filter_by_tests(struct coverage *coverage, const struct activity *activity) {
  bool *was_hit = activity_hits(coverage, activity);
  for (size_t hit = 0; hit < coverage->items.count * SIDES; hit++) {
    struct result *result = &coverage->items.items[hit / SIDES].on[hit % SIDES];
    if (result->state == STATE_COVERED && !was_hit[hit]) result->state = STATE_MISSED;
  }
  free(was_hit);
  for (size_t i = 0; i < activity->tests.count; i++) {
    if (!activity->tests.items[i].inexact) continue;
    char *message =
        must_printf("test \"%s\" may have run more than it is credited with", activity->tests.items[i].name);
    LIST_ADD(&coverage->problems,
             (struct problem){"inexact-test", allocations_keep(&coverage->owned, message), false});
  }
}

static void mark_added_lines(const struct coverage *coverage, const struct covered_file *file,
                             const struct patch_file *changed, bool *kept) {
  for (size_t i = 0; i < changed->lines.count; i++) {
    const struct patch_line *line = &changed->lines.items[i];
    if (line->mark != '+') continue;
    struct items on_line = items_on_line(file->items, line->number[PATCH_NEW]);
    FOR_ITEMS(item, on_line) kept[item - coverage->items.items] = true;
    const struct item *statement = items_continued_statement(file->items, line->number[PATCH_NEW]);
    if (statement && span_trim(line->text).size) kept[statement - coverage->items.items] = true;
  }
}

static bool refuse_series(const struct covered_file *file, struct error *error) {
  return failure(error,
                 "the patch changes %s more than once, as a series of commits does; make one patch of them "
                 "with \"git diff BASE HEAD\"",
                 file->path);
}

static bool check_applied(const struct covered_file *file, const struct patch *patch,
                          const struct patch_file *changed, struct error *error) {
  const struct patch_file *other = patch_other_change(patch, changed);
  /* What another commit changed under the old name would not count. */
  if (other && changed->renamed && !other->renamed && other->path[PATCH_NEW])
    return refuse_series(file, error);
  if (file->text ? match_file_text(file, changed) : !other) return true;
  if (other) return refuse_series(file, error);
  return failure(error,
                 "the run's version of %s is not what the patch leads to; build and test with the patch "
                 "applied, or make it against the tested commit",
                 file->path);
}

static bool may_add_lines(const struct patch_file *changed) {
  for (size_t i = 0; i < changed->lines.count; i++)
    if (changed->lines.items[i].mark == '+') return true;
  return changed->binary;
}

static void add_problem(struct coverage *coverage, const char *kind, char *message, bool fails_gates) {
  LIST_ADD(&coverage->problems,
           (struct problem){kind, allocations_keep(&coverage->owned, message), fails_gates});
}

static void note_unknown_file(struct coverage *coverage, const char *name) {
  static const char *const extensions[] = {".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl"};
  const char *extension = strrchr(name, '.');
  for (size_t i = 0; extension && i < LENGTH(extensions); i++)
    if (!strcmp(extension, extensions[i]))
      add_problem(
          coverage, "not-in-run",
          must_printf("the patch changes %s, of which the run holds no code; if it has some, build it with "
                      "\"cucov nvcc\" and see \"cucov add\"",
                      name),
          !strcmp(extension, ".cu"));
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

bool filter_by_patch(struct coverage *coverage, const struct scope *scope, const struct patch *patch,
                     struct error *error) {
  bool *kept = must_calloc(coverage->items.count, sizeof *kept), ok = true;
  for (size_t i = 0; ok && i < patch->files.count; i++) {
    const struct patch_file *changed = &patch->files.items[i];
    if (!changed->path[PATCH_NEW]) continue;
    struct file_match found = match_file(coverage, patch, changed);
    if (found.file && items_are_present(found.file->items)) {
      ok = check_applied(found.file, patch, changed, error);
      mark_added_lines(coverage, found.file, changed, kept);
      if (changed->binary) note_unplaced_change(coverage, changed, found.file);
    } else if (!found.file && may_add_lines(changed)) {
      const char *name = changed->path[PATCH_NEW];
      if (found.suspect && !matches_any(scope->excludes, scope->exclude_count, name, NULL))
        note_unplaced_change(coverage, changed, found.suspect);
      else if (has_file(scope, name, NULL))
        note_unknown_file(coverage, name);
    }
  }
  for (size_t i = 0; i < coverage->items.count; i++)
    if (!kept[i]) leave_out(&coverage->items.items[i], SIDE_EITHER);
  free(kept);
  return ok;
}
