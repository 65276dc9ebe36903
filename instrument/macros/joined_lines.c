#include "instrument/macros/joined_lines.h"

#include <string.h>

#include "common/scoped.h"
#include "instrument/macros/expand.h"

/* Bounds the time for a unit, whatever its macros do. */
enum { WORK_FOR_ANY_UNIT = 1 << 20, WORK_PER_TOKEN = 256, MAX_EARLIER_STARTS = 64 };

struct placed_token {
  uint32_t token, line;
  uint32_t first_copy; /* of what was written once */
  uint64_t origin;
};

typedef LIST(struct placed_token) placement;

static struct span spelling_of(const struct tokens *tokens, uint32_t at) {
  const struct token *token = &tokens->list.items[at];
  const char *text = tokens->text + token->offset;
  return (struct span){text, *text == '{' ? 1 : token->length}; /* a "{" may end in a pragma */
}

static uint32_t skip_directives(const struct tokens *tokens, uint32_t at) {
  while (tokens->list.items[at].symbol == S_DIRECTIVE) at++;
  return at;
}

/* Whether the tokens from `at` on start with these. It compares characters, since the two lexers split
 * operators differently. */
static bool match(const struct tokens *tokens, uint32_t at, const pp_list *expected, placement *placed) {
  struct span rest = {"", 0};
  EACH(token, expected) {
    for (struct span wanted = token->text; wanted.size;) {
      if (!rest.size) {
        if ((at = skip_directives(tokens, at)) >= tokens->end) return false;
        LIST_ADD(placed, (struct placed_token){at, token->line, at, token->origin});
        rest = spelling_of(tokens, at++);
      }
      size_t size = wanted.size < rest.size ? wanted.size : rest.size;
      if (token->kind == PP_ANY)
        size = wanted.size = rest.size;
      else if (memcmp(wanted.bytes, rest.bytes, size) != 0)
        return false;
      wanted.size -= size;
      wanted.bytes += wanted.size ? size : 0;
      rest = span_after(rest, size);
    }
  }
  return !rest.size;
}

static uint32_t last_on_line(const struct tokens *tokens, uint32_t at) {
  const struct token *list = tokens->list.items;
  for (uint32_t next; (next = skip_directives(tokens, at + 1)) < tokens->end; at = next)
    if (list[next].line != list[at].line || list[next].file != list[at].file) break;
  return at;
}

