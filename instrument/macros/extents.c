#include "instrument/macros/extents.h"

#include <ctype.h>

#include "common/scoped.h"

enum { MOST_PAIRS = 1 << 20 }; /* of written and preprocessed tokens on one line */

struct written_file {
  char *text;
  struct tokens tokens;
};

struct token_place {
  bool was_tried;
  uint32_t begin, end; /* in the source, plus 1; 0 if unknown */
};

/* A written token, or a macro with its arguments. */
struct piece {
  const struct token *first, *last;
  bool is_macro, is_unclosed;
};

/* Consecutive preprocessed tokens of one line, and what was written there. */
struct line_match {
  const struct tokens *tokens, *written;
  uint32_t first, count;
  LIST(struct piece) pieces;
};

static struct span spelling(const struct tokens *tokens, const struct token *token) {
  return (struct span){tokens->text + token->offset, token->length};
}

static const struct tokens *read_written(struct written_file *file, struct span source) {
  if (file->text) return &file->tokens;
  file->text = memcpy(must_calloc(source.size + 1, 1), source.bytes, source.size);
  memset(file->text, ' ', source.size - span_without_bom(source).size);
  for (size_t i = 0; i < source.size; i++)
    if (file->text[i] == '\r' && file->text[i + 1] != '\n') file->text[i] = '\n';
  struct error ignored; /* with both arms of an #if, brackets need not match */
  tokens_read(file->text, source.size, &file->tokens, &ignored);
  return &file->tokens;
}

static bool is_written_as(const struct line_match *match, const struct token *written, uint32_t at) {
  return span_equal(spelling(match->written, written),
                    spelling(match->tokens, &match->tokens->list.items[match->first + at]));
}

/* The backslash that joins two lines vanishes like a macro. */
static bool is_macro(const struct line_match *match, const struct token *written) {
  unsigned char start = (unsigned char)match->written->text[written->offset];
  if (!isalpha(start) && !strchr("_$\\", start) && start < 0x80) return false;
  for (uint32_t at = 0; at < match->count; at++)
    if (is_written_as(match, written, at)) return false;
  return true;
}

static const struct token *first_on_line(const struct tokens *written, uint32_t line) {
  uint32_t low = 1, high = written->end;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (written->list.items[middle].line < line)
      low = middle + 1;
    else
      high = middle;
  }
  return &written->list.items[low];
}

/* False if the line is too long. */
static bool split_line(struct line_match *match, uint32_t line) {
  const struct token *at = first_on_line(match->written, line), *end = at;
  while (end->symbol != S_END && end->line == line && !end->file)
    if ((size_t)(++end - at) * match->count > MOST_PAIRS) return false;
  for (; at != end; at++) {
    struct piece piece = {at, .is_macro = is_macro(match, at)};
    int depth = 0;
    while (piece.is_macro && at + 1 != end && (depth || at[1].symbol == '(')) {
      at++;
      depth += (at->symbol == '(') - (at->symbol == ')');
    }
    piece.last = at;
    piece.is_unclosed = depth;
    LIST_ADD(&match->pieces, piece);
  }
  return true;
}

/* How far an expansion gets in one step, as it holds brackets in pairs; 0 if it must end here. */
static uint32_t expansion_step(const struct line_match *match, uint32_t at) {
  if (at == match->count) return 0;
  const struct token *token = &match->tokens->list.items[match->first + at];
  if (token->symbol == ')' || token->symbol == ']') return 0;
  bool is_group =
      (token->symbol == '(' || token->symbol == '[') && token->partner < match->first + match->count;
  return is_group ? token->partner + 1 - match->first : at + 1;
}

/* For each piece and token: whether the pieces from that one on can give the tokens from that one on. */
static bool *match_backwards(const struct line_match *match) {
  size_t width = match->count + 1;
  bool *fits = must_calloc(match->pieces.count + 1, width);
  fits[match->pieces.count * width + match->count] = true;
  for (size_t i = match->pieces.count; i--;) {
    const struct piece *piece = &match->pieces.items[i];
    bool *row = fits + i * width, *next = row + width;
    for (uint32_t at = match->count + 1; at--;) {
      uint32_t step = expansion_step(match, at);
      row[at] = piece->is_macro ? next[at] || (step && row[step])
                                : at < match->count && next[at + 1] && is_written_as(match, piece->first, at);
    }
  }
  return fits;
}

/* The one token that `starts` holds, plus 1, or 0. */
static uint32_t only_start(const bool *starts, size_t width) {
  const bool *first = memchr(starts, true, width);
  return first && first == memrchr(starts, true, width) ? (uint32_t)(first - starts) + 1 : 0;
}

/* Follows all ways to match at once. `starts` has the tokens at which the next piece may start. */
static void place_tokens(const struct line_match *match, struct token_place *places) {
  size_t width = match->count + 1;
  SCOPED_FREE bool *fits = match_backwards(match), *starts = must_calloc(width, 1);
  starts[0] = fits[0];
  EACH(piece, &match->pieces) {
    uint32_t begin = only_start(starts, width);
    const bool *rest_fits = fits + (size_t)(piece + 1 - match->pieces.items) * width;
    if (!piece->is_macro) {
      memmove(starts + 1, starts, match->count);
      starts[0] = false;
    }
    for (uint32_t at = 0; at < width; at++) {
      if (piece->is_macro && starts[at] && expansion_step(match, at))
        starts[expansion_step(match, at)] = true;
      starts[at] &= rest_fits[at];
    }
    uint32_t end = only_start(starts, width);
    if (!begin || !end || begin == end || piece->is_unclosed) continue;
    places[begin - 1].begin = piece->first->offset + 1;
    places[end - 2].end = piece->last->offset + piece->last->length + 1;
  }
}

static bool share_line(const struct token *a, const struct token *b) {
  return a->symbol != S_END && a->file == b->file && a->written_line == b->written_line;
}

static struct token_place place_of(struct extent_finder *finder, const struct tokens *written, uint32_t at) {
  if (finder->places[at].was_tried) return finder->places[at];
  const struct token *list = finder->tokens->list.items;
  struct line_match match = {finder->tokens, written, .first = at};
  while (share_line(&list[match.first - 1], &list[at])) match.first--;
  while (share_line(&list[match.first + match.count], &list[at]))
    finder->places[match.first + match.count++].was_tried = true;
  if (split_line(&match, list[at].written_line)) place_tokens(&match, finder->places + match.first);
  free(match.pieces.items);
  return finder->places[at];
}

struct extent extent_find(struct extent_finder *finder, struct span source, uint32_t begin, uint32_t end) {
  const struct tokens *tokens = finder->tokens;
  uint32_t file = tokens->list.items[begin].file;
  if (begin >= end || tokens->list.items[end - 1].file != file || source.size > TOKENS_MAX_BYTES)
    return (struct extent){0};
  if (!finder->files) {
    finder->files = must_calloc(tokens->files.count, sizeof *finder->files);
    finder->places = must_calloc(tokens->list.count, sizeof *finder->places);
  }
  const struct tokens *written = read_written(&finder->files[file], source);
  uint32_t from = place_of(finder, written, begin).begin, to = place_of(finder, written, end - 1).end;
  return from && from < to ? (struct extent){from - 1, to - 1} : (struct extent){0};
}

void extent_finder_free(struct extent_finder *finder) {
  for (size_t i = 0; finder->files && i < finder->tokens->files.count; i++) {
    free(finder->files[i].text);
    tokens_free(&finder->files[i].tokens);
  }
  free(finder->files);
  free(finder->places);
}
