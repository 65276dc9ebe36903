#include "common/settings/keys.h"

#include <ctype.h>
#include <string.h>

#include "common/must.h"
#include "common/scoped.h"
#include "common/span.h"

static const struct key keys[] = {
    {"build", "level", .kind = KEY_WORD},
    {"build", "eager", .kind = KEY_SWITCH},
    {"build", "side", .kind = KEY_WORD},
    {"build", "include", .kind = KEY_GLOBS},
    {"build", "exclude", .kind = KEY_GLOBS},
    {"build", "root", .kind = KEY_PATH},
    {"build", "profile", .kind = KEY_PATH},
    {"build", "explain", .kind = KEY_SWITCH},
    {"run", "db", KEY_PATH, .variable = "CUCOV_DB"},
    {"run", "run", .kind = KEY_TEXT},
    {"run", "test", KEY_TEXT, .variable = "CUCOV_TEST"},
    {"run", "label", .kind = KEY_TEXTS},
    {"run", "array", KEY_TEXTS, .variable = "CUCOV_ARRAY"},
    {"run", "no-jit", KEY_SWITCH, .variable = "CUCOV_JIT"},
    {"report", "db", KEY_PATH, .variable = "CUCOV_DB"},
    {"report", "run", .kind = KEY_TEXT},
    {"report", "format", .kind = KEY_WORD},
    {"report", "output", .kind = KEY_PATH},
    {"report", "annotate", .kind = KEY_SWITCH},
    {"report", "mcdc", .kind = KEY_SWITCH},
    {"report", "fail-under", .kind = KEY_PERCENT},
    {"report", "fail-under-branches", .kind = KEY_PERCENT},
    {"report", "fail-under-mcdc", .kind = KEY_PERCENT},
    {"report", "allow-incomplete", .kind = KEY_SWITCH},
    {"report", "patch", .kind = KEY_PATH},
    {"report", "test", .kind = KEY_TEXT},
    {"report", "kernel", .kind = KEY_TEXT},
    {"report", "launch", .kind = KEY_TEXT},
    {"report", "arch", .kind = KEY_WORD},
    {"report", "full-names", KEY_SWITCH, .is_for_diff = true},
    {"report", "all", KEY_SWITCH, .is_for_diff = true},
    {"report", "side", KEY_WORD, .is_for_diff = true},
    {"report", "include", KEY_GLOBS, .is_for_diff = true},
    {"report", "exclude", KEY_GLOBS, .is_for_diff = true},
    {"report", "root", KEY_PATH, .is_for_diff = true},
};

static bool spells(const char *typed, const char *name) {
  struct span rest = span_trim((struct span){typed, strlen(typed)});
  if (span_starts_with(rest, "--")) rest = span_after(rest, 2);
  if (rest.size != strlen(name)) return false;
  for (size_t i = 0; i < rest.size; i++)
    if (name[i] == '-' ? !strchr("-_ ", rest.bytes[i]) : tolower((unsigned char)rest.bytes[i]) != name[i])
      return false;
  return true;
}

bool key_section_exists(const char *section, struct error *error) {
  for (const struct key *key = keys; key < keys + LENGTH(keys); key++)
    if (spells(section, key->section)) return true;
  return failure(error, "there is no section [%s]; the sections are [build], [run] and [report]", section);
}

const struct key *key_find(const char *section, const char *name, struct error *error) {
  SCOPED(buffer_free) struct buffer known = {0};
  const struct key *elsewhere = NULL;
  for (const struct key *key = keys; key < keys + LENGTH(keys); key++) {
    bool is_here = spells(section, key->section);
    if (spells(name, key->name) && is_here) return key;
    if (spells(name, key->name) && !elsewhere) elsewhere = key;
    if (is_here) buffer_printf(&known, "%s%s", known.size ? ", " : "", key->name);
  }
  if (elsewhere)
    error_set(error, "the key \"%s\" belongs under [%s]", name, elsewhere->section);
  else if (known.size)
    error_set(error, "there is no key \"%s\" in [%s], which has %s", name, section, buffer_text(&known));
  else
    error_set(error, "there is no key \"%s\"; keys stand under [build], [run] or [report]", name);
  return NULL;
}
