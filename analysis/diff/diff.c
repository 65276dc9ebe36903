#include "analysis/diff/diff.h"

#include <string.h>

#include "analysis/diff/kernels.h"
#include "analysis/diff/line_map.h"
#include "analysis/diff/lost_probes.h"
#include "analysis/diff/recount.h"
#include "analysis/diff/renames.h"
#include "analysis/source/outline.h"
#include "analysis/source/project.h"
#include "analysis/source/python.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "model/mcdc.h"
#include "model/probes.h"

struct differ {
  struct diff *diff;
  tree_lookup *lookup;
  bool *is_old; /* for each of the new run's items */
};

static bool *is_old(const struct differ *differ, const struct item *item) {
  return &differ->is_old[item - differ->diff->new->items.items];
}

/* A macro can change a decision's tokens, and a namespace a function's name, while the line stays the same. A
 * label added to a switch renumbers its outcomes, so after an edit these go by their labels. */
static const struct item *same_on_line(const struct differ *differ, const struct file_versions *versions,
                                       const struct item *old) {
  uint32_t line = line_in_new_version(versions, old->line);
  if (!line) return NULL;
  struct items candidates = items_on_line(versions->after, line),
               siblings = items_on_line(versions->before, old->line);
  bool goes_by_label = versions->lines && item_is_outcome(old);
  const struct item *likely = NULL;
  FOR_ITEMS(item, candidates) {
    if (item->kind != old->kind || *is_old(differ, item)) continue;
    if (goes_by_label ? strcmp(item->text, old->text) : item->outcome != old->outcome) continue;
    if (item->kind == ITEM_MCDC && item->outcome != old->outcome)
      continue; /* values may share an assignment */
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

static const struct item *counterpart(const struct differ *differ, const struct file_versions *versions,
                                      const struct item *old) {
  const struct item *item = same_on_line(differ, versions, old);
  if (item || old->kind != ITEM_FUNCTION || !only_function_named(versions->before, old->text)) return item;
  return only_function_named(versions->after, old->text);
}

enum change_kind change_to(struct result now) {
  return now.state == STATE_COVERED  ? CHANGE_GAINED
         : now.state == STATE_MISSED ? CHANGE_MISSED
                                     : CHANGE_UNMEASURED;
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
  bool is_gone = now.state == STATE_ABSENT && !result_is_left_to_compiler(now);
  if (is_gone && !has_lost_probe(versions, old, side)) return;
  if (is_gone)
    change.cause = versions->after.begin ? "the new run has no probe for it"
                                         : "no program of the new run holds it; see \"cucov add\"";
  change.kind = change_to(now);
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

static struct blanked_text without_comments(const char *path, struct span text) {
  return (project_is_python(path) ? python_blank : outline_blank)(text.bytes, text.size, BLANK_COMMENTS);
}

static void compare_edited(const struct differ *differ, struct file_versions versions,
                           const struct covered_file *before, struct span text) {
  SCOPED(blanked_text_free)
  struct blanked_text old = without_comments(before->path, (struct span){before->text, before->text_size}),
                      new = without_comments(versions.path, text);
  SCOPED_FREE uint32_t *lines = line_map(&old, &new);
  versions.lines = lines;
  versions.old_code = old.code;
  versions.new_code = new.code;
  compare(differ, &versions);
}

static void compare_files(const struct differ *differ, const struct covered_file *before,
                          const struct covered_file *after) {
  struct file_versions versions = {before->path, after->path, before->items, .after = after->items};
  bool renamed = strcmp(before->path, after->path);
  if (!items_are_present(after->items) && (renamed || !items_are_present(before->items))) return;
  if (renamed) LIST_ADD(&differ->diff->renames, (struct rename){before->path, after->path});
  if (before->hash == after->hash) return compare(differ, &versions);
  if (before->text && after->text)
    return compare_edited(differ, versions, before, (struct span){after->text, after->text_size});
  LIST_ADD(&differ->diff->uncompared, after->path);
  FOR_ITEMS(item, after->items) *is_old(differ, item) = true;
}

/* Without a root, paths are absolute, and renames show that the runs were built in different folders. */
static char *path_in_new_tree(const struct diff *diff, const char *path) {
  EACH(rename, &diff->renames) {
    char *moved =
        *path == '/' && *rename->from == '/' ? locate_moved_along(path, rename->from, rename->to) : NULL;
    if (moved) return moved;
  }
  return must_strdup(path);
}

static enum file_presence find_in_new_tree(const struct differ *differ, const char *base_path,
                                           struct buffer *text) {
  const struct diff *diff = differ->diff;
  if (!diff->new->files.count) return FILE_IN_TREE;
  if (coverage_file(diff->new, base_path)) return FILE_NOT_IN_TREE; /* another file was renamed over it */
  SCOPED_FREE char *path = path_in_new_tree(diff, base_path), *place = NULL;
  enum file_presence presence = locate_in_tree(diff->new, path, &place);
  return place ? differ->lookup(diff, place, presence, text) : presence;
}

static void compare_vanished_file(const struct differ *differ, const struct covered_file *file) {
  struct diff *diff = differ->diff;
  if (!items_are_present(file->items)) return;
  SCOPED(buffer_free) struct buffer text = {0};
  enum file_presence presence = find_in_new_tree(differ, file->path, &text);
  struct file_versions versions = {file->path, file->path, .before = file->items};
  /* A file with no code left is in no program, like one that the build dropped. Its text tells them apart. */
  if (presence == FILE_IN_TREE && file->text && text.data && hash_bytes(text.data, text.size) != file->hash)
    compare_edited(differ, versions, file, (struct span){text.data, text.size});
  else if (presence == FILE_IN_TREE)
    compare(differ, &versions);
  else if (presence == FILE_NOT_IN_TREE)
    LIST_ADD(&diff->deleted, file->path);
  else if (totals_of(file->items).of[ITEM_LINE][SIDE_EITHER].covered)
    LIST_ADD(&diff->vanished, file->path);
}

static const struct item *item_of_probe(struct diff *diff, const struct probe *probe) {
  struct item *item = allocations_keep(&diff->owned, must_calloc(1, sizeof *item));
  *item = (struct item){ITEM_PROBE, probe->number, probe->number, .id = (uint32_t)probe->place,
                        .text = probe->name};
  return item;
}

/* CUCOV_HIT lists a probe with no name only once it is set, so one that is not there was not set. */
static void compare_arrays(struct diff *diff, const struct probe_array *before) {
  const struct probe_array *after = NULL;
  EACH(array, &diff->new->arrays)
    if (array->side == before->side && !strcmp(array->name, before->name)) after = array;
  EACH_PROBE(old, before) {
    struct probe now;
    if (!after || !probes_find(after, old.number, &now)) {
      now = old;
      now.result =
          after ? (struct result){.state = STATE_MISSED}
                : (struct result){STATE_UNMEASURED, .cause = "the new run has no probes of this array"};
    }
    if ((old.result.state == STATE_COVERED) == (now.result.state == STATE_COVERED)) continue;
    const struct item *base_item = item_of_probe(diff, &old);
    LIST_ADD(&diff->changes,
             (struct change){change_to(now.result), before->side, before->name, old.number,
                             strcmp(old.name, now.name) ? item_of_probe(diff, &now) : base_item, before->name,
                             base_item, .cause = now.result.cause});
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
  const int orders[] = {ORDER(a->kind, b->kind),
                        strcmp(a->path, b->path),
                        ORDER(a->item->kind, b->item->kind),
                        ORDER(a->side, b->side),
                        ORDER(a->line, b->line),
                        ORDER(a->item->number, b->item->number),
                        ORDER(a->item->outcome, b->item->outcome)};
  for (size_t i = 0; i < LENGTH(orders); i++)
    if (orders[i]) return orders[i];
  return 0;
}

/* Its two values count once. */
static bool are_of_one_operand(const struct change *a, const struct change *b) {
  return b->item->kind == ITEM_MCDC && !mcdc_value(b->item) && a->item + 1 == b->item && a->kind == b->kind &&
         a->side == b->side;
}

struct diff diff_make(const struct coverage *base, const struct coverage *new, tree_lookup *lookup) {
  struct diff diff = {base, .new = new};
  const struct differ differ = {&diff, lookup, must_calloc(new->items.count, sizeof(bool))};
  SCOPED_FREE const struct covered_file **pairs = renames_pair_files(base, new);
  for (size_t i = 0; i < base->files.count; i++)
    if (pairs[i]) compare_files(&differ, &base->files.items[i], pairs[i]);
  for (size_t i = 0; i < base->files.count; i++)
    if (!pairs[i]) compare_vanished_file(&differ, &base->files.items[i]);
  EACH(array, &base->arrays) compare_arrays(&diff, array);
  EACH(file, &new->files) add_new_code(&differ, file);
  free(differ.is_old);
  drop_recounted_changes(&diff);
  diff_kernels(&diff);

  LIST_SORT(&diff.changes, in_reading_order);
  EACH(change, &diff.changes)
    diff.counts[change->kind][change->item->kind] +=
        change == diff.changes.items || !are_of_one_operand(change - 1, change);
  return diff;
}

bool change_is_loss(const struct change *change) {
  return change->kind == CHANGE_MISSED || change->kind == CHANGE_UNMEASURED;
}

bool diff_has_losses(const struct diff *diff) {
  return diff->changes.count && change_is_loss(&diff->changes.items[0]);
}

static size_t base_hit(const struct diff *diff, const struct change *loss) {
  const struct item *item = loss->base_item;
  return (item->kind == ITEM_PROBE ? item->id : (size_t)(item - diff->base->items.items)) * SIDES +
         (size_t)loss->side;
}

static bool is_lost_hit(const struct change *change) {
  return change_is_loss(change) && change->item->kind != ITEM_KERNEL;
}

bool *diff_lost_hits(const struct diff *diff) {
  bool *is_lost = must_calloc(hit_bound(diff->base), sizeof *is_lost);
  EACH(change, &diff->changes)
    if (is_lost_hit(change)) is_lost[base_hit(diff, change)] = true;
  return is_lost;
}

static const struct former_test *former_test(struct diff *diff, const char *name,
                                             const struct activity *after) {
  struct former_test *former = allocations_keep(&diff->owned, must_calloc(1, sizeof *former));
  *former = (struct former_test){allocations_keep_text(&diff->owned, name), activity_test(after, name)};
  return former;
}

static void add_former_test(struct former_tests *tests, const struct former_test *former, uint64_t hash) {
  tests->hash += hash;
  if (tests->count++ < MOST_FORMER_TESTS) LIST_ADD(&tests->first, former);
}

void diff_name_tests(struct diff *diff, const struct activity *before, const struct activity *after) {
  SCOPED_FREE struct former_tests **of_hit = must_calloc(hit_bound(diff->base), sizeof *of_hit);
  EACH(change, &diff->changes)
    if (is_lost_hit(change)) of_hit[base_hit(diff, change)] = &change->tests;
  EACH(test, &before->tests) {
    const struct former_test *former = former_test(diff, test->name, after);
    uint64_t hash = hash_text(test->name);
    EACH_HIT(hit, &test->covered)
    if (of_hit[hit]) add_former_test(of_hit[hit], former, hash);
  }
  EACH(change, &diff->changes)
    if (change_is_loss(change) && !is_lost_hit(change))
      EACH(name, &diff_base_kernel(diff, change)->tests)
        add_former_test(&change->tests, former_test(diff, *name, after), hash_text(*name));
}

void diff_free(struct diff *diff) {
  EACH(change, &diff->changes) free(change->tests.first.items);
  free(diff->changes.items);
  free(diff->renames.items);
  free(diff->deleted.items);
  free(diff->uncompared.items);
  free(diff->vanished.items);
  free(diff->gone_kernels.items);
  allocations_free(&diff->owned);
}
