#include "common/text/utf8.h"

#include <string.h>
#include <utf8proc.h>

#include "common/must.h"

void utf8_add_repaired(struct buffer *out, const char *text, size_t size) {
  size_t copied = 0;
  for (size_t at = 0; at < size;) {
    int32_t code;
    utf8proc_ssize_t step =
        text[at] & 0x80 ? utf8proc_iterate((const uint8_t *)text + at, size - at, &code) : 1;
    at += step > 0 ? step : 1;
    if (step > 0) continue;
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
