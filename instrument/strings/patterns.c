#include "instrument/strings/patterns.h"

#include <ctype.h>
#include <string.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WORD_BYTES CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* What fills this one lies within a line. */
enum { SMALL_HOLE = '\2' };
static const char holes[] = {HOLE, SMALL_HOLE, 0};

enum { MAX_TRIES_TO_BALANCE = 64 };

static void add_dense(struct traced_text *out, char byte, size_t offset) {
  char last = (char)(out->bytes.size ? out->bytes.data[out->bytes.size - 1] : '\n');
  if (byte == '\n' ? last != '\n' : !isspace((unsigned char)byte)) traced_add(out, byte, offset);
}

struct traced_text pattern_subject(struct span text) {
  struct traced_text subject = {0};
  traced_add(&subject, '\n', 0);
  for (size_t i = 0; i < text.size; i++) add_dense(&subject, text.bytes[i], i);
  add_dense(&subject, '\n', text.size);
  return subject;
}

static size_t size_up_to(const char *at, size_t inner_size, char closing) {
  return at[inner_size] == closing ? inner_size + 1 : 0;
}

/* As in printf, or Python's %(name)s. */
static size_t conversion_size(const char *at) {
  size_t size = at[1] == '(' ? size_up_to(at, 2 + strspn(at + 2, WORD_BYTES), ')') : 1;
  if (size) size += strspn(at + size, "0123456789.-+#lzh");
  return size && at[size] && strchr("sdiufegxr", at[size]) ? size + 1 : 0;
}

/* Jinja's {{ name }} and {% statement %}. */
static size_t tag_size(const char *at) {
  size_t size = at[1] == '{'   ? 2 + strspn(at + 2, WORD_BYTES " .|")
                : at[1] == '%' ? 2 + strcspn(at + 2, "%\n")
                               : 0;
  return size > 2 && at[size] == (at[1] == '{' ? '}' : '%') && at[size + 1] == '}' ? size + 2 : 0;
}

static size_t placeholder_size(const char *at) {
  size_t name = strspn(at + 1, WORD_BYTES);
  if (*at == '{') return tag_size(at);
  if (*at == '%') return conversion_size(at);
  if (*at == '@') return name ? size_up_to(at, 1 + name, '@') : 0;
  if (*at == '$') return at[1] == '{' ? size_up_to(at, strcspn(at, "}\n"), '}') : name ? 1 + name : 0;
  if (*at != '#') return 0;
  const char *directive =
      at + 1 + strspn(at + 1, " \t"); /* builds paste headers in, and Jitify edits these */
  return !strncmp(directive, "include", 7) || !strncmp(directive, "pragma", 6) ? strcspn(at, "\n") : 0;
}

static bool is_replaced_word(struct span word, const struct buffer *subject) {
  bool looks_so = strspn(word.bytes, CAPITALS "0123456789_") >= word.size ||
                  (word.size > 4 && span_starts_with(word, "__") && !strncmp(span_end(word) - 2, "__", 2));
  return looks_so && !isdigit((unsigned char)*word.bytes) &&
         !(subject && memmem(subject->data, subject->size, word.bytes, word.size));
}

/* Adds what starts at `i`, and gives its size. */
static size_t add_piece(struct traced_text *pattern, const struct traced_text *literal, size_t i,
                        enum reading reading, const struct buffer *subject) {
  const char *at = literal->bytes.data + i;
  const uint32_t *offsets = literal->offsets.items + i;
  if (at[0] == at[1] && strchr(reading == READ_WITH_FIELDS ? "{}" : "%$", *at)) {
    add_dense(pattern, *at, *offsets);
    return 2;
  }
  size_t size = reading == READ_WITH_FIELDS && *at == '{' ? size_up_to(at, 1 + strcspn(at + 1, "{}\n"), '}')
                                                          : placeholder_size(at);
  if (size) {
    add_dense(pattern, HOLE, *offsets);
    return size;
  }
  size = strspn(at, WORD_BYTES);
  if (size && is_replaced_word((struct span){at, size}, subject))
    add_dense(pattern, SMALL_HOLE, *offsets);
  else
    for (size_t j = 0; j < size || !j; j++) add_dense(pattern, at[j], offsets[j]);
  return size ? size : 1;
}

