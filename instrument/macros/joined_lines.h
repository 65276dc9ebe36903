/* The preprocessor puts all of a macro's call on the line where it starts. This gives the tokens of its
 * arguments the lines where they were written: it expands the call again, keeping lines, and believes the
 * result only if it is what the preprocessor wrote, token for token. Clang also joins the lines around a
 * backslash or a comment, which are parted in the same way. */
#pragma once

#include "instrument/cxx/lexer.h"
#include "instrument/macros/pp_tokens.h"

struct joined_line {
  uint32_t first, last; /* the tokens that the preprocessor put on it */
  size_t written;       /* the first in its source */
};

struct joined_lines {
  LIST(struct joined_line) list;
  LIST(struct pp_text) sources; /* for each of the tokens' files */
};

/* Lists the lines to which later ones may have been joined. `sources` has the text of each of the tokens'
 * files, which is empty for those of no interest. */
struct joined_lines joined_lines_find(const struct tokens *tokens, const struct span *sources);
void joined_lines_free(struct joined_lines *lines);

/* Sets the tokens' `written_line` and `written_order`. `with_macros` is the same unit, preprocessed with -dD.
 */
void joined_lines_part(const struct joined_lines *lines, const struct tokens *with_macros,
                       struct tokens *tokens);
