/* Just enough reading of C++ to tell how far an edit can reach. */
#pragma once

#include "common/buffer.h"
#include "common/lines.h"

/* Overwrites comments, and what is inside literals, with spaces. False if a comment or a raw string is open
 * at the end. */
bool outline_blank(char *text, size_t size);

/* The same lines, with spaces for comments. The caller frees them, and `*text`, which they point into. */
struct lines outline_without_comments(const struct lines *source, char **text);

struct outline {
  struct buffer skeleton; /* braces, semicolons, labels and the keywords that steer control, in order */
  int depth, least_depth; /* of braces: at the end, and the lowest on the way */
  int blocks_at_least_depth;
  bool is_whole;      /* whole statements, which nothing jumps into; so is no code at all */
  bool has_directive; /* other than #pragma */
  bool acts_unrun;    /* declares something that matters even to code that never passes it */
  bool may_declare;   /* anything */
  bool declares_above_label;
};

/* `code` has been through outline_blank. The caller frees the skeleton. */
struct outline outline_of(struct span code);

/* Whether control can jump into the rest of a block. `code` starts `depth` blocks further in. */
bool outline_has_label_in_block(struct span code, int depth);

bool outline_has_word(struct span code, const char *word);
bool outline_starts_with_word(struct span code, const char *word);
