#include "analysis/diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/diff/line_map.h"
#include "analysis/diff/lost_probes.h"
#include "analysis/diff/renames.h"
#include "analysis/source/outline.h"
#include "common/hash.h"
#include "model/totals.h"

struct differ {
  struct diff *diff;
  tree_lookup *lookup;
  bool *is_old; /* for each of the new run's items */
};

static bool *is_old(const struct differ *differ, const struct item *item) {
  return &differ->is_old[item - differ->diff->new->items.items];
}

/* A macro can change a decision's tokens, and a namespace a function's name, while the line stays the same.
 */
static const struct item *same_on_line(const struct differ *differ, const struct file_versions *versions,
                                       const struct item *old) {
  uint32_t line = line_in_new_version(versions, old->line);
  if (!line && old->kind != ITEM_PROBE) return NULL;
  struct items candidates = items_on_line(versions->after, line),
               siblings = items_on_line(versions->before, old->line);
  const struct item *likely = NULL;
  FOR_ITEMS(item, candidates) {
    if (item->kind != old->kind || item->outcome != old->outcome || *is_old(differ, item)) continue;
    if (item->decision == old->decision) return item;
    bool has_own_twin = false;
    FOR_ITEMS(sibling, siblings)
      has_own_twin |= sibling->kind == item->kind && sibling->decision == item->decision;
    if (!has_own_twin && item->position == old->position) likely = item;
  }
  return likely;
}

static const struct item *only_function_named(struct items items, const char *name) {
  const struct item *found = NULL;
  FOR_ITEMS(item, items) {
    if (item->kind != ITEM_FUNCTION || strcmp(item->text, name)) continue;
    if (found) return NULL;
    found = item;
  }
  return found;
}

/* A label added to a switch renumbers its outcomes, so these go by their labels. */
static const struct item *same_outcome(const struct file_versions *versions, const struct item *old,
                                       const struct item *guess) {
  if (guess && !strcmp(guess->text, old->text)) return guess;
  struct items candidates = items_on_line(versions->after, line_in_new_version(versions, old->line));
  FOR_ITEMS(item, candidates) {
    if (item->kind == old->kind && item->position == old->position && !strcmp(item->text, old->text))
      return item;
  }
  return NULL;
}

static const struct item *counterpart(const struct differ *differ, const struct file_versions *versions,
                                      const struct item *old) {
  const struct item *item = same_on_line(differ, versions, old);
  if (item_is_outcome(old)) return versions->lines ? same_outcome(versions, old, item) : item;
  if (item || old->kind != ITEM_FUNCTION || !only_function_named(versions->before, old->text)) return item;
  return only_function_named(versions->after, old->text);
}

static void compare_side(struct diff *diff, const struct file_versions *versions, const struct item *old,
                         const struct item *item, int side) {
  struct result now = item ? item->on[side] : (struct result){.state = STATE_ABSENT};
  struct change change = {.side = side,
                          .path = versions->path,
                          .item = item ? item : old,
                          .base_path = versions->base_path,
                          .line = item ? item->line : line_in_new_version(versions, old->line),
                          .base_item = old,
                          .cause = now.cause};
  bool was_covered = old->on[side].state == STATE_COVERED;
  if (was_covered == (now.state == STATE_COVERED)) return;
  if (now.state == STATE_ABSENT && !has_lost_probe(versions, old, side)) return;
  if (now.state == STATE_ABSENT)
    change.cause = versions->after.begin ? "the new run has no probe for it"
                                         : "no program of the new run holds it; see \"cucov add\"";
  change.kind = !was_covered ? CHANGE_GAINED : now.state == STATE_MISSED ? CHANGE_MISSED : CHANGE_UNMEASURED;
  LIST_ADD(&diff->changes, change);
}

static void compare(const struct differ *differ, struct file_versions *versions) {
  versions->totals_after = totals_of(versions->after);
  versions->lowest_level = differ->diff->new->lowest_level;
  FOR_ITEMS(old, versions->before) {
    if (item_state(old, SIDE_EITHER) == STATE_ABSENT) continue;
    const struct item *item = versions->after.begin ? counterpart(differ, versions, old) : NULL;
    if (item) *is_old(differ, item) = true;
    for (int side = 0; side < SIDES; side++) compare_side(differ->diff, versions, old, item, side);
  }
}

