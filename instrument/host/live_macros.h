/* Clang preprocesses its input again, so the definitions of macros must go from it. But it left the macros in
 * pragmas like `pack(ALIGNMENT)` as they were, and those are still needed. */
#pragma once

#include "instrument/cxx/lexer.h"

/* Blanks out the others in `text`, which is that of the tokens. */
void live_macros_keep(const struct tokens *tokens, char *text);
