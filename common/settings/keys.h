/* The keys of .cucov.ini. Every command checks the whole file, so they are listed apart from the flags that
 * they stand for; a test compares the two. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

enum key_kind {
  KEY_TEXT,
  KEY_WORD, /* in any case */
  KEY_SWITCH,
  KEY_PERCENT,
  KEY_PATH,  /* from the file's folder */
  KEY_GLOBS, /* several to a line */
  KEY_TEXTS, /* one to a line */
};

struct key {
  const char *section, *name;
  enum key_kind kind;
  bool is_for_diff;     /* as well as for its own section */
  const char *variable; /* of a command's flag, where that wins over the file */
};

/* These take any case, and a name also with underscores, or with the dashes of a flag. */
bool key_section_exists(const char *section, struct error *error);
const struct key *key_find(const char *section, const char *name, struct error *error);

static inline bool key_is_list(const struct key *key) {
  return key->kind == KEY_GLOBS || key->kind == KEY_TEXTS;
}
