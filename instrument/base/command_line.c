#include "instrument/base/command_line.h"

#include <stdlib.h>
#include <string.h>

void command_add(struct command_line *command, const char *word) {
  LIST_ADD(&command->words, (char *)word);
  LIST_ADD(&command->words, NULL);
  command->words.count--;
}

struct command_line command_copy(char *const *words) {
  struct command_line command = {0};
  do command_add(&command, *words);
  while (*++words);
  return command;
}

void command_free(struct command_line *command) {
  free(command->words.items);
  *command = (struct command_line){0};
}

void command_free_words(struct command_line *command) {
  EACH(word, &command->words) free(*word);
  command_free(command);
}

size_t command_find(const struct command_line *command, const char *word) {
  for (size_t i = 1; i < command->words.count; i++)
    if (!strcmp(command->words.items[i], word)) return i;
  return 0;
}

size_t command_find_ending(const struct command_line *command, const char *ending) {
  for (size_t i = 1; i < command->words.count; i++) {
    size_t length = strlen(command->words.items[i]);
    if (length >= strlen(ending) && !strcmp(command->words.items[i] + length - strlen(ending), ending))
      return i;
  }
  return 0;
}

const char *command_value(const struct command_line *command, const char *option) {
  size_t at = command_find(command, option);
  return at && at + 1 < command->words.count ? command->words.items[at + 1] : "";
}

void command_set_value(struct command_line *command, const char *option, const char *value) {
  size_t at = command_find(command, option);
  if (at && at + 1 < command->words.count) command->words.items[at + 1] = (char *)value;
}

bool command_remove(struct command_line *command, const char *word) {
  size_t at = command_find(command, word);
  if (at)
    memmove(&command->words.items[at], &command->words.items[at + 1],
            (command->words.count-- - at) * sizeof(char *));
  return at;
}
