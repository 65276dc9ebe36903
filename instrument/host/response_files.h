/* The words in a file that a command names as @FILE, as GCC and Clang read them. */
#pragma once

#include "instrument/base/command_line.h"

/* Adds the words, with each file's in its place. New words are also added to `owned`. False if a file is
 * missing, can be read only once, or names itself. */
bool response_files_expand(char *const *words, struct command_line *expanded, struct command_line *owned);

/* Adds the words of a file's text to `words`, which then owns them. */
void response_text_split(const char *text, struct command_line *words);

/* "@FILE" for words that may be too many for a command line, or else NULL. The caller frees it. */
char *response_file_if_long(char *const *words);
