#include "analysis/select/select.h"

#include <string.h>

#include "analysis/patch/apply.h"
#include "analysis/select/edit_impact.h"
#include "analysis/select/file_impact.h"
#include "analysis/select/python_impact.h"
#include "analysis/select/set_cover.h"
#include "analysis/select/shared_state.h"
#include "analysis/source/embedded.h"
#include "analysis/source/locate.h"
#include "analysis/source/outline.h"
#include "analysis/uses/line_numbers.h"
#include "common/scoped.h"
#include "model/probes.h"

/* Each takes a pass over its file. Beyond them, whole programs are chosen. */
enum { MOST_MOVED_LINES = 500 };

struct selector {
  const struct coverage *coverage;
  bool *wanted;             /* for each hit: a test that has it is chosen */
  bool *owned;              /* for each hit: some test has it */
  bool *is_partly_measured; /* for each item */
  change_list changes;
  struct file_impact files;
  struct line_numbers line_numbers; /* found when first needed */
  bool *holds_change;               /* for each test: its program is reached */
  struct selection selection;
};

/* One file of the patch, and the run's version of it. */
struct patched_file {
  const struct patch_file *changed;
  const struct covered_file *file;
  enum patch_side built; /* the side of the patch that the run was built from */
  struct blanked_text text;
  int64_t shift;       /* by how many lines the edits so far move those below them */
  uint32_t first_kept; /* the line after the last of them */
};

static const char in_no_test[] = "it ran, but in no known test";

/* Gives the reason why the item's tests are not all known, or NULL. */
static const char *want(struct selector *selector, const struct item *item) {
  bool is_hidden = selector->is_partly_measured[item - selector->coverage->items.items];
  for (int side = 0; side < SIDES; side++) {
    size_t hit = (size_t)(item - selector->coverage->items.items) * SIDES + (size_t)side;
    selector->wanted[hit] = true;
    if (item->on[side].state == STATE_UNMEASURED) return "it is unmeasured";
    if (result_is_left_to_compiler(item->on[side])) return item->on[side].cause;
    if (item->on[side].state == STATE_COVERED && !selector->owned[hit]) return in_no_test;
  }
  return is_hidden ? "some unit has it without probes" : NULL;
}

/* Whether it changes only comments and layout, and leaves none open for another edit. */
static bool keeps_meaning(const struct patched_file *patched, const struct line_edit *edit) {
  const struct lines *lines = &patched->text.written;
  struct span text = {patched->file->text, patched->file->text_size};
  uint32_t next = edit->first + edit->removed;
  if (!edit->first || edit->first > lines->count) return false;
  const char *end = next <= lines->count ? lines_at(lines, next).bytes : span_end(text);
  SCOPED(buffer_free) struct buffer edited = {0};
  buffer_add(&edited, text.bytes, (size_t)(lines_at(lines, edit->first).bytes - text.bytes));
  buffer_add(&edited, edit->added.bytes, edit->added.size);
  if (outline_meaning(span_between(text.bytes, end)) !=
      outline_meaning((struct span){must_text(&edited), edited.size}))
    return false;
  buffer_add(&edited, end, (size_t)(span_end(text) - end));
  return outline_meaning(text) == outline_meaning((struct span){must_text(&edited), edited.size});
}

/* False if it reaches whole programs. */
static bool select_for_edit(struct selector *selector, const struct patched_file *patched,
                            const struct line_edit *edit) {
  struct impact impact = edit_impact(patched->file->items, &patched->text.code, edit);
  if (impact.unbounded && selector->files.holders.is_known && keeps_meaning(patched, edit)) {
    file_impact_layout(&selector->files, (struct notes_file){patched->file->path, patched->file->hash});
    free(impact.items.items);
    return false;
  }
  const char *unknown = impact.unbounded ? impact.widened : NULL;
  for (size_t i = 0; !unknown && i < impact.items.count; i++) unknown = want(selector, impact.items.items[i]);
  if (unknown == in_no_test)
    file_impact_all(&selector->files, patched->file->path, edit->first, unknown);
  else if (unknown)
    file_impact_holders(&selector->files, patched->file, edit->first, unknown);
  else if (impact.widened)
    LIST_ADD(&selector->selection.reasons,
             must_printf("%s:%u: %s, so the tests of its whole function are chosen", patched->file->path,
                         edit->first, impact.widened));
  struct change change = {patched->file, *edit, impact};
  change.edit.added.bytes =
      must(memcpy(must_calloc(edit->added.size + 1, 1), edit->added.bytes, edit->added.size));
  LIST_ADD(&selector->changes, change);
  return !unknown;
}

