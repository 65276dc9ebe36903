#include "common/text/name_list.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NAMES = 20, MOST_BYTES = 600, MOST_BYTES_A_NAME = 250 };

void name_list_add(struct name_list *list, const char *format, ...) {
  size_t size = strlen(list->text);
  if (list->count++ >= MOST_NAMES || size > MOST_BYTES) return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(stpcpy(list->text + size, list->listed++ ? ", " : ""), MOST_BYTES_A_NAME, format, arguments);
  va_end(arguments);
}

const char *name_list_end(struct name_list *list) {
  size_t size = strlen(list->text), cut = list->count - list->listed;
  if (cut) snprintf(list->text + size, sizeof list->text - size, " and %zu more", cut);
  return list->count ? list->text : "none";
}
