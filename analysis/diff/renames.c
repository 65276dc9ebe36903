#include "analysis/diff/renames.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/diff/line_map.h"
#include "model/totals.h"

/* A file with no partner yet. */
struct unpaired_file {
  const struct covered_file *file;
  size_t index;
  LIST(uint64_t) keys; /* of its lines of substance, sorted */
  bool taken;
};

typedef LIST(struct unpaired_file) unpaired_list;

struct candidate {
  struct unpaired_file *before, *after;
  double score;
};

static int by_value(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static struct unpaired_file unpaired_of(const struct covered_file *file, size_t index) {
  struct unpaired_file unpaired = {file, .index = index};
  struct lines source = lines_split(file->text, file->text_size);
  for (uint32_t line = 1; line <= source.count; line++)
    if (span_trim(lines_at(&source, line)).size > 2)
      LIST_ADD(&unpaired.keys, line_key(lines_at(&source, line)));
  if (unpaired.keys.count) qsort(unpaired.keys.items, unpaired.keys.count, sizeof(uint64_t), by_value);
  lines_free(&source);
  return unpaired;
}

static void unpaired_free(unpaired_list *files) {
  for (size_t i = 0; i < files->count; i++) free(files->items[i].keys.items);
  free(files->items);
}

static double share_of_lines(const struct unpaired_file *a, const struct unpaired_file *b) {
  size_t shared = 0;
  for (size_t i = 0, j = 0; i < a->keys.count && j < b->keys.count;) {
    int order = by_value(&a->keys.items[i], &b->keys.items[j]);
    shared += !order;
    i += order <= 0;
    j += order >= 0;
  }
  return shared ? 2.0 * (double)shared / (double)(a->keys.count + b->keys.count) : 0;
}

/* If not, the file may have been renamed, and another have taken its path. */
static bool is_same_file(const struct covered_file *before, const struct covered_file *after) {
  if (before->hash == after->hash || !before->text || !after->text) return true;
  struct unpaired_file old = unpaired_of(before, 0), new = unpaired_of(after, 0);
  bool same = share_of_lines(&old, &new) >= 0.5;
  free(old.keys.items);
  free(new.keys.items);
  return same;
}

/* How many folders and names, counted from the end, two paths share. */
static int shared_ending(const char *a, const char *b) {
  int parts = 0;
  size_t i = strlen(a), j = strlen(b);
  for (; i && j && a[i - 1] == b[j - 1]; i--, j--) parts += a[i - 1] == '/';
  return parts + ((!i && (!j || b[j - 1] == '/')) || (!j && i && a[i - 1] == '/'));
}

/* 0 if they are no pair. The paths only break ties, except that a file of the same name may differ more, and
 * one of the same path wholly. */
static double likeness(const struct unpaired_file *a, const struct unpaired_file *b) {
  int ending = shared_ending(a->file->path, b->file->path);
  double tie_break = ending * 1e-3;
  if (a->file->hash == b->file->hash) return 2 + tie_break;
  if (!a->file->text || !b->file->text) return tie_break;
  double share = share_of_lines(a, b);
  if (!strcmp(a->file->path, b->file->path)) return share + tie_break;
  return share >= (ending ? 0.25 : 0.5) ? share + tie_break : 0;
}

static int best_first(const void *left, const void *right) {
  const struct candidate *a = left, *b = right;
  if (a->score != b->score) return a->score > b->score ? -1 : 1;
  return a->before != b->before ? (a->before > b->before) - (a->before < b->before)
                                : (a->after > b->after) - (a->after < b->after);
}

const struct covered_file **renames_pair_files(const struct coverage *before, const struct coverage *after) {
  const struct covered_file **pairs = must_calloc(before->files.count, sizeof *pairs);
  unpaired_list gone = {0}, come = {0};
  for (size_t i = 0; i < before->files.count; i++) {
    const struct covered_file *file = &before->files.items[i], *twin = coverage_file(after, file->path);
    if (twin && is_same_file(file, twin))
      pairs[i] = twin;
    else
      LIST_ADD(&gone, unpaired_of(file, i));
  }
  for (size_t i = 0; i < after->files.count; i++) {
    const struct covered_file *file = &after->files.items[i], *twin = coverage_file(before, file->path);
    if (!twin || !pairs[twin - before->files.items]) LIST_ADD(&come, unpaired_of(file, i));
  }

  LIST(struct candidate) candidates = {0};
  for (size_t i = 0; i < gone.count; i++)
    for (size_t j = 0; j < come.count; j++) {
      struct candidate candidate = {&gone.items[i], &come.items[j], likeness(&gone.items[i], &come.items[j])};
      if (candidate.score > 0) LIST_ADD(&candidates, candidate);
    }
  if (candidates.count) qsort(candidates.items, candidates.count, sizeof *candidates.items, best_first);
  for (size_t i = 0; i < candidates.count; i++) {
    struct candidate pair = candidates.items[i];
    if (pair.before->taken || pair.after->taken) continue;
    pair.before->taken = pair.after->taken = true;
    pairs[pair.before->index] = pair.after->file;
  }
  free(candidates.items);
  unpaired_free(&gone);
  unpaired_free(&come);
  return pairs;
}
