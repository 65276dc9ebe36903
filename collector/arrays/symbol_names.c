#include "collector/arrays/symbol_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool skip(const char **at, const char *prefix) {
  size_t length = strlen(prefix);
  if (strncmp(*at, prefix, length)) return false;
  *at += length;
  return true;
}

static bool read_length(const char **at, size_t *length) {
  char *end;
  if (!isdigit((unsigned char)**at)) return false;
  *length = strtoul(*at, &end, 10);
  *at = end;
  return *length <= strlen(end);
}

/* Under -rdc, a static device variable is "__nv_static_" length "_" module "_" symbol. */
static const char *without_module(const char *symbol) {
  const char *at = symbol;
  size_t length;
  if (!skip(&at, "__nv_static_") || !read_length(&at, &length) || strlen(at) < length + 2) return symbol;
  return at + length + 2;
}

/* part = ["L"] length identifier */
static bool read_part(const char **at, char *name) {
  size_t length, used = strlen(name);
  skip(at, "L");
  if (!read_length(at, &length) || used + length + 3 > MAX_SOURCE_NAME) return false;
  const char *part = *at;
  *at += length;
  if (!skip(&part, "_INTERNAL") && !skip(&part, "_GLOBAL__N"))
    snprintf(name + used, MAX_SOURCE_NAME - used, "%s%.*s", used ? "::" : "", (int)length, part);
  return true;
}

/* symbol = identifier | "_Z" part | "_ZN" part+ "E" */
bool source_name(const char *symbol, char name[MAX_SOURCE_NAME]) {
  const char *at = without_module(symbol);
  if (!skip(&at, "_Z")) return snprintf(name, MAX_SOURCE_NAME, "%s", at) < MAX_SOURCE_NAME;
  *name = '\0';
  if (!skip(&at, "N")) return read_part(&at, name) && !*at;
  while (!skip(&at, "E"))
    if (!read_part(&at, name)) return false;
  return !*at;
}

/* Levenshtein's, ignoring case. Both are shorter than MAX_SOURCE_NAME. */
static size_t edit_distance(const char *from, const char *to) {
  size_t row[MAX_SOURCE_NAME], length = strlen(to);
  for (size_t j = 0; j <= length; j++) row[j] = j;
  for (size_t i = 0; from[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < length; j++) {
      size_t replaced = diagonal + (tolower((unsigned char)from[i]) != tolower((unsigned char)to[j]));
      diagonal = row[j + 1];
      row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
    }
  }
  return row[length];
}

static const char *last_part(const char *name) {
  const char *colon = strrchr(name, ':');
  return colon ? colon + 1 : name;
}

bool is_near_name(const char *wanted, const char *name) {
  wanted = last_part(wanted);
  name = last_part(name);
  size_t wanted_length = strlen(wanted), length = strlen(name), allowed = 1 + wanted_length / 4;
  if (wanted_length >= MAX_SOURCE_NAME || length >= MAX_SOURCE_NAME) return false;
  if (wanted_length >= 4 && *name != '_' && length <= 3 * wanted_length && strcasestr(name, wanted))
    return true;
  if (length > wanted_length + allowed || wanted_length > length + allowed) return false;
  return edit_distance(wanted, name) <= allowed;
}
