/* Just enough reading of C++ to tell how far an edit can reach. */
#pragma once

#include "common/text/lines.h"

/* A word, a number with its digit separators, "::", or one byte. Empty at the end. */
struct span take_token(struct span *rest);
struct span take_directive(struct span *rest); /* what follows a #, with its continued lines */
bool token_is_one_of(struct span token, const char *const *words); /* which end with NULL */
bool is_word_byte(char c);
bool is_like_macro(struct span word);

/* A source text, and the same with spaces in place of its comments. */
struct blanked_text {
  struct lines written, code;
  char *copy;     /* `code` points into it */
  bool is_closed; /* false if a comment or a raw string is open at the end */
};

enum blanking { BLANK_COMMENTS, BLANK_COMMENTS_AND_LITERALS };

/* The text must outlive the result. */
struct blanked_text outline_blank(const char *text, size_t size, enum blanking blanking);
void blanked_text_free(struct blanked_text *text);

/* A hash that texts share if they differ only in comments and layout. */
uint64_t outline_meaning(struct span text);

struct outline {
  uint64_t
      skeleton; /* a hash of the braces, semicolons, labels and the keywords that steer control, in order */
  int depth, least_depth; /* of braces: at the end, and the lowest on the way */
  int blocks_at_least_depth;
  bool is_whole;      /* whole statements, which nothing jumps into; so is no code at all */
  bool has_directive; /* other than #pragma */
  bool acts_unrun;    /* declares something that matters even to code that never passes it */
  bool may_declare;   /* anything */
  bool declares_above_label;
};

/* `code` has its comments and literals blanked. */
struct outline outline_of(struct span code);

/* Whether control can jump into the rest of a block. `code` starts `depth` blocks further in. */
bool outline_has_label_in_block(struct span code, int depth);

bool outline_has_word(struct span code, const char *word);
bool outline_starts_with_word(struct span code, const char *word);
