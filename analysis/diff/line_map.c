/* Lines that occur once in each version are anchors, as in patience diff. Unlike the shortest edit script,
 * that never pairs an old `return 0;` with its twin in a new function. */
#include "analysis/diff/line_map.h"

#include <ctype.h>

#include "common/hash.h"
#include "common/must.h"
#include "common/scoped.h"

enum { MAX_DEPTH = 64, MAX_TABLE_CELLS = 1 << 22, MIN_MOVED_LINE_LENGTH = 8 };

struct line_range {
  uint32_t from, to; /* `to` is not in it */
};

struct pair {
  uint32_t before, after;
};

struct version {
  uint64_t *keys;
  uint32_t *partner; /* 0 while the line has none */
};

struct matcher {
  struct version before, after;
};

struct occurrence {
  uint64_t key;
  uint32_t line;
  bool is_after;
};

uint64_t line_key(struct span line) {
  char packed[256];
  size_t size = 0;
  uint64_t key = 0;
  for (size_t i = 0; i < line.size; i++) {
    if (isspace((unsigned char)line.bytes[i])) continue;
    packed[size++] = line.bytes[i];
    if (size < sizeof packed) continue;
    key = hash_more(key, packed, size);
    size = 0;
  }
  return size ? hash_more(key, packed, size) : key;
}

static void set_keys(struct version *version, const struct lines *lines) {
  for (uint32_t line = 1; line <= lines->count; line++) version->keys[line] = line_key(lines_at(lines, line));
}

static struct version new_version(const struct lines *lines) {
  /* A spare element at each end stops a walk from an anchor. */
  struct version version = {must_calloc(lines->count + 2, sizeof(uint64_t)),
                            must_calloc(lines->count + 2, sizeof(uint32_t))};
  set_keys(&version, lines);
  version.partner[0] = version.partner[lines->count + 1] = UINT32_MAX;
  return version;
}

static bool try_pair(struct matcher *matcher, uint32_t before, uint32_t after) {
  if (matcher->before.partner[before] || matcher->after.partner[after]) return false;
  if (matcher->before.keys[before] != matcher->after.keys[after]) return false;
  matcher->before.partner[before] = after;
  matcher->after.partner[after] = before;
  return true;
}

static int by_key(const void *left, const void *right) {
  const struct occurrence *a = left, *b = right;
  return a->key != b->key ? ORDER(a->key, b->key) : a->is_after - b->is_after;
}

static int by_line_before(const void *left, const void *right) {
  const struct pair *a = left, *b = right;
  return ORDER(a->before, b->before);
}

/* Of the lines with no partner yet, those that occur once in each range, in the order of `before`. */
static struct pair *unique_pairs(const struct matcher *matcher, struct line_range before,
                                 struct line_range after, size_t *count) {
  SCOPED_FREE struct occurrence *all =
      must_calloc(before.to - before.from + after.to - after.from, sizeof *all);
  size_t size = 0;
  for (uint32_t line = before.from; line < before.to; line++)
    if (!matcher->before.partner[line] && matcher->before.keys[line])
      all[size++] = (struct occurrence){matcher->before.keys[line], line, false};
  for (uint32_t line = after.from; line < after.to; line++)
    if (!matcher->after.partner[line])
      all[size++] = (struct occurrence){matcher->after.keys[line], line, true};
  qsort(all, size, sizeof *all, by_key);

  struct pair *pairs = must_calloc(size / 2, sizeof *pairs);
  *count = 0;
  for (size_t first = 0, end = 0; first < size; first = end) {
    while (end < size && all[end].key == all[first].key) end++;
    if (end - first == 2 && !all[first].is_after && all[first + 1].is_after)
      pairs[(*count)++] = (struct pair){all[first].line, all[first + 1].line};
  }
  qsort(pairs, *count, sizeof *pairs, by_line_before);
  return pairs;
}

/* Keeps the longest subsequence that rises in `after` too, and returns its length. */
static size_t keep_rising(struct pair *pairs, size_t count) {
  SCOPED_FREE size_t *tails = must_calloc(count, sizeof *tails),
                     *previous = must_calloc(count, sizeof *previous);
  size_t length = 0;
  for (size_t i = 0; i < count; i++) {
    size_t low = 0, high = length;
    while (low < high) {
      size_t middle = (low + high) / 2;
      if (pairs[tails[middle]].after < pairs[i].after)
        low = middle + 1;
      else
        high = middle;
    }
    previous[i] = low ? tails[low - 1] : 0;
    tails[low] = i;
    if (low == length) length++;
  }
  for (size_t i = length; i > 1; i--) tails[i - 2] = previous[tails[i - 1]];
  for (size_t i = 0; i < length; i++) pairs[i] = pairs[tails[i]];
  return length;
}

