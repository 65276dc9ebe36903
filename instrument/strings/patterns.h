/* Finds a literal in a compiled text, though the program may have indented it and filled in parts. Both are
 * compared without blanks and empty lines. */
#pragma once

#include "instrument/strings/literals.h"

enum reading {
  READ_AS_WRITTEN,
  READ_WITH_PLACEHOLDERS, /* %d, $name, ${name}, @name@, {{ name }}, an #include, or a word in capitals that
                             the text lacks */
  READ_WITH_FIELDS,       /* those, and the braces of str.format */
  READING_COUNT
};

/* Its lines, each between two newlines. */
struct traced_text pattern_subject(struct span text);

/* With no subject, every word in capitals is a placeholder. */
struct traced_text pattern_make(const struct traced_text *literal, enum reading reading,
                                const struct buffer *subject);

/* The longest stretch with no hole. */
struct span pattern_longest_run(const struct traced_text *pattern);

struct run {
  size_t in_pattern, size, in_subject;
};

/* It starts as {0}, and is freed with `runs.items`. */
struct occurrence {
  LIST(struct run) runs;
  size_t begin, end; /* in the subject */
  size_t fixed_size; /* of all runs */
};

/* Moves on to the next one. */
bool pattern_find_next(const struct traced_text *pattern, const struct buffer *subject,
                       struct occurrence *found);
