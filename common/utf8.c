#include "common/utf8.h"

size_t utf8_character_size(const char *text, size_t left) {
  const unsigned char *at = (const unsigned char *)text;
  if (at[0] < 0x80) return 1;
  size_t size = at[0] < 0xC2 ? 0 : at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : at[0] < 0xF5 ? 4 : 0;
  if (!size || size > left) return 0;
  unsigned least = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
  unsigned most = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
  for (size_t i = 1; i < size; i++, least = 0x80, most = 0xBF)
    if (at[i] < least || at[i] > most) return 0;
  return size;
}

void utf8_add_repaired(struct buffer *out, const char *text, size_t size) {
  size_t copied = 0;
  for (size_t at = 0; at < size;) {
    size_t step = utf8_character_size(text + at, size - at);
    at += step;
    if (step) continue;
    buffer_add(out, text + copied, at - copied);
    buffer_add_text(out, UTF8_REPLACEMENT);
    copied = ++at;
  }
  buffer_add(out, text + copied, size - copied);
}
