/* Kinds of byte that several scanners share. */
#pragma once

#include <ctype.h>
#include <stdbool.h>

static inline bool is_name_byte(char byte) {
  return isalnum((unsigned char)byte) || byte == '_';
}

static inline bool ends_line(char byte) {
  return byte == '\n' || byte == '\r';
}
