#include "common/binary/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/hash.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status); /* in libsupc++.a */

/* Under -rdc a static kernel's symbol follows a name for its unit, like __nv_static_4__a_b__Z1kv. */
static const char *without_unit(const char *symbol) {
  static const char prefix[] = "__nv_static_";
  if (strncmp(symbol, prefix, strlen(prefix))) return symbol;
  char *unit = NULL;
  size_t length = strtoul(symbol + strlen(prefix), &unit, 10);
  return length < strlen(unit) && unit[length + 1] == '_' ? unit + length + 2 : symbol;
}

/* A mangled name starts with its scopes and function, which are simple. Gives what follows them. */
static const char *add_plain_names(struct buffer *name, const char *symbol) {
  static const char anonymous[] = "_GLOBAL__N";
  bool nested = symbol[2] == 'N';
  const char *at = symbol + 2 + nested;
  while (isdigit((unsigned char)at[*at == 'L']) && (nested || !name->size)) {
    char *part = NULL;
    size_t length = strtoul(at + (*at == 'L'), &part, 10);
    if (strnlen(part, length) < length) break;
    at = part + length;
    if (!strncmp(part, anonymous, strlen(anonymous))) continue;
    if (name->size) buffer_add_text(name, "::");
    buffer_add(name, part, length);
  }
  return at;
}

static char *name_or_symbol(struct buffer *name, const char *symbol) {
  if (name->size && !name->failed) return name->data;
  buffer_free(name);
  return strdup(symbol);
}

/* The demangler refuses names of over 1,024 bytes, which template libraries do produce. A hash stands for
 * their arguments, and keeps instantiations apart. */
static char *demangle_start(const char *symbol) {
  struct buffer name = {0};
  add_plain_names(&name, symbol);
  if (name.size) buffer_printf(&name, "<...%016lx>", (unsigned long)hash_text(symbol));
  return name_or_symbol(&name, symbol);
}

char *demangle(const char *symbol) {
  symbol = without_unit(symbol);
  /* Without the prefix a kernel declared extern "C" and named "f" would come out as "float". */
  if (strncmp(symbol, "_Z", 2)) return strdup(symbol);
  int status = 0;
  char *name = __cxa_demangle(symbol, NULL, NULL, &status);
  return name ? name : demangle_start(symbol);
}

char *demangle_template(const char *symbol, bool *is_instantiation) {
  symbol = without_unit(symbol);
  struct buffer name = {0};
  *is_instantiation = !strncmp(symbol, "_Z", 2) && *add_plain_names(&name, symbol) == 'I';
  return name_or_symbol(&name, symbol);
}

/* nvcc names the scope of a unit's local things after its full path, and sometimes after its own process. */
uint64_t hash_kernel_name(uint64_t earlier, const char *name) {
  for (const char *found; (found = strstr(name, "_INTERNAL_"));) {
    earlier = hash_more(earlier, name, (size_t)(found - name));
    for (name = found; *name == '_' || isalnum((unsigned char)*name);) name++;
  }
  return hash_more_text(earlier, name);
}
