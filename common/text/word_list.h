/* Lists of words that spaces part, like "-c --compile". */
#pragma once

#include "common/span.h"

enum word_match {
  WORD_IS_WHOLE = 0,
  WORD_STARTS = 1 << 0,
  WORD_ENDS = 1 << 1,
  WORD_IN_ANY_CASE = 1 << 2, /* of ASCII letters, whatever the locale. The list is in lower case. */
};

/* The length of the first word that the text is, or starts or ends with. 0 if there is none. */
size_t word_list_find(const char *list, struct span text, unsigned how);

bool word_list_has(const char *list, const char *word);
