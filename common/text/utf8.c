#include "common/text/utf8.h"

#include <string.h>
#include <utf8proc.h>

#include "common/must.h"

/* The size of the first character, or 0 if it is not well-formed. */
static size_t character_size(const char *text, size_t size) {
  int32_t code;
  utf8proc_ssize_t step =
      *text & 0x80 ? utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)size, &code) : 1;
  return step > 0 ? (size_t)step : 0;
}

void utf8_add_repaired(struct buffer *out, const char *text, size_t size) {
  size_t copied = 0;
  for (size_t at = 0; at < size;) {
    size_t step = character_size(text + at, size - at);
    at += step ? step : 1;
    if (step) continue;
    buffer_add(out, text + copied, at - 1 - copied);
    buffer_add_text(out, UTF8_REPLACEMENT);
    copied = at;
  }
  buffer_add(out, text + copied, size - copied);
}

char *utf8_repaired(const char *text) {
  struct buffer copy = {0};
  utf8_add_repaired(&copy, text, strlen(text));
  return must(copy.failed ? NULL : copy.data);
}

size_t utf16_length(const char *text, size_t size) {
  size_t length = 0;
  for (size_t at = 0; at < size;) {
    size_t step = character_size(text + at, size - at);
    at += step ? step : 1;
    length += step == 4 ? 2 : 1;
  }
  return length;
}
