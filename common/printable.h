/* Which of users' text a terminal may get as it is, and how the rest is spelled out. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The size of the first character, or 0 if its first byte must be spelled out, as a control or no UTF-8. */
size_t printable_size(const char *text, int32_t *code);

struct spelled_byte {
  char text[5];
};

/* Like \n or \x1b. */
struct spelled_byte printable_spelling(char byte);