static void compare_edited(const struct differ *differ, struct file_versions versions,
                           const struct covered_file *before, const struct covered_file *after) {
  struct lines old = lines_split(before->text, before->text_size),
               new = lines_split(after->text, after->text_size);
  uint32_t *lines = line_map(&old, &new);
  char *old_text, *new_text;
  versions.lines = lines;
  versions.old_code = outline_without_comments(&old, &old_text);
  versions.new_code = outline_without_comments(&new, &new_text);
  compare(differ, &versions);
  lines_free(&versions.old_code);
  lines_free(&versions.new_code);
  lines_free(&old);
  lines_free(&new);
  free(old_text);
  free(new_text);
  free(lines);
}

static void compare_files(const struct differ *differ, const struct covered_file *before,
                          const struct covered_file *after) {
  struct file_versions versions = {before->path, after->path, before->items, .after = after->items};
  bool renamed = strcmp(before->path, after->path);
  if (!items_are_present(after->items) && (renamed || !items_are_present(before->items))) return;
  if (renamed) LIST_ADD(&differ->diff->renames, (struct rename){before->path, after->path});
  if (before->hash == after->hash) return compare(differ, &versions);
  if (!before->text || !after->text) {
    LIST_ADD(&differ->diff->uncompared, after->path);
    FOR_ITEMS(item, after->items) *is_old(differ, item) = true;
    return;
  }
  compare_edited(differ, versions, before, after);
}

/* Without a root, paths are absolute, and renames show that the runs were built in different folders. */
static char *path_in_new_tree(const struct diff *diff, const char *path) {
  for (size_t i = 0; path[0] == '/' && i < diff->renames.count; i++) {
    struct rename rename = diff->renames.items[i];
    char *moved = rename.from[0] == '/' ? locate_moved_along(path, rename.from, rename.to) : NULL;
    if (moved) return moved;
  }
  return must_strdup(path);
}

static enum file_presence find_in_new_tree(const struct differ *differ, const char *base_path,
                                           struct buffer *text) {
  const struct diff *diff = differ->diff;
  if (!diff->new->files.count) return FILE_IN_TREE;
  if (coverage_file(diff->new, base_path)) return FILE_NOT_IN_TREE; /* another file was renamed over it */
  char *path = path_in_new_tree(diff, base_path), *place;
  enum file_presence presence = locate_in_tree(diff->new, path, &place);
  if (place) presence = differ->lookup(diff, place, presence, text);
  free(place);
  free(path);
  return presence;
}

static void compare_vanished_file(const struct differ *differ, const struct covered_file *file) {
  struct diff *diff = differ->diff;
  if (!items_are_present(file->items)) return;
  struct buffer text = {0};
  enum file_presence presence = find_in_new_tree(differ, file->path, &text);
  struct file_versions versions = {file->path, file->path, .before = file->items};
  /* A file with no code left is in no program, like one that the build dropped. Its text tells them apart. */
  if (presence == FILE_IN_TREE && file->text && text.data && hash_bytes(text.data, text.size) != file->hash)
    compare_edited(differ, versions, file, &(struct covered_file){.text = text.data, .text_size = text.size});
  else if (presence == FILE_IN_TREE)
    compare(differ, &versions);
  else if (presence == FILE_NOT_IN_TREE)
    LIST_ADD(&diff->deleted, file->path);
  else if (totals_of(file->items).of[ITEM_LINE][SIDE_EITHER].covered)
    LIST_ADD(&diff->vanished, file->path);
  buffer_free(&text);
}

/* CUCOV_HIT lists a probe with no name only once it is set, so one that is not there was not set. */
static void compare_arrays(const struct differ *differ, const struct probe_array *before) {
  struct diff *diff = differ->diff;
  struct file_versions versions = {before->name, before->name, .before = before->items};
  for (size_t i = 0; i < diff->new->arrays.count; i++) {
    const struct probe_array *after = &diff->new->arrays.items[i];
    if (after->side == before->side && !strcmp(after->name, before->name)) versions.after = after->items;
  }
  size_t first = diff->changes.count;
  compare(differ, &versions);
  for (size_t i = first; i < diff->changes.count; i++) {
    struct change *change = &diff->changes.items[i];
    if (change->item != change->base_item) continue;
    change->kind = versions.after.begin ? CHANGE_MISSED : CHANGE_UNMEASURED;
    change->cause = versions.after.begin ? NULL : "the new run has no probes of this array";
  }
}

