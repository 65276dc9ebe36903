/* Gives the tokens in a macro's arguments the lines where they were written. */
#pragma once

#include "instrument/base/command_line.h"
#include "instrument/sources/source_filter.h"

/* If a call spans lines, it repeats the step that preprocessed the input of `stage`, to learn the macros.
 * With no stage, the tokens' own text has them. */
void find_written_lines(const struct command_line *stage, const struct sources *sources,
                        struct tokens *tokens);
