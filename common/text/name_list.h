/* The names that a message offers when what the user asked for matches none. It starts as {0}. */
#pragma once

#include <stddef.h>

struct name_list {
  char text[900];
  size_t count, listed;
};

/* Only the first few are kept, so that they fit in a `struct error`. */
void name_list_add(struct name_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Ends the list, and gives a text like "a, b and 3 more" or "none". */
const char *name_list_end(struct name_list *list);
