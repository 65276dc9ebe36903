/* Users' text is bytes, but JSON, XML and HTML must be UTF-8. */
#pragma once

#include "common/buffer.h"

#define UTF8_REPLACEMENT "\xEF\xBF\xBD"

/* Appends the text, with U+FFFD for each byte that is no part of a well-formed character. */
void utf8_add_repaired(struct buffer *out, const char *text, size_t size);

/* Likewise, as a copy that the caller frees. */
char *utf8_repaired(const char *text);

/* How long the repaired text is in JavaScript, which counts in UTF-16. */
size_t utf16_length(const char *text, size_t size);