/* For ranges with no anchor: their longest common subsequence, or past the table's limit, line by line. */
static void match_repetitive(struct matcher *matcher, struct line_range before, struct line_range after) {
  size_t rows = before.to - before.from, columns = after.to - after.from, width = columns + 1;
  if (rows * columns > MAX_TABLE_CELLS) {
    for (uint32_t i = 0; i < rows && i < columns; i++) try_pair(matcher, before.from + i, after.from + i);
    return;
  }
  SCOPED_FREE uint32_t *longest = must_calloc((rows + 1) * width, sizeof *longest);
  for (size_t row = rows; row--;)
    for (size_t column = columns; column--;) {
      uint32_t *cell = &longest[row * width + column];
      if (matcher->before.keys[before.from + row] == matcher->after.keys[after.from + column])
        *cell = cell[width + 1] + 1;
      else
        *cell = cell[width] > cell[1] ? cell[width] : cell[1];
    }
  for (uint32_t row = 0, column = 0; row < rows && column < columns;) {
    const uint32_t *cell = &longest[row * width + column];
    bool paired = try_pair(matcher, before.from + row, after.from + column);
    bool skip_row = cell[width] >= cell[1];
    row += paired || skip_row;
    column += paired || !skip_row;
  }
}

static void pair_ends(struct matcher *matcher, struct line_range *before, struct line_range *after) {
  while (before->from < before->to && after->from < after->to && try_pair(matcher, before->from, after->from))
    before->from++, after->from++;
  while (before->from < before->to && after->from < after->to &&
         try_pair(matcher, before->to - 1, after->to - 1))
    before->to--, after->to--;
}

static void match(struct matcher *matcher, struct line_range before, struct line_range after, int depth) {
  if (depth) pair_ends(matcher, &before, &after);
  if (before.from == before.to || after.from == after.to) return;
  size_t count = 0;
  SCOPED_FREE struct pair *anchors = depth < MAX_DEPTH ? unique_pairs(matcher, before, after, &count) : NULL;
  if (count) count = keep_rising(anchors, count);
  for (size_t i = 0; i < count; i++) {
    try_pair(matcher, anchors[i].before, anchors[i].after);
    match(matcher, (struct line_range){before.from, anchors[i].before},
          (struct line_range){after.from, anchors[i].after}, depth + 1);
    before.from = anchors[i].before + 1;
    after.from = anchors[i].after + 1;
  }
  if (count || !depth)
    match(matcher, before, after, depth + 1);
  else
    match_repetitive(matcher, before, after);
}

/* A block has moved if a line of some substance, and a neighbour of it, are found together elsewhere. */
static void match_moved(struct matcher *matcher, const struct lines *before, const struct lines *after) {
  size_t count;
  SCOPED_FREE struct pair *pairs = unique_pairs(matcher, (struct line_range){1, before->count + 1},
                                                (struct line_range){1, after->count + 1}, &count);
  for (size_t i = 0; i < count; i++) {
    struct pair at = pairs[i];
    if (span_trim(lines_at(before, at.before)).size < MIN_MOVED_LINE_LENGTH) continue;
    const uint64_t *old = matcher->before.keys + at.before, *new = matcher->after.keys + at.after;
    if ((old[-1] != new[-1] && old[1] != new[1]) || !try_pair(matcher, at.before, at.after)) continue;
    for (uint32_t step = 1; try_pair(matcher, at.before + step, at.after + step);) step++;
    for (uint32_t step = 1; try_pair(matcher, at.before - step, at.after - step);) step++;
  }
}

/* Comments tell equal statements apart, so they count at first. This second pass drops the pairs that are not
 * the same code, like a line that is now inside a comment, and matches the gaps by their code alone. */
static void match_code(struct matcher *matcher, const struct lines *before, const struct lines *after) {
  set_keys(&matcher->before, before);
  set_keys(&matcher->after, after);
  struct pair gap = {1, 1};
  for (uint32_t line = 1; line <= before->count; line++) {
    uint32_t partner = matcher->before.partner[line];
    if (!partner) continue;
    if (matcher->before.keys[line] && matcher->before.keys[line] == matcher->after.keys[partner]) {
      match(matcher, (struct line_range){gap.before, line}, (struct line_range){gap.after, partner}, 0);
      gap = (struct pair){line + 1, partner + 1};
    } else {
      matcher->before.partner[line] = matcher->after.partner[partner] = 0;
    }
  }
  match(matcher, (struct line_range){gap.before, before->count + 1},
        (struct line_range){gap.after, after->count + 1}, 0);
}

uint32_t *line_map(const struct blanked_text *old, const struct blanked_text *new) {
  const struct lines *before = &old->written, *after = &new->written;
  struct matcher matcher = {new_version(before), new_version(after)};
  match(&matcher, (struct line_range){1, before->count + 1}, (struct line_range){1, after->count + 1}, 0);
  match_code(&matcher, &old->code, &new->code);
  match_moved(&matcher, before, after);
  free(matcher.before.keys);
  free(matcher.after.keys);
  free(matcher.after.partner);
  matcher.before.partner[0] = 0;
  return matcher.before.partner;
}
