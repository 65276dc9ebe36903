/* A command as a list of words that it does not own, always followed by NULL. */
#pragma once

#include <stdbool.h>

#include "common/must.h"

struct command_line {
  LIST(char *) words;
};

void command_add(struct command_line *command, const char *word);
struct command_line command_copy(char *const *words);
void command_free(struct command_line *command);
void command_free_words(struct command_line *command); /* for one that does own them */

/* The index of the word, or 0; the program's own name does not count. */
size_t command_find(const struct command_line *command, const char *word);
size_t command_find_ending(const struct command_line *command, const char *ending);

/* The word after an option, or "". */
const char *command_value(const struct command_line *command, const char *option);

/* Does nothing if the option is absent. */
void command_set_value(struct command_line *command, const char *option, const char *value);
bool command_remove(struct command_line *command, const char *word);