struct traced_text pattern_make(const struct traced_text *literal, enum reading reading,
                                const struct buffer *subject) {
  struct traced_text pattern = {0};
  for (size_t i = 0; i < literal->bytes.size && reading == READ_AS_WRITTEN; i++)
    add_dense(&pattern, literal->bytes.data[i], literal->offsets.items[i]);
  for (size_t i = 0; i < literal->bytes.size && reading != READ_AS_WRITTEN;)
    i += add_piece(&pattern, literal, i, reading, subject);
  if (pattern.bytes.size && pattern.bytes.data[pattern.bytes.size - 1] == '\n')
    buffer_truncate(&pattern.bytes, --pattern.offsets.count);
  return pattern;
}

struct span pattern_longest_run(const struct traced_text *pattern) {
  struct span longest = {"", 0};
  for (const char *at = buffer_text(&pattern->bytes); *at; at += strspn(at, holes)) {
    struct span run = {at, strcspn(at, holes)};
    if (run.size > longest.size) longest = run;
    at += run.size;
  }
  return longest;
}

static void list_runs(const struct traced_text *pattern, struct occurrence *found) {
  const char *text = buffer_text(&pattern->bytes);
  for (size_t at = 0, size = 0; text[at += strspn(text + at, holes)]; at += size) {
    size = strcspn(text + at, holes);
    LIST_ADD(&found->runs, (struct run){at, .size = size});
    found->fixed_size += size;
  }
}

static long brace_balance(const char *begin, const char *end) {
  long balance = 0;
  for (const char *at = begin; at < end; at++) balance += (*at == '{') - (*at == '}');
  return balance;
}

/* What fills a hole seldom leaves a block open, so a "}" in it is not the literal's. */
static const char *find_after_hole(const char *from, const char *end, struct span run) {
  const char *first = memmem(from, (size_t)(end - from), run.bytes, run.size), *found = first;
  long balance = 0;
  for (int tries = 0; found && tries < MAX_TRIES_TO_BALANCE; tries++) {
    if (!(balance += brace_balance(from, found))) return found;
    from = found;
    found = memmem(found + 1, (size_t)(end - found - 1), run.bytes, run.size);
  }
  return first;
}

/* Where a hole has a line to itself and stays empty, the runs around it share a newline. */
static bool may_overlap(const char *pattern, const struct run *run) {
  return pattern[run->in_pattern] == '\n' && pattern[run[-1].in_pattern + run[-1].size - 1] == '\n';
}

static bool place_forwards(const char *pattern, const struct buffer *subject, size_t from, bool balances,
                           struct occurrence *found) {
  const char *at = subject->data + from, *end = subject->data + subject->size;
  EACH(run, &found->runs) {
    struct span text = {pattern + run->in_pattern, run->size};
    bool is_first = run == found->runs.items;
    at -= !is_first && may_overlap(pattern, run);
    at = balances && !is_first ? find_after_hole(at, end, text)
                               : memmem(at, (size_t)(end - at), text.bytes, text.size);
    if (!at) return false;
    run->in_subject = (size_t)(at - subject->data);
    at += run->size;
  }
  found->begin = found->runs.items[0].in_subject;
  found->end = (size_t)(at - subject->data);
  return true;
}

/* The latest start from which it ends where it does. */
static size_t latest_start(const char *pattern, const struct buffer *subject,
                           const struct occurrence *found) {
  const struct run *run = &found->runs.items[found->runs.count - 1];
  size_t at = run->in_subject;
  for (; run > found->runs.items; run--) {
    at = at + may_overlap(pattern, run) - run[-1].size;
    while (memcmp(subject->data + at, pattern + run[-1].in_pattern, run[-1].size) != 0) at--;
  }
  return at;
}

static bool small_holes_stay_small(const char *pattern, const struct buffer *subject,
                                   const struct occurrence *found) {
  for (const struct run *run = found->runs.items + 1; run < found->runs.items + found->runs.count; run++) {
    size_t hole = run[-1].in_pattern + run[-1].size, filling = run[-1].in_subject + run[-1].size;
    if (!memchr(pattern + hole, HOLE, run->in_pattern - hole) &&
        (run->in_subject <= filling || memchr(subject->data + filling, '\n', run->in_subject - filling)))
      return false;
  }
  return true;
}

bool pattern_find_next(const struct traced_text *pattern, const struct buffer *subject,
                       struct occurrence *found) {
  const char *text = buffer_text(&pattern->bytes);
  if (!found->runs.count) list_runs(pattern, found);
  while (found->runs.count && place_forwards(text, subject, found->end, false, found)) {
    size_t start = latest_start(text, subject, found);
    if (!place_forwards(text, subject, start, true, found))
      place_forwards(text, subject, start, false, found);
    if (small_holes_stay_small(text, subject, found)) return true;
    found->end = start + 1;
  }
  return false;
}
