#include "analysis/diff/renames.h"

#include <string.h>

#include "analysis/diff/line_map.h"
#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "model/totals.h"

/* A file with no partner yet. */
struct unpaired_file {
  const struct covered_file *file;
  LIST(uint64_t) keys; /* of its lines of substance, sorted */
  bool taken;
};

typedef LIST(struct unpaired_file) unpaired_list;

struct candidate {
  struct unpaired_file *before, *after;
  double score;
};

static int by_value(const void *left, const void *right) {
  return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct unpaired_file unpaired_of(const struct covered_file *file) {
  struct unpaired_file unpaired = {.file = file};
  SCOPED(lines_free) struct lines lines = lines_split(file->text, file->text_size);
  EACH(line, &lines)
    if (span_trim(*line).size > 2) LIST_ADD(&unpaired.keys, line_key(*line));
  LIST_SORT(&unpaired.keys, by_value);
  return unpaired;
}

static void unpaired_free(unpaired_list *files) {
  EACH(file, files) free(file->keys.items);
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
  struct unpaired_file old = unpaired_of(before), new = unpaired_of(after);
  bool same = share_of_lines(&old, &new) >= 0.5;
  free(old.keys.items);
  free(new.keys.items);
  return same;
}

/* How many folders and names, counted from the end, two paths share. */
static int shared_ending(const char *a, const char *b) {
  int parts = locate_path_ends_with(b, a);
  for (; (a = strchr(a, '/')); a++) parts += locate_path_ends_with(b, a + 1);
  return parts;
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
  if (a->score != b->score) return ORDER(b->score, a->score);
  return a->before != b->before ? ORDER(a->before, b->before) : ORDER(a->after, b->after);
}

const struct covered_file **renames_pair_files(const struct coverage *before, const struct coverage *after) {
  const struct covered_file **pairs = must_calloc(before->files.count, sizeof *pairs);
  SCOPED(unpaired_free) unpaired_list gone = {0}, come = {0};
  EACH(file, &before->files) {
    const struct covered_file *twin = coverage_file(after, file->path);
    if (twin && is_same_file(file, twin))
      pairs[file - before->files.items] = twin;
    else
      LIST_ADD(&gone, unpaired_of(file));
  }
  EACH(file, &after->files) {
    const struct covered_file *twin = coverage_file(before, file->path);
    if (!twin || !pairs[twin - before->files.items]) LIST_ADD(&come, unpaired_of(file));
  }

  LIST(struct candidate) candidates = {0};
  EACH(old, &gone)
    EACH(new, &come) {
      struct candidate candidate = {old, new, likeness(old, new)};
      if (candidate.score > 0) LIST_ADD(&candidates, candidate);
    }
  LIST_SORT(&candidates, best_first);
  EACH(pair, &candidates) {
    if (pair->before->taken || pair->after->taken) continue;
    pair->before->taken = pair->after->taken = true;
    pairs[pair->before->file - before->files.items] = pair->after->file;
  }
  free(candidates.items);
  return pairs;
}
