/* Users' text is bytes, but JSON, XML and HTML must be UTF-8. */
#pragma once

#include "common/buffer.h"

#define UTF8_REPLACEMENT "\xEF\xBF\xBD"

/* Of the first character; 0 if it is cut short, overlong, a surrogate or past U+10FFFF. `left` is not 0. */
size_t utf8_character_size(const char *text, size_t left);

/* Appends the text, with U+FFFD for each byte that is no part of a well-formed character. */
void utf8_add_repaired(struct buffer *out, const char *text, size_t size);
