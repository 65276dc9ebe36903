/* Pieces of plain-text output. */
#pragma once

#include "common/text/terminal.h"

/* Prints a line in which control characters are spelled out. COLOUR_RESET is no colour. */
void print_line(FILE *out, enum colour colour, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* An empty line, then the heading. */
void print_heading(FILE *out, const char *heading);
