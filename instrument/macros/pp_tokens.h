/* Tokens as the preprocessor sees them, before it has expanded anything. */
#pragma once

#include <stdint.h>

#include "common/must.h"
#include "common/span.h"

enum pp_kind {
  PP_WORD,
  PP_NUMBER,
  PP_OTHER,
  PP_ANY, /* one token whose spelling is not worked out, like that of __LINE__ or #x */
};

struct pp_token {
  struct span text;
  uint64_t origin; /* the same in all copies of a token that was written once */
  uint32_t line;
  enum pp_kind kind;
  bool starts_line; /* one that no backslash or comment joins to the line before */
  bool is_final;    /* it names a macro that must not be expanded again */
};

typedef LIST(struct pp_token) pp_list;

struct pp_text {
  struct buffer joined; /* without backslashes at the ends of lines; the tokens point into it */
  pp_list tokens;
};

struct pp_text pp_text_read(struct span text);
void pp_text_free(struct pp_text *text);

/* Whether there is such a token, with this spelling. */
static inline bool pp_is(const pp_list *list, size_t at, const char *spelling) {
  return at < list->count && span_is(list->items[at].text, spelling);
}
