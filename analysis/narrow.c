#include "analysis/narrow.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/locate.h"
#include "analysis/totals.h"

static void leave_out(struct item *item, int side) {
  for (int each = 0; each < SIDES; each++)
    if (side == SIDE_EITHER || side == each) item->on[each] = (struct result){.state = STATE_ABSENT};
}

static void leave_out_all(struct items items, int side) {
  FOR_ITEMS(item, items) leave_out(item, side);
}

/* As at build time, a glob may also be written for the absolute path. A folder stands for all below it. */
static bool matches_any(const char *const *globs, size_t count, const char *path, const char *location) {
  for (size_t i = 0; i < count; i++) {
    char *glob = must_strdup(globs[i] + (strncmp(globs[i], "./", 2) ? 0 : 2));
    for (size_t size = strlen(glob); size > 1 && glob[size - 1] == '/';) glob[--size] = 0;
    bool matches = !strcmp(glob, path) || !fnmatch(glob, path, FNM_LEADING_DIR);
    if (!matches && location && (glob[0] == '/' || !strncmp(glob, "*/", 2)))
      matches = !fnmatch(glob, location, FNM_LEADING_DIR);
    free(glob);
    if (matches) return true;
  }
  return false;
}

static bool has_file(const struct scope *scope, const char *path, const char *location) {
  return (!scope->include_count || matches_any(scope->includes, scope->include_count, path, location)) &&
         !matches_any(scope->excludes, scope->exclude_count, path, location);
}

void narrow_to_scope(struct coverage *coverage, const struct scope *scope) {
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

void narrow_to_tests(struct coverage *coverage, const struct activity *activity) {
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

static bool check_applied(const struct covered_file *file, const struct patch_file *changed,
                          struct error *error) {
  if (!file->text) return true;
  struct source source = source_split(file->text, file->text_size);
  bool fits = patch_fits(changed, PATCH_NEW, &source);
  source_free(&source);
  return fits ||
         failure(error,
                 "the run's version of %s is not what the patch leads to; build and test with the patch "
                 "applied, or make it against the tested commit",
                 file->path);
}

static bool adds_lines(const struct patch_file *changed) {
  for (size_t i = 0; i < changed->lines.count; i++)
    if (changed->lines.items[i].mark == '+') return true;
  return false;
}

static void note_unknown_file(struct coverage *coverage, const struct scope *scope,
                              const struct patch_file *changed) {
  const char *name = changed->path[PATCH_NEW], *extension = strrchr(name, '.');
  bool is_cuda = extension && (!strcmp(extension, ".cu") || !strcmp(extension, ".cuh"));
  if (!is_cuda || !adds_lines(changed) || !has_file(scope, name, NULL)) return;
  char *message = must_printf(
      "the patch changes %s, of which the run holds no code; if it has some, build it with "
      "\"cucov nvcc\" and see \"cucov add\"",
      name);
  LIST_ADD(&coverage->problems, (struct problem){"not-in-run", allocations_keep(&coverage->owned, message),
                                                 !strcmp(extension, ".cu")});
}

bool narrow_to_patch(struct coverage *coverage, const struct scope *scope, const struct patch *patch,
                     struct error *error) {
  bool *kept = must_calloc(coverage->items.count, sizeof *kept), ok = true;
  for (size_t i = 0; ok && i < patch->files.count; i++) {
    const struct patch_file *changed = &patch->files.items[i];
    if (!changed->path[PATCH_NEW]) continue;
    const struct covered_file *file = locate_patched(coverage, changed->path[PATCH_NEW]);
    if (!file) {
      note_unknown_file(coverage, scope, changed);
    } else if (items_are_present(file->items)) {
      ok = check_applied(file, changed, error);
      mark_added_lines(coverage, file, changed, kept);
    }
  }
  for (size_t i = 0; i < coverage->items.count; i++)
    if (!kept[i]) leave_out(&coverage->items.items[i], SIDE_EITHER);
  free(kept);
  return ok;
}
