#include "instrument/host/live_macros.h"

#include <string.h>

#include "common/hash.h"
#include "common/scoped.h"
#include "instrument/macros/definitions.h"

static uint64_t key_of_first_word(struct span text) {
  return hash_bytes(text.bytes, (size_t)(skip_word_or_literal(text.bytes, span_end(text)) - text.bytes));
}

static void add_words(struct span text, struct map *words) {
  for (const char *at = text.bytes; at < span_end(text);) {
    const char *after = skip_word_or_literal(at, span_end(text));
    if (after > at) must(map_set(words, hash_bytes(at, (size_t)(after - at)), 1));
    at = after > at ? after : at + 1;
  }
}

/* The preprocessor has expanded those of OpenMP. */
static void add_words_of_pragmas(const char *text, struct map *words) {
  static const char start[] = "\n#pragma ";
  for (const char *at = text; (at = strstr(at, start));) {
    at += strlen(start);
    struct span line = span_between(at, strchrnul(at, '\n'));
    if (!span_starts_with(line, "omp ") && !span_holds(line, "diagnostic")) add_words(line, words);
  }
}

/* What it expanded to would be expanded again. */
static bool names_itself(struct span line) {
  SCOPED(map_free) struct map words = {0};
  add_words(span_between(skip_word_or_literal(line.bytes, span_end(line)), span_end(line)), &words);
  return map_get(&words, key_of_first_word(line));
}

void live_macros_keep(const struct tokens *tokens, char *text) {
  SCOPED(definitions_free) struct definitions definitions = definitions_read(tokens);
  SCOPED(map_free) struct map live = {0};
  add_words_of_pragmas(text, &live);
  for (size_t known = 0; known != live.count;) {
    known = live.count;
    EACH(macro, &definitions.list)
      if (map_get(&live, key_of_first_word(macro->line))) add_words(macro->line, &live);
  }
  EACH(macro, &definitions.list) {
    if (map_get(&live, key_of_first_word(macro->line)) && !names_itself(macro->line)) continue;
    size_t keyword = strlen(macro->is_undefined ? "#undef " : "#define ");
    memset(text + (macro->line.bytes - text) - keyword, ' ', keyword + macro->line.size);
  }
}