static void add_new_code(const struct differ *differ, const struct covered_file *file) {
  FOR_ITEMS(item, file->items) {
    if (*is_old(differ, item) || item_state(item, SIDE_EITHER) != STATE_MISSED) continue;
    LIST_ADD(&differ->diff->changes,
             (struct change){CHANGE_NEW_MISSED, SIDE_EITHER, file->path, item->line, .item = item});
  }
}

static int in_reading_order(const void *left, const void *right) {
  const struct change *a = left, *b = right;
  int paths = strcmp(a->path, b->path);
  const int64_t keys[] = {(int)a->kind - (int)b->kind,
                          paths,
                          (int)a->item->kind - (int)b->item->kind,
                          a->side - b->side,
                          (int64_t)a->line - b->line,
                          (int64_t)a->item->number - b->item->number};
  for (size_t i = 0; i < LENGTH(keys); i++)
    if (keys[i]) return keys[i] < 0 ? -1 : 1;
  return 0;
}

struct diff diff_make(const struct coverage *base, const struct coverage *new, tree_lookup *lookup) {
  struct diff diff = {base, .new = new};
  const struct differ differ = {&diff, lookup, must_calloc(new->items.count, sizeof(bool))};
  const struct covered_file **pairs = renames_pair_files(base, new);
  for (size_t i = 0; i < base->files.count; i++)
    if (pairs[i]) compare_files(&differ, &base->files.items[i], pairs[i]);
  for (size_t i = 0; i < base->files.count; i++)
    if (!pairs[i]) compare_vanished_file(&differ, &base->files.items[i]);
  for (size_t i = 0; i < base->arrays.count; i++) compare_arrays(&differ, &base->arrays.items[i]);
  for (size_t i = 0; i < new->files.count; i++) add_new_code(&differ, &new->files.items[i]);
  free(pairs);
  free(differ.is_old);

  if (diff.changes.count)
    qsort(diff.changes.items, diff.changes.count, sizeof *diff.changes.items, in_reading_order);
  for (size_t i = 0; i < diff.changes.count; i++)
    diff.counts[diff.changes.items[i].kind][diff.changes.items[i].item->kind]++;
  return diff;
}

bool change_is_loss(const struct change *change) {
  return change->kind == CHANGE_MISSED || change->kind == CHANGE_UNMEASURED;
}

bool diff_has_losses(const struct diff *diff) {
  return diff->changes.count && change_is_loss(&diff->changes.items[0]);
}

static void name_tests(struct diff *diff, const struct activity *before, const struct activity *after) {
  struct change **loss_of_hit = must_calloc(diff->base->items.count * SIDES, sizeof *loss_of_hit);
  for (size_t i = 0; i < diff->changes.count && change_is_loss(&diff->changes.items[i]); i++) {
    struct change *loss = &diff->changes.items[i];
    loss_of_hit[(loss->base_item - diff->base->items.items) * SIDES + loss->side] = loss;
  }
  for (size_t i = 0; i < before->tests.count; i++) {
    const struct test *test = &before->tests.items[i];
    struct former_test former = {allocations_keep_text(&diff->owned, test->name),
                                 activity_test(after, test->name)};
    for (size_t j = 0; j < test->covered.count; j++) {
      struct change *loss = loss_of_hit[test->covered.hits[j]];
      if (loss) LIST_ADD(&loss->tests, former);
    }
  }
  free(loss_of_hit);
}

bool diff_name_tests(struct database *database, struct diff *diff, struct error *error) {
  if (!diff_has_losses(diff)) return true;
  const struct launch_filter all = {0};
  struct activity before = {0}, after = {0};
  bool ok = activity_read(database, diff->base, &all, ACTIVITY_TESTS, &before, error) &&
            activity_read(database, diff->new, &all, ACTIVITY_TEST_NAMES, &after, error);
  if (ok) name_tests(diff, &before, &after);
  activity_free(&before);
  activity_free(&after);
  return ok;
}

void diff_free(struct diff *diff) {
  for (size_t i = 0; i < diff->changes.count; i++) free(diff->changes.items[i].tests.items);
  free(diff->changes.items);
  free(diff->renames.items);
  free(diff->deleted.items);
  free(diff->uncompared.items);
  free(diff->vanished.items);
  allocations_free(&diff->owned);
  *diff = (struct diff){0};
}
