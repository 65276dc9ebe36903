#include "analysis/uses/line_numbers.h"

#include "analysis/source/outline.h"
#include "analysis/uses/traits.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"

struct use {
  uint64_t macro, word;
};

typedef LIST(struct use) use_list;

/* Pasting can make the name of any macro. */
static const struct span pasted = {"##", 2};

static void read_definition(struct span directive, use_list *uses) {
  if (!span_is(take_token(&directive), "define")) return;
  uint64_t macro = hash_span(take_token(&directive));
  if (span_holds(directive, pasted.bytes)) LIST_ADD(uses, (struct use){macro, hash_span(pasted)});
  for (struct span token; (token = take_token(&directive)).size;)
    if (is_word_byte(*token.bytes)) LIST_ADD(uses, (struct use){macro, hash_span(token)});
}

static void read_source(struct line_numbers *numbers, const char *location, use_list *uses) {
  SCOPED(buffer_free) struct buffer text = {0};
  struct error ignored;
  if (!file_is_regular(location) || !file_read(location, &text, &ignored)) return;
  SCOPED(blanked_text_free)
  struct blanked_text code = outline_blank(must_text(&text), text.size, BLANK_COMMENTS_AND_LITERALS);
  struct span rest = {code.copy, text.size};
  for (struct span token; (token = take_token(&rest)).size;) {
    struct span after = rest;
    if (span_is(token, "#")) read_definition(take_directive(&after), uses);
    numbers->sees_callers |= traits_word_sees_callers(token);
  }
}

struct line_numbers line_numbers_find(const struct project *project) {
  struct line_numbers numbers = {0};
  SCOPED_FREE use_list uses = {0};
  EACH(file, &project->all)
    if (!traits_are_ignored(file->path)) read_source(&numbers, file->location, &uses);
  must(map_set(&numbers.names, hash_span((struct span){"__LINE__", sizeof "__LINE__" - 1}), true));
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH(use, &uses) {
      if (!map_get(&numbers.names, use->word) || map_get(&numbers.names, use->macro)) continue;
      must(map_set(&numbers.names, use->macro, true));
      has_grown = must(map_set(&numbers.names, hash_span(pasted), true));
    }
  }
  return numbers;
}

void line_numbers_free(struct line_numbers *numbers) {
  map_free(&numbers->names);
}

bool line_numbers_are_in(const struct line_numbers *numbers, struct span code) {
  for (struct span token; (token = take_token(&code)).size;)
    if (map_get(&numbers->names, hash_span(token))) return true;
  return false;
}
