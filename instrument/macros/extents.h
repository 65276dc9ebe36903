/* Finds where a stretch of preprocessed tokens stands in its source. Each line's tokens are matched with
 * those that were written there, among which a name that did not survive is a macro and may have become
 * anything. A token has a place only if all ways to match agree on it. */
#pragma once

#include "common/binary/notes.h"
#include "common/span.h"
#include "instrument/cxx/lexer.h"

/* It starts as {.tokens = ...}, and keeps what it has matched. */
struct extent_finder {
  const struct tokens *tokens;
  struct written_file *files; /* for each of the tokens' files */
  struct token_place *places; /* for each token */
};

/* Of the tokens from `begin` up to `end`; `source` is the text of the first one's file. It is empty if an end
 * lies inside a macro's expansion, or is in doubt. */
struct extent extent_find(struct extent_finder *finder, struct span source, uint32_t begin, uint32_t end);
void extent_finder_free(struct extent_finder *finder);
