/* Keeps credentials out of what is stored. Each becomes "***" whatever it was, so a test that is named after
 * its command keeps its name when they change. The collector runs this, so it never exits or prints. */
#pragma once

#include "common/buffer.h"

/* Adds a command line to `out`, with spaces between its words. In `words` a NUL parts them, which tells where
 * a secret with spaces ends. True if anything was hidden. */
bool secrets_hide_in_words(const char *words, size_t size, struct buffer *out);

/* For text that a shell would still have to split. The caller frees the result, which is NULL if memory ran
 * out. */
char *secrets_hide(const char *text);

bool secrets_are_in(const char *text);
