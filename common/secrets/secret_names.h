/* Which names of options, variables, keys and headers stand for a credential, and which values are one. */
#pragma once

#include "common/text/word_list.h"

enum secrecy {
  NOT_SECRET,
  SECRET,
  SECRET_UNLESS_NUMBER, /* like --key and --pass, which benchmarks have too */
  SECRET_IF_COLON,      /* like --user NAME:PASSWORD */
};

/* Letter case and the style of a name do not matter: --api-key, apiKey and API_KEY are one. */
enum secrecy secrecy_of(struct span name);

/* Like --no-password and --use-auth, after which the next word is no value. */
bool is_switch(struct span name);

/* It has the prefix that a well-known service gives its tokens. */
bool is_known_token(struct span text);

/* Whether the text is one of the lower-case words of `list`, which spaces part. */
static inline bool is_one_of(struct span text, const char *list) {
  return word_list_find(list, text, WORD_IN_ANY_CASE);
}

/* Unlike those of ctype.h, these do not depend on the program's locale. */
static inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

static inline bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

static inline bool is_letter(char c) {
  return is_lower(c) || is_upper(c);
}
