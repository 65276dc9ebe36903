#include "common/text/word_list.h"

#include <string.h>

static bool equals(const char *text, const char *word, size_t length, bool in_any_case) {
  for (size_t i = 0; i < length; i++)
    if ((in_any_case && text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != word[i])
      return false;
  return true;
}

size_t word_list_find(const char *list, struct span text, unsigned how) {
  for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' '))
    if ((how & (WORD_STARTS | WORD_ENDS) ? length <= text.size : length == text.size) &&
        equals(how & WORD_ENDS ? span_end(text) - length : text.bytes, list, length, how & WORD_IN_ANY_CASE))
      return length;
  return 0;
}

bool word_list_has(const char *list, const char *word) {
  return word_list_find(list, (struct span){word, strlen(word)}, WORD_IS_WHOLE);
}