/* A line that uses its own number is as good as edited when it moves. These are the lines before `end`. */
static void select_for_moved_lines(struct selector *selector, const struct patched_file *patched,
                                   uint32_t end) {
  if (!patched->shift || patched->first_kept >= end) return;
  struct line_numbers *numbers = &selector->line_numbers;
  if (!numbers->names.count) *numbers = line_numbers_find(&selector->files.plain.project);
  const struct covered_file *file = patched->file;
  SCOPED_FREE LIST(uint32_t) users = {0};
  for (uint32_t line = patched->first_kept; line < end; line++)
    if (line_numbers_are_in(numbers, lines_at(&patched->text.code, line))) LIST_ADD(&users, line);
  bool is_anywhere = numbers->sees_callers || users.count > MOST_MOVED_LINES;
  if (is_anywhere && selector->files.holders.is_known)
    return file_impact_layout(&selector->files, (struct notes_file){file->path, file->hash});
  if (is_anywhere)
    return file_impact_all(&selector->files, file->path, patched->first_kept, "its line number changes");
  if (users.count)
    LIST_ADD(&selector->selection.reasons,
             must_printf("%s:%u: it uses its line number, which changes, so it counts as edited", file->path,
                         users.items[0]));
  EACH(line, &users) {
    SCOPED_FREE char *text = must_printf("%.*s\n", SPAN(lines_at(&patched->text.written, *line)));
    if (!select_for_edit(selector, patched, &(struct line_edit){*line, 1, {text, strlen(text)}})) return;
  }
}

/* An edit is a run of changed lines with no gap. Returns the index after it. */
static size_t select_from_line(struct selector *selector, struct patched_file *patched, size_t at) {
  const struct patch_line *lines = patched->changed->lines.items;
  struct line_edit edit = {.first = lines[at].number[patched->built]};
  SCOPED(buffer_free) struct buffer added = {0};
  size_t start = at;
  for (; at < patched->changed->lines.count && lines[at].mark != ' '; at++) {
    if (lines[at].number[patched->built] != edit.first + edit.removed) break;
    if (patch_line_is_on(&lines[at], patched->built))
      edit.removed++;
    else
      buffer_printf(&added, "%.*s\n", SPAN(lines[at].text));
  }
  edit.added = (struct span){must_text(&added), added.size};
  select_for_moved_lines(selector, patched, edit.first);
  select_for_edit(selector, patched, &edit);
  patched->shift += (int64_t)(at - start) - 2 * (int64_t)edit.removed;
  patched->first_kept = edit.first + edit.removed;
  return at;
}

/* A run is usually of the code before the patch, but one of the code after it serves as well. An insertion
 * with little context can fit both, and then both count. Gives the reason why neither can be used, or NULL.
 */
static const char *select_for_fitting_sides(struct selector *selector, struct patched_file *patched) {
  const struct covered_file *file = patched->file;
  SCOPED(lines_free) struct lines counted = lines_split_like_diff(file->text, file->text_size);
  if (counted.count != patched->text.written.count)
    return "a lone carriage return makes the patch and the compiler number its lines differently";
  bool fitted = false;
  for (patched->built = PATCH_OLD; patched->built <= PATCH_NEW; patched->built++) {
    if (!patch_fits(patched->changed, patched->built, &counted)) continue;
    patched->shift = 0;
    for (size_t at = 0; at < patched->changed->lines.count;)
      at = patched->changed->lines.items[at].mark == ' ' ? at + 1 : select_from_line(selector, patched, at);
    select_for_moved_lines(selector, patched, (uint32_t)counted.count + 1);
    fitted = true;
  }
  return fitted ? NULL : "the patch is not against the run's version of it";
}