static size_t first_from_line(const pp_list *source, uint64_t line) {
  size_t low = 0;
  for (size_t high = source->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (source->items[middle].line < line)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The source's tokens from `first` to the end of its line. */
static pp_list rest_of_line(const pp_list *source, size_t first) {
  return (pp_list){source->items + first, first_from_line(source, source->items[first].line + 1ULL) - first,
                   0};
}

static bool is_as_written(const struct tokens *tokens, uint32_t first, const pp_list *line) {
  placement placed = {0};
  bool is_same = tokens->list.items[first].line == line->items[0].line &&
                 match(tokens, first, line, &placed) &&
                 placed.items[placed.count - 1].token == last_on_line(tokens, first);
  free(placed.items);
  return is_same;
}

/* The last "(" that the line leaves open, or its length. */
static size_t find_open_parenthesis(const pp_list *line) {
  size_t depth = 0;
  for (size_t at = line->count; at--;) {
    depth += pp_is(line, at, ")");
    if (pp_is(line, at, "(") && !depth--) return at;
  }
  return line->count;
}

/* Whether the line holds these tokens. Only the first with their name is tried, to keep it linear. */
static bool holds(const struct tokens *tokens, struct joined_line joined, const pp_list *wanted) {
  uint32_t at = joined.first;
  while (at <= joined.last && !span_equal(spelling_of(tokens, at), wanted->items[0].text)) at++;
  placement placed = {0};
  bool is_there = at <= joined.last && match(tokens, at, wanted, &placed);
  free(placed.items);
  return is_there;
}

/* In `CHECK(f(a,` and `b));` nothing that counts starts on the second line. */
static bool only_a_plain_call_goes_on(const struct tokens *tokens, const pp_list *source,
                                      struct joined_line joined, size_t open) {
  enum { MAX_TOKENS = 200 };
  size_t end = open + 1;
  for (size_t depth = 1; depth; end++) {
    if (end == source->count || end - open > MAX_TOKENS) return false;
    if (strchr("{?#", *source->items[end].text.bytes) || pp_is(source, end, "&&") ||
        pp_is(source, end, "||") || pp_is(source, end, "and") || pp_is(source, end, "or"))
      return false;
    depth += pp_is(source, end, "(") - pp_is(source, end, ")");
  }
  pp_list statement = {source->items + joined.written, end + 1 - joined.written, 0};
  return open > joined.written && pp_is(source, end, ")") && pp_is(source, end + 1, ";") &&
         end + 2 < source->count && source->items[end + 2].starts_line &&
         find_open_parenthesis(&statement) == statement.count &&
         holds(tokens, joined, &(pp_list){source->items + open - 1, end - open + 1, 0});
}

/* Parting lines costs a run of the preprocessor, so this rules out what it can. */
static bool may_be_joined(const struct tokens *tokens, const pp_list *source, struct joined_line joined) {
  pp_list line = rest_of_line(source, joined.written);
  size_t after = joined.written + line.count, open = find_open_parenthesis(&line);
  if (line.items[0].line != tokens->list.items[joined.first].line) return true; /* after a lone backslash */
  if (after == source->count) return false;
  pp_list next = rest_of_line(source, after);
  bool is_open = open < line.count;
  return (is_open || !next.items[0].starts_line || pp_is(&next, 0, "(")) &&
         !is_as_written(tokens, joined.first, &line) &&
         !is_as_written(tokens, skip_directives(tokens, joined.last + 1), &next) &&
         !(is_open && only_a_plain_call_goes_on(tokens, source, joined, joined.written + open));
}

struct joined_lines joined_lines_find(const struct tokens *tokens, const struct span *sources) {
  struct joined_lines lines = {.sources = {must_calloc(tokens->files.count, sizeof(struct pp_text))}};
  for (size_t i = 0; i < tokens->files.count; i++)
    lines.sources.items[lines.sources.count++] = pp_text_read(sources[i]);
  for (uint32_t at = 1; (at = skip_directives(tokens, at)) < tokens->end;) {
    const struct token *token = &tokens->list.items[at];
    const pp_list *source = &lines.sources.items[token->file].tokens;
    struct joined_line line = {at, last_on_line(tokens, at), first_from_line(source, token->line)};
    if (line.written < source->count && may_be_joined(tokens, source, line)) LIST_ADD(&lines.list, line);
    at = line.last + 1;
  }
  return lines;
}

void joined_lines_free(struct joined_lines *lines) {
  EACH(source, &lines->sources) pp_text_free(source);
  free(lines->sources.items);
  free(lines->list.items);
}

/* Empty if the expansion is not the preprocessor's. */
static placement try_expansion(struct expander *expander, const struct tokens *tokens, const pp_list *source,
                               struct joined_line line) {
  pp_list expanded = {0};
  placement placed = {0};
  bool is_right = expand_line(expander, source, line.written, &expanded) &&
                  match(tokens, line.first, &expanded, &placed) && placed.count &&
                  placed.items[placed.count - 1].token >= line.last;
  EACH(token, &placed)
    is_right &= tokens->list.items[token->token].file == tokens->list.items[line.first].file;
  if (!is_right) placed.count = 0;
  free(expanded.items);
  return placed;
}

static bool have_same_lines(const placement *a, const placement *b) {
  for (size_t i = 0; i < a->count && i < b->count; i++)
    if (a->items[i].line != b->items[i].line) return false;
  return a->count == b->count;
}

/* Where an #if asks what only the compiler knows, the output must tell the two answers apart. */
static placement place(struct expander *expander, const struct tokens *tokens, const pp_list *source,
                       struct joined_line line) {
  expander->guess = (struct guess){.value = true};
  placement placed = try_expansion(expander, tokens, source, line);
  if (!expander->guess.was_used) return placed;
  expander->guess.value = false;
  placement other = try_expansion(expander, tokens, source, line);
  if (!placed.count) {
    free(placed.items);
    return other;
  }
  if (other.count && !have_same_lines(&placed, &other)) placed.count = 0;
  free(other.items);
  return placed;
}

/* The line may begin among the arguments of a call that left no tokens, and then that call is the start. */
static placement place_from_any_start(struct expander *expander, const struct tokens *tokens,
                                      const pp_list *source, struct joined_line line) {
  const struct token *first = &tokens->list.items[line.first], *before = first - 1;
  while (before->symbol == S_DIRECTIVE) before--;
  placement placed = place(expander, tokens, source, line);
  for (int tries = 0; !placed.count && line.written && tries < MAX_EARLIER_STARTS; tries++) {
    uint32_t earlier = source->items[line.written - 1].line;
    if (before->file == first->file && before->written_line >= earlier) break;
    line.written = first_from_line(source, earlier);
    free(placed.items);
    placed = place(expander, tokens, source, line);
    if (placed.count && placed.items[0].line < first->line) placed.count = 0;
  }
  return placed;
}

static int compare_as_written(const void *left, const void *right) {
  const struct placed_token *a = left, *b = right;
  return a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->first_copy, b->first_copy);
}

static void apply(placement *placed, struct tokens *tokens) {
  SCOPED(map_free) struct map first_copies = {0};
  uint32_t order = placed->items[0].token - 1, previous = 0;
  EACH(token, placed) {
    uint32_t first = (uint32_t)map_get(&first_copies, token->origin);
    must(map_set(&first_copies, token->origin, token->first_copy = first ? first : token->token));
  }
  LIST_SORT(placed, compare_as_written);
  EACH(token, placed) {
    order += token->first_copy != previous;
    previous = token->first_copy;
    tokens->list.items[token->token].written_line = token->line;
    tokens->list.items[token->token].written_order = order;
  }
}

void joined_lines_part(const struct joined_lines *lines, const struct tokens *with_macros,
                       struct tokens *tokens) {
  if (with_macros->end != tokens->end) return;
  SCOPED(definitions_free) struct definitions definitions = definitions_read(with_macros);
  SCOPED(expander_free)
  struct expander expander = {&definitions,
                              .work_left = WORK_FOR_ANY_UNIT + (size_t)WORK_PER_TOKEN * tokens->end};
  uint32_t done = 0;
  EACH(line, &lines->list) {
    if (line->first <= done) continue;
    /* A #define among the arguments is read before they are expanded. */
    definitions_advance(&definitions, line->last);
    const pp_list *source = &lines->sources.items[tokens->list.items[line->first].file].tokens;
    placement placed = place_from_any_start(&expander, tokens, source, *line);
    if (placed.count) {
      done = placed.items[placed.count - 1].token;
      apply(&placed, tokens);
    }
    free(placed.items);
  }
}
