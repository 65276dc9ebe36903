/* Says for each token of a preprocessed program where it was written. */
#pragma once

#include "instrument/cxx/lexer.h"
#include "instrument/strings/origins.h"

struct token_origin {
  const struct program_text *text; /* NULL if it comes from a file on disk */
  uint32_t holder;                 /* as in struct origin */
  uint32_t line;                   /* in the holder, or else in the text or file */
};

/* Gives tokens that come from the program's texts the number of their line there, whatever #line says, and
 * returns for each of the tokens' files the text that it is, or NULL. The caller frees the array. */
const struct program_text **relocate_to_texts(const struct origins *origins, struct tokens *tokens);

/* One for each token, by its `written_line`. The caller frees them. */
struct token_origin *relocate_to_holders(const struct origins *origins, const struct tokens *tokens,
                                         const struct program_text *const *texts);

/* Blanks all in a holder's text that is not in the program, so that what is left reads as C++. */
void relocate_keep_code(const struct origins *origins, uint32_t holder, struct buffer *text);