static const char *why_no_lines_tell(const struct patched_file *patched) {
  if (!patched->file) return "no probe describes this file";
  char *const *paths = patched->changed->path;
  if (patched->changed->binary) return "the patch does not show its lines";
  if (!paths[PATCH_OLD] || !paths[PATCH_NEW]) return "the file is added or deleted";
  return patched->changed->renamed ? "the file is renamed" : NULL;
}

static const char *why_edits_cannot_tell(const struct patch *patch, const struct patched_file *patched) {
  if (patch_other_change(patch, patched->changed))
    return "the patch changes it more than once, unlike \"git diff BASE HEAD\"";
  if (patched->file->has_older_versions) return "the run's tests were built from several versions of it";
  if (!patched->file->text) return "the text that was built was never found (see --root)";
  return NULL;
}

/* With no plain source in any program, a plain copy is of a unit that has the file as a system header. */
static bool is_doubt_among_units(const struct file_impact *files, const struct covered_file *file) {
  SCOPED_FREE char *includer = plain_sources_doubt_path(&files->plain, file->path);
  return files->holders.lists_objects && !files->plain.units.count && file->status != SOURCE_MISSING &&
         !includer;
}

/* Gives the reason why its kernels' probes cannot tell, or NULL. */
static const char *select_for_kernels(struct selector *selector, const struct patched_file *patched,
                                      uint32_t *line) {
  const struct covered_file *file = patched->file;
  const char *unknown = "the patch is not against the run's version of it";
  for (enum patch_side side = PATCH_OLD; side <= PATCH_NEW; side++) {
    SCOPED(buffer_free) struct buffer other = {0};
    if (!patch_apply(patched->changed, side, (struct span){file->text, file->text_size}, &other)) continue;
    struct impact impact = python_impact(selector->coverage, &selector->files.plain.project, file,
                                         (struct span){must_text(&other), other.size}, line);
    unknown = impact.unbounded ? impact.widened : NULL;
    for (size_t i = 0; !unknown && i < impact.items.count; i++)
      unknown = want(selector, impact.items.items[i]);
    free(impact.items.items);
    if (unknown) break;
    if (impact.widened)
      LIST_ADD(&selector->selection.reasons,
               must_printf("%s:%u: %s, so the tests of that kernel and its callers are chosen", file->path,
                           *line, impact.widened));
  }
  return unknown;
}

/* Any test may import a Python file, so no choice lies between its kernels' tests and all. */
static void select_for_python(struct selector *selector, const struct patch *patch,
                              const struct patched_file *patched, const char *name) {
  uint32_t line = 0;
  const char *reason = why_no_lines_tell(patched);
  if (!reason) reason = why_edits_cannot_tell(patch, patched);
  if (!reason) reason = select_for_kernels(selector, patched, &line);
  if (reason) return file_impact_all(&selector->files, name, line, reason);
  file_impact_products(&selector->files, patched->file);
}

static void select_for_file(struct selector *selector, const struct patch *patch,
                            const struct patch_file *changed) {
  struct patched_file patched = {.changed = changed};
  const char *name = "/dev/null";
  for (int side = PATCH_OLD; side <= PATCH_NEW; side++) {
    if (changed->path[side]) name = changed->path[side];
    if (changed->path[side] && !patched.file) patched.file = locate_patched(selector->coverage, name);
  }
  if (project_is_python(name)) return select_for_python(selector, patch, &patched, name);
  if (!patch_other_change(patch, changed) && file_impact_is_layout(&selector->files, changed, patched.file))
    return;
  if (why_no_lines_tell(&patched))
    return file_impact_whole(&selector->files, changed, why_no_lines_tell(&patched));
  SCOPED_FREE char *doubt = plain_sources_doubt(&selector->files.plain, selector->coverage, patched.file);
  const char *reason = why_edits_cannot_tell(patch, &patched);
  if (!reason && embedded_count(patched.file).inside)
    reason = "it holds kernels in strings, which any test may compile";
  if (!reason && changed->lines.count && !is_doubt_among_units(&selector->files, patched.file))
    reason = doubt;
  if (!reason) {
    patched.text = outline_blank(patched.file->text, patched.file->text_size, BLANK_COMMENTS_AND_LITERALS);
    reason = select_for_fitting_sides(selector, &patched);
    blanked_text_free(&patched.text);
  }
  if (reason) return file_impact_all(&selector->files, name, 0, reason);
  if (!changed->lines.count) return;
  if (doubt) file_impact_holders(&selector->files, patched.file, 0, doubt);
  file_impact_products(&selector->files, patched.file);
}

