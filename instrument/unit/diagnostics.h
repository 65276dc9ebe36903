/* Reading the messages of cicc, cudafe++ and the host compiler. */
#pragma once

#include "common/buffer.h"

/* Cuts our insertions out of the source lines that messages quote, and moves the carets to match. */
void diagnostics_clean(struct buffer *messages);

/* Adds the lines that errors point at to a list in the form of BAD_LINES_FILE, and returns how many were new.
 * With `with_context`, the lines of notes and instantiations count too. */
size_t diagnostics_find_lines(const char *messages, bool with_context, struct buffer *list);

/* The same for the warnings that nvcc's front end does not give in an arm that it knows to be dead. */
void diagnostics_find_dead_code(const char *messages, struct buffer *list);
