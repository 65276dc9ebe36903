#include "common/binary/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/hash.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status); /* in libsupc++.a */

/* The demangler refuses names of over 1,024 bytes, which template libraries do produce. Their scopes and
 * function come first and are simple; a hash stands for the rest, and keeps instantiations apart. */
static char *demangle_start(const char *symbol) {
  struct buffer name = {0};
  bool nested = symbol[2] == 'N';
  const char *at = symbol + 2 + nested;
  while (isdigit((unsigned char)*at) && (nested || !name.size)) {
    char *part = NULL;
    size_t length = strtoul(at, &part, 10);
    if (strnlen(part, length) < length) break;
    if (name.size) buffer_add_text(&name, "::");
    buffer_add(&name, part, length);
    at = part + length;
  }
  if (name.size) buffer_printf(&name, "<...%016lx>", (unsigned long)hash_bytes(symbol, strlen(symbol)));
  if (name.size && !name.failed) return name.data;
  buffer_free(&name);
  return strdup(symbol);
}

char *demangle(const char *symbol) {
  /* Without the prefix a kernel declared extern "C" and named "f" would come out as "float". */
  if (strncmp(symbol, "_Z", 2)) return strdup(symbol);
  int status = 0;
  char *name = __cxa_demangle(symbol, NULL, NULL, &status);
  return name ? name : demangle_start(symbol);
}