static void choose_inexact(const struct activity *activity, struct selection *selection) {
  size_t count = 0;
  for (size_t i = 0; i < activity->tests.count; i++) {
    count += activity->tests.items[i].inexact && !selection->chosen[i];
    selection->chosen[i] |= activity->tests.items[i].inexact;
  }
  if (count)
    LIST_ADD(&selection->reasons,
             must_printf("inexact tests may have run more than was recorded, so they are kept (%zu)", count));
}

static bool is_reached(const struct selector *selector, const struct activity *activity,
                       const struct test *test) {
  EACH_HIT(hit, &test->covered)
  if (selector->wanted[hit]) return true;
  return selector->holds_change[test - activity->tests.items];
}

/* What a process runs outside the tests that it names, like their set-up, goes under the name that it started
 * with. */
static void choose_nested(struct selector *selector, const struct activity *activity) {
  bool is_changed = false;
  for (size_t i = 0; i < activity->nestings.count; i++) {
    struct nesting nesting = activity->nestings.items[i];
    if (!i || nesting.around != activity->nestings.items[i - 1].around) {
      is_changed = is_reached(selector, activity, nesting.around);
      if (is_changed && !selector->holds_change[nesting.around - activity->tests.items])
        LIST_ADD(&selector->selection.reasons,
                 must_printf("the change ran in \"%s\" outside the tests that it names, perhaps to set them "
                             "up, so they are kept",
                             nesting.around->name));
    }
    selector->selection.chosen[nesting.test - activity->tests.items] |= is_changed;
  }
}

static void choose_wanted(struct selector *selector, const struct activity *activity, bool patch_is_empty) {
  size_t blind = 0;
  for (size_t i = 0; i < activity->tests.count; i++) {
    struct hit_set set = activity->tests.items[i].covered;
    bool chosen = selector->files.all || (!set.count && !patch_is_empty);
    blind += chosen && !selector->files.all;
    selector->selection.chosen[i] = chosen || is_reached(selector, activity, &activity->tests.items[i]);
  }
  if (blind)
    LIST_ADD(&selector->selection.reasons,
             must_printf("tests that set no probe may have been built without them, so they are kept (%zu)",
                         blind));
}

static void choose_by_state(struct selector *selector, const struct activity *activity) {
  SCOPED_FREE bool *is_affected = must_calloc(activity->tests.count, sizeof *is_affected);
  EACH(turn, &activity->turns)
    is_affected[turn->test - activity->tests.items] = is_reached(selector, activity, turn->test);
  shared_state_choose(selector->coverage, activity, &selector->files.plain, &selector->changes, is_affected,
                      &selector->selection);
}

/* CTest can run a name that a program gave only as part of its own test. */
static void prefer_ctests_names(const struct activity *activity, struct selection *selection) {
  const struct test *tests = activity->tests.items;
  SCOPED_FREE bool *is_part = must_calloc(activity->tests.count, sizeof *is_part);
  EACH(nesting, &activity->nestings) {
    if (!nesting->around->is_ctests || nesting->test->is_ctests) continue;
    is_part[nesting->test - tests] = true;
    selection->chosen[nesting->around - tests] |= selection->chosen[nesting->test - tests];
  }
  EACH(turn, &activity->turns) /* it also ran without CTest */
    if (!turn->around || !(turn->around->is_ctests || is_part[turn->around - tests]))
      is_part[turn->test - tests] = false;
  for (size_t i = 0; i < activity->tests.count; i++) selection->chosen[i] &= !is_part[i];
}

