#include "common/printable.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

size_t printable_size(const char *text, int32_t *code) {
  enum { LAST_CONTROL = 0x9F };
  *code = (unsigned char)*text;
  if (*code < 0x80) return *code >= ' ' && *code != 0x7F;
  utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);
  return size > 0 && *code > LAST_CONTROL ? size : 0;
}

struct spelled_byte printable_spelling(char byte) {
  struct spelled_byte spelled = {{'\\', byte == '\n' ? 'n' : byte == '\t' ? 't' : byte == '\r' ? 'r' : '\0'}};
  if (!spelled.text[1]) snprintf(spelled.text, sizeof spelled.text, "\\x%02x", (unsigned char)byte);
  return spelled;
}
