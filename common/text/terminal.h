/* Colour, progress and safe text on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum colour { COLOUR_RESET, COLOUR_BOLD, COLOUR_DIM, COLOUR_RED, COLOUR_GREEN, COLOUR_YELLOW };

/* The escape code, or "" unless `out` is a terminal, TERM is not "dumb" and NO_COLOR is unset or empty. */
const char *terminal_colour(FILE *out, enum colour colour);

/* Prints users' text with control characters and bytes that are not UTF-8 spelled out, like \n and \x1b.
 * terminal_width counts its columns, of which a wide character takes two. */
void terminal_print(FILE *out, const char *text);
void terminal_print_coloured(FILE *out, enum colour colour, const char *text); /* COLOUR_RESET for none */
size_t terminal_width(const char *text);

/* One line on standard error, if that is a terminal, once the work has taken half a second. `what` is like
 * "writing pages". A `total` of 0 ends the work, and clears the line. */
void terminal_progress(const char *what, uint64_t done, uint64_t total);