struct selection select_for_patch(const struct coverage *coverage, const struct activity *activity,
                                  const struct patch *patch) {
  struct selector selector = {coverage,
                              must_calloc(hit_bound(coverage), sizeof(bool)),
                              activity_hits(coverage, activity),
                              .is_partly_measured = must_calloc(coverage->items.count, sizeof(bool)),
                              .files = file_impact_start(coverage, activity, &selector.selection),
                              .holds_change = must_calloc(activity->tests.count, sizeof(bool)),
                              .selection.chosen = must_calloc(activity->tests.count, sizeof(bool))};
  EACH(item, &activity->partly_measured) selector.is_partly_measured[*item - coverage->items.items] = true;
  const struct problem *incomplete = coverage_incomplete(coverage);
  if (incomplete) file_impact_all(&selector.files, "a process could not collect", 0, incomplete->message);
  EACH(changed, &patch->files) select_for_file(&selector, patch, changed);
  if (!holders_choose(&selector.files.holders, selector.holds_change))
    file_impact_all(&selector.files, "a program that holds the change", 0, in_no_test);
  choose_wanted(&selector, activity, !patch->files.count);
  choose_nested(&selector, activity);
  if (!selector.files.all) choose_by_state(&selector, activity);
  choose_inexact(activity, &selector.selection);
  prefer_ctests_names(activity, &selector.selection);
  file_impact_free(&selector.files);
  EACH(change, &selector.changes) {
    free((char *)change->edit.added.bytes);
    free(change->impact.items.items);
  }
  free(selector.changes.items);
  line_numbers_free(&selector.line_numbers);
  free(selector.holds_change);
  free(selector.is_partly_measured);
  free(selector.wanted);
  free(selector.owned);
  return selector.selection;
}

static size_t count_unowned(const struct coverage *coverage, const struct activity *activity) {
  SCOPED_FREE bool *owned = activity_hits(coverage, activity);
  size_t count = 0;
  for (size_t hit = 0; hit < coverage->items.count * SIDES; hit++)
    count += coverage->items.items[hit / SIDES].on[hit % SIDES].state == STATE_COVERED && !owned[hit];
  EACH(array, &coverage->arrays) EACH_PROBE(probe, array)
  count += probe.result.state == STATE_COVERED && !owned[probe.place * SIDES + array->side];
  return count;
}

static void explain_nestings(const struct activity *activity, struct selection *selection) {
  for (size_t i = 0; i < activity->nestings.count; i++) {
    const struct test *around = activity->nestings.items[i].around;
    if ((!i || around != activity->nestings.items[i - 1].around) &&
        selection->chosen[around - activity->tests.items])
      LIST_ADD(&selection->reasons,
               must_printf("\"%s\" stands for what ran outside the tests that it names, like set-up",
                           around->name));
  }
}

/* Instantiations share their lines, so each kernel is a hit of its own, after the others. */
static void choose_cover(const struct coverage *coverage, const struct activity *activity, bool *chosen) {
  size_t count = activity->tests.count, bound = hit_bound(coverage);
  SCOPED_FREE struct hit_set *sets = must_calloc(count, sizeof *sets);
  for (size_t i = 0; i < count; i++)
    EACH(word, &activity->tests.items[i].covered) LIST_ADD(&sets[i], *word);
  EACH(kernel, &coverage->kernels) {
    EACH(name, &kernel->tests) {
      const struct test *test = activity_test(activity, *name);
      if (test) hit_set_add(&sets[test - activity->tests.items], (uint32_t)bound);
    }
    bound += SIDES;
  }
  set_cover(sets, count, bound, chosen);
  for (size_t i = 0; i < count; i++) free(sets[i].items);
}

struct selection select_fewest(const struct coverage *coverage, const struct activity *activity) {
  size_t count = activity->tests.count, unowned = count_unowned(coverage, activity);
  struct selection selection = {.chosen = must_calloc(count, sizeof(bool))};
  choose_inexact(activity, &selection);
  choose_cover(coverage, activity, selection.chosen);
  explain_nestings(activity, &selection);
  prefer_ctests_names(activity, &selection);
  if (unowned)
    LIST_ADD(&selection.reasons,
             must_printf("some code ran in no known test, so these tests may miss it (%zu items)", unowned));
  const struct problem *incomplete = coverage_incomplete(coverage);
  if (incomplete)
    LIST_ADD(
        &selection.reasons,
        must_printf("a process could not collect, so its tests may be needed too: %s", incomplete->message));
  return selection;
}

void selection_free(struct selection *selection) {
  EACH(reason, &selection->reasons) free(*reason);
  free(selection->reasons.items);
  free(selection->chosen);
}
