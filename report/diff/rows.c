#include "report/diff/rows.h"

#include <string.h>

#include "common/scoped.h"
#include "report/base/describe.h"

enum { MOST_TESTS_NAMED = 10 };

static bool have_same_tests(const struct change *a, const struct change *b) {
  return a->tests.count == b->tests.count && a->tests.hash == b->tests.hash;
}

static bool is_nameless(const struct item *item) {
  return item->kind == ITEM_LINE || (item->kind == ITEM_PROBE && !*item->text);
}

static bool share_row(const struct change *a, const struct change *b) {
  return is_nameless(a->item) && is_nameless(b->item) && a->item->kind == b->item->kind &&
         a->kind == b->kind && a->side == b->side && !strcmp(a->path, b->path) && have_same_tests(a, b) &&
         !strcmp(a->cause ? a->cause : "", b->cause ? b->cause : "");
}

/* Whether no line that counts lies between two items of one file. */
static bool are_neighbours(const struct change *a, const struct change *b) {
  if (a->item->kind == ITEM_PROBE || a->item == a->base_item || b->item == b->base_item)
    return b->line == a->line + 1;
  for (const struct item *between = a->item + 1; between < b->item; between++)
    if (between->kind == ITEM_LINE) return false;
  return true;
}

static struct items items_around(const struct diff *diff, const struct change *change) {
  bool is_old = change->item == change->base_item;
  const struct covered_file *file =
      coverage_file(is_old ? diff->base : diff->new, is_old ? change->base_path : change->path);
  return file ? file->items : (struct items){0};
}

struct change_row change_row_take(const struct diff *diff, struct detail detail, size_t *next) {
  const struct change *first = &diff->changes.items[*next], *end = diff->changes.items + diff->changes.count;
  struct change_row row = {.first = first};
  buffer_printf(&row.place, "%s:", first->path);
  struct ranges ranges = {.out = &row.place, .cut = {detail, .most = MOST_RANGES}};
  size_t count = 0;
  for (const struct change *each = first; each == first || (each != end && share_row(first, each));
       each++, count++) {
    if (each != first && !are_neighbours(each - 1, each)) ranges_break(&ranges);
    ranges_extend(&ranges, each->line);
  }
  ranges_end(&ranges);
  *next += count;
  if (first->item->kind == ITEM_KERNEL && detail.full_names)
    row.what = must_printf("kernel %s", first->item->text);
  else
    row.what = is_nameless(first->item) ? must_printf("%zu %s", count, kind_name(first->item->kind, count))
                                        : describe_item(first->item, items_around(diff, first));
  return row;
}

void change_row_free(struct change_row *row) {
  buffer_free(&row->place);
  free(row->what);
}

void change_describe_tests(struct buffer *out, const struct change *change,
                           void (*add_name)(struct buffer *out, const char *name)) {
  if (!change->tests.count) buffer_add_text(out, "no known test");
  for (size_t i = 0; i < change->tests.count && i < MOST_TESTS_NAMED; i++) {
    if (i) buffer_add_text(out, ", ");
    add_name(out, change->tests.first.items[i]->name);
    if (!change->tests.first.items[i]->still_runs) buffer_add_text(out, " (no longer runs)");
  }
  if (change->tests.count > MOST_TESTS_NAMED)
    buffer_printf(out, " and %zu more", change->tests.count - MOST_TESTS_NAMED);
}

char *change_describe_verdict(const struct diff *diff) {
  uint64_t losses[ITEM_KINDS];
  for (int kind = 0; kind < ITEM_KINDS; kind++)
    losses[kind] = diff->counts[CHANGE_MISSED][kind] + diff->counts[CHANGE_UNMEASURED][kind];
  SCOPED_FREE char *lost = describe_counts(losses), *gained = describe_counts(diff->counts[CHANGE_GAINED]);
  SCOPED_FREE char *left_out = describe_counts(diff->left_out);
  if (!memcmp(diff->left_out, (uint64_t[ITEM_KINDS]){0}, sizeof diff->left_out))
    return must_printf("Lost %s; gained %s.", lost, gained);
  return must_printf(
      "Lost %s; gained %s. Changes in %s were left out, since two releases of cucov count them differently; "
      "a real loss may be among them.",
      lost, gained, left_out);
}

const char *change_title(enum change_kind kind) {
  static const char *const titles[] = {"Lost: now missed", "Lost: now unmeasured",
                                       "New code that nothing covers", "Gained"};
  return titles[kind];
}
